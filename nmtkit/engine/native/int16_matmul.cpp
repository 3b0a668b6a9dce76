#include "int16_matmul.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <vector>

namespace nmtkit {

#if defined(__x86_64__)
namespace {

// torch's idle threads spin, and would fight any of ours, so we borrow them from its OpenMP
// library.
using Parallel = void (*)(void (*)(void*), void*, unsigned threads, unsigned flags);

Parallel find_parallel() {
  return reinterpret_cast<Parallel>(dlsym(RTLD_DEFAULT, "GOMP_parallel"));
}

// Calls work(index, scratch) for each index, where scratch is a panel of the thread's own.
template <class Work>
void share(int count, int threads, int pairs, const Work& work) {
  static const Parallel parallel = find_parallel();
  std::atomic<int> next{0};
  auto worker = [&] {
    thread_local std::vector<int32_t> scratch;
    scratch.resize(std::max(scratch.size(), size_t(pairs) * kLines));
    float scales[kLines];
    // In runs, as neighbouring panels can share cache lines.
    const int run = std::clamp(count / (4 * threads), 1, 8);
    for (int first; (first = next.fetch_add(run)) < count;)
      for (int index = first; index < std::min(count, first + run); index++)
        work(index, Panel{scratch.data(), scales});
  };
  parallel([](void* erased) { (*static_cast<decltype(worker)*>(erased))(); }, &worker, threads, 0);
}

}  // namespace

bool int16_is_available() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && find_parallel();
}

void int16_matmul(const Lines& left, const Lines& right, float* out, bool accumulate, int threads) {
  static const bool available = int16_is_available();
  if (!available) throw std::invalid_argument("int16 products need AVX2 and OpenMP");
  const int pairs = (left.depth + 1) / 2, panels = (right.count + kLines - 1) / kLines;
  thread_local std::vector<int32_t> packed;
  packed.resize(std::max(packed.size(), (size_t(panels) * pairs + 1) * kLines));
  std::vector<float> scales(size_t(panels) * kLines);
  const size_t to_cache_line = -reinterpret_cast<uintptr_t>(packed.data()) % 64 / sizeof(int32_t);
  const Panel all = {packed.data() + to_cache_line, scales.data()};
  share(panels, threads, 0, [&](int panel, Panel) {
    pack_panel(right, panel * kLines,
               {all.pairs + size_t(panel) * pairs * kLines, all.scales + panel * kLines});
  });
  share((left.count + kLines - 1) / kLines, threads, pairs, [&](int panel, Panel scratch) {
    const int first = panel * kLines;
    pack_panel(left, first, scratch);
    multiply_panels(scratch, std::min(kLines, left.count - first), all, right.count, pairs,
                    out + size_t(first) * right.count, right.count, accumulate);
  });
}

#else

bool int16_is_available() { return false; }

void int16_matmul(const Lines&, const Lines&, float*, bool, int) {
  throw std::invalid_argument("int16 products need AVX2");
}

#endif

}  // namespace nmtkit
