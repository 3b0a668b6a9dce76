// The target tokens worth considering for a source. nmtkit/tensors/shortlist.py defines them.
#pragma once

#include <vector>

namespace nmtkit {

// Source token i lists ids[offsets[i]] up to ids[offsets[i + 1]].
struct Shortlist {
  std::vector<int> common, offsets, ids;
  int target_size = 0;
  bool joined = false;  // a source's own tokens may then be copied

  bool empty() const { return common.empty(); }
  void require_valid(int source_size) const;
  // Rising.
  std::vector<int> candidates(const std::vector<int>& source, const std::vector<int>& wanted) const;
};

}  // namespace nmtkit
