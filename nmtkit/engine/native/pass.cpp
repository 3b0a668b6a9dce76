#include "pass.h"

#include <algorithm>
#include <utility>

namespace nmtkit {
namespace {

constexpr size_t kParallelThreshold = 1 << 14;  // floats read

void grow(std::vector<float>& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size);
}

// Turns neighbouring pairs by the angles whose sines, and then cosines, are in `turn`.
void rotate(float* __restrict head, const float* __restrict turn, int pairs) {
  for (int pair = 0; pair < pairs; pair++) {
    const float sine = turn[pair], cosine = turn[pairs + pair], a = head[2 * pair],
                b = head[2 * pair + 1];
    head[2 * pair] = a * cosine - b * sine;
    head[2 * pair + 1] = a * sine + b * cosine;
  }
}

}  // namespace

template <class Work>
void Pass::each_row(size_t work_per_row, const Work& work) {
  const int pieces = int(std::clamp<size_t>(rows() * work_per_row / kParallelThreshold, 1,
                                            std::min(rows(), threads.size())));
  threads.run(pieces, [&](int piece, int worker) {
    for (int row = rows() * piece / pieces; row < rows() * (piece + 1) / pieces; row++)
      work(row, scratch_[worker].data());
  });
}

void Pass::embed(const StackSpec& spec, const Stack& stack, const std::vector<int>& tokens,
                 std::vector<int> positions, const std::vector<int>& segments) {
  spec_ = &spec;
  const size_t width = spec.width;
  positions_ = std::move(positions);
  expanded_width_ = 0;
  grow(stream_, rows() * width);
  scratch_.resize(std::max<size_t>(scratch_.size(), threads.size()));
  for (auto& scratch : scratch_) grow(scratch, width);
  for (int row = 0; row < rows(); row++) {
    float* __restrict x = &stream_[row * width];
    const auto add = [&](const std::vector<float>& table, size_t index) {
      for (size_t i = 0; !table.empty() && i < width; i++) x[i] += table[index * width + i];
    };
    const int8_t* __restrict weights = stack.embedding.row(tokens[row]);
    const bool is_zero = spec.zero_start && !positions_[row];
    const float scale = is_zero ? 0 : stack.embedding.scales[tokens[row]] * spec.embedding_scale;
    for (size_t i = 0; i < width; i++) x[i] = weights[i] * scale;
    if (spec.mixed) kernel_.mix(x, int(width));  // it is its own inverse
    add(model_.sinusoids, positions_[row]);
    add(stack.positions, std::min(positions_[row], spec.learned_positions - 1));
    add(stack.segments, segments.empty() ? 0 : segments[row]);
    if (spec.embedding_norm) normalize(stack.embedding_norm, x, x);
  }
}

void Pass::keep(const std::vector<int>& rows) {
  const auto gather = [&](auto& values, size_t width) {
    for (size_t row = 0; row < rows.size(); row++)
      if (size_t(rows[row]) != row)
        std::copy_n(values.data() + rows[row] * width, width, values.data() + row * width);
  };
  gather(stream_, spec_->width), gather(expanded_, expanded_width_), gather(positions_, 1);
  positions_.resize(rows.size());
}

void Pass::normalize(const Norm& norm, const float* x, float* out) const {
  kernel_.normalize(x, spec_->width, norm.weight.data(),
                    spec_->layer_norm ? norm.bias.data() : nullptr, spec_->norm_epsilon, out);
}

// A model whose outliers need mixing cannot spare a bit either.
void Pass::begin_quantizing(int width, ActivationBits bits) {
  quantized_.resize(rows(), width, spec_->mixed ? ActivationBits::eight : bits);
}

void Pass::quantize(int row, float* x, int width) {
  if (spec_->mixed) kernel_.mix(x, width);
  quantized_.set(kernel_, row, x);
}

void Pass::quantize_stream(const Norm& norm, ActivationBits bits) {
  begin_quantizing(spec_->width, bits);
  each_row(spec_->width, [&](int row, float* scratch) {
    float* x = &stream_[size_t(row) * spec_->width];
    if (spec_->pre_norm) normalize(norm, x, scratch);
    quantize(row, spec_->pre_norm ? scratch : x, spec_->width);
  });
}

void Pass::enter(const Sublayer& sublayer) {
  quantize_stream(sublayer.norm, ActivationBits::seven);
  expanded_width_ = sublayer.input.outputs();
  grow(expanded_, rows() * expanded_width_);
  sublayer.input.multiply(kernel_, threads, quantized_, expanded_.data());
}

void Pass::leave(const Sublayer& sublayer) {
  sublayer.output.multiply(kernel_, threads, quantized_, stream_.data(), /*accumulate=*/true);
  post_normalize(sublayer.norm);
}

