// One request's beam search. nmtkit/search/beam.py defines it, and the tests hold the two equal.
#pragma once

#include <memory>

#include "model.h"

namespace nmtkit {

struct BeamSettings {
  int width, nbest;
  double lenpen, margin;  // a hypothesis that trails by `margin` nats is dropped
  bool preview;
  std::vector<int> start;  // what the decoder reads first: BOS, and any prompt
  int eos, writable;
  std::vector<int> banned, prefix;  // the prefix is written whatever the other rules say
  int min_length, ngram;            // no `ngram` tokens may come twice; 0 for no such rule
  float repetition_cost;            // nats, for a token that was written before
};

struct Hypothesis {
  std::vector<int> tokens;
  std::vector<float> log_probs;
  double total = 0;  // once it is finished, its score
};

class Beam {
 public:
  Beam(std::shared_ptr<const BeamSettings> settings, std::vector<int> source, int max_length);

  void require_valid(const ModelSpec& spec) const;
  const BeamSettings& settings() const { return *settings_; }
  const std::vector<int>& source() const { return source_; }
  // The unfinished hypotheses, one for each row. There are none once the search is over.
  const std::vector<Hypothesis>& rows() const { return rows_; }
  const std::vector<Hypothesis>& results() const { return finished_; }

  // Candidates that each row needs. One of them may be EOS, but that ends a greedy search.
  int candidates() const { return settings_->width == 1 ? 1 : settings_->width + 1; }
  // Whether the rows, which are all of one length, have reached the minimum.
  bool may_end() const { return int(rows_.front().tokens.size()) >= settings_->min_length; }
  Rules rules(const Hypothesis& row) const;
  // Replaces the rows by their best children, and adds each one's parent to `parents`.
  void step(const Candidates* best, int first_row, std::vector<int>& parents);

 private:
  void finish(const Hypothesis& parent, float eos_log_prob, double score);

  std::shared_ptr<const BeamSettings> settings_;
  std::vector<int> source_;
  int max_length_;
  std::vector<Hypothesis> rows_, finished_;
};

}  // namespace nmtkit
