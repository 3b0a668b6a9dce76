// Float matrix products in 16-bit integers, for training on x86 CPUs that have AVX2 but no bf16.
// One instruction there multiplies sixteen such numbers, but only eight floats.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nmtkit {

constexpr int kLines = 16;

// The rows of a left operand, or the columns of a right one. One of the strides is 1.
struct Lines {
  const float* data;
  int count, depth;
  size_t line_stride, depth_stride;
};

// Sixteen lines, each scaled to fit: pairs (pair of depths, line), and then what undoes each scale.
struct Panel {
  int32_t* pairs;
  float* scales;
};

void pack_panel(const Lines& lines, int first, Panel panel);

// out (rows, columns) (+)= one left panel by the right panels, which lie one after another.
void multiply_panels(Panel left, int rows, Panel right, int columns, int pairs, float* out,
                     size_t out_stride, bool accumulate);

// Whether this CPU has AVX2, and torch's OpenMP threads are at hand.
bool int16_is_available();
void int16_matmul(const Lines& left, const Lines& right, float* out, bool accumulate, int threads);

}  // namespace nmtkit
