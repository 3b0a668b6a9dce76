#include "shortlist.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

namespace nmtkit {

void Shortlist::require_valid(int source_size) const {
  const auto is_token = [&](int id) { return id >= 0 && id < target_size; };
  if (offsets.size() != size_t(source_size) + 1 || offsets.front() != 0 ||
      size_t(offsets.back()) != ids.size() || !std::is_sorted(offsets.begin(), offsets.end()) ||
      !std::all_of(common.begin(), common.end(), is_token) ||
      !std::all_of(ids.begin(), ids.end(), is_token) || (joined && source_size > target_size))
    throw std::invalid_argument("the shortlist does not fit the vocabulary");
}

std::vector<int> Shortlist::candidates(const std::vector<int>& source,
                                       const std::vector<int>& wanted) const {
  std::vector<uint64_t> bits(target_size / 64 + 1);
  const auto add = [&](int id) { bits[id / 64] |= uint64_t(1) << id % 64; };
  std::for_each(common.begin(), common.end(), add);
  std::for_each(wanted.begin(), wanted.end(), add);
  for (int token : source) {
    if (joined) add(token);
    std::for_each(ids.begin() + offsets[token], ids.begin() + offsets[token + 1], add);
  }
  std::vector<int> found;
  for (size_t word = 0; word < bits.size(); word++)
    for (uint64_t left = bits[word]; left; left &= left - 1)
      found.push_back(int(64 * word) + __builtin_ctzll(left));
  return found;
}

}  // namespace nmtkit
