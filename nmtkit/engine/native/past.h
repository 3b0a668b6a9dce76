// The keys and values of tokens that have been read, which any number of rows may share.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kernel.h"

namespace nmtkit {

// Each token has a key and a value for every decoder layer: (layers, pair_size).
struct Past {
  std::vector<std::shared_ptr<Bfloat[]>> blocks;
  std::vector<const Bfloat*> tokens;

  // Adds the new tokens' places to `slots`.
  void append(size_t count, size_t size, std::vector<Bfloat*>& slots);
  Past prefix(size_t count) const;
};

// A source that a model without an encoder has read.
struct Prompt {
  std::vector<int> ids;
  Past past;

  // As much of the past as `others` would repeat.
  Past shared_with(const std::vector<int>& others) const;
};

// The last prompt that any thread read. The next mostly opens with the same instruction, and as no
// score depends on the batch, borrowing that changes nothing but the time.
class LastPrompt {
 public:
  Prompt get() const;
  void set(Prompt prompt);

 private:
  mutable std::mutex mutex_;
  Prompt prompt_;
};

}  // namespace nmtkit
