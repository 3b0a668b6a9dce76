#include "state.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace nmtkit {

State::State(const Model& model, Shared& shared)
    : model_(model),
      pool_(shared.pool),
      last_prompt_(shared.last_prompt),
      pair_size_(model.spec.decoder.pair_size()),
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
  for (size_t index = 0; !model_.shortlist.empty() && index < sources.size(); index++)
    rows_[known + index].listed = std::make_shared<std::vector<int>>(model_.shortlist.candidates(
        sources[index], wanted.empty() ? std::vector<int>() : wanted[index]));
  if (model_.spec.encoder.layers)
    encode_sources(sources, rows_.data() + known);
  else if (!model_.spec.decoder.ssru)
    read_prompts(sources, rows_.data() + known);
}

void State::encode_sources(const Sequences& sources, Row* rows) {
  for (const Stretch stretch : stretches(sources)) {
    const auto lease = pool_.borrow(pass_.threads);
    encode(model_, pass_, sources, stretch);
    const QuantizedRows& states = pass_.finish_quantized(model_.encoder);
    std::vector<Bfloat*> slots;
    for (size_t index = stretch.first; index < stretch.last; index++) {
      rows[index].source = std::make_shared<Past>();
      rows[index].source->append(sources[index].size(), token_size_, slots);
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

// Each borrows what it can from the one before, even within a pass, as a layer has all its keys
// before any row attends to them.
void State::read_prompts(const Sequences& sources, Row* rows) {
  Prompt last = last_prompt_.get();
  Step step;
  for (size_t index = 0; index < sources.size(); index++) {
    if (const std::vector<int>& source = sources[index]; !source.empty()) {
      Row& row = rows[index];
      std::vector<int> ids(source.begin(), source.end() - 1);
      row.past = last.shared_with(ids);
      row.length = row.borrowed = int(row.past.tokens.size());
      if (const int left = int(ids.size()) - row.length) {
        extend(row, &ids[row.length], left, step);
        last = {std::move(ids), row.past};
      }
      row.held_back = source.back();
    }
    if (step.tokens.size() >= (index + 1 < sources.size() ? kStretchTokens : 1))
      run(std::exchange(step, {}), /*only_remembers=*/true);
  }
  last_prompt_.set(std::move(last));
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
    extend(row, &tokens[step.tokens.size()], counts[index], step);
    lasts.push_back(int(step.positions.size()) - 1);
    if (row.listed) listed_.insert(listed_.end(), every_token ? counts[index] : 1, &*row.listed);
  }

  run(std::move(step), /*only_remembers=*/false);
  if (!every_token) pass_.keep(lasts);
  states_ = pass_.finish(model_.decoder);
}

void State::extend(Row& row, const int* tokens, int count, Step& step) const {
  const StackSpec& spec = model_.spec.decoder;
  if (spec.ssru)
    row.cells.resize(size_t(spec.layers) * spec.width);
  else
    row.past.append(count, token_size_, step.slots);
  for (; count--; tokens++) {
    step.tokens.push_back(row.held_back < 0 ? *tokens : std::exchange(row.held_back, -1));
    step.positions.push_back(row.length++);
    if (spec.ssru)
      step.cells.push_back(row.cells.data());
    else
      step.pasts.push_back({row.past.tokens.data(), row.length, row.borrowed});
    if (row.source)
      step.sources.push_back({row.source->tokens.data(), int(row.source->tokens.size())});
  }
}

// With `only_remembers`, it stops once the last layer has its keys and values.
void State::run(Step step, bool only_remembers) {
  const StackSpec& spec = model_.spec.decoder;
  const auto lease = pool_.borrow(pass_.threads);
  pass_.embed(spec, model_.decoder, step.tokens, std::move(step.positions));
  for (int index = 0; index < spec.layers; index++) {
    const Layer& layer = model_.decoder.layers[index];
    const size_t offset = index * pair_size_;
    if (spec.ssru) {
      pass_.recur(layer.ssru, step.cells, size_t(index) * spec.width);
    } else {
      pass_.project_self(layer, step.slots, offset);
      if (only_remembers && index == spec.layers - 1) return;
      pass_.attend(layer.attention, step.pasts, offset, model_.decoder.relative_bias);
    }
    if (model_.spec.encoder.layers) {
      pass_.project_query(layer.cross);
      pass_.attend(layer.cross, step.sources, offset, {});
    }
    pass_.feed_forward(layer.ffn);
  }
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
