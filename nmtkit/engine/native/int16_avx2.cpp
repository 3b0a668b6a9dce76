#include <immintrin.h>

#include "int16_matmul.h"

namespace nmtkit {
namespace {

// Lines are scaled to this length at most. By Cauchy-Schwarz no sum can then pass 2^31.
constexpr float kLongest = 45000, kLargest = 32000;
constexpr int kPairsAtOnce = 192;  // of both panels, which then stay in the first cache

inline int least(int a, int b) { return a < b ? a : b; }

inline __m256i first_lanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

inline __m256 load(const float* from, int left) {
  return left >= 8 ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, first_lanes(left));
}

inline void store(float* to, __m256 values, int left) {
  left >= 8 ? _mm256_storeu_ps(to, values) : _mm256_maskstore_ps(to, first_lanes(left), values);
}

struct Extent {
  __m256 squares = {}, largest = {};

  void add(__m256 x) {
    squares = _mm256_fmadd_ps(x, x, squares);
    largest = _mm256_max_ps(largest, _mm256_andnot_ps(_mm256_set1_ps(-0.f), x));
  }
};

// What one integer step stands for. It is NaN for a line with a NaN, and so is the product.
inline float step_for(float squares, float largest) {
  const float by_length = __builtin_sqrtf(squares) / kLongest,
              by_size = largest / kLargest + 1e-24f;
  return by_size > by_length ? by_size : by_length;
}

inline __m256i to_integers(__m256 x, __m256 factor) { return _mm256_cvtps_epi32(x * factor); }

void pack_along_depth(const Lines& lines, int first, Panel panel) {
  const int depth = lines.depth, pairs = (depth + 1) / 2;
  for (int line = 0; line < kLines; line++) {
    const float* x = lines.data + least(first + line, lines.count - 1) * lines.line_stride;
    Extent even, odd;
    for (int k = 0; k < depth; k += 16)
      even.add(load(x + k, depth - k)), odd.add(load(x + k + 8, depth - k - 8));
    const __m256 squares = even.squares + odd.squares,
                 largest = _mm256_max_ps(even.largest, odd.largest);
    float sum = 0, most = 0;
    for (int lane = 0; lane < 8; lane++)
      sum += squares[lane], most = largest[lane] > most ? largest[lane] : most;
    const __m256 factor = _mm256_set1_ps(1 / (panel.scales[line] = step_for(sum, most)));
    for (int pair = 0; pair < pairs; pair += 8) {
      const int k = 2 * pair;
      const __m256i halves =
          _mm256_packs_epi32(to_integers(load(x + k, depth - k), factor),
                             to_integers(load(x + k + 8, depth - k - 8), factor));
      const __v8si packed = (__v8si)_mm256_permute4x64_epi64(halves, 0b11011000);
      int32_t* to = panel.pairs + pair * kLines + line;
#pragma GCC unroll 8
      for (int i = 0; i < 8; i++)
        if (pair + i < pairs) to[i * kLines] = packed[i];
    }
  }
}

void pack_across_lines(const Lines& lines, int first, Panel panel) {
  const auto at = [&](int k, int half) {
    return load(lines.data + k * lines.depth_stride + first + 8 * half,
                lines.count - first - 8 * half);
  };
  Extent extents[2];
  for (int k = 0; k < lines.depth; k++) {
    __builtin_prefetch(lines.data + (k + 16) * lines.depth_stride + first);
    extents[0].add(at(k, 0)), extents[1].add(at(k, 1));
  }
  for (int line = 0; line < kLines; line++)
    panel.scales[line] =
        step_for(extents[line / 8].squares[line % 8], extents[line / 8].largest[line % 8]);
  const __m256 factors[2] = {1 / _mm256_loadu_ps(panel.scales),
                             1 / _mm256_loadu_ps(panel.scales + 8)};
  for (int k = 0; k < lines.depth; k += 2)
    for (int half = 0; half < 2; half++) {
      const __m256i low = to_integers(at(k, half), factors[half]);
      const __m256i high =
          k + 1 < lines.depth ? to_integers(at(k + 1, half), factors[half]) : __m256i{};
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(panel.pairs + k / 2 * kLines) + half,
                          _mm256_blend_epi16(low, _mm256_slli_epi32(high, 16), 0b10101010));
    }
}

template <int Rows>
inline void multiply_tile(Panel left, int rows, Panel right, int columns, int pairs, float* out,
                          size_t stride, bool accumulate) {
  __m256i sums[Rows][2] = {};
  for (int pair = 0; pair < pairs; pair++) {
    const __m256i* line = reinterpret_cast<const __m256i*>(right.pairs + pair * kLines);
    const __m256i low = _mm256_loadu_si256(line), high = _mm256_loadu_si256(line + 1);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; row++) {
      __m256i input = _mm256_set1_epi32(left.pairs[pair * kLines + row]), products;
      // In assembly, as compilers otherwise hoist all the products and spill the sums.
      asm("vpmaddwd %4, %2, %3\n\tvpmaddwd %5, %2, %2\n\tvpaddd %3, %0, %0\n\tvpaddd %2, %1, %1"
          : "+x"(sums[row][0]), "+x"(sums[row][1]), "+&x"(input), "=&x"(products)
          : "x"(low), "x"(high));
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < Rows; row++)
#pragma GCC unroll 2
    for (int half = 0; half < 2; half++) {
      if (row >= rows) continue;
      float* to = out + row * stride + 8 * half;
      const __m256 product = _mm256_cvtepi32_ps(sums[row][half]) * left.scales[row] *
                             _mm256_loadu_ps(right.scales + 8 * half);
      store(to, accumulate ? product + load(to, columns - 8 * half) : product, columns - 8 * half);
    }
}

}  // namespace

void pack_panel(const Lines& lines, int first, Panel panel) {
  (lines.depth_stride == 1 ? pack_along_depth : pack_across_lines)(lines, first, panel);
}

void multiply_panels(Panel left, int rows, Panel right, int columns, int pairs, float* out,
                     size_t out_stride, bool accumulate) {
  for (int first = 0; first < pairs; first += kPairsAtOnce)
    for (int column = 0; column < columns; column += kLines) {
      const Panel block = {right.pairs + size_t(column) * pairs + first * kLines,
                           right.scales + column};
      const auto from_row = [&](auto tile, int row) {
        if (row < rows)
          tile({left.pairs + first * kLines + row, left.scales + row}, rows - row, block,
               columns - column, least(kPairsAtOnce, pairs - first),
               out + row * out_stride + column, out_stride, accumulate || first);
      };
      from_row(multiply_tile<6>, 0), from_row(multiply_tile<5>, 6), from_row(multiply_tile<5>, 11);
    }
}

}  // namespace nmtkit
