// On x86 this file is compiled for AVX2, so it uses no standard templates (see kernel_body.h).
#include "packed_attention.h"

namespace nmtkit {
namespace {
constexpr int kLanes = 8;
}
}  // namespace nmtkit

#include "vectors.h"

namespace nmtkit {
namespace {

inline int padded(int n) { return (n + kLanes - 1) / kLanes * kLanes; }

// A matrix of one head. Both sizes are multiples of kLanes, and the padding is zero.
struct Block {
  float* data;
  int rows, columns;

  float* row(int index) const { return data + size_t(index) * columns; }
};

struct Scratch {
  float* next;

  Block take(int rows, int columns) {
    const Block block = {next, padded(rows), padded(columns)};
    next += size_t(block.rows) * block.columns;
    return block;
  }
};

// out = a . b, or with Transposed a' . b
template <bool Transposed>
void multiply(Block a, Block b, int depth, Block out) {
  const size_t row_step = Transposed ? 1 : a.columns, depth_step = Transposed ? a.columns : 1;
  for (int row = 0; row < out.rows; row += kLanes)
    for (int column = 0; column < out.columns; column += kLanes) {
      Floats sums[kLanes] = {};
      for (int k = 0; k < depth; k++) {
        const Floats right = load<Floats>(b.row(k) + column);
        const float* left = a.data + row * row_step + k * depth_step;
#pragma GCC unroll 8
        for (int r = 0; r < kLanes; r++) sums[r] += left[r * row_step] * right;
      }
#pragma GCC unroll 8
      for (int r = 0; r < kLanes; r++) store(out.row(row + r) + column, sums[r]);
    }
}

void transpose(Block from, Block to) {
  for (int row = 0; row < from.rows; row += kLanes)
    for (int column = 0; column < from.columns; column += kLanes) {
      Floats x[kLanes], y[kLanes];
#pragma GCC unroll 8
      for (int r = 0; r < kLanes; r++) x[r] = load<Floats>(from.row(row + r) + column);
#pragma GCC unroll 3
      for (int round = 0; round < 3; round++) {  // three perfect shuffles transpose 8 x 8
#pragma GCC unroll 4
        for (int r = 0; r < 4; r++) {
          y[2 * r] = __builtin_shufflevector(x[r], x[r + 4], 0, 8, 1, 9, 2, 10, 3, 11);
          y[2 * r + 1] = __builtin_shufflevector(x[r], x[r + 4], 4, 12, 5, 13, 6, 14, 7, 15);
        }
        __builtin_memcpy(x, y, sizeof x);
      }
#pragma GCC unroll 8
      for (int r = 0; r < kLanes; r++) store(to.row(column + r) + row, x[r]);
    }
}

// Copies one token's head. With `turn`, neighbouring pairs are rotated, backwards if `sign` is -1.
inline void copy_head(const float* from, int size, const float* turn, float sign, float* to) {
  for (int i = 0; i < size; i += kLanes) {
    Floats x = load<Floats>(from + i, size - i);
    if (turn) {
      typedef float Half __attribute__((vector_size(2 * kLanes)));
      const int left = (size - i) / 2;
      const Half sines = load<Half>(turn + i / 2, left) * sign,
                 cosines = load<Half>(turn + (size + i) / 2, left);
      x = x * __builtin_shufflevector(cosines, cosines, 0, 0, 1, 1, 2, 2, 3, 3) +
          __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6) *
              __builtin_shufflevector(-sines, sines, 0, 4, 1, 5, 2, 6, 3, 7);
    }
    store(to + i, x, size - i);
  }
}

// One head of one sequence, on its query side or its key side.
struct Span {
  int64_t first;
  int count, head, size;

  Block read(Scratch& scratch, TokenRows from, const float* rotations) const {
    const Block block = scratch.take(count, size);
    const int dirty = block.columns == size ? count : 0;
    __builtin_memset(block.row(dirty), 0, sizeof(float) * (block.rows - dirty) * block.columns);
    for (int i = 0; i < count; i++)
      copy_head(at(from, i), size, rotations ? rotations + i * size : nullptr, 1, block.row(i));
    return block;
  }

  void write(Block block, TokenRows to, const float* rotations) const {
    for (int i = 0; i < count; i++)
      copy_head(block.row(i), size, rotations ? rotations + i * size : nullptr, -1, at(to, i));
  }

