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

  Matrix linear(const std::string& name, int outputs, int inputs, bool has_bias = false) {
    return {arena, weights.table(name + ".weight", outputs, inputs,
                                 floats_if(spec.bias || has_bias, name + ".bias", outputs))};
  }

  Norm norm(const std::string& name) {
    return {weights.floats(name + ".weight", spec.width),
            floats_if(spec.layer_norm, name + ".bias", spec.width)};
  }

  Sublayer sublayer(const std::string& name, int expanded, int inner, bool input_bias = false) {
    return {norm(name + ".norm"), linear(name + ".input", expanded, spec.width, input_bias),
            linear(name + ".output", spec.width, inner)};
  }

  Ssru ssru(const std::string& name) {
    return {norm(name + ".norm"),
            {arena, weights.table(name + ".input.weight", spec.width, spec.width, {})},
            linear(name + ".forget", spec.width, spec.width)};
  }

  Stack stack(const std::string& name, Table embedding, bool crosses) {
    if (spec.heads % spec.kv_heads) throw std::invalid_argument("kv_heads must divide heads");
    Stack stack;
    stack.embedding = std::move(embedding);
    stack.positions = floats_if(spec.learned_positions, name + ".positions.weight",
                                size_t(spec.learned_positions) * spec.width);
    stack.segments = floats_if(spec.segments, name + ".segments.weight", 2 * spec.width);
    if (spec.embedding_norm) stack.embedding_norm = norm(name + ".embedding_norm");
    const int inner = spec.inner();
    for (int index = 0; index < spec.layers; index++) {
      const std::string prefix = name + ".layers." + std::to_string(index);
      Layer& layer = stack.layers.emplace_back();
      if (spec.ssru)
        layer.ssru = ssru(prefix + ".ssru");
      else
        layer.attention =
            sublayer(prefix + ".attention", inner + spec.pair_size(), inner, spec.attention_bias);
      if (spec.head_norm != HeadNorm::none) {
        layer.query_gains = weights.floats(prefix + ".attention.query_norm.weight", spec.head_size);
        layer.key_gains = weights.floats(prefix + ".attention.key_norm.weight", spec.head_size);
      }
      if (crosses) {
        layer.cross = sublayer(prefix + ".cross", inner, inner);
        layer.memory = linear(prefix + ".cross.memory", spec.pair_size(), spec.width);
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

Model::Model(const ModelSpec& spec, WeightSource& weights, const Kernel& kernel)
    : spec(spec), kernel(kernel) {
  const StackSpec &source = spec.encoder, &target = spec.decoder;
  const auto table = [&](const char* name, const StackSpec& stack) {
    return weights.table(name, stack.vocabulary, stack.width, {});
  };
  Loader load{target, weights, arena};
  const Table embedding = table("embedding.weight", target);
  if (source.layers)
    encoder = Loader{source, weights, arena}.stack(
        "encoder", spec.joined ? embedding : table("source_embedding.weight", source), false);
  const size_t positions = target.max_length;
  sinusoids = load.floats_if(target.sinusoidal, "sinusoids", positions * target.width);
  rotations = load.floats_if(target.rotary, "rotations", positions * target.head_size);
  if (!target.layers) return;

  decoder = load.stack("decoder", embedding, source.layers);
  Table logits = spec.tie_output ? embedding : table("output_weight", target);
  logits.bias = load.floats_if(spec.output_bias, "output_bias", target.vocabulary);
  output.load(std::move(logits), target.mixed ? std::vector<float>() : decoder.norm.weight);
  if (spec.shortlist) {
    shortlist = {weights.ids("common"), weights.ids("offsets"), weights.ids("ids"),
                 target.vocabulary, spec.joined};
    shortlist.require_valid(source.vocabulary);
  } else if (const int rank = spec.preview_rank) {
    preview.rank = rank;
    preview.margin = weights.floats("preview.margin", 1)[0];
    preview.reduce = weights.floats("preview.reduce", size_t(target.width) * preview.columns());
    preview.offsets = weights.floats("preview.offsets", preview.columns());
    preview.expand = {arena, weights.table("preview.expand", target.vocabulary, rank,
                                           weights.floats("preview.bias", target.vocabulary))};
  }
}

}  // namespace nmtkit
