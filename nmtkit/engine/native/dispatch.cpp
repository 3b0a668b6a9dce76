// Asks the CPU which kernels it can run.
#include <vector>

#include "kernel.h"

#if defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

namespace nmtkit {

const Kernel* const* available_kernels() {
  static const std::vector<const Kernel*> kernels = [] {
    std::vector<const Kernel*> found;
#if defined(__x86_64__)
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512dq");
    if (avx512 && __builtin_cpu_supports("avx512vnni")) found.push_back(&kAvx512Vnni);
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
