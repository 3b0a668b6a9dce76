#include "beam.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "encoder.h"

namespace nmtkit {
namespace {

constexpr float kBanned = -std::numeric_limits<float>::infinity();

struct Child {
  double total;
  int parent, rank;  // among its parent's candidates

  bool operator<(const Child& other) const {
    if (total != other.total) return total > other.total;
    return parent != other.parent ? parent < other.parent : rank < other.rank;
  }
};

}  // namespace

Beam::Beam(std::shared_ptr<const BeamSettings> settings, std::vector<int> source, int max_length)
    : settings_(std::move(settings)),
      source_(std::move(source)),
      max_length_(max_length),
      rows_(1) {}

void Beam::require_valid(const ModelSpec& spec) const {
  const BeamSettings& s = *settings_;
  require_source(spec.encoder, source_);
  for (const std::vector<int>& ids : {s.start, s.prefix, {s.eos}})
    require_ids(ids, spec.decoder.vocabulary, "a token is outside the vocabulary");
  const size_t prompt = spec.encoder.layers || source_.empty() ? 0 : source_.size() - 1;
  if (s.width < 1 || s.nbest < 1 || s.ngram < 0 || !(s.repetition_cost >= 0) || s.start.empty() ||
      max_length_ < 0 || prompt + s.start.size() + max_length_ > size_t(spec.decoder.max_length))
    throw std::invalid_argument("a beam's settings or length are out of range");
}

Rules Beam::rules(const Hypothesis& row) const {
  const BeamSettings& s = *settings_;
  const std::vector<int>& written = row.tokens;
  const int steps = int(written.size());
  Rules rules;
  if (steps < int(s.prefix.size())) {
    rules.only = s.prefix[steps];
    if (steps >= max_length_ && rules.only != s.eos) rules.writable = 0;
    return rules;
  }
  rules.only = steps >= max_length_ ? s.eos : -1;
  rules.writable = s.writable, rules.banned = &s.banned;
  if (!may_end()) rules.penalties.push_back({kBanned, s.eos});
  for (int start = 0; s.ngram && start + s.ngram <= steps; start++)
    if (std::equal(written.end() - (s.ngram - 1), written.end(), written.begin() + start))
      rules.penalties.push_back({kBanned, written[start + s.ngram - 1]});
  for (auto at = written.begin(); s.repetition_cost && at != written.end(); at++)
    if (std::find(written.begin(), at, *at) == at)
      rules.penalties.push_back({-s.repetition_cost, *at});
  return rules;
}

void Beam::finish(const Hypothesis& parent, float eos_log_prob, double score) {
  const auto place = std::find_if(finished_.begin(), finished_.end(),
                                  [&](const Hypothesis& other) { return other.total < score; });
  finished_.insert(place, {parent.tokens, parent.log_probs, score})
      ->log_probs.push_back(eos_log_prob);
  if (int(finished_.size()) > settings_->width) finished_.pop_back();
}

void Beam::step(const Candidates* best, int first_row, std::vector<int>& parents) {
  const BeamSettings& s = *settings_;
  std::vector<Child> children;
  for (int row = 0; row < int(rows_.size()); row++)
    for (int rank = 0; rank < std::min(candidates(), int(best[row].size())); rank++)
      if (std::isfinite(best[row][rank].value))
        children.push_back({rows_[row].total + best[row][rank].value, row, rank});
  const int ranked = std::min(2 * s.width, int(children.size()));
  std::partial_sort(children.begin(), children.begin() + ranked, children.end());

  // Finished scores are compared as the totals that a hypothesis of the current length would need.
  const double scale = std::pow(rows_[0].tokens.size() + 1, s.lenpen);
  int going = 0;
  for (int place = 0; place < ranked; place++) {
    const Child child = children[place];
    const Candidate& token = best[child.parent][child.rank];
    if (token.id != s.eos && going < s.width) children[going++] = child;
    if (token.id == s.eos && place < s.width)
      finish(rows_[child.parent], token.value, child.total / scale);
  }
  const bool is_full = int(finished_.size()) == s.width;
  if (going && is_full && !(children[0].total > finished_.back().total * scale + 1e-9)) going = 0;
  double bar = going ? children[0].total : 0;
  if (!finished_.empty()) bar = std::max(bar, finished_[0].total * scale);
  while (going && children[going - 1].total < bar - s.margin) going--;

  std::vector<int> heirs(rows_.size());
  for (int i = 0; i < going; i++) heirs[children[i].parent]++;
  std::vector<Hypothesis> next;
  next.reserve(going);
  for (int i = 0; i < going; i++) {
    const auto [total, parent, rank] = children[i];
    Hypothesis& row = --heirs[parent] ? next.emplace_back(rows_[parent])
                                      : next.emplace_back(std::move(rows_[parent]));
    row.tokens.push_back(best[parent][rank].id), row.log_probs.push_back(best[parent][rank].value);
    row.total = total;
    parents.push_back(first_row + parent);
  }
  rows_ = std::move(next);
  if (rows_.empty()) finished_.resize(std::min<size_t>(finished_.size(), s.nbest));
}

}  // namespace nmtkit
