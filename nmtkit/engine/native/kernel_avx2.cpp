// AVX2: sixteen registers of eight sums.
namespace nmtkit {
namespace {
constexpr int kLanes = 8, kTileRows = 5;
}
}  // namespace nmtkit

#include "tiles_in_pairs.h"
// after the tiles, which it calls
#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kAvx2 = kernel_named("avx2");
