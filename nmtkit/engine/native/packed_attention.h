// Attention and its gradient for training, over sequences laid end to end without padding.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nmtkit {

// (tokens, heads * head_size), with `stride` floats from one token to the next.
struct TokenRows {
  float* data;
  size_t stride;
};

struct QueryKeyValue {
  TokenRows query, key, value;
};

struct PackedAttention {
  QueryKeyValue inputs;
  const int64_t *query_offsets, *key_offsets;  // (sequences + 1): where each starts
  int sequences, heads, head_size;
  bool causal;
  const float* rotations;  // (positions, head_size): sines, then cosines; or null
  float* scratch;          // attention_scratch_size() floats
};

size_t attention_scratch_size(int longest, int head_size);
void attention_forward(const PackedAttention&, TokenRows out);
// Finds the attention weights again, which is quicker than storing and reading them.
void attention_backward(const PackedAttention&, TokenRows out_grad, const QueryKeyValue& grads);

}  // namespace nmtkit
