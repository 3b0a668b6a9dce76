// Arithmetic on GCC's and Clang's portable vectors. The including file defines kLanes, in nmtkit's
// unnamed namespace.
#pragma once

#include <cstdint>

namespace nmtkit {
namespace {

typedef float Floats __attribute__((vector_size(4 * kLanes)));
typedef int32_t Ints __attribute__((vector_size(4 * kLanes)));
constexpr float kInfinity = __builtin_huge_valf();

// Loads and stores take the number of elements left, so that a loop needs no separate tail.
template <class Vector, class Element>
inline Vector load(const Element* from, int left = kLanes, Element filler = 0) {
  constexpr int lanes = sizeof(Vector) / sizeof(Element);
  Vector vector;
  if (__builtin_expect(left >= lanes, 1)) {
    __builtin_memcpy(&vector, from, sizeof vector);
    return vector;
  }
  Element padded[lanes];
  for (int i = 0; i < lanes; i++) padded[i] = i < left ? from[i] : filler;
  __builtin_memcpy(&vector, padded, sizeof vector);
  return vector;
}

template <class Vector>
inline void store(float* to, Vector vector, int left = kLanes) {
  if (__builtin_expect(left >= int(sizeof vector / 4), 1)) {
    __builtin_memcpy(to, &vector, sizeof vector);
    return;
  }
  float lanes[sizeof vector / 4];
  __builtin_memcpy(lanes, &vector, sizeof vector);
  for (int i = 0; i < left; i++) to[i] = lanes[i];
}

inline Floats splat(float x) { return x - Floats{}; }
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats smaller(Floats a, Floats b) { return a < b ? a : b; }

// Combines a vector's halves until one lane is left.
template <class Vector, class Combine>
inline float reduce(Vector x, Combine combine) {
  if constexpr (sizeof x == 64)
    return reduce(combine(__builtin_shufflevector(x, x, 0, 1, 2, 3, 4, 5, 6, 7),
                          __builtin_shufflevector(x, x, 8, 9, 10, 11, 12, 13, 14, 15)),
                  combine);
  else if constexpr (sizeof x == 32)
    return reduce(combine(__builtin_shufflevector(x, x, 0, 1, 2, 3),
                          __builtin_shufflevector(x, x, 4, 5, 6, 7)),
                  combine);
  else
    return combine(combine(x[0], x[2]), combine(x[1], x[3]));
}

inline float total(Floats x) {
  return reduce(x, [](auto a, auto b) { return a + b; });
}
inline float largest(Floats x) {
  return reduce(x, [](auto a, auto b) { return a > b ? a : b; });
}

// Within 4e-6 of exp(x), as 2^n * exp(r) with |r| <= ln(2) / 2.
inline Floats exponential(Floats x) {
  x = smaller(larger(x, splat(-80)), splat(80));
  const Ints biased = __builtin_convertvector(x * 1.44269504f + 127.5f, Ints);
  const Floats r = x - (__builtin_convertvector(biased, Floats) - 127.f) * 0.69314718f;
  return (1.f + r * (1.f + r * (1.f / 2 + r * (1.f / 6 + r * (1.f / 24 + r * (1.f / 120)))))) *
         (Floats)(biased << 23);
}

}  // namespace
}  // namespace nmtkit
