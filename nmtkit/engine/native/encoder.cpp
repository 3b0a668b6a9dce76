#include "encoder.h"

#include <stdexcept>

namespace nmtkit {

void require_ids(const std::vector<int>& ids, int bound, const char* message) {
  for (int id : ids)
    if (id < 0 || id >= bound) throw std::invalid_argument(message);
}

void require_source(const StackSpec& spec, const std::vector<int>& source) {
  if ((spec.layers && source.empty()) || int(source.size()) > spec.max_length)
    throw std::invalid_argument("a source is empty or too long");
  require_ids(source, spec.vocabulary, "a source id is outside the vocabulary");
}

std::vector<Stretch> stretches(const Sequences& sequences) {
  std::vector<Stretch> found;
  for (size_t first = 0, last = 0; first < sequences.size(); first = last) {
    for (size_t tokens = 0; last < sequences.size() && tokens < kStretchTokens; last++)
      tokens += sequences[last].size();
    found.push_back({first, last});
  }
  return found;
}

void encode(const Model& model, Pass& pass, const Sequences& sources, Stretch stretch,
            const std::vector<int>& first_lengths, bool first_only) {
  std::vector<int> tokens, positions, segments, starts;
  for (size_t index = stretch.first; index < stretch.last; index++) {
    starts.push_back(int(tokens.size()));
    for (int position = 0; position < int(sources[index].size()); position++) {
      tokens.push_back(sources[index][position]), positions.push_back(position);
      if (!first_lengths.empty()) segments.push_back(position >= first_lengths[index]);
    }
  }
  const size_t pair_size = model.spec.encoder.pair_size();
  const std::unique_ptr<Bfloat[]> seen(new Bfloat[tokens.size() * pair_size]);
  std::vector<Bfloat*> projected;
  for (size_t token = 0; token < tokens.size(); token++)
    projected.push_back(&seen[token * pair_size]);
  std::vector<Keys> keys, first_keys;
  for (size_t index = stretch.first; index < stretch.last; index++) {
    first_keys.push_back({&projected[keys.size()], int(sources[index].size())});
    keys.insert(keys.end(), sources[index].size(), first_keys.back());
  }

  pass.embed(model.spec.encoder, model.encoder, tokens, std::move(positions), segments);
  for (const Layer& layer : model.encoder.layers) {
    pass.project_self(layer, projected, 0);
    const bool narrows = first_only && &layer == &model.encoder.layers.back();
    if (narrows) pass.keep(starts);  // nothing reads the other rows again
    pass.attend(layer.attention, narrows ? first_keys : keys, 0, model.encoder.relative_bias);
    pass.feed_forward(layer.ffn);
  }
}

}  // namespace nmtkit
