// Rows on their way through a stack: the steps that the encoder and the decoder share.
#pragma once

#include <vector>

#include "model.h"
#include "output_layer.h"

namespace nmtkit {

// The tokens that one row attends to.
struct Keys {
  const Bfloat* const* tokens;
  int count;
};

class Pass {
 public:
  explicit Pass(const Model& model) : model_(model), kernel_(model.kernel) {}

  Threads threads;

  // Starts again with a row for each token, at the given positions.
  void embed(const StackSpec& stack, const Matrix& table, const std::vector<int>& tokens,
             std::vector<int> positions);
  // Each row's query, key and value, rotated for its position: (rows, 3 * inner).
  const float* project_self(const Sublayer& sublayer);
  void project_query(const Sublayer& sublayer);
  // Ends an attention sublayer. Keys and values lie at `offset` in each of the tokens.
  void attend(const Sublayer& sublayer, const std::vector<Keys>& keys, size_t offset,
              const std::vector<float>& relative_bias);
  void feed_forward(const Sublayer& sublayer);
  // A stack's output, ready to be multiplied.
  const QuantizedRows& finish_encoding();
  const Features& finish_decoding();

 private:
  int rows() const { return int(positions_.size()); }
  template <class Work>
  void each_row(size_t work_per_row, const Work& work);
  void normalize(const Norm& norm, const float* x, float* out) const;
  void quantize_stream(const Norm& norm, ActivationBits bits);
  void enter(const Sublayer& sublayer);
  void leave(const Sublayer& sublayer);

  const Model& model_;
  const Kernel& kernel_;
  const StackSpec* spec_ = nullptr;
  std::vector<int> positions_;
  std::vector<float> stream_;    // (rows, width): the residual stream
  std::vector<float> expanded_;  // (rows, expanded_width_): a sublayer's first product
  size_t expanded_width_ = 0;
  std::vector<std::vector<float>> scratch_;  // one for each worker
  QuantizedRows quantized_;
  Features features_;
};

}  // namespace nmtkit
