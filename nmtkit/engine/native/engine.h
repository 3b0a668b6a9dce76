// A model with its threads: everything that Python can ask of it.
#pragma once

#include "scheduler.h"

namespace nmtkit {

class Engine {
 public:
  Engine(const ModelSpec& spec, WeightSource& weights, const Kernel& kernel, int threads);
  ~Engine();

  // For searches that Python steers.
  std::unique_ptr<State> start(const Sequences& sources, const Sequences& wanted = {});
  void search(std::vector<Beam>& beams, bool is_urgent);
  // The log-probability of each target's tokens after its first. `owners` index the sources and
  // `wanted`, which is as for State::add.
  std::vector<float> score(const Sequences& sources, const Sequences& wanted,
                           const std::vector<int>& owners, const Sequences& targets);
  // The decoder's output after each input's last token, or after every token.
  std::vector<float> decoder_states(const Sequences& sources, const Sequences& inputs,
                                    bool every_token);
  // The encoder's output for each source: that of its first token, or the mean.
  std::vector<float> encoder_states(const Sequences& sources, const std::vector<int>& first_lengths,
                                    bool mean);

 private:
  struct Workers {
    Workers(const Model& model, int threads);

    const long process;
    Shared shared;
    Scheduler scheduler;
  };

  Workers& workers();

  const Model model_;
  const int threads_;
  std::atomic<Workers*> workers_;
};

}  // namespace nmtkit