void Pass::post_normalize(const Norm& norm) {
  if (spec_->pre_norm) return;
  each_row(spec_->width, [&](int row, float*) {
    float* x = &stream_[size_t(row) * spec_->width];
    normalize(norm, x, x);
  });
}

void Pass::place_head(float* head, const std::vector<float>& gains, int position) const {
  const int size = spec_->head_size;
  const auto normalize_if = [&](HeadNorm when) {
    if (spec_->head_norm == when)
      kernel_.normalize(head, size, gains.data(), nullptr, spec_->norm_epsilon, head);
  };
  normalize_if(HeadNorm::before);
  rotate(head, &model_.rotations[size_t(position) * size], size / 2);
  normalize_if(HeadNorm::after);
}

void Pass::project_self(const Layer& layer, const std::vector<Bfloat*>& slots, size_t offset) {
  enter(layer.attention);
  const int heads = spec_->heads, placed = spec_->rotary ? heads + spec_->kv_heads : 0;
  each_row(expanded_width_, [&](int row, float*) {
    float* x = &expanded_[row * expanded_width_];  // the query, the key and the value
    for (int head = 0; head < placed; head++)
      place_head(x + head * spec_->head_size, head < heads ? layer.query_gains : layer.key_gains,
                 positions_[row]);
    kernel_.narrow(x + spec_->inner(), spec_->pair_size(), slots[row] + offset);
  });
}

void Pass::project_query(const Sublayer& sublayer) { enter(sublayer); }

void Pass::attend(const Sublayer& sublayer, const std::vector<Keys>& keys, size_t offset,
                  const std::vector<float>& relative_bias) {
  const size_t inner = spec_->inner();
  size_t most = 0;
  for (const Keys& seen : keys) most = std::max<size_t>(most, seen.count);
  for (auto& scratch : scratch_) grow(scratch, inner + spec_->heads * (most + 16));
  begin_quantizing(int(inner), ActivationBits::seven);
  const auto first_own = [&](int row) { return keys[row].tokens[keys[row].borrowed]; };
  each_row(2 * inner * most, [&](int row, float* scratch) {
    const float* bias =
        relative_bias.empty() ? nullptr : &relative_bias[spec_->max_length - positions_[row]];
    const bool cold = !row || first_own(row) != first_own(row - 1);  // beams share most
    kernel_.attend({&expanded_[row * expanded_width_], keys[row].tokens, offset, keys[row].count,
                    spec_->heads, spec_->head_size, spec_->heads / spec_->kv_heads, cold, bias,
                    relative_bias.size() / spec_->heads, scratch + inner, scratch});
    quantize(row, scratch, int(inner));
  });
  leave(sublayer);
}

void Pass::recur(const Ssru& ssru, const std::vector<float*>& cells, size_t offset) {
  const size_t width = spec_->width;
  quantize_stream(ssru.norm, ActivationBits::seven);
  expanded_width_ = 0;
  grow(expanded_, 2 * rows() * width);
  float *inputs = expanded_.data(), *forgets = inputs + rows() * width;
  ssru.input.multiply(kernel_, threads, quantized_, inputs);
  ssru.forget.multiply(kernel_, threads, quantized_, forgets);
  for (size_t row = 0, at = 0; row < cells.size(); row++, at += width)
    kernel_.recur(inputs + at, forgets + at, int(width), cells[row] + offset, &stream_[at]);
  post_normalize(ssru.norm);
}

void Pass::feed_forward(const Sublayer& sublayer) {
  enter(sublayer);
  const ActivationBits ungated =
      spec_->activation == Activation::relu ? ActivationBits::seven_sparse : ActivationBits::seven;
  begin_quantizing(spec_->ffn,
                   spec_->gated ? ActivationBits::eight : ungated);  // gates make outliers
  each_row(expanded_width_, [&](int row, float*) {
    float* x = &expanded_[row * expanded_width_];
    kernel_.activate(x, spec_->ffn, spec_->activation, spec_->gated ? x + spec_->ffn : nullptr);
    quantize(row, x, spec_->ffn);
  });
  leave(sublayer);
}

const float* Pass::finish(const Stack& stack) {
  for (int row = 0; spec_->pre_norm && row < rows(); row++) {
    float* x = &stream_[size_t(row) * spec_->width];
    normalize(stack.norm, x, x);
    if (spec_->mixed) kernel_.mix(x, spec_->width);
  }
  return stream_.data();
}

const QuantizedRows& Pass::finish_quantized(const Stack& stack) {
  quantize_stream(stack.norm, ActivationBits::eight);
  return quantized_;
}

}  // namespace nmtkit
