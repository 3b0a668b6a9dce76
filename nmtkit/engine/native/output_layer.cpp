#include "output_layer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace nmtkit {
namespace {

constexpr int kSlice = 256;  // fixed, so that sums are taken in one order on any number of threads
constexpr size_t kOutlierPairs = 16;
constexpr float kOutlierRatio = 3;  // of a gain to the median
constexpr float kBanned = -std::numeric_limits<float>::infinity();

// At most kSlice of a row's logits: those of `ids`, or if that is null, those from `first` on.
struct Slice {
  const float* logits;
  int count, first;
  const int* ids;

  int id(int place) const { return ids ? ids[place] : first + place; }

  // Null if the id is not in this slice.
  const float* find(int64_t wanted) const {
    const int64_t place = ids ? std::lower_bound(ids, ids + count, wanted) - ids : wanted - first;
    return place >= 0 && place < count && id(int(place)) == wanted ? logits + place : nullptr;
  }

  // This slice's part of a value for each id, which may be gathered into `scratch`.
  const float* part_of(const float* values, float* scratch) const {
    if (!ids) return values + first;
    for (int place = 0; place < count; place++) scratch[place] = values[ids[place]];
    return scratch;
  }
};

// The best k so far, in a heap with the worst on top.
struct TopK {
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

float Rules::bias(int id) const {
  if (only >= 0 && id != only) return kBanned;
  if (id >= writable || (banned && std::binary_search(banned->begin(), banned->end(), id)))
    return kBanned;
  float sum = 0;
  for (const Candidate& penalty : penalties) sum += penalty.id == id ? penalty.value : 0;
  return sum;
}

void OutputWeights::load(Table logits, const std::vector<float>& norm_gains) {
  table = std::move(logits), outliers = find_outliers(norm_gains);
}

const OutputWeights::Packed& OutputWeights::packed() const {
  std::call_once(once_, [&] {
    packed_.whole = {packed_.arena, table};
    if (!outliers.empty()) packed_.outlying = {packed_.arena, table.part(outliers)};
  });
  return packed_;
}

// Calls visit(worker, row, slice) on every slice; returns each row's log-sum-exp.
template <class Visit>
std::vector<float> OutputLayer::sweep(float scale, const Visit& visit) const {
  return listed ? sweep_listed(scale, visit) : sweep_all(scale, visit);
}

// Each source has its own few rows of the table, so they are read where they lie.
template <class Visit>
std::vector<float> OutputLayer::sweep_listed(float scale, const Visit& visit) const {
  const Table& table = weights.table;
  std::vector<float> normalizers(rows);
  const int pieces = int(std::min<size_t>(rows, threads.size()));
  threads.run(pieces, [&](int piece, int worker) {
    std::vector<float> logits;
    for (size_t row = rows * piece / pieces; row < rows * (piece + 1) / pieces; row++) {
      const int* ids = listed[row]->data();
      const int size = int(listed[row]->size());
      logits.resize(size);
      kernel.dot_listed(states + row * table.inputs, table.inputs, table.row(0), ids, size,
                        logits.data());
      for (int i = 0; i < size; i++)
        logits[i] =
            logits[i] * table.scales[ids[i]] + (table.bias.empty() ? 0 : table.bias[ids[i]]);
      const ExpSum whole = kernel.exp_sum(logits.data(), size, scale);
      normalizers[row] = whole.max + std::log(whole.sum);
      for (int first = 0; first < size; first += kSlice)
        visit(worker, row, Slice{&logits[first], std::min(kSlice, size - first), 0, ids + first});
    }
  });
  return normalizers;
}

template <class Visit>
std::vector<float> OutputLayer::sweep_all(float scale, const Visit& visit) const {
  const std::vector<int>& outliers = weights.outliers;
  // An error here goes straight into the scores, so only the absence of outliers pays for a bit.
  const ActivationBits bits = outliers.empty() ? ActivationBits::eight : ActivationBits::seven;
  const int width = weights.table.inputs;
  QuantizedRows ordinary, outlying;  // the first has zeros in place of the second
  ordinary.resize(int(rows), width, bits), outlying.resize(int(rows), int(outliers.size()), bits);
  std::vector<float> x(width), apart(outliers.size());
  for (size_t row = 0; row < rows; row++) {
    std::copy_n(states + row * width, width, x.begin());
    for (size_t i = 0; i < outliers.size(); i++) apart[i] = std::exchange(x[outliers[i]], 0);
    ordinary.set(kernel, int(row), x.data());
    if (!outliers.empty()) outlying.set(kernel, int(row), apart.data());
  }

  const OutputWeights::Packed& packed = weights.packed();
  const int size = weights.table.outputs(), slices = (size + kSlice - 1) / kSlice;
  const int pieces = std::min(slices, 4 * threads.size());
  std::vector<ExpSum> parts(slices * rows);
  std::vector<float> buffers(threads.size() * rows * kSlice);
  threads.run(pieces, [&](int piece, int worker) {
    float* logits = &buffers[worker * rows * kSlice];
    for (int slice = slices * piece / pieces; slice < slices * (piece + 1) / pieces; slice++) {
      const int first = slice * kSlice, count = std::min(kSlice, size - first);
      packed.whole.multiply_columns(kernel, ordinary, first, first + count, logits, kSlice);
      if (!outliers.empty())
        packed.outlying.multiply_columns(kernel, outlying, first, first + count, logits, kSlice,
                                         /*accumulate=*/true);
      for (size_t row = 0; row < rows; row++) {
        parts[row * slices + slice] = kernel.exp_sum(logits + row * kSlice, count, scale);
        visit(worker, row, Slice{logits + row * kSlice, count, first, nullptr});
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

// `dense` gives each row's bias or null, and `sparse` a further one for an id, never above 0.
template <class Dense, class Sparse>
std::vector<Candidates> OutputLayer::top(int k, float scale, const Dense& dense,
                                         const Sparse& sparse) const {
  std::vector<TopK> tops(threads.size() * rows);
  const std::vector<float> normalizers = sweep(scale, [&](int worker, size_t row, Slice slice) {
    TopK& top = tops[worker * rows + row];
    int where[kSlice];
    float gathered[kSlice], biased[kSlice];
    const float* bias = dense(row) ? slice.part_of(dense(row), gathered) : nullptr;
    const int found =
        kernel.at_least(slice.logits, bias, slice.count, scale, top.floor(k), where, biased);
    for (int i = 0; i < found; i++) {
      if (biased[i] < top.floor(k)) continue;
      const float value = biased[i] + sparse(row, slice.id(where[i]));
      if (value >= top.floor(k)) top.offer({value, slice.id(where[i])}, k);
    }
  });
  std::vector<Candidates> best(rows);
  for (size_t row = 0; row < rows; row++) {
    for (int worker = 1; worker < threads.size(); worker++)
      for (const Candidate& candidate : tops[worker * rows + row].heap)
        tops[row].offer(candidate, k);
    best[row] = std::move(tops[row].heap);
    std::sort(best[row].begin(), best[row].end());
    for (Candidate& candidate : best[row]) candidate.value -= normalizers[row];
  }
  return best;
}

std::vector<Candidates> OutputLayer::best(int k, float temperature, const float* bias,
                                          size_t bias_stride) const {
  return top(
      k, 1 / temperature, [&](size_t row) { return bias + row * bias_stride; },
      [](size_t, int) { return 0.f; });
}

std::vector<Candidates> OutputLayer::best(int k, const std::vector<Rules>& rules) const {
  return top(
      k, 1, [](size_t) { return static_cast<const float*>(nullptr); },
      [&](size_t row, int id) { return rules[row].bias(id); });
}

void OutputLayer::chosen(const int64_t* ids, int count, float* out) const {
  std::fill_n(out, rows * count, kBanned);
  const std::vector<float> normalizers = sweep(1, [&](int, size_t row, Slice slice) {
    for (size_t i = row * count; i < (row + 1) * count; i++)
      if (const float* logit = slice.find(ids[i])) out[i] = *logit;
  });
  for (size_t i = 0; i < normalizers.size() * count; i++) out[i] -= normalizers[i / count];
}

void OutputLayer::all(float* out) const {
  const size_t size = weights.table.outputs();
  if (listed) std::fill_n(out, rows * size, kBanned);
  const std::vector<float> normalizers = sweep(1, [&](int, size_t row, Slice slice) {
    for (int i = 0; i < slice.count; i++) out[row * size + slice.id(i)] = slice.logits[i];
  });
  for (size_t row = 0; row < normalizers.size(); row++)
    for (size_t i = row * size; i < (row + 1) * size; i++) out[i] -= normalizers[row];
}

}  // namespace nmtkit
