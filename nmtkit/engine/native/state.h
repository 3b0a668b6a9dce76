// Hypotheses being decoded, each at its own position. Beams share the keys and values of their
// source and of their common past, so reordering them moves pointers and nothing else.
#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "encoder.h"
#include "past.h"

namespace nmtkit {

// What all the states of one model have in common.
struct Shared {
  explicit Shared(int threads) : pool(threads) {}

  SharedPool pool;
  LastPrompt last_prompt;
};

class State {
 public:
  State(const Model& model, Shared& shared);

  int rows() const { return int(rows_.size()); }
  int vocabulary_size() const { return model_.spec.decoder.vocabulary; }
  // Reads the sources, and adds a row for each. `wanted`, unless empty, has for each source the
  // tokens that a shortlist must not leave out. Without an encoder, a source that is not empty
  // takes the place of the first token that its row is fed.
  void add(const Sequences& sources, const Sequences& wanted = {});
  // Feeds each row the next `counts[row]` of the tokens, all in one pass. Then there are scores
  // after each row's last token, or after `every_token`.
  void advance(const std::vector<int>& tokens, const std::vector<int>& counts,
               bool every_token = false);
  void select(const std::vector<int>& parents);

  // Calls use(OutputLayer) for the scores that `advance` left.
  template <class Use>
  void read(const Use& use) {
    if (!states_) throw std::invalid_argument("advance must come before reading scores");
    const auto lease = pool_.borrow(pass_.threads);
    use(OutputLayer{model_.kernel, pass_.threads, model_.output, states_, size_t(pass_.rows()),
                    listed_.empty() ? nullptr : listed_.data()});
  }

 private:
  struct Row {
    std::shared_ptr<Past> source;
    std::shared_ptr<const std::vector<int>> listed;  // the shortlist's candidates, if there is one
    int length = 0, borrowed = 0;
    int held_back = -1;  // the end of its prompt, until that is fed
    Past past;
    std::vector<float> cells;  // (layers, width): all that an SSRU keeps of the past
  };

  // What the layers need to know about each of the tokens in one pass.
  struct Step {
    std::vector<int> tokens, positions;
    std::vector<Keys> sources, pasts;
    std::vector<Bfloat*> slots;  // for its own keys and values
    std::vector<float*> cells;
  };

  void encode_sources(const Sequences& sources, Row* rows);
  void read_prompts(const Sequences& sources, Row* rows);
  void extend(Row& row, const int* tokens, int count, Step& step) const;
  void run(Step step, bool only_remembers);

  const Model& model_;
  const PoolUser pool_;
  LastPrompt& last_prompt_;
  const size_t pair_size_, token_size_;  // a key and a value, for one layer and for all
  Pass pass_;
  std::vector<Row> rows_;
  std::vector<float> pairs_;
  const float* states_ = nullptr;
  std::vector<const std::vector<int>*> listed_;  // for each of the states, or empty
};

}  // namespace nmtkit
