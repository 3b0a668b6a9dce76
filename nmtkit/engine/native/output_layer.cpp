#include "output_layer.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nmtkit {
namespace {

constexpr int kSlice = 256;  // fixed, so that sums are taken in one order on any number of threads
constexpr size_t kOutlierPairs = 16;
constexpr float kOutlierRatio = 3;  // of a gain to the median

struct Candidate {
  float value;
  int id;

  bool operator<(const Candidate& other) const {
    return value > other.value || (value == other.value && id < other.id);
  }
};

// The best k so far, in a heap with the worst on top.
struct Shortlist {
  std::vector<Candidate> heap;

  float floor(size_t k) const {
    return heap.size() < k ? std::numeric_limits<float>::lowest() : heap.front().value;
  }

  void offer(Candidate candidate, size_t k) {
    if (heap.size() == k) {
      if (!(candidate < heap.front())) return;
      std::pop_heap(heap.begin(), heap.end());
      heap.pop_back();
    }
    heap.push_back(candidate);
    std::push_heap(heap.begin(), heap.end());
  }
};

// The neighbouring pairs whose gains stand out most.
std::vector<int> find_outliers(const std::vector<float>& gains) {
  std::vector<Candidate> pairs;
  for (int i = 0; i + 1 < int(gains.size()); i += 2)
    pairs.push_back({std::max(std::abs(gains[i]), std::abs(gains[i + 1])), i});
  std::sort(pairs.begin(), pairs.end());
  std::vector<int> outliers;
  for (size_t rank = 0; rank < std::min(kOutlierPairs, pairs.size()); rank++)
    if (pairs[rank].value > kOutlierRatio * pairs[pairs.size() / 2].value)
      outliers.insert(outliers.end(), {pairs[rank].id, pairs[rank].id + 1});
  return outliers;
}

}  // namespace

OutputWeights::OutputWeights(Arena& arena, Matrix whole, const std::vector<float>& norm_gains)
    : matrix(std::move(whole)), outliers(find_outliers(norm_gains)) {
  if (!outliers.empty()) outlying = matrix.part(arena, outliers);
}

// Calls visit(worker, row, first column, logits, count) on every slice; returns each row's
// log-sum-exp.
template <class Visit>
std::vector<float> OutputLayer::sweep(float scale, const Visit& visit) const {
  const size_t rows = features.ordinary.rows();
  const int size = weights.matrix.outputs(), slices = (size + kSlice - 1) / kSlice;
  const int pieces = std::min(slices, 4 * threads.size());
  std::vector<ExpSum> parts(slices * rows);
  std::vector<float> buffers(threads.size() * rows * kSlice);
  threads.run(pieces, [&](int piece, int worker) {
    float* logits = &buffers[worker * rows * kSlice];
    for (int slice = slices * piece / pieces; slice < slices * (piece + 1) / pieces; slice++) {
      const int first = slice * kSlice, count = std::min(kSlice, size - first);
      weights.matrix.multiply_columns(kernel, features.ordinary, first, first + count, logits,
                                      kSlice);
      if (!weights.outliers.empty())
        weights.outlying.multiply_columns(kernel, features.outlying, first, first + count, logits,
                                          kSlice, /*accumulate=*/true);
      for (size_t row = 0; row < rows; row++) {
        parts[row * slices + slice] = kernel.exp_sum(logits + row * kSlice, count, scale);
        visit(worker, row, first, logits + row * kSlice, count);
      }
    }
  });
  std::vector<float> normalizers(rows);
  for (size_t row = 0; row < rows; row++) {
    const ExpSum* own = &parts[row * slices];
    float most = own[0].max, sum = 0;
    for (int slice = 1; slice < slices; slice++) most = std::max(most, own[slice].max);
    for (int slice = 0; slice < slices; slice++)
      sum += own[slice].sum * std::exp(own[slice].max - most);
    normalizers[row] = most + std::log(sum);
  }
  return normalizers;
}

void OutputLayer::best(int k, float temperature, const float* bias, size_t bias_stride,
                       int64_t* ids, float* values) const {
  const size_t rows = features.ordinary.rows();
  std::vector<Shortlist> shortlists(threads.size() * rows);
  for (Shortlist& shortlist : shortlists) shortlist.heap.reserve(k);
  const float scale = 1 / temperature;
  const std::vector<float> normalizers =
      sweep(scale, [&](int worker, size_t row, int first, const float* logits, int count) {
        Shortlist& shortlist = shortlists[worker * rows + row];
        int where[kSlice];
        float biased[kSlice];
        const int found = kernel.at_least(logits, bias + row * bias_stride + first, count, scale,
                                          shortlist.floor(k), where, biased);
        for (int i = 0; i < found; i++) shortlist.offer({biased[i], first + where[i]}, k);
      });
  for (size_t row = 0; row < rows; row++) {
    for (int worker = 1; worker < threads.size(); worker++)
      for (const Candidate& candidate : shortlists[worker * rows + row].heap)
        shortlists[row].offer(candidate, k);
    std::vector<Candidate>& best = shortlists[row].heap;
    std::sort(best.begin(), best.end());
    best.resize(k, {-std::numeric_limits<float>::infinity(), 0});
    for (int rank = 0; rank < k; rank++) {
      ids[row * k + rank] = best[rank].id;
      values[row * k + rank] = best[rank].value - normalizers[row];
    }
  }
}

void OutputLayer::chosen(const int64_t* ids, int count, float* out) const {
  const std::vector<float> normalizers =
      sweep(1, [&](int, size_t row, int first, const float* logits, int size) {
        for (size_t i = row * count; i < (row + 1) * count; i++)
          if (ids[i] >= first && ids[i] < first + size) out[i] = logits[ids[i] - first];
      });
  for (size_t i = 0; i < normalizers.size() * count; i++) out[i] -= normalizers[i / count];
}

void OutputLayer::all(float* out) const {
  const size_t size = weights.matrix.outputs();
  const std::vector<float> normalizers =
      sweep(1, [&](int, size_t row, int first, const float* logits, int count) {
        std::copy_n(logits, count, out + row * size + first);
      });
  for (size_t row = 0; row < normalizers.size(); row++)
    for (size_t i = row * size; i < (row + 1) * size; i++) out[i] -= normalizers[row];
}

}  // namespace nmtkit
