// AVX-512 VNNI: one instruction adds four byte products to each of sixteen sums.
#include <immintrin.h>

#include "kernel.h"

namespace nmtkit {
namespace {

constexpr int kLanes = 16, kTileRows = 6, kTileColumns = 64, kActivationOffset = 0;
constexpr int kPanels = kTileColumns / kPanel;

template <int Rows>
inline void sum_tile(const uint8_t* activations, const int8_t* weights, int groups,
                     int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  __m512i sums[Rows][kPanels] = {};
  for (size_t k = 0; k < depth; k += kGroup) {
    __m512i panels[kPanels];
#pragma GCC unroll 4
    for (int panel = 0; panel < kPanels; panel++) {
      panels[panel] = _mm512_load_si512(weights + (panel * depth + k) * kPanel);
      __builtin_prefetch(weights + ((panel + kPanels) * depth + k) * kPanel, 0,
                         2);  // the next tile
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; row++) {
      int32_t four;
      __builtin_memcpy(&four, activations + row * depth + k, kGroup);
      const __m512i input = _mm512_set1_epi32(four);
      // In assembly, as GCC copies each sum around the intrinsic.
#pragma GCC unroll 4
      for (int panel = 0; panel < kPanels; panel++)
        asm("vpdpbusd %2, %1, %0" : "+v"(sums[row][panel]) : "v"(input), "v"(panels[panel]));
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < Rows; row++)
#pragma GCC unroll 4
    for (int panel = 0; panel < kPanels; panel++)
      _mm512_store_si512(out[row] + panel * kPanel, sums[row][panel]);
}

}  // namespace
}  // namespace nmtkit

#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kAvx512Vnni = kernel_named("avx512-vnni");
