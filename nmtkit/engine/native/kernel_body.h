// Everything of a kernel but its integer tile, in GCC's and Clang's portable vectors.
//
// The including file defines, in nmtkit's unnamed namespace, kLanes, kTileRows, kTileColumns,
// kActivationOffset and sum_tile<Rows>(), and perhaps a coarse and a sparse tile. No standard
// templates are used here: the linker would keep one copy of each, perhaps one with instructions
// that the CPU lacks.
#pragma once

#include "kernel.h"
#include "vectors.h"

namespace nmtkit {
namespace {

#ifdef NMTKIT_COARSE_TILES
constexpr int kCoarseSteps = 126;
#else
constexpr int kCoarseSteps = 254;
#endif
#ifdef NMTKIT_SPARSE_TILES
constexpr int kSparseRows = 1 << 30;
#else
constexpr int kSparseRows = 0;
#endif
constexpr int kCacheLine = 64, kSmallestMixed = 16;

inline Floats sigmoid(Floats x) { return 1.f / (1.f + exponential(-x)); }

// The normal distribution's CDF, as a polynomial fitted on [-4, 4]. GELU is then within 2e-4.
inline Floats normal_cdf(Floats x) {
  constexpr float kTerms[] = {2.25882185e-8f, -1.58882767e-6f, 4.77638978e-5f, -8.12187583e-4f,
                              8.76369152e-3f, -6.45544133e-2f, 0.397870267f};
  x = smaller(larger(x, splat(-4)), splat(4));
  Floats series{};
  for (const float term : kTerms) series = series * (x * x) + term;
  return 0.5f + x * series;
}

void activate(float* x, int n, Activation activation, const float* gate) {
  for (int i = 0; i < n; i += kLanes) {
    Floats v = load<Floats>(x + i, n - i);
    switch (activation) {
      case Activation::relu:
        v = larger(v, Floats{});
        break;
      case Activation::gelu:
        v *= normal_cdf(v);
        break;
      case Activation::gelu_tanh:
        v *= sigmoid(1.59576912f * (v + 0.044715f * v * v * v));
        break;
      case Activation::silu:
        v *= sigmoid(v);
        break;
    }
    store(x + i, gate ? v * load<Floats>(gate + i, n - i) : v, n - i);
  }
}

void recur(const float* input, const float* forget, int n, float* cell, float* out) {
  for (int i = 0; i < n; i += kLanes) {
    const Floats fresh = load<Floats>(input + i, n - i);
    const Floats kept = sigmoid(load<Floats>(forget + i, n - i));
    const Floats mixed = fresh + kept * (load<Floats>(cell + i, n - i) - fresh);
    store(cell + i, mixed, n - i);
    store(out + i, load<Floats>(out + i, n - i) + larger(mixed, Floats{}), n - i);
  }
}

void normalize(const float* x, int n, const float* weight, const float* bias, float epsilon,
               float* out) {
  Floats sum{}, squares{};
  for (int i = 0; bias && i < n; i += kLanes) sum += load<Floats>(x + i, n - i);
  const float mean = total(sum) / n;
  for (int i = 0; i < n; i += kLanes) {
    const Floats centred = load<Floats>(x + i, n - i, mean) - mean;
    squares += centred * centred;
  }
  const float factor = 1 / __builtin_sqrtf(total(squares) / n + epsilon);
  for (int i = 0; i < n; i += kLanes) {
    const Floats v = (load<Floats>(x + i, n - i) - mean) * factor * load<Floats>(weight + i, n - i);
    store(out + i, bias ? v + load<Floats>(bias + i, n - i) : v, n - i);
  }
}

// A Hadamard transform within one vector, from pairs of lanes that are `Step` apart upwards.
template <int Step, int... Lane>
inline Floats mix_lanes(Floats v) {
  if constexpr (Step == kLanes)
    return v;
  else if constexpr (sizeof...(Lane) < kLanes)
    return mix_lanes<Step, Lane..., sizeof...(Lane)>(v);
  else
    return mix_lanes<2 * Step>(__builtin_shufflevector(v, v, (Lane ^ Step)...) +
                               v * Floats{(Lane & Step ? -1.f : 1.f)...});
}

void mix(float* x, int n) {
  const int block = n & -n;
  if (block < kSmallestMixed) return;
  const float scale = 1 / __builtin_sqrtf(float(block));
  for (int i = 0; i < n; i += kLanes) store(x + i, mix_lanes<1>(load<Floats>(x + i) * scale));
  for (int step = kLanes; step < block; step *= 2)
    for (int first = 0; first < n; first += 2 * step)
      for (int i = first; i < first + step; i += kLanes) {
        const Floats a = load<Floats>(x + i), b = load<Floats>(x + i + step);
        store(x + i, a + b), store(x + i + step, a - b);
      }
}

// The row's own range is spread over all 256 values, which gains a bit after a ReLU.
RowScale quantize(const float* __restrict x, int n, bool coarse, uint8_t* __restrict out) {
  Floats high{}, low{};
  for (int i = 0; i < n; i += kLanes) {
    const Floats v = load<Floats>(x + i, n - i);
    high = larger(v, high), low = smaller(v, low);
  }
  const float below = largest(-low), range = largest(high) + below;
  if (!(range > 1e-30f && range < kInfinity)) return {0, 0};
  const float inverse =
      (coarse ? kCoarseSteps : 254) / range;  // one step is spare, for rounding the zero
  const int zero = int(below * inverse + 0.5f);
  const float shift = zero + 0.5f;
  for (int i = 0; i < n; i++) out[i] = uint8_t(int(x[i] * inverse + shift) - kActivationOffset);
  return {1 / inverse, zero - kActivationOffset};
}

void narrow(const float* __restrict x, int n, Bfloat* __restrict out) {
  for (int i = 0; i < n; i++) {
    uint32_t bits;
    __builtin_memcpy(&bits, x + i, sizeof bits);
    out[i] = Bfloat((bits + 0x8000) >> 16);
  }
}

template <int Rows>
inline void sum_rows(const Matmul& p, int row, int rows, const int8_t* weights,
                     Prefetcher prefetcher, int32_t (*sums)[kTileColumns]) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return sum_rows<Rows - 1>(p, row, rows, weights, prefetcher, sums);
  }
  const uint8_t* activations = p.activations + size_t(row) * p.groups * kGroup;
#ifdef NMTKIT_SPARSE_TILES
  if (p.occupied) {
    for (int r = 0; r < Rows; r++)
      sum_sparse_tile(p.occupied + size_t(row + r) * p.groups, p.occupied_counts[row + r], weights,
                      p.groups, sums + r);
    return;
  }
#endif
#ifdef NMTKIT_COARSE_TILES
  if (p.coarse) return sum_coarse_tile<Rows>(activations, weights, p.groups, prefetcher, sums);
#endif
  sum_tile<Rows>(activations, weights, p.groups, prefetcher, sums);
}

