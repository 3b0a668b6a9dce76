// Threads that share the pieces of one operation. A lone sentence uses every core this way.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace nmtkit {

class ThreadPool {
 public:
  explicit ThreadPool(int size) : size_(size) {}

  ~ThreadPool() {
    {
      std::lock_guard<std::mutex> lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
  }

  int size() const { return size_; }

  // Calls work(piece, worker) for each piece, on whichever workers are free. One caller at a time.
  template <class Work>
  void run(int pieces, const Work& work) {
    while (int(helpers_.size()) + 1 < size_)
      helpers_.emplace_back(&ThreadPool::serve, this, int(helpers_.size()) + 1);
    work_ = &work;
    call_ = [](const void* erased, int piece, int worker) {
      (*static_cast<const Work*>(erased))(piece, worker);
    };
    pieces_ = unfinished_ = pieces;
    unclaimed_ = pieces;
    if (sleepers_) {
      std::lock_guard<std::mutex> lock(mutex_);
      wake_.notify_all();
    }
    while (take_piece(0)) continue;
    for (int spins = 0; unfinished_; spins++) relax(spins);
  }

 private:
  // Operations last microseconds, less than waking a thread takes, so helpers spin between steps.
  static constexpr std::chrono::microseconds kSpinTime{1000};

  static void relax(int spins) {
    if (spins % 256 == 255) std::this_thread::yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }

  bool take_piece(int worker) {
    for (int left = unclaimed_; left > 0;) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      call_(work_, pieces_ - left, worker);
      unfinished_--;
      return true;
    }
    return false;
  }

  void serve(int worker) {
    while (!stopping_) {
      while (take_piece(worker)) continue;
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      for (int spins = 0;
           !unclaimed_ && (spins % 64 || std::chrono::steady_clock::now() < deadline); spins++)
        relax(spins);
      if (unclaimed_ || std::chrono::steady_clock::now() < deadline) continue;
      std::unique_lock<std::mutex> lock(mutex_);
      sleepers_++;
      if (!stopping_ && !unclaimed_) wake_.wait(lock);
      sleepers_--;
    }
  }

  const int size_;
  const void* work_ = nullptr;
  void (*call_)(const void*, int, int) = nullptr;
  int pieces_ = 0;
  std::atomic<int> unclaimed_{0}, unfinished_{0}, sleepers_{0};
  std::atomic<bool> stopping_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> helpers_;
};

// A pool for whoever has the model to itself. While several use it, each has one core.
struct SharedPool {
  explicit SharedPool(int size) : pool(size) {}

  ThreadPool pool;
  std::mutex in_use;
  std::atomic<int> users{0};
};

// What one native call computes with: the pool if it is free, or else the calling thread.
struct Threads {
  ThreadPool* pool = nullptr;

  int size() const { return pool ? pool->size() : 1; }

  template <class Work>
  void run(int pieces, const Work& work) const {
    if (pool && pieces > 1) return pool->run(pieces, work);
    for (int piece = 0; piece < pieces; piece++) work(piece, 0);
  }
};

class PoolUser {
 public:
  explicit PoolUser(SharedPool& shared) : shared_(shared) { shared_.users++; }
  PoolUser(const PoolUser&) = delete;
  ~PoolUser() { shared_.users--; }

  // Sets `threads` for as long as the result lives.
  std::unique_lock<std::mutex> borrow(Threads& threads) const {
    std::unique_lock<std::mutex> lease(shared_.in_use, std::defer_lock);
    threads.pool = shared_.users == 1 && lease.try_lock() ? &shared_.pool : nullptr;
    return lease;
  }

 private:
  SharedPool& shared_;
};

}  // namespace nmtkit
