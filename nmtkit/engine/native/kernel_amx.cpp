// AMX: one instruction multiplies 16 rows of 64 inputs by 16 groups of a panel, as they lie.
// Its sums are exactly VNNI's, so VNNI takes whatever is too small for it.
#include "tiles_vnni.h"
// after the tiles, which it calls
#include "kernel_body.h"

namespace nmtkit {
namespace {

constexpr int kStripRows = 16, kStepInputs = 64, kStepBytes = kStepInputs * kPanel;

// Registers 0 to 3 hold a strip's sums, 4 its activations, and 5 to 7 take turns with the weights.
struct alignas(64) Registers {
  uint8_t palette = 1, reserved[15] = {};
  uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};

  Registers() { asm volatile("ldtilecfg %0" : : "m"(*this)); }
  ~Registers() { asm volatile("tilerelease"); }
};

// All in assembly, as GCC's intrinsics do not say that they read and write memory.
template <int Sums, int Weights>
inline void add_panel(const int8_t* weights) {
  asm volatile("tileloadd (%0,%1,1), %%tmm%c3\n\ttdpbusd %%tmm%c3, %%tmm4, %%tmm%c2"
               :
               : "r"(weights), "r"(size_t(kGroup * kPanel)), "i"(Sums), "i"(Weights)
               : "memory");
}

inline void add_step(const uint8_t* activations, size_t depth, const int8_t* weights,
                     size_t panel_bytes) {
  asm volatile("tileloaddt1 (%0,%1,1), %%tmm4" : : "r"(activations), "r"(depth) : "memory");
  add_panel<0, 5>(weights), add_panel<1, 6>(weights + panel_bytes);
  add_panel<2, 7>(weights + 2 * panel_bytes), add_panel<3, 5>(weights + 3 * panel_bytes);
}

template <int Sums = 0>
inline void take_sums(int32_t (*out)[kTileColumns]) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,1)\n\ttilezero %%tmm%c2"
               :
               : "r"(out[0] + Sums * kPanel), "r"(sizeof *out), "i"(Sums)
               : "memory");
  if constexpr (Sums + 1 < kPanels) take_sums<Sums + 1>(out);
}

// The last strip and the last step reach back into the ones before, so nothing is read past an end.
// Rows that are summed twice are scaled once, and inputs that are read twice meet zero weights.
void multiply_in_strips(const Matmul& p) {
  const int depth = p.groups * kGroup, whole = depth / kStepInputs * kStepInputs;
  if (p.rows < kStripRows || !whole) return multiply(p);
  const int strips = (p.rows + kStripRows - 1) / kStripRows;
  const int fetches = (kPanels * kStepBytes / kCacheLine + strips - 1) / strips;
  const size_t panel_bytes = size_t(depth) * kPanel, rest = size_t(depth - whole) * kPanel;
  alignas(64) int32_t sums[kStripRows][kTileColumns];
  alignas(64) int8_t last_step[kPanels][kStepBytes];
  if (rest) __builtin_memset(last_step, 0, sizeof last_step);
  const Registers registers;  // for each call, since torch may use them between
  for (int column = p.first; column < p.last; column += kTileColumns) {
    const int8_t* weights = p.weights + size_t(column) * depth;
    Prefetcher prefetcher{weights + kPanels * panel_bytes, kCacheLine};
    for (int panel = 0; rest && panel < kPanels; panel++)
      __builtin_memcpy(last_step[panel] + kStepBytes - rest,
                       weights + (panel + 1) * panel_bytes - rest, rest);
    for (int row = 0; row < p.rows; row += kStripRows) {
      const int repeated = row + kStripRows > p.rows ? row + kStripRows - p.rows : 0;
      const uint8_t* activations = p.activations + size_t(row - repeated) * depth;
      for (int input = 0; input < whole; input += kStepInputs) {
        add_step(activations + input, depth, weights + input * kPanel, panel_bytes);
        for (int line = 0; line < fetches; line++) prefetcher.step();
      }
      if (rest) add_step(activations + depth - kStepInputs, depth, last_step[0], kStepBytes);
      take_sums(sums);
      scale_sums(p, row, kStripRows - repeated, column, sums + repeated);
    }
  }
}

constexpr Kernel amx_kernel() {
  Kernel kernel = kernel_named("amx");
  kernel.sparse_rows = kStripRows - 1, kernel.multiply = multiply_in_strips;
  return kernel;
}

}  // namespace
}  // namespace nmtkit

const nmtkit::Kernel nmtkit::kAmx = amx_kernel();
