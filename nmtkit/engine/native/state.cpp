#include "state.h"

#include <algorithm>
#include <stdexcept>

namespace nmtkit {
namespace {

constexpr size_t kEncodedTogether = 160;  // tokens, whose activations then stay in the cache

void require_below(const std::vector<int>& values, int bound, const char* message) {
  for (int value : values)
    if (value < 0 || value >= bound) throw std::invalid_argument(message);
}

}  // namespace

Bfloat* State::Sequence::append(size_t size) {
  Bfloat* token = owned.emplace_back(new Bfloat[size]).get();
  tokens.push_back(token);
  return token;
}

State::State(const Model& model, const std::vector<std::vector<int>>& sources)
    : model_(model),
      live_count_(model.states),
      pair_size_(2 * model.spec.decoder.inner()),
      pass_(model),
      rows_(sources.size()) {
  const StackSpec& spec = model.spec.encoder;
  if (!spec.layers) return;
  for (const std::vector<int>& source : sources) {
    if (source.empty() || int(source.size()) > spec.max_length)
      throw std::invalid_argument("a source is empty or too long");
    require_below(source, spec.vocabulary, "a source id is outside the vocabulary");
  }
  for (size_t first = 0, last = 0; first < sources.size(); first = last) {
    for (size_t tokens = 0; last < sources.size() && tokens < kEncodedTogether; last++)
      tokens += sources[last].size();
    encode(sources, first, last);
  }
}

std::unique_lock<std::mutex> State::borrow_pool() {
  std::unique_lock<std::mutex> lease(model_.pool_in_use, std::defer_lock);
  pass_.threads.pool = model_.states == 1 && lease.try_lock() ? &model_.pool : nullptr;
  return lease;
}

void State::encode(const std::vector<std::vector<int>>& sources, size_t first, size_t last) {
  const auto lease = borrow_pool();
  std::vector<int> tokens, positions;
  for (size_t index = first; index < last; index++)
    for (size_t position = 0; position < sources[index].size(); position++)
      tokens.push_back(sources[index][position]), positions.push_back(int(position));
  std::vector<Bfloat> seen(tokens.size() * pair_size_);
  std::vector<const Bfloat*> projected;
  for (size_t token = 0; token < tokens.size(); token++)
    projected.push_back(&seen[token * pair_size_]);
  std::vector<Keys> keys;
  for (size_t index = first; index < last; index++)
    keys.insert(keys.end(), sources[index].size(),
                Keys{&projected[keys.size()], int(sources[index].size())});

  const size_t inner = model_.spec.encoder.inner();
  pass_.embed(model_.spec.encoder, model_.source_embedding, tokens, std::move(positions));
  for (const Layer& layer : model_.encoder.layers) {
    const float* all = pass_.project_self(layer.attention);
    for (size_t token = 0; token < tokens.size(); token++)
      model_.kernel.narrow(all + (3 * token + 1) * inner, int(pair_size_),
                           &seen[token * pair_size_]);
    pass_.attend(layer.attention, keys, 0, model_.encoder.relative_bias);
    pass_.feed_forward(layer.ffn);
  }
  const QuantizedRows& states = pass_.finish_encoding();

  const std::vector<Layer>& layers = model_.decoder.layers;
  std::vector<Bfloat*> slots;
  for (size_t index = first; index < last; index++) {
    rows_[index].source = std::make_shared<Sequence>();
    for (size_t n = sources[index].size(); n--;)
      slots.push_back(rows_[index].source->append(layers.size() * pair_size_));
  }
  std::vector<float> pairs(tokens.size() * pair_size_);
  for (size_t depth = 0; depth < layers.size(); depth++) {
    layers[depth].memory.multiply(model_.kernel, pass_.threads, states, pairs.data());
    for (size_t token = 0; token < tokens.size(); token++)
      model_.kernel.narrow(&pairs[token * pair_size_], int(pair_size_),
                           slots[token] + depth * pair_size_);
  }
}

void State::advance(const std::vector<int>& tokens) {
  const StackSpec& spec = model_.spec.decoder;
  if (rows_.empty() || tokens.size() != rows_.size())
    throw std::invalid_argument("each row takes one token");
  require_below(tokens, spec.vocabulary, "a token is outside the vocabulary");
  const int position = int(rows_[0].past.tokens.size());
  if (position >= spec.max_length) throw std::invalid_argument("the output is too long");

  const auto lease = borrow_pool();
  const std::vector<Layer>& layers = model_.decoder.layers;
  std::vector<Bfloat*> slots;
  std::vector<Keys> pasts, sources;
  for (Row& row : rows_) {
    slots.push_back(row.past.append(layers.size() * pair_size_));
    pasts.push_back(row.past.keys());
    if (row.source) sources.push_back(row.source->keys());
  }
  const size_t inner = spec.inner();
  pass_.embed(spec, model_.embedding, tokens, std::vector<int>(tokens.size(), position));
  for (size_t depth = 0; depth < layers.size(); depth++) {
    const Layer& layer = layers[depth];
    const size_t offset = depth * pair_size_;
    const float* projected = pass_.project_self(layer.attention);
    for (size_t row = 0; row < rows_.size(); row++)
      model_.kernel.narrow(projected + (3 * row + 1) * inner, int(pair_size_), slots[row] + offset);
    pass_.attend(layer.attention, pasts, offset, model_.decoder.relative_bias);
    if (model_.spec.encoder.layers) {
      pass_.project_query(layer.cross);
      pass_.attend(layer.cross, sources, offset, {});
    }
    pass_.feed_forward(layer.ffn);
  }
  features_ = &pass_.finish_decoding();
}

void State::select(const std::vector<int>& parents) {
  require_below(parents, rows(), "a parent is not one of the rows");
  std::vector<int> children(rows_.size());
  for (int parent : parents) children[parent]++;
  std::vector<Row> selected;
  selected.reserve(parents.size());
  for (int parent : parents)
    selected.push_back(--children[parent] ? Row(rows_[parent]) : std::move(rows_[parent]));
  rows_ = std::move(selected);
  features_ = nullptr;
}

}  // namespace nmtkit
