// Decodes random models of odd shapes with the kernel that the CPU picks and with the portable
// one. It needs no Python, so .ci/native can cross-compile it and run it under an emulator.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>

#include "engine.h"

using namespace nmtkit;

struct RandomWeights : WeightSource {
  std::mt19937 random{1};
  int vocabulary;

  Table table(const std::string&, int outputs, int inputs, std::vector<float> bias) override {
    const auto rows = std::make_shared<std::vector<int8_t>>(size_t(outputs) * inputs);
    for (int8_t& weight : *rows) weight = int8_t(int(random() % 129) - 64);
    const std::vector<float> scales(outputs, 1 / (37 * std::sqrt(float(inputs))));
    return {inputs, {rows, rows->data()}, scales, std::move(bias)};
  }

  std::vector<float> floats(const std::string&, size_t count) override {
    std::vector<float> values(count);
    for (float& value : values) value = random() % 1000 / 1000.f;
    return values;
  }

  // Every token is common, and the lists are empty.
  std::vector<int> ids(const std::string& name) override {
    std::vector<int> found(name == "ids" ? 0 : vocabulary + (name == "offsets"));
    if (name == "common") std::iota(found.begin(), found.end(), 0);
    return found;
  }
};

std::vector<float> decode(const ModelSpec& spec, const Kernel& kernel) {
  RandomWeights weights;
  weights.vocabulary = spec.decoder.vocabulary;
  Engine engine(spec, weights, kernel, 2);
  const auto state = engine.start({{1, 2, 3}, {1, 2, 6, 7, 8, 9, 1, 2, 3, 4, 5}});
  state->advance({0, 0, 1}, {1, 2});
  state->select({0, 0, 0, 1, 1, 1, 1});
  state->advance({1, 2, 3, 4, 5, 6, 7}, std::vector<int>(7, 1));
  std::vector<float> log_probs(7 * spec.decoder.vocabulary);
  state->read([&](const OutputLayer& layer) { layer.all(log_probs.data()); });
  // A forced prefix takes both kernels the same way through the preview.
  const BeamSettings forced{2, 1, 1, 2, true, {0}, 3, 10, {}, {5, 6, 3}, 0, 0, 0};
  std::vector<Beam> beams{{std::make_shared<BeamSettings>(forced), {1, 2, 3}, 5}};
  engine.search(beams, false);
  for (float value : beams[0].results().at(0).log_probs) log_probs.push_back(value / 10);
  return log_probs;
}

int main(int, char** arguments) {
  const Kernel& picked = *available_kernels()[0];
  if (std::strcmp(picked.name, arguments[1]))
    return std::printf("the CPU picked %s\n", picked.name), 1;
  std::mt19937 random(0);
  const auto between = [&](int low, int high) { return low + int(random() % (high - low + 1)); };
  const auto coin = [&] { return random() % 2 == 0; };
  for (int trial = 0; trial < 40; trial++) {
    Description sizes = {{{"layers", 2},
                          {"vocabulary", between(10, 600)},
                          {"width", between(16, 90)},
                          {"heads", between(1, 3)},
                          {"head_size", 2 * between(1, 20)},
                          {"ffn", between(8, 130)},
                          {"max_length", 16},
                          {"learned_positions", between(0, 9)},
                          {"preview_rank", between(1, 70)},
                          {"activation", trial % 4},
                          {"norm_epsilon", 1e-5},
                          {"embedding_scale", 3}}};
    for (const char* flag : {"gated", "bias", "layer_norm", "pre_norm", "sinusoidal", "rotary",
                             "relative", "embedding_norm", "segments", "joined", "tie_output",
                             "output_bias", "shortlist", "ssru", "zero_start", "attention_bias"})
      sizes.values[flag] = coin();
    sizes.values["kv_heads"] = coin() ? 1 : sizes.values["heads"];
    sizes.values["head_norm"] = trial % 3;
    sizes.values["mixed"] = sizes.values["pre_norm"] && coin();
    if (sizes.values["mixed"]) sizes.values["width"] = 32 * between(1, 3);
    const bool has_encoder = trial % 5;
    if (!has_encoder) sizes.values["shortlist"] = 0;
    Description encoder = sizes;
    encoder.values["layers"] *= has_encoder;
    encoder.values["ssru"] = encoder.values["zero_start"] = 0;
    const ModelSpec spec = {{encoder}, {sizes}, sizes};
    const std::vector<float> found = decode(spec, picked), expected = decode(spec, kPortable);
    for (size_t i = 0; i < found.size(); i++)
      if (!(std::abs(found[i] - expected[i]) < 0.05f))
        return std::printf("trial %d: %f, not %f\n", trial, found[i], expected[i]), 1;
  }
  std::printf("%s agrees with the portable kernel\n", picked.name);
}
