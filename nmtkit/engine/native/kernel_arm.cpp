// ARM's dot product takes signed bytes on both sides, so activations are shifted down by 128.
#include <arm_neon.h>

#include "kernel.h"

namespace nmtkit {
namespace {

constexpr int kLanes = 4, kTileRows = 5, kTileColumns = 16, kActivationOffset = 128;

template <int Rows>
inline void sum_tile(const uint8_t* activations, const int8_t* weights, int groups, Prefetcher,
                     int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  int32x4_t sums[Rows][4] = {};
  for (size_t k = 0; k < depth; k += kGroup) {
    int8x16_t quarters[4];
    for (int quarter = 0; quarter < 4; quarter++)
      quarters[quarter] = vld1q_s8(weights + k * kPanel + 16 * quarter);
    for (int row = 0; row < Rows; row++) {
      int32_t four;
      __builtin_memcpy(&four, activations + row * depth + k, kGroup);
      const int8x16_t input = vreinterpretq_s8_s32(vdupq_n_s32(four));
      for (int quarter = 0; quarter < 4; quarter++)
        sums[row][quarter] = vdotq_s32(sums[row][quarter], input, quarters[quarter]);
    }
  }
  for (int row = 0; row < Rows; row++)
    for (int quarter = 0; quarter < 4; quarter++)
      vst1q_s32(out[row] + 4 * quarter, sums[row][quarter]);
}

}  // namespace
}  // namespace nmtkit

#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kArmDotProduct = kernel_named("arm-dotprod");
