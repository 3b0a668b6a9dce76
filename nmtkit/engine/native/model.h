// A Transformer's weights. It never changes once loaded, so any number of states can share it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "matrix.h"
#include "output_layer.h"
#include "preview.h"
#include "shortlist.h"

namespace nmtkit {

// Numbers by name, from nmtkit/engine/spec.py. A flag is 0 or 1.
struct Description {
  std::map<std::string, double> values;

  int size(const std::string& name, int least = 1) const;
  bool flag(const std::string& name) const { return values.at(name) != 0; }
};

// Whether each head of the queries and keys is normalised, before or after it is rotated.
enum class HeadNorm { none, before, after };

// A stack of like layers, with its embeddings and positions. Each field is read by its name.
struct StackSpec {
  Description from;
  int layers = from.size("layers", 0), vocabulary = from.size("vocabulary");
  int width = from.size("width"), heads = from.size("heads"), head_size = from.size("head_size");
  int kv_heads = from.size("kv_heads");
  HeadNorm head_norm = HeadNorm(from.size("head_norm", 0));
  bool attention_bias = from.flag("attention_bias");  // of queries, keys and values alone
  // Every matrix expects inputs that have been through Kernel::mix. Only with `pre_norm`.
  bool mixed = from.flag("mixed");
  int ffn = from.size("ffn"), max_length = from.size("max_length");
  Activation activation = Activation(from.size("activation", 0));
  bool gated = from.flag("gated"), bias = from.flag("bias");
  bool layer_norm = from.flag("layer_norm"), pre_norm = from.flag("pre_norm");
  bool sinusoidal = from.flag("sinusoidal"), rotary = from.flag("rotary");
  bool relative = from.flag("relative");
  bool ssru = from.flag("ssru"), zero_start = from.flag("zero_start");
  int learned_positions = from.size("learned_positions", 0);
  bool embedding_norm = from.flag("embedding_norm"), segments = from.flag("segments");
  float norm_epsilon = from.values.at("norm_epsilon");
  float embedding_scale = from.values.at("embedding_scale");

  int inner() const { return heads * head_size; }
  int pair_size() const { return 2 * kv_heads * head_size; }  // a token's key and value
};

// Both stacks have the same width, heads and position tables. A language model's encoder has no
// layers, nor has a classifier's decoder.
struct ModelSpec {
  StackSpec encoder, decoder;
  Description from;
  bool joined = from.flag("joined"), tie_output = from.flag("tie_output");
  bool output_bias = from.flag("output_bias"), shortlist = from.flag("shortlist");
  int preview_rank = from.size("preview_rank", 0);
};

// Gives tensors by their names in model.safetensors, in the shapes asked for.
class WeightSource {
 public:
  virtual ~WeightSource() = default;
  virtual Table table(const std::string& name, int outputs, int inputs,
                      std::vector<float> bias) = 0;
  virtual std::vector<float> floats(const std::string& name, size_t count) = 0;
  virtual std::vector<int> ids(const std::string& name) = 0;
};

struct Norm {
  std::vector<float> weight, bias;
};

struct Sublayer {
  Norm norm;
  Matrix input, output;
};

// It takes the place of self-attention in Firefox's decoders.
struct Ssru {
  Norm norm;
  Matrix input, forget;
};

struct Layer {
  Sublayer attention, cross, ffn;
  std::vector<float> query_gains, key_gains;  // (head_size), or none
  Ssru ssru;
  Matrix memory;  // from the encoder's states to this layer's keys and values
};

struct Stack {
  Table embedding;
  std::vector<float> positions;  // (learned_positions, width); later ones share the last
  std::vector<float> segments;   // (2, width): for the first and the second text of a pair; or none
  std::vector<Layer> layers;
  Norm embedding_norm, norm;
  // (heads, 2 * max_length + 8), by key minus query plus max_length; or none
  std::vector<float> relative_bias;
};

struct Model {
  Model(const ModelSpec& spec, WeightSource& weights, const Kernel& kernel);

  const ModelSpec spec;
  const Kernel& kernel;
  Arena arena;
  Stack encoder, decoder;
  OutputWeights output;
  Preview preview;
  Shortlist shortlist;
  std::vector<float> sinusoids, rotations;  // (max_length, width) and (max_length, head_size)
};

}  // namespace nmtkit
