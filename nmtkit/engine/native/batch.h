// Searches that take their steps together. One can join or leave at any step.
#pragma once

#include "beam.h"
#include "state.h"

namespace nmtkit {

class Batch {
 public:
  Batch(const Model& model, Shared& shared) : model_(model), state_(model, shared) {}

  void add(const std::vector<Beam*>& beams);
  // Gives every search one more token, and drops those that are over.
  void step();

 private:
  void find_candidates(const OutputLayer& layer);

  const Model& model_;
  State state_;
  Previewer previewer_;
  std::vector<Beam*> beams_;
  std::vector<Candidates> best_;  // for each row
};

}  // namespace nmtkit
