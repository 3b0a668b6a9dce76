// The module nmtkit.engine._native. Every call that computes lets go of the GIL.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <map>

#include "int16_matmul.h"
#include "state.h"

namespace py = pybind11;
using namespace nmtkit;

namespace {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

void require(bool condition, const std::string& message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

class PythonWeights : public WeightSource {
 public:
  explicit PythonWeights(py::object source) : source_(std::move(source)) {}

  Matrix matrix(Arena& arena, const std::string& name, int outputs, int inputs,
                std::vector<float> bias) override {
    const auto [rows, scales] = source_.attr("matrix")(name, outputs, inputs)
                                    .cast<std::pair<Array<int8_t>, Array<float>>>();
    require(rows.size() == py::ssize_t(outputs) * inputs && scales.size() == outputs,
            name + " has the wrong size");
    return Matrix(arena, outputs, inputs, rows.data(), scales.data(), std::move(bias));
  }

  std::vector<float> floats(const std::string& name, size_t count) override {
    const auto array = source_.attr("floats")(name, count).cast<Array<float>>();
    require(size_t(array.size()) == count, name + " has the wrong size");
    return to_vector(array);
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

std::unique_ptr<Model> load_model(const py::dict& spec, py::object source,
                                  const std::string& kernel_name, int threads) {
  PythonWeights weights(std::move(source));
  for (const Kernel* const* kernel = available_kernels(); *kernel; kernel++)
    if ((*kernel)->name == kernel_name)
      return std::make_unique<Model>(to_spec(spec), weights, **kernel, std::max(1, threads));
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
    layer.best(k, temperature, bias.data(), stride, ids.mutable_data(), values.mutable_data());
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
  const std::vector<int> copied = to_vector(tokens);
  py::gil_scoped_release unlocked;
  state.advance(copied);
}

std::unique_ptr<State> start(const Model& model, const std::vector<std::vector<int>>& sources) {
  py::gil_scoped_release unlocked;
  return std::make_unique<State>(model, sources);
}

// `axis` counts the lines, and the other one is summed over.
Lines lines_of(const py::array_t<float, 0>& matrix, int axis) {
  require(matrix.ndim() == 2 && matrix.size() && matrix.strides(0) >= 0 && matrix.strides(1) >= 0,
          "an operand is not a matrix");
  const Lines lines = {matrix.data(), int(matrix.shape(axis)), int(matrix.shape(1 - axis)),
                       matrix.strides(axis) / sizeof(float),
                       matrix.strides(1 - axis) / sizeof(float)};
  require(lines.line_stride == 1 || lines.depth_stride == 1,
          "an operand is contiguous in neither direction");
  return lines;
}

void multiply_int16(const py::array_t<float, 0>& a, const py::array_t<float, 0>& b,
                    py::array_t<float, py::array::c_style> out, bool accumulate, int threads) {
  const Lines left = lines_of(a, 0), right = lines_of(b, 1);
  require(left.depth == right.depth && out.ndim() == 2 && out.shape(0) == left.count &&
              out.shape(1) == right.count,
          "the shapes do not match");
  float* result = out.mutable_data();
  py::gil_scoped_release unlocked;
  int16_matmul(left, right, result, accumulate, std::max(1, threads));
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  module.def("kernels", kernel_names);
  module.def("int16_is_available", int16_is_available);
  module.def("int16_matmul", multiply_int16, py::arg("a"), py::arg("b"), py::arg("out").noconvert(),
             py::arg("accumulate"), py::arg("threads"));
  py::class_<State>(module, "State")
      .def("advance", advance)
      .def("best", best)
      .def("log_probs", log_probs, py::arg("ids") = py::none())
      .def("select",
           [](State& state, const Array<int>& parents) { state.select(to_vector(parents)); });
  py::class_<Model>(module, "Model")
      .def(py::init(&load_model))
      .def("start", start, py::keep_alive<0, 1>());
}