  float* at(TokenRows rows, int token) const {
    return rows.data + (first + token) * rows.stride + head * size;
  }
};

// a . b', for a (rows, size) and b (columns, size)
Block dot_rows(Scratch& scratch, Block a, Block b, int size) {
  const Block out = scratch.take(a.rows, b.rows), turned = scratch.take(b.columns, b.rows);
  transpose(b, turned);
  multiply<false>(a, turned, size, out);
  return out;
}

void softmax(float* x, int seen, int columns, float scale) {
  const Ints lanes = {0, 1, 2, 3, 4, 5, 6, 7};
  Floats high = splat(-kInfinity), sum{};
  for (int i = 0; i < seen; i += kLanes)
    high = lanes < seen - i ? larger(load<Floats>(x + i), high) : high;
  const float most = largest(high);
  for (int i = 0; i < columns; i += kLanes) {
    // The floor keeps products clear of subnormal numbers, which are slow.
    const Floats score = larger((load<Floats>(x + i) - most) * scale, splat(-30));
    const Floats weight = lanes < seen - i ? exponential(score) : Floats{};
    store(x + i, weight), sum += weight;
  }
  const float inverse = 1 / total(sum);
  for (int i = 0; i < seen; i += kLanes) store(x + i, load<Floats>(x + i) * inverse);
}

struct Head {
  Span queries, keys;
  Scratch scratch;
  float scale;
  Block query, key, value, weights;

  Head(const PackedAttention& a, int sequence, int head)
      : queries(span(a, a.query_offsets + sequence, head)),
        keys(span(a, a.key_offsets + sequence, head)),
        scratch{a.scratch},
        scale(1 / __builtin_sqrtf(a.head_size)),
        query(queries.read(scratch, a.inputs.query, a.rotations)),
        key(keys.read(scratch, a.inputs.key, a.rotations)),
        value(keys.read(scratch, a.inputs.value, nullptr)),
        weights(dot_rows(scratch, query, key, a.head_size)) {
    for (int row = 0; row < queries.count; row++)
      softmax(weights.row(row), a.causal ? row + 1 : keys.count, weights.columns, scale);
  }

  static Span span(const PackedAttention& a, const int64_t* offsets, int head) {
    return {offsets[0], int(offsets[1] - offsets[0]), head, a.head_size};
  }

  // Writes by . x for each query, or with ForKeys by' . x for each key.
  template <bool ForKeys>
  void mix(Block by, Block x, TokenRows to, const float* rotations) {
    const Span &written = ForKeys ? keys : queries, &summed = ForKeys ? queries : keys;
    const Block out = Scratch(scratch).take(written.count, written.size);
    multiply<ForKeys>(by, x, summed.count, out);
    written.write(out, to, rotations);
  }
};

}  // namespace

size_t attention_scratch_size(int longest, int head_size) {
  return size_t(padded(longest)) * (2 * padded(longest) + 7 * padded(head_size));
}

void attention_forward(const PackedAttention& a, TokenRows out) {
  for (int sequence = 0; sequence < a.sequences; sequence++)
    for (int index = 0; index < a.heads; index++) {
      Head head(a, sequence, index);
      head.mix<false>(head.weights, head.value, out, nullptr);
    }
}

void attention_backward(const PackedAttention& a, TokenRows out_grad, const QueryKeyValue& grads) {
  for (int sequence = 0; sequence < a.sequences; sequence++)
    for (int index = 0; index < a.heads; index++) {
      Head head(a, sequence, index);
      const Block upstream = head.queries.read(head.scratch, out_grad, nullptr);
      const Block score_grad = dot_rows(head.scratch, upstream, head.value, a.head_size);
      for (int row = 0; row < head.queries.count; row++) {
        const float* weights = head.weights.row(row);
        float* grad = score_grad.row(row);
        Floats sum{};
        for (int i = 0; i < score_grad.columns; i += kLanes)
          sum += load<Floats>(weights + i) * load<Floats>(grad + i);
        const float mean = total(sum);
        for (int i = 0; i < score_grad.columns; i += kLanes)
          store(grad + i, load<Floats>(weights + i) * (load<Floats>(grad + i) - mean) * head.scale);
      }
      head.mix<true>(head.weights, upstream, grads.value, nullptr);
      head.mix<true>(score_grad, head.query, grads.key, a.rotations);
      head.mix<false>(score_grad, head.key, grads.query, a.rotations);
    }
}

}  // namespace nmtkit
