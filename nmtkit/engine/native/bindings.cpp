// The module nmtkit.engine._native. Every call that computes lets go of the GIL.
#include "bindings.h"

#include <map>

#include "engine.h"

using namespace nmtkit;

namespace {

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

class PythonWeights : public WeightSource {
 public:
  explicit PythonWeights(py::object source) : source_(std::move(source)) {}

  Table table(const std::string& name, int outputs, int inputs, std::vector<float> bias) override {
    const auto [rows, scales] = source_.attr("matrix")(name, outputs, inputs)
                                    .cast<std::pair<Array<int8_t>, Array<float>>>();
    require(rows.size() == py::ssize_t(outputs) * inputs && scales.size() == outputs,
            name + " has the wrong size");
    // The table shares the array. Only Python frees a model, so the GIL is held when it lets go.
    const Table table{inputs,
                      {std::make_shared<py::object>(rows), rows.data()},
                      to_vector(scales),
                      std::move(bias)};
    table.require_pair_limit();
    return table;
  }

  std::vector<float> floats(const std::string& name, size_t count) override {
    const auto array = source_.attr("floats")(name, count).cast<Array<float>>();
    require(size_t(array.size()) == count, name + " has the wrong size");
    return to_vector(array);
  }

  std::vector<int> ids(const std::string& name) override {
    return to_vector(source_.attr("ids")(name).cast<Array<int>>());
  }

 private:
  py::object source_;
};

ModelSpec to_spec(const py::dict& parts) {
  const auto part = [&](const char* name) {
    return Description{parts[name].cast<std::map<std::string, double>>()};
  };
  return {{part("encoder")}, {part("decoder")}, part("model")};
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const Kernel* const* kernel = available_kernels(); *kernel; kernel++)
    names.push_back((*kernel)->name);
  return names;
}

std::unique_ptr<Engine> load_model(const py::dict& spec, py::object source,
                                   const std::string& kernel_name, int threads) {
  PythonWeights weights(std::move(source));
  for (const Kernel* const* kernel = available_kernels(); *kernel; kernel++)
    if ((*kernel)->name == kernel_name)
      return std::make_unique<Engine>(to_spec(spec), weights, **kernel, std::max(1, threads));
  throw std::invalid_argument("this CPU cannot run the kernel " + kernel_name);
}

template <class Use>
void read_unlocked(State& state, const Use& use) {
  py::gil_scoped_release unlocked;
  state.read(use);
}

py::tuple best(State& state, int k, float temperature, const Array<float>& bias) {
  const int rows = state.rows(), size = state.vocabulary_size();
  require(k >= 1 && k <= size && temperature > 0, "k or the temperature is out of range");
  require(
      bias.ndim() == 2 && bias.shape(1) == size && (bias.shape(0) == 1 || bias.shape(0) == rows),
      "bias has the wrong shape");
  Array<int64_t> ids({rows, k});
  Array<float> values({rows, k});
  read_unlocked(state, [&, stride = bias.shape(0) == 1 ? 0 : size](const OutputLayer& layer) {
    size_t at = 0;
    for (Candidates& row : layer.best(k, temperature, bias.data(), stride)) {
      row.resize(k, {-std::numeric_limits<float>::infinity(), 0});
      for (const Candidate& each : row)
        ids.mutable_data()[at] = each.id, values.mutable_data()[at++] = each.value;
    }
  });
  return py::make_tuple(ids, values);
}

Array<float> log_probs(State& state, const std::optional<Array<int64_t>>& ids) {
  const int rows = state.rows(), size = state.vocabulary_size();
  require(!ids || (ids->ndim() == 2 && ids->shape(0) == rows), "ids have the wrong shape");
  for (py::ssize_t i = 0; ids && i < ids->size(); i++)
    require(ids->data()[i] >= 0 && ids->data()[i] < size, "an id is outside the vocabulary");
  const int count = ids ? int(ids->shape(1)) : size;
  Array<float> out({rows, count});
  read_unlocked(state, [&](const OutputLayer& layer) {
    ids ? layer.chosen(ids->data(), count, out.mutable_data()) : layer.all(out.mutable_data());
  });
  return out;
}

