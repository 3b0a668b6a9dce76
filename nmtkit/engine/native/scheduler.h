// One queue of searches from any number of callers, and a batch on each core that refills from it.
// A large language model has one batch on all cores, so that each step reads its weights once.
#pragma once

#include <deque>
#include <exception>

#include "batch.h"

namespace nmtkit {

class Scheduler {
 public:
  Scheduler(const Model& model, Shared& shared);
  ~Scheduler();

  // Returns once all are over. Urgent ones go to the front of the queue.
  void run(std::vector<Beam>& beams, bool is_urgent);

 private:
  struct Call {
    size_t unfinished;
    std::exception_ptr error;
    std::condition_variable done;
  };

  struct Entry {
    Beam* beam;
    Call* call;
  };

  void serve();
  std::vector<Beam*> admit(std::vector<Entry>& running);

  const Model& model_;
  Shared& shared_;
  size_t most_workers_, most_tokens_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Entry> queue_;
  std::vector<std::thread> workers_;
  size_t running_ = 0;  // searches, on all workers
  bool stopping_ = false;
};

}  // namespace nmtkit
