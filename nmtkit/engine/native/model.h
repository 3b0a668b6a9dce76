// A Transformer's weights. It never changes once loaded, so any number of states can share it.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "matrix.h"
#include "output_layer.h"

namespace nmtkit {

struct Config {
  int source_size, target_size, width, heads, head_size, ffn, encoder_layers, decoder_layers,
      max_length;
  Activation activation;
  bool gated, layer_norm, pre_norm, bias, joined, tie_output, output_bias, sinusoidal, rotary,
      relative;
  float norm_epsilon, embedding_scale;

  int inner() const { return heads * head_size; }
};

// Gives tensors by their names in model.safetensors, in the shapes asked for.
class WeightSource {
 public:
  virtual ~WeightSource() = default;
  virtual Matrix matrix(Arena& arena, const std::string& name, int outputs, int inputs,
                        std::vector<float> bias) = 0;
  virtual std::vector<float> floats(const std::string& name, size_t count) = 0;
};

struct Norm {
  std::vector<float> weight, bias;
};

struct Sublayer {
  Norm norm;
  Matrix input, output;
};

struct Layer {
  Sublayer attention, cross, ffn;
  Matrix memory;  // from the encoder's states to this layer's keys and values
};

struct Stack {
  std::vector<Layer> layers;
  Norm norm;
  std::vector<float>
      relative_bias;  // (heads, 2 * max_length + 8), by key minus query plus max_length
};

struct Model {
  Model(const Config& config, WeightSource& weights, const Kernel& kernel, int threads);

  const Config config;
  const Kernel& kernel;
  Arena arena;
  Matrix source_embedding, embedding;
  OutputWeights output;
  Stack encoder, decoder;
  std::vector<float> sinusoids, rotations;  // (max_length, width) and (max_length, head_size)

  // A state gets the pool only while no other is alive; otherwise each has a core to itself.
  mutable ThreadPool pool;
  mutable std::mutex pool_in_use;
  mutable std::atomic<int> states{0};
};

}  // namespace nmtkit