void advance(State& state, const Array<int>& tokens) {
  require(tokens.ndim() == 1 || tokens.ndim() == 2, "tokens have the wrong shape");
  const std::vector<int> copied = to_vector(tokens);
  const std::vector<int> counts(tokens.shape(0), tokens.ndim() == 2 ? int(tokens.shape(1)) : 1);
  py::gil_scoped_release unlocked;
  state.advance(copied, counts);
}

template <class Compute>
Array<float> floats_unlocked(const Compute& compute) {
  std::vector<float> values;
  {
    py::gil_scoped_release unlocked;
    values = compute();
  }
  return Array<float>(py::ssize_t(values.size()), values.data());
}

Array<float> score(Engine& engine, const Sequences& sources, const Sequences& wanted,
                   const std::vector<int>& owners, const Sequences& targets) {
  return floats_unlocked([&] { return engine.score(sources, wanted, owners, targets); });
}

Array<float> decoder_states(Engine& engine, const Sequences& sources, const Sequences& inputs,
                            bool every_token) {
  return floats_unlocked([&] { return engine.decoder_states(sources, inputs, every_token); });
}

Array<float> encoder_states(Engine& engine, const Sequences& sources,
                            const std::vector<int>& first_lengths, bool mean) {
  return floats_unlocked([&] { return engine.encoder_states(sources, first_lengths, mean); });
}

std::shared_ptr<BeamSettings> to_settings(const py::dict& from) {
  const auto settings = std::make_shared<BeamSettings>();
  const auto read = [&](const char* name, auto& field) {
    field = from[name].cast<std::decay_t<decltype(field)>>();
  };
  BeamSettings& s = *settings;
  read("width", s.width), read("nbest", s.nbest), read("lenpen", s.lenpen);
  read("margin", s.margin), read("preview", s.preview), read("start", s.start);
  read("eos", s.eos), read("writable", s.writable), read("banned", s.banned);
  read("prefix", s.prefix), read("min_length", s.min_length), read("ngram", s.ngram);
  read("repetition_cost", s.repetition_cost);
  std::sort(s.banned.begin(), s.banned.end());
  return settings;
}

// For each request, its hypotheses as (tokens, log-probabilities, score).
py::list search(Engine& engine, const std::vector<py::dict>& settings, Sequences sources,
                const std::vector<int>& max_lengths, const std::vector<size_t>& which,
                bool is_urgent) {
  require(max_lengths.size() == sources.size() && which.size() == sources.size(),
          "each source takes a length and settings");
  std::vector<std::shared_ptr<BeamSettings>> known;
  for (const py::dict& each : settings) known.push_back(to_settings(each));
  std::vector<Beam> beams;
  for (size_t i = 0; i < sources.size(); i++)
    beams.emplace_back(known.at(which[i]), std::move(sources[i]), max_lengths[i]);
  {
    py::gil_scoped_release unlocked;
    engine.search(beams, is_urgent);
  }
  py::list results;
  for (const Beam& beam : beams) {
    py::list own;
    for (const Hypothesis& found : beam.results())
      own.append(py::make_tuple(py::tuple(py::cast(found.tokens)),
                                py::tuple(py::cast(found.log_probs)), found.total));
    results.append(own);
  }
  return results;
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.def("kernels", kernel_names);
  module.def("multiply_adds", [] { return nmtkit::multiply_adds.load(); });
  bind_training(module);
  py::class_<State>(module, "State")
      .def("advance", advance)
      .def("best", best)
      .def("log_probs", log_probs, py::arg("ids") = py::none())
      .def("select",
           [](State& state, const Array<int>& parents) { state.select(to_vector(parents)); });
  py::class_<Engine>(module, "Model")
      .def(py::init(&load_model))
      .def("start", &Engine::start, py::keep_alive<0, 1>(),
           py::call_guard<py::gil_scoped_release>())
      .def("search", search)
      .def("score", score)
      .def("decoder_states", decoder_states)
      .def("encoder_states", encoder_states);
}