// `left` columns remain from `column` on.
__attribute__((always_inline)) inline void scale_tile(const Matmul& p, int row, int rows,
                                                      int column,
                                                      const int32_t (*sums)[kTileColumns], int left,
                                                      bool accumulate) {
  constexpr int kVectors = kTileColumns / kLanes;
  Ints weight_sums[kVectors];
  Floats scales[kVectors], bias[kVectors];
  for (int v = 0, at = column; v < kVectors; v++, at += kLanes) {
    weight_sums[v] = load<Ints>(p.weight_sums + at);
    scales[v] = load<Floats>(p.scales + at), bias[v] = load<Floats>(p.bias + at);
  }
  const RowScale* row_scales = p.row_scales + row;
  const size_t stride = p.out_stride;
  float* out = p.out + row * stride + (column - p.first);
  for (int r = 0; r < rows; r++, out += stride) {
    const RowScale own = row_scales[r];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; v++) {
      const int c = v * kLanes;
      if (c >= left) break;
      const Ints exact = load<Ints>(sums[r] + c) - weight_sums[v] * own.zero;
      const Floats base = accumulate ? bias[v] + load<Floats>(out + c, left - c) : bias[v];
      store(out + c, __builtin_convertvector(exact, Floats) * (scales[v] * own.scale) + base,
            left - c);
    }
  }
}

