#include "model.h"

namespace nmtkit {
namespace {

struct Loader {
  const Config& config;
  WeightSource& weights;
  Arena& arena;

  std::vector<float> floats_if(bool present, const std::string& name, size_t count) {
    return present ? weights.floats(name, count) : std::vector<float>();
  }

  Matrix linear(const std::string& name, int outputs, int inputs) {
    return weights.matrix(arena, name + ".weight", outputs, inputs,
                          floats_if(config.bias, name + ".bias", outputs));
  }

  Norm norm(const std::string& name) {
    return {weights.floats(name + ".weight", config.width),
            floats_if(config.layer_norm, name + ".bias", config.width)};
  }

  Sublayer sublayer(const std::string& name, int expanded, int inner) {
    return {norm(name + ".norm"), linear(name + ".input", expanded, config.width),
            linear(name + ".output", config.width, inner)};
  }

  Stack stack(const std::string& name, int layers, bool crosses) {
    Stack stack;
    const int inner = config.inner();
    for (int index = 0; index < layers; index++) {
      const std::string prefix = name + ".layers." + std::to_string(index);
      Layer& layer = stack.layers.emplace_back();
      layer.attention = sublayer(prefix + ".attention", 3 * inner, inner);
      if (crosses) {
        layer.cross = sublayer(prefix + ".cross", inner, inner);
        layer.memory = linear(prefix + ".cross.memory", 2 * inner, config.width);
      }
      layer.ffn = sublayer(prefix + ".ffn", config.ffn * (1 + config.gated), config.ffn);
    }
    if (config.pre_norm) stack.norm = norm(name + ".norm");
    stack.relative_bias = floats_if(config.relative, name + ".relative_bias",
                                    size_t(config.heads) * (2 * config.max_length + 8));
    return stack;
  }
};

}  // namespace

Model::Model(const Config& config, WeightSource& weights, const Kernel& kernel, int threads)
    : config(config), kernel(kernel), pool(threads) {
  Loader load{config, weights, arena};
  const bool reads = config.encoder_layers > 0;
  Matrix logits = weights.matrix(
      arena, config.tie_output ? "embedding.weight" : "output_weight", config.target_size,
      config.width, load.floats_if(config.output_bias, "output_bias", config.target_size));
  embedding = config.tie_output
                  ? logits
                  : weights.matrix(arena, "embedding.weight", config.target_size, config.width, {});
  if (reads) {
    source_embedding = config.joined ? embedding
                                     : weights.matrix(arena, "source_embedding.weight",
                                                      config.source_size, config.width, {});
    encoder = load.stack("encoder", config.encoder_layers, false);
  }
  decoder = load.stack("decoder", config.decoder_layers, reads);
  output = OutputWeights(arena, std::move(logits), decoder.norm.weight);
  sinusoids =
      load.floats_if(config.sinusoidal, "sinusoids", size_t(config.max_length) * config.width);
  rotations =
      load.floats_if(config.rotary, "rotations", size_t(config.max_length) * config.head_size);
}

}  // namespace nmtkit
