// The functions of nmtkit.engine._native that training calls. Each lets go of the GIL.
#include <algorithm>
#include <optional>
#include <vector>

#include "bindings.h"
#include "int16_matmul.h"
#include "packed_attention.h"

namespace nmtkit {
namespace {

using Strided = py::array_t<float, 0>;
using Triple = std::array<Strided, 3>;  // query, key and value

// `axis` counts the lines, and the other one is summed over.
Lines lines_of(const Strided& matrix, int axis) {
  require(matrix.ndim() == 2 && matrix.size() && matrix.strides(0) >= 0 && matrix.strides(1) >= 0,
          "an operand is not a matrix");
  const Lines lines = {matrix.data(), int(matrix.shape(axis)), int(matrix.shape(1 - axis)),
                       matrix.strides(axis) / sizeof(float),
                       matrix.strides(1 - axis) / sizeof(float)};
  require(lines.line_stride == 1 || lines.depth_stride == 1,
          "an operand is contiguous in neither direction");
  return lines;
}

void multiply_int16(const Strided& a, const Strided& b, py::array_t<float, py::array::c_style> out,
                    bool accumulate, int threads) {
  const Lines left = lines_of(a, 0), right = lines_of(b, 1);
  require(left.depth == right.depth && out.ndim() == 2 && out.shape(0) == left.count &&
              out.shape(1) == right.count,
          "the shapes do not match");
  float* result = out.mutable_data();
  py::gil_scoped_release unlocked;
  int16_matmul(left, right, result, accumulate, std::max(1, threads));
}

bool attention_is_available() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;  // the code is portable, but has not been timed elsewhere
#endif
}

// Checks the arrays of one call against each other, so that the kernel need not.
struct AttentionCall {
  Array<int64_t> query_offsets, key_offsets;
  int heads;
  bool causal;
  std::optional<Array<float>> rotations;

  template <class Work>
  void run(const Triple& inputs, const Work& work) const {
    const py::ssize_t sequences = query_offsets.size() - 1, width = inputs[0].shape(1);
    require(attention_is_available(), "packed attention needs AVX2");
    require(sequences > 0 && key_offsets.size() == sequences + 1, "the offsets differ in number");
    require(heads > 0 && width > 0 && width % heads == 0, "the heads do not divide the width");
    const int size = int(width / heads);
    const int longest = std::max(longest_of(query_offsets), longest_of(key_offsets));
    require(!causal || std::equal(query_offsets.data(), query_offsets.data() + sequences + 1,
                                  key_offsets.data()),
            "causal attention needs a key for each query");
    require(!rotations || (size % 2 == 0 && rotations->ndim() == 2 &&
                           rotations->shape(0) >= longest && rotations->shape(1) == size),
            "the rotations have the wrong shape");
    std::vector<float> scratch(attention_scratch_size(longest, size));
    const PackedAttention attention = {rows(inputs, width),
                                       query_offsets.data(),
                                       key_offsets.data(),
                                       int(sequences),
                                       heads,
                                       size,
                                       causal,
                                       rotations ? rotations->data() : nullptr,
                                       scratch.data()};
    py::gil_scoped_release unlocked;
    work(attention);
  }

  QueryKeyValue rows(const Triple& arrays, py::ssize_t width) const {
    return {rows(arrays[0], query_offsets, width), rows(arrays[1], key_offsets, width),
            rows(arrays[2], key_offsets, width)};
  }

  static TokenRows rows(const Strided& array, const Array<int64_t>& offsets, py::ssize_t width) {
    require(array.ndim() == 2 && array.shape(0) == offsets.at(offsets.size() - 1) &&
                array.shape(1) == width && array.strides(0) > 0 &&
                array.strides(1) == sizeof(float),
            "an array does not match its offsets");
    return {const_cast<float*>(array.data()), array.strides(0) / sizeof(float)};
  }

  static int longest_of(const Array<int64_t>& offsets) {
    int64_t longest = 0;
    for (py::ssize_t i = 1; i < offsets.size(); i++) {
      require(offsets.at(0) == 0 && offsets.at(i) > offsets.at(i - 1), "the offsets do not rise");
      longest = std::max(longest, offsets.at(i) - offsets.at(i - 1));
    }
    require(longest < 1 << 15, "a sequence is too long");
    return int(longest);
  }

  void forward(const Triple& inputs, const Strided& out) const {
    const TokenRows written = rows(out, query_offsets, inputs[0].shape(1));
    run(inputs, [&](const PackedAttention& a) { attention_forward(a, written); });
  }

  void backward(const Triple& inputs, const Strided& out_grad, const Triple& grads) const {
    const TokenRows upstream = rows(out_grad, query_offsets, inputs[0].shape(1));
    const QueryKeyValue written = rows(grads, inputs[0].shape(1));
    run(inputs, [&](const PackedAttention& a) { attention_backward(a, upstream, written); });
  }
};

}  // namespace

void bind_training(py::module_& module) {
  module.def("int16_is_available", int16_is_available);
  module.def("int16_matmul", multiply_int16, py::arg("a"), py::arg("b"), py::arg("out").noconvert(),
             py::arg("accumulate"), py::arg("threads"));
  module.def("attention_is_available", attention_is_available);
  py::class_<AttentionCall>(module, "PackedAttention")
      .def(py::init<Array<int64_t>, Array<int64_t>, int, bool, std::optional<Array<float>>>())
      .def("forward", &AttentionCall::forward, py::arg("inputs"), py::arg("out").noconvert())
      .def("backward", &AttentionCall::backward, py::arg("inputs"), py::arg("out_grad"),
           py::arg("grads").noconvert());
}

}  // namespace nmtkit
