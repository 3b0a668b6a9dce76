// AVX2 has no 8-bit dot product: it adds pairs of products in 16 bits, which the weights' pair
// limit keeps from saturating, and then widens them.
#include <immintrin.h>

#include "kernel.h"

namespace nmtkit {
namespace {

constexpr int kLanes = 8, kTileRows = 5, kTileColumns = 16, kActivationOffset = 0;

inline __m256i broadcast(const uint8_t* group) {
  int32_t four;
  __builtin_memcpy(&four, group, kGroup);
  return _mm256_set1_epi32(four);
}

template <int Rows>
inline void store_sums(const __m256i (&sums)[Rows][2], int32_t (*out)[kTileColumns]) {
#pragma GCC unroll 8
  for (int row = 0; row < Rows; row++)
    for (int half = 0; half < 2; half++)
      _mm256_store_si256(reinterpret_cast<__m256i*>(out[row]) + half, sums[row][half]);
}

template <int Rows>
inline void sum_tile(const uint8_t* activations, const int8_t* weights, int groups,
                     int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  const __m256i ones = _mm256_set1_epi16(1);
  __m256i sums[Rows][2] = {};
  for (size_t k = 0; k < depth; k += kGroup) {
    const __m256i* panel = reinterpret_cast<const __m256i*>(weights + k * kPanel);
    const __m256i halves[2] = {_mm256_load_si256(panel), _mm256_load_si256(panel + 1)};
    __builtin_prefetch(weights + (k + depth) * kPanel, 0, 2);  // the next tile
#pragma GCC unroll 8
    for (int row = 0; row < Rows; row++) {
      const __m256i input = broadcast(activations + row * depth + k);
#pragma GCC unroll 2
      for (int half = 0; half < 2; half++) {
        // In assembly, as compilers otherwise hoist all the products and spill the sums.
        __m256i products;
        asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sums[row][half]), "=&x"(products)
            : "x"(input), "x"(halves[half]), "x"(ones));
      }
    }
  }
  store_sums<Rows>(sums, out);
}

// With 7-bit activations two pairs fit in 16 bits, which saves a quarter of the multiplications.
#define NMTKIT_COARSE_TILES
template <int Rows>
inline void sum_coarse_tile(const uint8_t* activations, const int8_t* weights, int groups,
                            int32_t (*out)[kTileColumns]) {
  const size_t depth = size_t(groups) * kGroup;
  const __m256i ones = _mm256_set1_epi16(1);
  __m256i sums[Rows][2] = {};
  for (size_t k = 0; k < depth; k += 2 * kGroup) {
    const __m256i* panel = reinterpret_cast<const __m256i*>(weights + k * kPanel);
    const __m256i held = _mm256_load_si256(panel);  // the other three find no free register
    __builtin_prefetch(weights + (k + depth) * kPanel, 0, 2);
    __builtin_prefetch(weights + (k + kGroup + depth) * kPanel, 0, 2);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; row++) {
      __m256i first = broadcast(activations + row * depth + k),
              second = broadcast(activations + row * depth + k + kGroup), a, b;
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
          : [low] "+x"(sums[row][0]), [high] "+x"(sums[row][1]), [first] "+&x"(first),
            [second] "+&x"(second), [a] "=&x"(a), [b] "=&x"(b)
          : [w0] "x"(held), [w1] "m"(panel[1]), [w2] "m"(panel[2]), [w3] "m"(panel[3]),
            [ones] "x"(ones));
    }
  }
  store_sums<Rows>(sums, out);
}

// The same sums for one row, from its occupied groups alone.
inline void sum_sparse_tile(const Occupied* occupied, int count, const int8_t* weights, int groups,
                            int32_t (*out)[kTileColumns]) {
  const __m256i ones = _mm256_set1_epi16(1);
  __m256i sums[1][2] = {};
  for (const Occupied* pair = occupied; pair < occupied + count; pair += 2) {
    __m256i products[2] = {};
    for (const Occupied* group = pair; group < pair + 2; group++) {
      const __m256i* panel = reinterpret_cast<const __m256i*>(weights + group->offset);
      __builtin_prefetch(panel + 2 * groups, 0, 2);
      for (int half = 0; half < 2; half++)
        products[half] = _mm256_add_epi16(
            products[half], _mm256_maddubs_epi16(_mm256_set1_epi32(group->bytes), panel[half]));
    }
    for (int half = 0; half < 2; half++)
      sums[0][half] = _mm256_add_epi32(sums[0][half], _mm256_madd_epi16(products[half], ones));
  }
  store_sums<1>(sums, out);
}

}  // namespace
}  // namespace nmtkit

#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kAvx2 = kernel_named("avx2");
