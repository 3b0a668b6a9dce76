#include "scheduler.h"

#include <algorithm>
#include <optional>

namespace nmtkit {
namespace {

// A batch's size. More rows would leave the cache, and more tokens take more memory.
constexpr size_t kRows = 120, kSourceTokens = 1200;
constexpr size_t kRefillShare = 6;  // it waits until this part is free, so as to encode in bulk

constexpr size_t kPromptBytes = 1 << 29;  // without an encoder, for the sources' keys and values
constexpr size_t kMostWeights = 1 << 29;  // that all the batches together may read for a step

}  // namespace

Scheduler::Scheduler(const Model& model, Shared& shared)
    : model_(model),
      shared_(shared),
      most_workers_(shared.pool.pool.size()),
      most_tokens_(kSourceTokens) {
  if (model.spec.encoder.layers) return;
  const StackSpec& spec = model.spec.decoder;
  most_tokens_ = 1 + kPromptBytes / (sizeof(Bfloat) * spec.layers * spec.pair_size());
  const size_t weights = size_t(spec.layers) * spec.width * (2 * spec.inner() + 3 * spec.ffn);
  if (weights * most_workers_ > kMostWeights) most_workers_ = 1;
}

Scheduler::~Scheduler() {
  {
    std::lock_guard<std::mutex> lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Scheduler::run(std::vector<Beam>& beams, bool is_urgent) {
  for (const Beam& beam : beams) beam.require_valid(model_.spec);
  Call call{beams.size(), nullptr, {}};
  std::vector<Entry> entries;
  for (Beam& beam : beams) entries.push_back({&beam, &call});
  std::unique_lock<std::mutex> lock(mutex_);
  while (workers_.size() < std::min(most_workers_, running_ + queue_.size() + beams.size()))
    workers_.emplace_back(&Scheduler::serve, this);
  queue_.insert(is_urgent ? queue_.begin() : queue_.end(), entries.begin(), entries.end());
  beams.size() > 1 ? wake_.notify_all() : wake_.notify_one();
  call.done.wait(lock, [&] { return !call.unfinished; });
  if (call.error) std::rethrow_exception(call.error);
}

std::vector<Beam*> Scheduler::admit(std::vector<Entry>& running) {
  size_t rows = 0, tokens = 0;
  const auto count = [&](const Beam& beam) {
    const size_t width = beam.settings().width;  // pruning keeps about half of a beam
    rows += beam.settings().margin < 1e9 ? (width + 1) / 2 : width, tokens += beam.source().size();
  };
  for (const Entry& entry : running) count(*entry.beam);
  std::vector<Beam*> admitted;
  if (rows > kRows - kRows / kRefillShare || tokens > most_tokens_ - most_tokens_ / kRefillShare)
    return admitted;
  const size_t share = (running_ + queue_.size() + workers_.size() - 1) / workers_.size();
  while (!queue_.empty() && running.size() < share && rows < kRows && tokens < most_tokens_) {
    admitted.push_back(running.emplace_back(queue_.front()).beam);
    queue_.pop_front(), running_++;
    count(*admitted.back());
  }
  if (!queue_.empty()) wake_.notify_one();
  return admitted;
}

void Scheduler::serve() {
  std::optional<Batch> batch;  // none while idle, so that a lone batch may use every core
  std::vector<Entry> running;
  std::unique_lock<std::mutex> lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || !running.empty() || !queue_.empty(); });
    if (stopping_) return;
    const std::vector<Beam*> admitted = admit(running);
    lock.unlock();
    std::exception_ptr error;
    try {
      if (!batch) batch.emplace(model_, shared_);
      if (!admitted.empty()) batch->add(admitted);
      batch->step();
    } catch (...) {  // the requests were checked, so this is a lack of memory
      error = std::current_exception();
    }
    const auto over = std::stable_partition(
        running.begin(), running.end(),
        [&](const Entry& entry) { return !error && !entry.beam->rows().empty(); });
    if (over == running.begin()) batch.reset();
    lock.lock();
    for (auto entry = over; entry != running.end(); entry++, running_--) {
      if (error) entry->call->error = error;
      if (!--entry->call->unfinished) entry->call->done.notify_one();
    }
    running.erase(over, running.end());
  }
}

}  // namespace nmtkit
