#include "state.h"

#include <algorithm>
#include <numeric>

namespace nmtkit {

void State::Sequence::append(size_t count, size_t size, std::vector<Bfloat*>& slots) {
  Bfloat* block = blocks.emplace_back(new Bfloat[count * size]).get();
  for (size_t i = 0; i < count; i++) tokens.push_back(slots.emplace_back(block + i * size));
}

State::State(const Model& model, SharedPool& pool)
    : model_(model),
      pool_(pool),
      pair_size_(2 * model.spec.decoder.inner()),
      token_size_(model.decoder.layers.size() * pair_size_),
      pass_(model) {
  if (!token_size_) throw std::invalid_argument("the model has no decoder");
}

void State::add(const Sequences& sources, const Sequences& wanted) {
  if (!wanted.empty() && wanted.size() != sources.size())
    throw std::invalid_argument("each source takes its own wanted tokens");
  for (const std::vector<int>& ids : wanted)
    require_ids(ids, vocabulary_size(), "a token is outside the vocabulary");
  for (const std::vector<int>& source : sources) require_source(model_.spec.encoder, source);
  const size_t known = rows_.size();
  rows_.resize(known + sources.size());
  states_ = nullptr;
  if (!model_.spec.encoder.layers) return;
  for (size_t index = 0; !model_.shortlist.empty() && index < sources.size(); index++)
    rows_[known + index].listed = std::make_shared<std::vector<int>>(model_.shortlist.candidates(
        sources[index], wanted.empty() ? std::vector<int>() : wanted[index]));
  for (const Stretch stretch : stretches(sources)) {
    const auto lease = pool_.borrow(pass_.threads);
    encode(model_, pass_, sources, stretch);
    const QuantizedRows& states = pass_.finish_quantized(model_.encoder);
    std::vector<Bfloat*> slots;
    for (size_t index = stretch.first; index < stretch.last; index++) {
      rows_[known + index].source = std::make_shared<Sequence>();
      rows_[known + index].source->append(sources[index].size(), token_size_, slots);
    }
    pairs_.resize(std::max(pairs_.size(), slots.size() * pair_size_));
    size_t offset = 0;
    for (const Layer& layer : model_.decoder.layers) {
      layer.memory.multiply(model_.kernel, pass_.threads, states, pairs_.data());
      for (size_t token = 0; token < slots.size(); token++)
        model_.kernel.narrow(&pairs_[token * pair_size_], int(pair_size_), slots[token] + offset);
      offset += pair_size_;
    }
  }
}

void State::advance(const std::vector<int>& tokens, const std::vector<int>& counts,
                    bool every_token) {
  const StackSpec& spec = model_.spec.decoder;
  if (rows_.empty() || counts.size() != rows_.size() ||
      *std::min_element(counts.begin(), counts.end()) < 1 ||
      std::accumulate(counts.begin(), counts.end(), size_t(0)) != tokens.size())
    throw std::invalid_argument("each row takes at least one token");
  require_ids(tokens, spec.vocabulary, "a token is outside the vocabulary");
  for (size_t row = 0; row < rows_.size(); row++)
    if (counts[row] > spec.max_length - rows_[row].length)
      throw std::invalid_argument("the output is too long");

  Step step;
  std::vector<int> lasts;
  listed_.clear();
  for (size_t index = 0; index < rows_.size(); index++) {
    Row& row = rows_[index];
    extend(row, counts[index], step);
    lasts.push_back(int(step.positions.size()) - 1);
    if (row.listed) listed_.insert(listed_.end(), every_token ? counts[index] : 1, &*row.listed);
  }

  const auto lease = pool_.borrow(pass_.threads);
  pass_.embed(spec, model_.decoder, tokens, std::move(step.positions));
  for (size_t index = 0; index < model_.decoder.layers.size(); index++) {
    const Layer& layer = model_.decoder.layers[index];
    look_back(index, step);
    if (model_.spec.encoder.layers) {
      pass_.project_query(layer.cross);
      pass_.attend(layer.cross, step.sources, index * pair_size_, {});
    }
    pass_.feed_forward(layer.ffn);
  }
  if (!every_token) pass_.keep(lasts);
  states_ = pass_.finish(model_.decoder);
}

void State::extend(Row& row, int count, Step& step) const {
  const StackSpec& spec = model_.spec.decoder;
  if (spec.ssru)
    row.cells.resize(size_t(spec.layers) * spec.width);
  else
    row.past.append(count, token_size_, step.slots);
  while (count--) {
    step.positions.push_back(row.length++);
    if (spec.ssru)
      step.cells.push_back(row.cells.data());
    else
      step.pasts.push_back({row.past.tokens.data(), row.length});
    if (row.source)
      step.sources.push_back({row.source->tokens.data(), int(row.source->tokens.size())});
  }
}

// A layer's first sublayer: an SSRU, or self-attention.
void State::look_back(size_t index, const Step& step) {
  const StackSpec& spec = model_.spec.decoder;
  const Layer& layer = model_.decoder.layers[index];
  if (spec.ssru) return pass_.recur(layer.ssru, step.cells, index * spec.width);
  const size_t inner = spec.inner(), offset = index * pair_size_;
  const float* projected = pass_.project_self(layer.attention);
  for (size_t row = 0; row < step.slots.size(); row++)
    model_.kernel.narrow(projected + (3 * row + 1) * inner, int(pair_size_),
                         step.slots[row] + offset);
  pass_.attend(layer.attention, step.pasts, offset, model_.decoder.relative_bias);
}

void State::select(const std::vector<int>& parents) {
  require_ids(parents, rows(), "a parent is not one of the rows");
  std::vector<int> children(rows_.size());
  for (int parent : parents) children[parent]++;
  std::vector<Row> selected;
  selected.reserve(parents.size());
  for (int parent : parents)
    selected.push_back(--children[parent] ? Row(rows_[parent]) : std::move(rows_[parent]));
  rows_ = std::move(selected);
  states_ = nullptr;
}

}  // namespace nmtkit
