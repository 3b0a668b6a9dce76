// AVX-512 without VNNI: thirty-two registers of sixteen sums.
namespace nmtkit {
namespace {
constexpr int kLanes = 16, kTileRows = 10;
}
}  // namespace nmtkit

#include "tiles_in_pairs.h"
// after the tiles, which it calls
#include "kernel_body.h"

const nmtkit::Kernel nmtkit::kAvx512 = kernel_named("avx512");
