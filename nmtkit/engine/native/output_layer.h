// The output layer, with log-softmax and top-k taken a slice at a time while it is in the cache.
#pragma once

#include "matrix.h"

namespace nmtkit {

// T5's last norm makes a few features dwarf the rest, which would leave those few steps of a shared
// scale. Such outliers are quantised and multiplied apart.
struct OutputWeights {
  OutputWeights() = default;
  OutputWeights(Arena& arena, Matrix matrix, const std::vector<float>& norm_gains);

  Matrix matrix;
  std::vector<int> outliers;
  Matrix outlying;
};

struct Features {
  QuantizedRows ordinary, outlying;  // the first has zeros in place of the second
};

struct OutputLayer {
  const Kernel& kernel;
  Threads threads;
  const OutputWeights& weights;
  const Features& features;

  // Each row's k largest log_softmax(logits / temperature) + bias. A `bias_stride` of 0 shares one
  // row.
  void best(int k, float temperature, const float* bias, size_t bias_stride, int64_t* ids,
            float* values) const;
  // out (rows, count) for ids (rows, count).
  void chosen(const int64_t* ids, int count, float* out) const;
  // out (rows, vocabulary).
  void all(float* out) const;

 private:
  template <class Visit>
  std::vector<float> sweep(float scale, const Visit& visit) const;
};

}  // namespace nmtkit
