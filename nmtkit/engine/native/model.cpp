#include "model.h"

#include <stdexcept>

namespace nmtkit {
namespace {

struct Loader {
  const StackSpec& spec;
  WeightSource& weights;
  Arena& arena;

  std::vector<float> floats_if(bool present, const std::string& name, size_t count) {
    return present ? weights.floats(name, count) : std::vector<float>();
  }

  Matrix linear(const std::string& name, int outputs, int inputs) {
    return weights.matrix(arena, name + ".weight", outputs, inputs,
                          floats_if(spec.bias, name + ".bias", outputs));
  }

  Norm norm(const std::string& name) {
    return {weights.floats(name + ".weight", spec.width),
            floats_if(spec.layer_norm, name + ".bias", spec.width)};
  }

  Sublayer sublayer(const std::string& name, int expanded, int inner) {
    return {norm(name + ".norm"), linear(name + ".input", expanded, spec.width),
            linear(name + ".output", spec.width, inner)};
  }

  Stack stack(const std::string& name, bool crosses) {
    Stack stack;
    const int inner = spec.inner();
    for (int index = 0; index < spec.layers; index++) {
      const std::string prefix = name + ".layers." + std::to_string(index);
      Layer& layer = stack.layers.emplace_back();
      layer.attention = sublayer(prefix + ".attention", 3 * inner, inner);
      if (crosses) {
        layer.cross = sublayer(prefix + ".cross", inner, inner);
        layer.memory = linear(prefix + ".cross.memory", 2 * inner, spec.width);
      }
      layer.ffn = sublayer(prefix + ".ffn", spec.ffn * (1 + spec.gated), spec.ffn);
    }
    if (spec.pre_norm) stack.norm = norm(name + ".norm");
    stack.relative_bias = floats_if(spec.relative, name + ".relative_bias",
                                    size_t(spec.heads) * (2 * spec.max_length + 8));
    return stack;
  }
};

}  // namespace

int Description::size(const std::string& name, int least) const {
  const double value = values.at(name);
  if (!(value >= least && value < 1 << 30)) throw std::invalid_argument(name + " is out of range");
  return int(value);
}

Model::Model(const ModelSpec& spec, WeightSource& weights, const Kernel& kernel, int threads)
    : spec(spec), kernel(kernel), pool(threads) {
  const StackSpec& target = spec.decoder;
  Loader load{target, weights, arena};
  const auto table = [&](const char* name, const StackSpec& stack, std::vector<float> bias = {}) {
    return weights.matrix(arena, name, stack.vocabulary, stack.width, std::move(bias));
  };
  Matrix logits = table(spec.tie_output ? "embedding.weight" : "output_weight", target,
                        load.floats_if(spec.output_bias, "output_bias", target.vocabulary));
  embedding = spec.tie_output ? logits : table("embedding.weight", target);
  if (spec.encoder.layers) {
    source_embedding = spec.joined ? embedding : table("source_embedding.weight", spec.encoder);
    encoder = Loader{spec.encoder, weights, arena}.stack("encoder", false);
  }
  decoder = load.stack("decoder", spec.encoder.layers);
  output = OutputWeights(arena, std::move(logits), decoder.norm.weight);
  const size_t positions = target.max_length;
  sinusoids = load.floats_if(target.sinusoidal, "sinusoids", positions * target.width);
  rotations = load.floats_if(target.rotary, "rotations", positions * target.head_size);
}

}  // namespace nmtkit
