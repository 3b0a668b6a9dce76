// Tiles for AVX-512 VNNI, where one instruction adds four byte products to each of sixteen sums.
#pragma once

#include <immintrin.h>

#include "kernel.h"

#define NMTKIT_SPARSE_TILES

namespace nmtkit {
namespace {

constexpr int kLanes = 16, kTileRows = 6, kTileColumns = 64, kActivationOffset = 0;
constexpr int kPanels = kTileColumns / kPanel;

// In assembly, as GCC copies each sum around the intrinsic.
inline void add_products(__m512i& sums, __m512i input, __m512i weights) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(input), "v"(weights));
}

template <int Rows>
inline void sum_tile(const uint8_t* activations, const int8_t* weights, int groups,
                     Prefetcher prefetcher, int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  __m512i sums[Rows][kPanels] = {};
  for (size_t k = 0; k < depth; k += kGroup) {
    __m512i panels[kPanels];
#pragma GCC unroll 4
    for (int panel = 0; panel < kPanels; panel++) {
      panels[panel] = _mm512_load_si512(weights + (panel * depth + k) * kPanel);
      prefetcher.step();
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; row++) {
      int32_t four;
      __builtin_memcpy(&four, activations + row * depth + k, kGroup);
      const __m512i input = _mm512_set1_epi32(four);
#pragma GCC unroll 4
      for (int panel = 0; panel < kPanels; panel++)
        add_products(sums[row][panel], input, panels[panel]);
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < Rows; row++)
#pragma GCC unroll 4
    for (int panel = 0; panel < kPanels; panel++)
      _mm512_store_si512(out[row] + panel * kPanel, sums[row][panel]);
}

// The same sums for one row, from its occupied groups alone.
inline void sum_sparse_tile(const Occupied* occupied, int count, const int8_t* weights, int groups,
                            int32_t (*out)[kTileColumns]) {
  const size_t stride = size_t(groups) * kGroup * kPanel;
  __m512i sums[2][kPanels] = {};  // two sets, so that neither waits for its last addition
  for (const Occupied* pair = occupied; pair < occupied + count; pair += 2)
#pragma GCC unroll 2
    for (int set = 0; set < 2; set++) {
      const __m512i input = _mm512_set1_epi32(pair[set].bytes);
#pragma GCC unroll 4
      for (int panel = 0; panel < kPanels; panel++) {
        const int8_t* group = weights + panel * stride + pair[set].offset;
        __builtin_prefetch(group + kPanels * stride, 0, 2);
        add_products(sums[set][panel], input, _mm512_load_si512(group));
      }
    }
#pragma GCC unroll 4
  for (int panel = 0; panel < kPanels; panel++)
    _mm512_store_si512(out[0] + panel * kPanel, _mm512_add_epi32(sums[0][panel], sums[1][panel]));
}

}  // namespace
}  // namespace nmtkit
