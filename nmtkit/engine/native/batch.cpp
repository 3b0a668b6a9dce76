#include "batch.h"

#include <algorithm>
#include <cmath>

namespace nmtkit {
namespace {

constexpr int kWidestPreviewed = 32;

}  // namespace

void Batch::add(const std::vector<Beam*>& beams) {
  Sequences sources, prefixes;
  for (Beam* beam : beams) {
    sources.push_back(beam->source()), prefixes.push_back(beam->settings().prefix);
    beams_.push_back(beam);
  }
  state_.add(sources, prefixes);
}

void Batch::step() {
  std::vector<int> tokens, counts, parents;
  for (const Beam* beam : beams_)
    for (const Hypothesis& row : beam->rows()) {
      const std::vector<int>& start = beam->settings().start;
      if (row.tokens.empty()) tokens.insert(tokens.end(), start.begin(), start.end());
      if (!row.tokens.empty()) tokens.push_back(row.tokens.back());
      counts.push_back(row.tokens.empty() ? int(start.size()) : 1);
    }
  state_.advance(tokens, counts);
  state_.read([&](const OutputLayer& layer) { find_candidates(layer); });
  int first = 0;
  for (Beam* beam : beams_) {
    const int rows = int(beam->rows().size());
    beam->step(&best_[first], first, parents);
    first += rows;
  }
  state_.select(parents);
  const auto is_over = [](const Beam* beam) { return beam->rows().empty(); };
  beams_.erase(std::remove_if(beams_.begin(), beams_.end(), is_over), beams_.end());
}

void Batch::find_candidates(const OutputLayer& layer) {
  std::vector<Rules> rules;
  std::vector<Wanted> wanted;
  int most_exact = 0;
  bool any_previewed = false;
  for (const Beam* beam : beams_) {
    const BeamSettings& settings = beam->settings();
    const int count = beam->candidates();
    // Where EOS is certain but banned, the preview knows too little of what comes second.
    const bool previews =
        model_.preview.rank && settings.preview && count <= kWidestPreviewed && beam->may_end();
    any_previewed |= previews;
    if (!previews) most_exact = std::max(most_exact, count);
    // Under pruning, a token far behind its row's best would be dropped anyway.
    const int least = !previews ? 0 : settings.margin <= 4 ? 1 : count;
    for (const Hypothesis& row : beam->rows()) {
      rules.push_back(beam->rules(row));
      wanted.push_back({least, count, model_.spec.joined ? &beam->source() : nullptr});
    }
  }
  if (most_exact) best_ = layer.best(most_exact, rules);
  best_.resize(std::max(best_.size(), rules.size()));
  if (any_previewed) previewer_.find(layer, model_.preview, rules, wanted, best_);
}

}  // namespace nmtkit
