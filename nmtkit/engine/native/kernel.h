// The arithmetic of the engine, compiled once for each instruction set and chosen at run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nmtkit {

// Weights lie in panels of 16 outputs. A panel holds, for each group of 4 inputs, 16 x 4 bytes.
constexpr int kPanel = 16;
constexpr int kGroup = 4;
constexpr int kInputAlignment = 2 * kGroup;
constexpr int kOutputAlignment = 64;  // the widest tile that any kernel takes

// Keys and values are kept as the upper halves of floats, as reading them is what attention costs.
typedef uint16_t Bfloat;

enum class Activation { relu, gelu, gelu_tanh, silu };

// A real value is (byte - zero) * scale. Each row has its own, so its batch cannot change it.
struct RowScale {
  float scale;
  int32_t zero;
};

// A group of inputs that are not all zero.
struct Occupied {
  uint32_t offset;  // of its weights in a panel
  uint32_t bytes;
};

// out[row][column - first] (+)= activations[row] . weights[column] + bias[column]
struct Matmul {
  const uint8_t* activations;  // (rows, groups * 4)
  const RowScale* row_scales;
  int rows, groups;
  const int8_t* weights;
  const float* scales;
  const int32_t* weight_sums;
  const float* bias;
  int first, last;  // columns; `first` is a multiple of kOutputAlignment
  float* out;
  size_t out_stride;
  bool accumulate;
  bool coarse;  // the activations were quantised with `coarse`
  // Coarse rows that are mostly zero, as lists that a kernel may use instead; or null.
  const Occupied* occupied;    // (rows, groups)
  const int* occupied_counts;  // each is even
};

// Fetches the next tile's weights while this tile is multiplied. All the rows take part, each
// stepping `stride` bytes for a cache line that it reads, so that memory is asked at an even rate.
struct Prefetcher {
  const int8_t* next;
  int stride;

  __attribute__((always_inline)) void step() { __builtin_prefetch(next, 0, 2), next += stride; }
};

// One query over `count` tokens, whose keys start at tokens[i] + offset and whose values follow.
struct Attention {
  const float* query;  // (heads, head_size)
  const Bfloat* const* tokens;
  size_t offset;
  int count, heads, head_size;
  int group;          // neighbouring heads that share a key and a value
  bool cold;          // the tokens are not likely to be in the cache
  const float* bias;  // (heads, count and 7 more) at `bias_stride`, or null
  size_t bias_stride;
  float* scores;  // scratch: heads * (count + 16)
  float* out;
};

// log(sum(exp(x))) is max + log(sum).
struct ExpSum {
  float max, sum;
};

// exp(x) to within 4%, and right on average, as the float whose bits are x * scale + offset.
constexpr float kRoughScale = 12102203, kRoughOffset = 1064866805, kRoughLimit = 80;
// The low bits of a float that `keep_best_two` overwrites with a tag.
constexpr int32_t kTagMask = (1 << 13) - 1;

struct Kernel {
  const char* name;
  int sparse_rows;  // the most rows for which it gains from Matmul::occupied
  void (*multiply)(const Matmul&);
  // `coarse` lets a kernel give up the eighth bit, if that makes it faster.
  RowScale (*quantize)(const float* x, int n, bool coarse, uint8_t* out);
  void (*narrow)(const float* x, int n, Bfloat* out);
  // LayerNorm, or RMSNorm where `bias` is null.
  void (*normalize)(const float* x, int n, const float* weight, const float* bias, float epsilon,
                    float* out);
  // In place, as `mix` of nmtkit/tensors/quantization.py.
  void (*mix)(float* x, int n);
  // In place, times `gate` unless that is null.
  void (*activate)(float* x, int n, Activation, const float* gate);
  // One step of an SSRU: mixes `input` into `cell` by sigmoid(forget), and adds relu(cell) to
  // `out`.
  void (*recur)(const float* input, const float* forget, int n, float* cell, float* out);
  void (*attend)(const Attention&);
  ExpSum (*exp_sum)(const float* x, int n, float scale);
  // Writes the i where x[i] * scale + bias[i] >= floor, with those values; returns their number.
  // `bias` may be null.
  int (*at_least)(const float* x, const float* bias, int n, float scale, float floor, int* where,
                  float* values);
  // Tags each x[i], and merges it into the largest and second largest that lane i has met. Returns
  // the rough sum of exp(x). `n` is a multiple of kOutputAlignment.
  float (*keep_best_two)(const float* x, int n, int32_t tag, float* best, float* second);
  float (*dot)(const float* x, const int8_t* weights, int n);
  // out[i] = x (n) . the row ids[i] of table (rows, n).
  void (*dot_listed)(const float* x, int n, const int8_t* table, const int* ids, int count,
                     float* out);
  // out = x (n) . matrix (n, columns), where `columns` is a multiple of kOutputAlignment.
  void (*project)(const float* x, int n, const float* matrix, int columns, float* out);
};

extern const Kernel kAmx, kAvx512Vnni, kAvx512, kAvx2, kArmDotProduct, kPortable;

// The kernels that this CPU can run, fastest first, ended by null.
const Kernel* const* available_kernels();

}  // namespace nmtkit
