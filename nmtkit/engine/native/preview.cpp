#include "preview.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace nmtkit {
namespace {

// Of the tokens at the same place in their slices, the best two survive, tagged with their slice.
// That takes no branches, and does not depend on the order of the slices.
constexpr int kSlice = 256, kSurvivors = 2 * kSlice;
constexpr float kNone = -1e30f;

float rough_exp(float x) {
  const auto bits = int32_t(std::clamp(x, -kRoughLimit, kRoughLimit) * kRoughScale + kRoughOffset);
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// One row's survivors, as they are turned into exact logits.
struct Finalists {
  const OutputLayer& layer;
  const float* state;
  float centre;
  float* survivors;
  Candidates& computed;
  float previewed_mass = 0, best = kNone;

  void compute(int id) {
    const Table& table = layer.weights.table;
    const float bias = table.bias.empty() ? 0 : table.bias[id];
    const float logit = layer.kernel.dot(state, table.row(id), table.inputs) * table.scales[id];
    computed.push_back({logit + bias - centre, id});
    best = std::max(best, computed.back().value);
  }

  int id_at(int place) const {
    int32_t bits;
    std::memcpy(&bits, survivors + place, sizeof bits);
    return (bits & kTagMask) * kSlice + place % kSlice;
  }

  void take(int place) {
    compute(id_at(place));
    previewed_mass += rough_exp(std::exchange(survivors[place], kNone));
  }

  // The best `most` of the survivors that reach `floor`. False if there is none.
  bool take_from(float floor, size_t most) {
    int places[kSurvivors];
    float values[kSurvivors];
    size_t count = layer.kernel.at_least(survivors, nullptr, kSurvivors, 1, floor, places, values);
    if (count > most) {
      std::nth_element(places, places + most, places + count, [&](int a, int b) {
        return Candidate{survivors[a], a} < Candidate{survivors[b], b};
      });
      std::sort(places, places + (count = most));
    }
    const Table& table = layer.weights.table;
    for (size_t i = 0; i < count; i++)
      for (int byte = 0; byte < table.inputs; byte += 64)
        __builtin_prefetch(table.row(id_at(places[i])) + byte);
    for (size_t i = 0; i < count; i++) take(places[i]);
    return count;
  }

  void require(int id) {
    if (id >= layer.weights.table.outputs()) return;
    for (int place : {id % kSlice, kSlice + id % kSlice})
      if (survivors[place] > kNone / 2 && id_at(place) == id) return take(place);
    const auto is_it = [&](const Candidate& each) { return each.id == id; };
    if (std::none_of(computed.begin(), computed.end(), is_it)) compute(id);
  }
};

void choose(Finalists list, float margin, float whole_mass, const Rules& rules,
            const Wanted& wanted) {
  Candidates& found = list.computed;
  found.clear();
  const float previewed_best = list.layer.kernel.exp_sum(list.survivors, kSlice, 1).max;
  list.take_from(std::max(previewed_best - kFirstMargin, kNone / 2), kMostComputed);
  const size_t left = kMostComputed - found.size();
  if (rules.only >= 0) list.require(rules.only);
  if (wanted.source)
    for (int id : *wanted.source) list.require(id);
  float leader = kNone;
  for (const Candidate& each : found)
    if (each.value > leader) leader = std::max(leader, each.value + rules.bias(each.id));
  // A beam also wants tokens that are a little behind the best.
  list.take_from(std::max(leader - margin - (wanted.most > 1), kNone / 2), left);
  // Rules may rule out the favourites, so their runners-up must be known.
  const auto is_free = [&](const Candidate& each) { return rules.bias(each.id) == 0; };
  while (rules.only < 0 && std::count_if(found.begin(), found.end(), is_free) < wanted.least)
    if (!list.take_from(kNone / 2, 2 * wanted.most + 8)) break;

  const float rest = std::max(0.f, whole_mass - list.previewed_mass);
  float mass = rest * std::exp(-std::max(list.best, -kRoughLimit));
  for (const Candidate& each : found) mass += std::exp(each.value - list.best);
  const float normalizer = list.best + std::log(mass);
  for (Candidate& each : found) each.value = each.value + rules.bias(each.id) - normalizer;
  const auto is_out = [](const Candidate& each) { return !(each.value > kNone); };
  found.erase(std::remove_if(found.begin(), found.end(), is_out), found.end());
  const size_t kept = std::min<size_t>(wanted.most, found.size());
  std::partial_sort(found.begin(), found.begin() + kept, found.end());
  found.resize(kept);
}

}  // namespace

void Previewer::skim(const OutputLayer& layer, const Preview& preview) {
  const size_t rows = layer.rows, workers = layer.threads.size();
  const int width = layer.weights.table.inputs, size = preview.expand.outputs();
  reduced_.resize(int(rows), preview.rank, ActivationBits::seven);
  centres_.resize(rows);
  std::vector<float> z(preview.columns());
  for (size_t row = 0; row < rows; row++) {
    layer.kernel.project(layer.states + row * width, width, preview.reduce.data(), int(z.size()),
                         z.data());
    for (size_t i = 0; i < z.size(); i++) z[i] += preview.offsets[i];
    reduced_.set(layer.kernel, int(row), z.data());
    centres_[row] = z[preview.rank];
  }

  slices_ = (size + kSlice - 1) / kSlice;
  survivors_.assign(workers * rows * kSurvivors, kNone);
  logits_.resize(workers * rows * kSlice), masses_.resize(rows * slices_);
  const int pieces = std::min<int>(slices_, 4 * workers);
  layer.threads.run(pieces, [&](int piece, int worker) {
    float* logits = &logits_[worker * rows * kSlice];
    for (int slice = slices_ * piece / pieces; slice < slices_ * (piece + 1) / pieces; slice++) {
      const int first = slice * kSlice, count = std::min(kSlice, size - first);
      if (count < kSlice) std::fill_n(logits, rows * kSlice, kNone);
      preview.expand.multiply_columns(layer.kernel, reduced_, first, first + count, logits, kSlice);
      for (size_t row = 0; row < rows; row++) {
        float* best = &survivors_[(worker * rows + row) * kSurvivors];
        masses_[row * slices_ + slice] =
            layer.kernel.keep_best_two(logits + row * kSlice, kSlice, slice, best, best + kSlice);
      }
    }
  });
}

void Previewer::find(const OutputLayer& layer, const Preview& preview,
                     const std::vector<Rules>& rules, const std::vector<Wanted>& wanted,
                     std::vector<Candidates>& best) {
  skim(layer, preview);
  const size_t rows = layer.rows, workers = layer.threads.size();
  const int pieces = int(std::min(rows, workers));
  layer.threads.run(pieces, [&](int piece, int) {
    for (size_t row = rows * piece / pieces; row < rows * (piece + 1) / pieces; row++) {
      if (!wanted[row].least) continue;
      float* own = &survivors_[row * kSurvivors];
      for (size_t worker = 1; worker < workers; worker++) {
        const float* other = &survivors_[(worker * rows + row) * kSurvivors];
        for (int i = 0; i < kSlice; i++) {
          const float loser = std::min(own[i], other[i]);
          own[i] = std::max(own[i], other[i]);
          own[kSlice + i] = std::max(loser, std::max(own[kSlice + i], other[kSlice + i]));
        }
      }
      double mass = 0;
      for (int slice = 0; slice < slices_; slice++) mass += masses_[row * slices_ + slice];
      const float* state = layer.states + row * layer.weights.table.inputs;
      choose({layer, state, centres_[row], own, best[row]}, preview.margin, float(mass), rules[row],
             wanted[row]);
    }
  });
}

}  // namespace nmtkit
