// Prints one core's int8 limit in GOP/s: an x86 kernel's instructions, with nothing to load or
// store.
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef AMX
#define STEP(sum) "tdpbusd %%tmm7, %%tmm6, %%tmm" #sum "\n"
#define OPERATIONS 32768
#elif defined(VNNI)
#define STEP(sum) "vpdpbusd %%zmm14, %%zmm15, %%zmm" #sum "\n"
#define OPERATIONS 128
#elif defined(AVX512)
#define STEP(sum) IN_PAIRS("%%zmm", sum)
#define OPERATIONS 128
#else
#define STEP(sum) IN_PAIRS("%%ymm", sum)
#define OPERATIONS 64
#endif

// clang-format off
#define IN_PAIRS(R, sum)                       \
  "vpmaddubsw " R "14, " R "15, " R "13\n"     \
  "vpmaddwd " R "14, " R "13, " R "13\n"       \
  "vpaddd " R "13, " R #sum ", " R #sum "\n"
// clang-format on

int main(void) {
  const long rounds = 1e10 / OPERATIONS;
#ifdef AMX
  static _Alignas(64) char shapes[64] = {1};
  for (int tile = 0; tile < 8; tile++) shapes[16 + 2 * tile] = 64, shapes[48 + tile] = 16;
  if (syscall(SYS_arch_prctl, 0x1023, 18)) return 1;  // asks for the tile registers
  __asm__ volatile("ldtilecfg %0" : : "m"(shapes));
#define SECOND_HALF STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5)
#else
#define SECOND_HALF STEP(6) STEP(7) STEP(8) STEP(9) STEP(10) STEP(11)
#endif
  const clock_t start = clock();
  for (long round = 0; round < rounds; round++)
    __asm__ volatile(STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) SECOND_HALF::);
  printf("%f\n", 12.0 * OPERATIONS * rounds / 1e9 / ((double)(clock() - start) / CLOCKS_PER_SEC));
}
