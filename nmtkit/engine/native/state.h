// Hypotheses being decoded. Beams share the keys and values of their source and of their common
// past, so reordering them moves pointers and nothing else.
#pragma once

#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "output_layer.h"
#include "pass.h"

namespace nmtkit {

class State {
 public:
  // Encodes the sources, and starts with one row for each.
  State(const Model& model, const std::vector<std::vector<int>>& sources);

  int rows() const { return int(rows_.size()); }
  int vocabulary_size() const { return model_.spec.decoder.vocabulary; }
  void advance(const std::vector<int>& tokens);
  void select(const std::vector<int>& parents);

  // Calls use(OutputLayer) for the rows as they stand after `advance`.
  template <class Use>
  void read(const Use& use) {
    if (!features_) throw std::invalid_argument("advance must come before reading scores");
    const auto lease = borrow_pool();
    use(OutputLayer{model_.kernel, pass_.threads, model_.output, *features_});
  }

 private:
  // Tokens, each with its keys and values for every decoder layer: (layers, 2 * inner).
  struct Sequence {
    std::vector<std::shared_ptr<Bfloat[]>> owned;
    std::vector<const Bfloat*> tokens;

    Bfloat* append(size_t size);
    Keys keys() const { return {tokens.data(), int(tokens.size())}; }
  };

  struct Row {
    std::shared_ptr<Sequence> source;
    Sequence past;
  };

  struct LiveCount {
    explicit LiveCount(std::atomic<int>& count) : count(count) { count++; }
    ~LiveCount() { count--; }
    std::atomic<int>& count;
  };

  std::unique_lock<std::mutex> borrow_pool();
  void encode(const std::vector<std::vector<int>>& sources, size_t first, size_t last);

  const Model& model_;
  const LiveCount live_count_;
  const size_t pair_size_;  // one layer's key and value
  Pass pass_;
  std::vector<Row> rows_;
  const Features* features_ = nullptr;
};

}  // namespace nmtkit