// One copy serves tiles of every height. Compilers round inlined copies differently, by fusing the
// multiplication and addition in only some, and a row's result would then depend on its batch.
__attribute__((noinline)) void scale_sums(const Matmul& p, int row, int rows, int column,
                                          const int32_t (*sums)[kTileColumns]) {
  if (p.last - column < kTileColumns)
    scale_tile(p, row, rows, column, sums, p.last - column, p.accumulate);
  else if (p.accumulate)
    scale_tile(p, row, rows, column, sums, kTileColumns, true);
  else
    scale_tile(p, row, rows, column, sums, kTileColumns, false);
}

void multiply(const Matmul& p) {
  const size_t depth = size_t(p.groups) * kGroup, lines = depth * kTileColumns / kCacheLine;
  const int passes = (p.rows + kTileRows - 1) / kTileRows;
  const int stride = passes ? (kCacheLine + passes - 1) / passes : 0;
  alignas(64) int32_t sums[kTileRows][kTileColumns];
  for (int column = p.first; column < p.last; column += kTileColumns) {
    const int8_t* weights = p.weights + column * depth;
    Prefetcher prefetcher{weights + kTileColumns * depth, stride};
    for (int row = 0; row < p.rows; row += kTileRows, prefetcher.next += lines * stride) {
      const int rows = p.rows - row < kTileRows ? p.rows - row : kTileRows;
      sum_rows<kTileRows>(p, row, rows, weights, prefetcher, sums);
      scale_sums(p, row, rows, column, sums);
    }
  }
}

ExpSum exp_sum(const float* x, int n, float scale) {
  Floats high = splat(-kInfinity), sum{};
  for (int i = 0; i < n; i += kLanes) high = larger(load<Floats>(x + i, n - i, -kInfinity), high);
  const float most = largest(high) * scale;
  for (int i = 0; i < n; i += kLanes)
    sum += exponential(load<Floats>(x + i, n - i, -kInfinity) * scale - most);
  return {most, total(sum)};
}

int at_least(const float* x, const float* bias, int n, float scale, float floor, int* where,
             float* values) {
  Floats high = splat(-kInfinity);
  for (int i = 0; i < n; i += kLanes) {
    Floats v = load<Floats>(x + i, n - i, -kInfinity) * scale;
    if (bias) v += load<Floats>(bias + i, n - i);
    store(values + i, v, n - i);
    high = larger(v, high);
  }
  if (!(largest(high) >= floor)) return 0;
  int found = 0;
  for (int first = 0; first < n; first += kLanes) {
    if (!(largest(load<Floats>(values + first, n - first, -kInfinity)) >= floor)) continue;
    for (int i = first; i < first + kLanes && i < n; i++)
      where[found] = i, values[found] = values[i], found += values[i] >= floor;
  }
  return found;
}

float keep_best_two(const float* x, int n, int32_t tag, float* best, float* second) {
  Floats sum{};
  for (int i = 0; i < n; i += kLanes) {
    const Floats v = (Floats)((load<Ints>((const int32_t*)x + i) & ~kTagMask) | tag);
    const Floats leader = load<Floats>(best + i);
    store(best + i, larger(v, leader));
    store(second + i, larger(smaller(v, leader), load<Floats>(second + i)));
    const Floats bounded = smaller(larger(v, splat(-kRoughLimit)), splat(kRoughLimit));
    sum += (Floats) __builtin_convertvector(bounded * kRoughScale + kRoughOffset, Ints);
  }
  return total(sum);
}

// Compilers see one instruction in this list, where they would convert a vector piece by piece.
template <class Vector, int... Lane>
inline Vector widen_bytes(const int8_t* x) {
  using Whole = decltype(Vector{} < Vector{});  // as many integers
  if constexpr (sizeof...(Lane) < sizeof(Vector) / sizeof(float))
    return widen_bytes<Vector, Lane..., sizeof...(Lane)>(x);
  else
    return __builtin_convertvector(Whole{x[Lane]...}, Vector);
}

