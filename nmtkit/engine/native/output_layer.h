// The output layer, with log-softmax and top-k taken a slice at a time while it is in the cache.
#pragma once

#include "matrix.h"

namespace nmtkit {

struct OutputLayer {
  const Kernel& kernel;
  Crew crew;
  const Matrix& matrix;
  const QuantizedRows& features;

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
