// A low-rank look at every logit, after which only the promising ones are computed.
// nmtkit/engine/preview.py fits the weights.
#pragma once

#include "output_layer.h"

namespace nmtkit {

// With z = state . reduce + offsets, the logits are about expand(z[:rank]) + z[rank].
struct Preview {
  int rank = 0;
  float margin = 0;  // nats behind the best logit, within which a token is computed
  std::vector<float> reduce, offsets;  // (width, columns) and (columns)
  Matrix expand;

  int columns() const { return (rank / kOutputAlignment + 1) * kOutputAlignment; }
};

constexpr size_t kMostComputed = 96;
constexpr float kFirstMargin = 1;  // behind the best guess, for tokens that set the best logit

struct Wanted {
  int least, most;                 // candidates; `least` is 0 for a row that wants none
  const std::vector<int>* source;  // always computed, since a copied name is easy to overlook
};

// Holds its buffers from step to step.
class Previewer {
 public:
  // Like OutputLayer::best, into `best`. Tokens that are not computed enter the normaliser roughly.
  void find(const OutputLayer& layer, const Preview& preview, const std::vector<Rules>& rules,
            const std::vector<Wanted>& wanted, std::vector<Candidates>& best);

 private:
  void skim(const OutputLayer& layer, const Preview& preview);

  QuantizedRows reduced_;
  std::vector<float> centres_;    // (rows)
  std::vector<float> survivors_;  // (workers, rows, 2, slice)
  std::vector<float> logits_;     // (workers, rows, slice)
  std::vector<float> masses_;     // (rows, slices)
  int slices_ = 0;
};

}  // namespace nmtkit