float dot(const float* x, const int8_t* weights, int n) {
  Floats sums[4] = {};
  int i = 0;
  for (; i + 4 * kLanes <= n; i += 4 * kLanes)
    for (int v = 0; v < 4; v++)
      sums[v] += load<Floats>(x + i + v * kLanes) * widen_bytes<Floats>(weights + i + v * kLanes);
  float sum = total((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < n; i++) sum += x[i] * weights[i];
  return sum;
}

void project(const float* x, int n, const float* matrix, int columns, float* out) {
  constexpr int kVectors = kOutputAlignment / kLanes;
  for (int first = 0; first < columns; first += kOutputAlignment) {
    Floats sums[kVectors] = {};
    for (int i = 0; i < n; i++)
      for (int v = 0; v < kVectors; v++)
        sums[v] += x[i] * load<Floats>(matrix + size_t(i) * columns + first + v * kLanes);
    for (int v = 0; v < kVectors; v++) store(out + first + v * kLanes, sums[v]);
  }
}

// Heads are often 40 wide, so attention works in eights unless they divide into whole registers.
typedef float Eight __attribute__((vector_size(32)));
typedef float Sixteen __attribute__((vector_size(64)));
typedef float Widest __attribute__((vector_size(kLanes == 16 ? 64 : 32)));

inline float widen(Bfloat x) {
  const uint32_t bits = uint32_t(x) << 16;
  float wide;
  __builtin_memcpy(&wide, &bits, sizeof wide);
  return wide;
}

template <class Vector>
inline Vector widen(const Bfloat* x) {
  if constexpr (sizeof(Vector) == sizeof(Eight)) {
    typedef uint32_t Bits __attribute__((vector_size(32)));
    return (Vector)(Bits{x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]} << 16);
  } else {
    typedef uint32_t Bits __attribute__((vector_size(64)));
    return (Vector)(Bits{x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11],
                         x[12], x[13], x[14], x[15]}
                    << 16);
  }
}

inline Eight fold(Eight x) { return x; }
inline Eight fold(Sixteen x) {
  return __builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7) +
         __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15);
}

inline Eight pair_sums(Eight a, Eight b) {
  return __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
         __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

// The sum of each of eight vectors.
template <class Vector>
inline Eight totals(const Vector (&sums)[8]) {
  const auto two = [&](int first) { return pair_sums(fold(sums[first]), fold(sums[first + 1])); };
  const Eight a = pair_sums(two(0), two(2)), b = pair_sums(two(4), two(6));
  return __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11) +
         __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
}

// The products of one head of the query with eight keys' stretches from `start` on.
template <class Vector>
inline Eight dot_eight(const float* query, const Bfloat* const* keys, int start, int size) {
  constexpr int lanes = sizeof(Vector) / sizeof(float);
  Vector sums[8] = {};
  int i = start;
  for (; i + lanes <= start + size; i += lanes) {
    const Vector q = load<Vector>(query + i - start, lanes);
    for (int key = 0; key < 8; key++) sums[key] += q * widen<Vector>(keys[key] + i);
  }
  Eight dots = totals(sums);
  for (; i < start + size; i++)
    for (int key = 0; key < 8; key++) dots[key] += query[i - start] * widen(keys[key][i]);
  return dots;
}

// out[start ...] = the weighted sum of that stretch of a head's values, which lie at `values` in
// each token, in as many vectors as fit.
template <class Vector, int Count>
inline void sum_values(const Attention& a, size_t values, const float* weights, float factor,
                       float* out, int start = 0) {
  const int end = a.head_size;
  constexpr int lanes = sizeof(Vector) / sizeof(float);
  for (; start + lanes * Count <= end; start += lanes * Count) {
    Vector sums[Count] = {};
    for (int token = 0; token < a.count; token++)
      for (int i = 0; i < Count; i++)
        sums[i] += weights[token] * widen<Vector>(a.tokens[token] + values + start + lanes * i);
    for (int i = 0; i < Count; i++) store(out + start + lanes * i, sums[i] * factor, lanes);
  }
  if constexpr (Count > 1)
    return sum_values<Vector, Count - 1>(a, values, weights, factor, out, start);
  for (; start < end; start++) {
    float sum = 0;
    for (int token = 0; token < a.count; token++)
      sum += weights[token] * widen(a.tokens[token][values + start]);
    out[start] = sum * factor;
  }
}

