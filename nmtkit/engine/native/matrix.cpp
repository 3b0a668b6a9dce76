#include "matrix.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <stdexcept>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace nmtkit {
namespace {

constexpr size_t kHugePage = size_t(2) << 20, kBlock = 4 * kHugePage;
constexpr int kPairLimit = 128;                 // see nmtkit/quantization.py
constexpr size_t kParallelThreshold = 1 << 17;  // multiplications; fewer cost less than a handover

size_t round_up(size_t n, size_t step) { return (n + step - 1) / step * step; }

}  // namespace

std::atomic<uint64_t> multiply_adds;

int8_t* Arena::allocate(size_t bytes) {
  bytes = round_up(bytes, 64);
  if (bytes > left_) {
    left_ = round_up(std::max(bytes, kBlock), kHugePage);
    void* block = nullptr;
    if (posix_memalign(&block, kHugePage, left_)) throw std::bad_alloc();
    blocks_.emplace_back(block, std::free);
#if defined(__linux__)
    madvise(block, left_, MADV_HUGEPAGE);
#endif
    next_ = static_cast<int8_t*>(block);
  }
  int8_t* start = next_;
  next_ += bytes, left_ -= bytes;
  return static_cast<int8_t*>(std::memset(start, 0, bytes));
}

void QuantizedRows::resize(int rows, int width, ActivationBits bits) {
  width_ = width, depth_ = int(round_up(width, kInputAlignment)), bits_ = bits;
  const size_t size = size_t(rows) * depth_;
  // Stale padding meets zero weights.
  lines_.resize(std::max(lines_.size(), size / sizeof(CacheLine) + 1));
  scales_.resize(rows);
  if (bits != ActivationBits::seven_sparse) return;
  occupied_.resize(std::max(occupied_.size(), size / kGroup));
  occupied_counts_.assign(rows, depth_ / kGroup);
}

void QuantizedRows::set(const Kernel& kernel, int row, const float* x) {
  scales_[row] = kernel.quantize(x, width_, bits_ != ActivationBits::eight, bytes(row));
  if (bits_ == ActivationBits::seven_sparse && rows() <= kernel.sparse_rows) list_occupied(row);
}

void QuantizedRows::list_occupied(int row) {
  const uint8_t* own = bytes(row);
  Occupied* groups = &occupied_[size_t(row) * depth_ / kGroup];
  int count = 0;
  for (uint32_t input = 0, end = depth_; input < end; input += kGroup) {
    uint32_t four;
    std::memcpy(&four, own + input, kGroup);
    groups[count] = {input * kPanel, four};
    count += four != 0;
  }
  if (count % 2) groups[count++] = {0, 0};
  occupied_counts_[row] = count;
}

// Either answer gives the same sums, so it may depend on the batch.
bool QuantizedRows::is_mostly_zero() const {
  return bits_ == ActivationBits::seven_sparse &&
         std::accumulate(occupied_counts_.begin(), occupied_counts_.end(), size_t(0)) <
             size_t(rows()) * depth_ / kGroup / 2;
}

void Table::require_pair_limit() const {
  int16_t highest = 0, lowest = 0;
  for (int index = 0; index < outputs(); index++) {
    const int8_t* own = row(index);
    for (int pair = 0; pair < inputs / 2; pair++) {
      const int16_t both = own[2 * pair] + own[2 * pair + 1];
      highest = std::max(highest, both), lowest = std::min(lowest, both);
    }
  }
  if (highest > kPairLimit || lowest < -kPairLimit)
    throw std::invalid_argument("int8 weights break the pair limit");
}

Table Table::part(const std::vector<int>& chosen) const {
  const auto kept = std::make_shared<std::vector<int8_t>>();
  for (int index = 0; index < outputs(); index++)
    for (int input : chosen) kept->push_back(row(index)[input]);
  return {int(chosen.size()), {kept, kept->data()}, scales, {}};
}

Matrix::Matrix(Arena& arena, const Table& table)
    : outputs_(table.outputs()),
      inputs_(table.inputs),
      depth_(int(round_up(inputs_, kInputAlignment))),
      scales_(table.scales),
      bias_(table.bias) {
  const size_t padded = round_up(outputs_, kOutputAlignment);
  packed_ = arena.allocate(padded * depth_);
  scales_.resize(padded), bias_.resize(padded), sums_.resize(padded);
  const int inputs = inputs_, whole = inputs / kGroup * kGroup;
  for (int row = 0; row < outputs_; row++) {
    const int8_t* weights = table.row(row);
    int8_t* panel = packed_ + offset_of(row, 0);
    for (int input = 0; input < whole; input += kGroup)
      std::memcpy(panel + input * kPanel, weights + input, kGroup);
    for (int input = whole; input < inputs; input++)
      packed_[offset_of(row, input)] = weights[input];
    sums_[row] = std::accumulate(weights, weights + inputs, 0);
  }
}

size_t Matrix::offset_of(int row, int input) const {
  return (size_t(row / kPanel) * depth_ + input / kGroup * kGroup) * kPanel +
         row % kPanel * kGroup + input % kGroup;
}

void Matrix::multiply_columns(const Kernel& kernel, const QuantizedRows& x, int first, int last,
                              float* out, size_t stride, bool accumulate) const {
  const bool skips = x.rows() <= kernel.sparse_rows && x.is_mostly_zero();
  const size_t inputs =
      skips ? kGroup * std::reduce(x.occupied_counts_.begin(), x.occupied_counts_.end(), size_t(0))
            : size_t(x.rows()) * inputs_;
  multiply_adds.fetch_add(inputs * (last - first), std::memory_order_relaxed);
  kernel.multiply({x.bytes(0), x.scales_.data(), x.rows(), depth_ / kGroup, packed_, scales_.data(),
                   sums_.data(), bias_.data(), first, last, out, stride, accumulate,
                   x.bits_ != ActivationBits::eight, skips ? x.occupied_.data() : nullptr,
                   x.occupied_counts_.data()});
}

void Matrix::multiply(const Kernel& kernel, Threads threads, const QuantizedRows& x, float* out,
                      bool accumulate) const {
  const size_t pieces = std::clamp<size_t>(
      size_t(x.rows()) * outputs_ * inputs_ / kParallelThreshold, 1, threads.size());
  const int share = int(round_up((outputs_ + pieces - 1) / pieces, kOutputAlignment));
  threads.run((outputs_ + share - 1) / share, [&](int piece, int) {
    const int first = piece * share;
    multiply_columns(kernel, x, first, std::min(first + share, outputs_), out + first, outputs_,
                     accumulate);
  });
}

}  // namespace nmtkit
