// Rows on their way through a stack: the steps that the encoder and the decoder share.
#pragma once

#include <vector>

#include "model.h"

namespace nmtkit {

// The tokens that one row attends to.
struct Keys {
  const Bfloat* const* tokens;
  int count;
  int borrowed = 0;  // the first few, which other sentences have too
};

class Pass {
 public:
  explicit Pass(const Model& model) : model_(model), kernel_(model.kernel) {}

  Threads threads;

  int rows() const { return int(positions_.size()); }
  // Starts again with a row for each token. `segments` has 0 or 1 for each, or is empty.
  void embed(const StackSpec& spec, const Stack& stack, const std::vector<int>& tokens,
             std::vector<int> positions, const std::vector<int>& segments = {});
  // Drops all rows but these, which must rise.
  void keep(const std::vector<int>& rows);
  // Keeps each row's query, and puts its key and value at `offset` in its slot.
  void project_self(const Layer& layer, const std::vector<Bfloat*>& slots, size_t offset);
  void project_query(const Sublayer& sublayer);
  // Ends an attention sublayer. Keys and values lie at `offset` in each of the tokens.
  void attend(const Sublayer& sublayer, const std::vector<Keys>& keys, size_t offset,
              const std::vector<float>& relative_bias);
  // Rows that share a cell, which lies at `offset` in each of `cells`, take their steps in order.
  void recur(const Ssru& ssru, const std::vector<float*>& cells, size_t offset);
  void feed_forward(const Sublayer& sublayer);
  // A stack's output, mixed if its matrices are: (rows, width).
  const float* finish(const Stack& stack);
  // The same, ready to be multiplied.
  const QuantizedRows& finish_quantized(const Stack& stack);

 private:
  template <class Work>
  void each_row(size_t work_per_row, const Work& work);
  void normalize(const Norm& norm, const float* x, float* out) const;
  void place_head(float* head, const std::vector<float>& gains, int position) const;
  void begin_quantizing(int width, ActivationBits bits);
  void quantize(int row, float* x, int width);
  void quantize_stream(const Norm& norm, ActivationBits bits);
  void enter(const Sublayer& sublayer);
  void leave(const Sublayer& sublayer);
  void post_normalize(const Norm& norm);

  const Model& model_;
  const Kernel& kernel_;
  const StackSpec* spec_ = nullptr;
  std::vector<int> positions_;
  std::vector<float> stream_;    // (rows, width): the residual stream
  std::vector<float> expanded_;  // (rows, expanded_width_): a sublayer's first product
  size_t expanded_width_ = 0;
  std::vector<std::vector<float>> scratch_;  // one for each worker
  QuantizedRows quantized_;
};

}  // namespace nmtkit
