// The output layer, with log-softmax and top-k taken a slice at a time while it is in the cache.
#pragma once

#include <mutex>

#include "matrix.h"

namespace nmtkit {

// Sorting puts the best first.
struct Candidate {
  float value;
  int id;

  bool operator<(const Candidate& other) const {
    return value > other.value || (value == other.value && id < other.id);
  }
};
using Candidates = std::vector<Candidate>;

// What one row may write next, as a sparse bias on its log-probabilities.
struct Rules {
  int only = -1;                             // the one id that may come, if there is one
  int writable = 1 << 30;                    // ids from here on stand for no token
  const std::vector<int>* banned = nullptr;  // rising
  Candidates penalties;                      // none above 0

  float bias(int id) const;
};

class OutputWeights {
 public:
  struct Packed {
    Arena arena;
    Matrix whole, outlying;
  };

  void load(Table logits, const std::vector<float>& norm_gains);
  // Made on first use: a search through the preview never needs it.
  const Packed& packed() const;

  Table table;
  // T5's last norm makes a few features dwarf the rest, which would leave those few steps of a
  // shared scale. Such outliers are quantised and multiplied apart.
  std::vector<int> outliers;

 private:
  mutable std::once_flag once_;
  mutable Packed packed_;
};

struct OutputLayer {
  const Kernel& kernel;
  Threads threads;
  const OutputWeights& weights;
  const float* states;  // (rows, width)
  size_t rows;
  // For each row, the rising ids that share its softmax; or null for all. The rest score -inf.
  const std::vector<int>* const* listed = nullptr;

  // Each row's k largest log_softmax(logits / temperature) + bias, less any of -inf. A
  // `bias_stride` of 0 shares one row.
  std::vector<Candidates> best(int k, float temperature, const float* bias,
                               size_t bias_stride) const;
  std::vector<Candidates> best(int k, const std::vector<Rules>& rules) const;
  // out (rows, count) for ids (rows, count).
  void chosen(const int64_t* ids, int count, float* out) const;
  // out (rows, vocabulary).
  void all(float* out) const;

 private:
  template <class Visit>
  std::vector<float> sweep(float scale, const Visit& visit) const;
  template <class Visit>
  std::vector<float> sweep_all(float scale, const Visit& visit) const;
  template <class Visit>
  std::vector<float> sweep_listed(float scale, const Visit& visit) const;
  template <class Dense, class Sparse>
  std::vector<Candidates> top(int k, float scale, const Dense& dense, const Sparse& sparse) const;
};

}  // namespace nmtkit
