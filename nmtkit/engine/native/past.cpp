#include "past.h"

#include <algorithm>

namespace nmtkit {

void Past::append(size_t count, size_t size, std::vector<Bfloat*>& slots) {
  Bfloat* block = blocks.emplace_back(new Bfloat[count * size]).get();
  for (size_t i = 0; i < count; i++) tokens.push_back(slots.emplace_back(block + i * size));
}

Past Past::prefix(size_t count) const {
  Past kept{{}, {tokens.begin(), tokens.begin() + count}};
  auto block = blocks.begin();
  for (const Bfloat* token : kept.tokens)
    if (block != blocks.end() && token == block->get()) kept.blocks.push_back(*block++);
  return kept;
}

Past Prompt::shared_with(const std::vector<int>& others) const {
  return past.prefix(std::mismatch(ids.begin(), ids.end(), others.begin(), others.end()).first -
                     ids.begin());
}

Prompt LastPrompt::get() const {
  const std::lock_guard<std::mutex> lock(mutex_);
  return prompt_;
}

void LastPrompt::set(Prompt prompt) {
  const std::lock_guard<std::mutex> lock(mutex_);
  std::swap(prompt_, prompt);
}

}  // namespace nmtkit