// A HeadSize that is known, and not 0, unrolls the inner loops.
template <class Vector, int HeadSize = 0>
__attribute__((flatten, noinline)) void attend_in(const Attention& attention) {
  Attention a = attention;
  if (HeadSize) a.head_size = HeadSize;
  const int stride = (a.count + 15) / 16 * 16, keys_size = a.heads / a.group * a.head_size;
  const float scale = 1 / __builtin_sqrtf(float(a.head_size));
  for (int first = 0; first < a.count; first += 8) {
    const Bfloat* keys[8];
    for (int i = 0; i < 8; i++)
      keys[i] = a.tokens[first + i < a.count ? first + i : first] + a.offset;
    for (int head = 0, key = 0; key < keys_size; key += a.head_size) {
      // Tokens are scattered, so the hardware cannot guess the next eight.
      for (int token = first + 8; a.cold && token < first + 16 && token < a.count; token++)
        for (int i = 2 * key; i < 2 * (key + a.head_size); i += 32)
          __builtin_prefetch(a.tokens[token] + a.offset + i, 0, 2);
      for (const int end = head + a.group; head < end; head++) {
        Eight scores =
            dot_eight<Vector>(a.query + head * a.head_size, keys, key, a.head_size) * scale;
        if (a.bias) scores += load<Eight>(a.bias + head * a.bias_stride + first, 8);
        store(a.scores + head * stride + first, scores, 8);
      }
    }
  }
  for (int head = 0; head < a.heads; head++) {
    float* weights = a.scores + head * stride;
    for (int i = a.count; i < stride; i++) weights[i] = -kInfinity;
    Floats high = splat(-kInfinity), sum{};
    for (int i = 0; i < a.count; i += kLanes) high = larger(load<Floats>(weights + i), high);
    const float most = largest(high);
    for (int i = 0; i < a.count; i += kLanes) {
      const Floats weight = exponential(load<Floats>(weights + i) - most);
      store(weights + i, weight);
      sum += weight;
    }
    const size_t values = a.offset + keys_size + head / a.group * a.head_size;
    sum_values<Vector, (HeadSize == 128 ? 8 : 256 / sizeof(Vector))>(
        a, values, weights, 1 / total(sum), a.out + head * a.head_size);
  }
}

void attend(const Attention& attention) {
  if (attention.head_size == 128) return attend_in<Widest, 128>(attention);
  if (attention.head_size == 64) return attend_in<Widest, 64>(attention);
  if (attention.head_size == 48) return attend_in<Widest, 48>(attention);
  if (attention.head_size == 32) return attend_in<Widest, 32>(attention);
  if (attention.head_size % 16 == 0) return attend_in<Widest>(attention);
  attend_in<Eight>(attention);
}

// Eight rows at a time, while the next eight are fetched: they are scattered over the table.
__attribute__((flatten)) void dot_listed(const float* x, int n, const int8_t* table, const int* ids,
                                         int count, float* out) {
  constexpr int lanes = sizeof(Widest) / sizeof(float);
  const auto row = [&](int place) { return table + size_t(ids[place < count ? place : 0]) * n; };
  for (int first = 0; first < count; first += 8) {
    const int8_t* rows[8];
    for (int r = 0; r < 8; r++) {
      rows[r] = row(first + r);
      for (int byte = 0; byte < n; byte += kCacheLine)
        __builtin_prefetch(row(first + 16 + r) + byte);
    }
    Widest sums[8] = {};
    int i = 0;
    for (; i + lanes <= n; i += lanes)
      for (int r = 0; r < 8; r++)
        sums[r] += load<Widest>(x + i, lanes) * widen_bytes<Widest>(rows[r] + i);
    Eight dots = totals(sums);
    for (; i < n; i++)
      for (int r = 0; r < 8; r++) dots[r] += x[i] * rows[r][i];
    store(out + first, dots, count - first);
  }
}

constexpr Kernel kernel_named(const char* name) {
  return {name,  kSparseRows, multiply, quantize, narrow,        normalize, mix,        activate,
          recur, attend,      exp_sum,  at_least, keep_best_two, dot,       dot_listed, project};
}

}  // namespace
}  // namespace nmtkit
