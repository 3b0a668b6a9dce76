// Asks the CPU which kernels it can run.
#include <vector>

#include "kernel.h"

#if defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#elif defined(__x86_64__) && defined(__linux__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace nmtkit {
namespace {

// Linux keeps the tile registers only for a process that has asked for them.
[[maybe_unused]] bool is_granted_amx() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr int kInt8Bit = 25, kRequestPermission = 0x1023, kTileData = 18;
  unsigned eax, ebx, ecx, edx;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && edx >> kInt8Bit & 1 &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

}  // namespace

const Kernel* const* available_kernels() {
  static const std::vector<const Kernel*> kernels = [] {
    std::vector<const Kernel*> found;
#if defined(__x86_64__)
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq");
    const bool vnni = avx512 && __builtin_cpu_supports("avx512vnni");
    if (vnni && is_granted_amx()) found.push_back(&kAmx);
    if (vnni) found.push_back(&kAvx512Vnni);
    if (avx512) found.push_back(&kAvx512);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) found.push_back(&kAvx2);
#elif defined(__aarch64__) && defined(__APPLE__)
    found.push_back(&kArmDotProduct);  // every Apple Silicon Mac has it
#elif defined(__aarch64__) && defined(__linux__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) found.push_back(&kArmDotProduct);
#endif
    found.push_back(&kPortable);
    found.push_back(nullptr);
    return found;
  }();
  return kernels.data();
}

}  // namespace nmtkit
