#include "engine.h"

#include <unistd.h>

namespace nmtkit {

Engine::Workers::Workers(const Model& model, int threads)
    : process(getpid()), shared(threads), scheduler(model, shared) {}

Engine::Engine(const ModelSpec& spec, WeightSource& weights, const Kernel& kernel, int threads)
    : model_(spec, weights, kernel), threads_(threads), workers_(new Workers(model_, threads)) {}

Engine::~Engine() { delete &workers(); }

// Threads do not survive a fork, and their locks may have been held. A child abandons them.
Engine::Workers& Engine::workers() {
  if (Workers* known = workers_; known->process != getpid()) {
    auto fresh = std::make_unique<Workers>(model_, threads_);
    if (workers_.compare_exchange_strong(known, fresh.get())) fresh.release();
  }
  return *workers_;
}

std::unique_ptr<State> Engine::start(const Sequences& sources, const Sequences& wanted) {
  auto state = std::make_unique<State>(model_, workers().shared);
  state->add(sources, wanted);
  return state;
}

void Engine::search(std::vector<Beam>& beams, bool is_urgent) {
  workers().scheduler.run(beams, is_urgent);
}

std::vector<float> Engine::score(const Sequences& sources, const Sequences& wanted,
                                 const std::vector<int>& owners, const Sequences& targets) {
  if (owners.size() != targets.size() || wanted.size() != sources.size())
    throw std::invalid_argument("each target takes an owner, and each source its wanted tokens");
  require_ids(owners, int(sources.size()), "an owner is not one of the sources");
  std::vector<float> scores;
  State state(model_, workers().shared);
  for (const Stretch stretch : stretches(targets)) {
    Sequences read, own_wanted;
    std::vector<int> parents, tokens, counts;
    std::vector<int64_t> next;
    for (size_t index = stretch.first; index < stretch.last; index++) {
      const std::vector<int>& target = targets[index];
      if (target.size() < 2) throw std::invalid_argument("a target has no token to score");
      require_ids(target, state.vocabulary_size(), "a token is outside the vocabulary");
      if (index == stretch.first || owners[index] != owners[index - 1])
        read.push_back(sources[owners[index]]), own_wanted.push_back(wanted[owners[index]]);
      parents.push_back(int(read.size()) - 1), counts.push_back(int(target.size()) - 1);
      tokens.insert(tokens.end(), target.begin(), target.end() - 1);
      next.insert(next.end(), target.begin() + 1, target.end());
    }
    state.select({}), state.add(read, own_wanted), state.select(parents);
    state.advance(tokens, counts, /*every_token=*/true);
    scores.resize(scores.size() + next.size());
    state.read([&](const OutputLayer& layer) {
      layer.chosen(next.data(), 1, &scores[scores.size() - next.size()]);
    });
  }
  return scores;
}

std::vector<float> Engine::decoder_states(const Sequences& sources, const Sequences& inputs,
                                          bool every_token) {
  if (sources.size() != inputs.size()) throw std::invalid_argument("each source takes an input");
  std::vector<float> states;
  State state(model_, workers().shared);
  for (const Stretch stretch : stretches(inputs)) {
    std::vector<int> tokens, counts;
    for (size_t index = stretch.first; index < stretch.last; index++) {
      tokens.insert(tokens.end(), inputs[index].begin(), inputs[index].end());
      counts.push_back(int(inputs[index].size()));
    }
    state.select({}), state.add({sources.begin() + stretch.first, sources.begin() + stretch.last});
    state.advance(tokens, counts, every_token);
    state.read([&](const OutputLayer& layer) {
      states.insert(states.end(), layer.states,
                    layer.states + layer.rows * model_.spec.decoder.width);
    });
  }
  return states;
}

std::vector<float> Engine::encoder_states(const Sequences& sources,
                                          const std::vector<int>& first_lengths, bool mean) {
  const StackSpec& spec = model_.spec.encoder;
  if (!spec.layers || first_lengths.size() != sources.size())
    throw std::invalid_argument("each source takes a length, and the model needs an encoder");
  for (const std::vector<int>& source : sources) require_source(spec, source);
  std::vector<float> pooled(sources.size() * spec.width);
  const PoolUser pool(workers().shared.pool);
  Pass pass(model_);
  for (const Stretch stretch : stretches(sources)) {
    const auto lease = pool.borrow(pass.threads);
    encode(model_, pass, sources, stretch, first_lengths, /*first_only=*/!mean);
    const float* row = pass.finish(model_.encoder);
    for (size_t index = stretch.first; index < stretch.last; index++)
      for (size_t rows = mean ? sources[index].size() : 1, left = rows; left--; row += spec.width)
        for (int i = 0; i < spec.width; i++) pooled[index * spec.width + i] += row[i] / rows;
  }
  return pooled;
}

}  // namespace nmtkit
