// The encoder, over sentences laid end to end.
#pragma once

#include "pass.h"

namespace nmtkit {

using Sequences = std::vector<std::vector<int>>;

void require_ids(const std::vector<int>& ids, int bound, const char* message);
void require_source(const StackSpec& spec, const std::vector<int>& source);

constexpr size_t kStretchTokens = 160;  // few enough for their activations to stay in the cache

// Sentences [first, last), of about that many tokens.
struct Stretch {
  size_t first, last;
};
std::vector<Stretch> stretches(const Sequences& sequences);

// Leaves `pass` with a row for each token, or with `first_only` for each sentence's first.
// `first_lengths`, unless empty, says where the second text of each pair begins.
void encode(const Model& model, Pass& pass, const Sequences& sources, Stretch stretch,
            const std::vector<int>& first_lengths = {}, bool first_only = false);

}  // namespace nmtkit
