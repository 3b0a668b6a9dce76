// Int8 weights packed for the kernels, and the quantised rows that they multiply.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <vector>

#include "kernel.h"
#include "thread_pool.h"

namespace nmtkit {

// Done by every matrix so far, for the benchmarks. Those that a kernel skips do not count.
extern std::atomic<uint64_t> multiply_adds;

// Zeroed memory in large blocks, so that the system can back the weights with huge pages.
class Arena {
 public:
  int8_t* allocate(size_t bytes);

 private:
  std::vector<std::unique_ptr<void, void (*)(void*)>> blocks_;
  int8_t* next_ = nullptr;
  size_t left_ = 0;
};

// A kernel may use seven bits where that is faster. Sparse rows follow a ReLU, so are mostly zero.
enum class ActivationBits { eight, seven, seven_sparse };

class QuantizedRows {
 public:
  void resize(int rows, int width, ActivationBits bits);
  void set(const Kernel& kernel, int row, const float* x);
  int rows() const { return int(scales_.size()); }

 private:
  friend class Matrix;
  struct alignas(64) CacheLine {
    uint8_t bytes[64];
  };
  uint8_t* bytes(int row) const { return (uint8_t*)lines_.data() + size_t(row) * depth_; }
  void list_occupied(int row);
  bool is_mostly_zero() const;

  int width_ = 0, depth_ = 0;
  ActivationBits bits_ = ActivationBits::eight;
  std::vector<CacheLine> lines_;  // a tile loads twice as fast when none of its rows straddles two
  std::vector<RowScale> scales_;
  std::vector<Occupied> occupied_;
  std::vector<int> occupied_counts_;
};

// Int8 rows as they are stored, for reading one at a time: embeddings, or a few logits.
struct Table {
  int inputs = 0;
  std::shared_ptr<const int8_t> weights;  // (outputs, inputs)
  std::vector<float> scales, bias;        // (outputs); `bias` may be empty

  int outputs() const { return int(scales.size()); }
  const int8_t* row(int index) const { return weights.get() + size_t(index) * inputs; }
  void require_pair_limit() const;
  // The part that multiplies these inputs, which must come in neighbouring pairs. It has no bias.
  Table part(const std::vector<int>& inputs) const;
};

class Matrix {
 public:
  Matrix() = default;
  Matrix(Arena& arena, const Table& table);

  int outputs() const { return outputs_; }
  // out (rows, outputs) = x . matrix + bias, or out += that.
  void multiply(const Kernel& kernel, Threads threads, const QuantizedRows& x, float* out,
                bool accumulate = false) const;
  // Only columns [first, last), into out (rows, last - first) at `stride`.
  void multiply_columns(const Kernel& kernel, const QuantizedRows& x, int first, int last,
                        float* out, size_t stride, bool accumulate = false) const;

 private:
  size_t offset_of(int row, int input) const;

  int outputs_ = 0, inputs_ = 0, depth_ = 0;
  int8_t* packed_ = nullptr;
  std::vector<float> scales_, bias_;
  std::vector<int32_t> sums_;
};

}  // namespace nmtkit
