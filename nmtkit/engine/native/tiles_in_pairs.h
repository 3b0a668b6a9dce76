// Tiles for x86 without an 8-bit dot product. They add pairs of products in 16 bits, which the
// weights' pair limit keeps from saturating, and then widen them.
//
// The including file defines kLanes and kTileRows. A tile is two registers wide. The arithmetic is
// in assembly, as compilers otherwise hoist all the products and spill the sums.
#pragma once

#include "kernel.h"

#define NMTKIT_COARSE_TILES
#define NMTKIT_SPARSE_TILES

namespace nmtkit {
namespace {

constexpr int kTileColumns = 2 * kLanes, kActivationOffset = 0;

typedef int32_t Lanes __attribute__((vector_size(4 * kLanes), may_alias));
constexpr Lanes kOnes = Lanes{} + 0x10001;  // of 16 bits

inline Lanes broadcast(const void* group) {
  int32_t four;
  __builtin_memcpy(&four, group, kGroup);
  return Lanes{} + four;
}

// One group's weights for one half of the tile, which is half a panel or a whole one.
inline const Lanes& half_of(const int8_t* group, int half, size_t depth) {
  return *reinterpret_cast<const Lanes*>(group + half * (kLanes < kPanel ? 32 : depth * kPanel));
}

inline void prefetch_next_tile(const int8_t* group, size_t depth) {
  for (int half = 0; half < kTileColumns / kPanel; half++)
    __builtin_prefetch(&half_of(group + depth * kTileColumns, half, depth), 0, 2);
}

template <int Rows>
inline void store_sums(const Lanes (&sums)[Rows][2], int32_t (*out)[kTileColumns]) {
#pragma GCC unroll 16
  for (int row = 0; row < Rows; row++)
    for (int half = 0; half < 2; half++) reinterpret_cast<Lanes*>(out[row])[half] = sums[row][half];
}

template <int Rows>
inline void sum_tile(const uint8_t* activations, const int8_t* weights, int groups,
                     Prefetcher prefetcher, int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  Lanes sums[Rows][2] = {};
  for (size_t k = 0; k < depth; k += kGroup) {
    const int8_t* group = weights + k * kPanel;
    const Lanes halves[2] = {half_of(group, 0, depth), half_of(group, 1, depth)};
    for (int line = 0; line < kTileColumns / kPanel; line++) prefetcher.step();
#pragma GCC unroll 16
    for (int row = 0; row < Rows; row++) {
      const Lanes input = broadcast(activations + row * depth + k);
#pragma GCC unroll 2
      for (int half = 0; half < 2; half++) {
        Lanes products;
        asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
            : "+v"(sums[row][half]), "=&v"(products)
            : "v"(input), "v"(halves[half]), "v"(kOnes));
      }
    }
  }
  store_sums<Rows>(sums, out);
}

// AVX2 has a free register for only one of the coarse tile's four weights.
#ifdef __AVX512F__
#define NMTKIT_OTHER_WEIGHT "v"
#else
#define NMTKIT_OTHER_WEIGHT "m"
#endif

// With 7-bit activations two pairs fit in 16 bits, which saves a quarter of the multiplications.
inline void add_two_groups(Lanes (&sums)[2], Lanes first, const int8_t* first_weights, Lanes second,
                           const int8_t* second_weights, size_t depth) {
  Lanes a, b;
  asm("vpmaddubsw %[w0], %[first], %[a]\n\t"
      "vpmaddubsw %[w2], %[second], %[b]\n\t"
      "vpmaddubsw %[w1], %[first], %[first]\n\t"
      "vpmaddubsw %[w3], %[second], %[second]\n\t"
      "vpaddw %[b], %[a], %[a]\n\t"
      "vpaddw %[second], %[first], %[first]\n\t"
      "vpmaddwd %[ones], %[a], %[a]\n\t"
      "vpmaddwd %[ones], %[first], %[first]\n\t"
      "vpaddd %[a], %[low], %[low]\n\t"
      "vpaddd %[first], %[high], %[high]"
      : [low] "+v"(sums[0]), [high] "+v"(sums[1]), [first] "+&v"(first), [second] "+&v"(second),
        [a] "=&v"(a), [b] "=&v"(b)
      : [w0] "v"(half_of(first_weights, 0, depth)),
        [w1] NMTKIT_OTHER_WEIGHT(half_of(first_weights, 1, depth)),
        [w2] NMTKIT_OTHER_WEIGHT(half_of(second_weights, 0, depth)),
        [w3] NMTKIT_OTHER_WEIGHT(half_of(second_weights, 1, depth)), [ones] "v"(kOnes));
}

template <int Rows>
inline void sum_coarse_tile(const uint8_t* activations, const int8_t* weights, int groups,
                            Prefetcher prefetcher, int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  Lanes sums[Rows][2] = {};
  for (size_t k = 0; k < depth; k += 2 * kGroup) {
    const int8_t *first = weights + k * kPanel, *second = first + kGroup * kPanel;
    for (int line = 0; line < 2 * kTileColumns / kPanel; line++) prefetcher.step();
#pragma GCC unroll 16
    for (int row = 0; row < Rows; row++) {
      const uint8_t* inputs = activations + row * depth + k;
      add_two_groups(sums[row], broadcast(inputs), first, broadcast(inputs + kGroup), second,
                     depth);
    }
  }
  store_sums<Rows>(sums, out);
}

// The same sums for one row, from its occupied groups alone.
inline void sum_sparse_tile(const Occupied* occupied, int count, const int8_t* weights, int groups,
                            int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  Lanes sums[1][2] = {};
  for (const Occupied* pair = occupied; pair < occupied + count; pair += 2) {
    const int8_t *first = weights + pair[0].offset, *second = weights + pair[1].offset;
    prefetch_next_tile(first, depth), prefetch_next_tile(second, depth);
    add_two_groups(sums[0], broadcast(&pair[0].bytes), first, broadcast(&pair[1].bytes), second,
                   depth);
  }
  store_sums<1>(sums, out);
}

}  // namespace
}  // namespace nmtkit
