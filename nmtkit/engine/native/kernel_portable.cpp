// Plain loops, for any CPU.
#include "kernel.h"

namespace nmtkit {
namespace {

constexpr int kLanes = 4, kTileRows = 2, kTileColumns = 16, kActivationOffset = 0;

template <int Rows>
inline void sum_tile(const uint8_t* activations, const int8_t* weights, int groups, Prefetcher,
                     int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  for (int row = 0; row < Rows; row++) {
    int32_t sums[kPanel * kGroup] = {};  // one for each byte of a panel, which compilers vectorise
    for (size_t k = 0; k < depth; k += kGroup) {
      uint8_t inputs[kPanel * kGroup];
      for (int column = 0; column < kPanel; column++)
        __builtin_memcpy(inputs + column * kGroup, activations + row * depth + k, kGroup);
      for (int i = 0; i < kPanel * kGroup; i++)
        sums[i] += int16_t(inputs[i] * weights[k * kPanel + i]);
    }
    for (int column = 0; column < kPanel; column++) {
      const int32_t* four = sums + column * kGroup;
      out[row][column] = four[0] + four[1] + four[2] + four[3];
    }
  }
}

}  // namespace
}  // namespace nmtkit

#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kPortable = kernel_named("portable");
