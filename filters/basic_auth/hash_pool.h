#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace cuttle::filters::basic_auth {

// The few threads on which a process hashes passwords. Each config has a queue, and the queues take
// turns, so a flood of guesses at one site delays another's users by one hash a thread.
class HashPool {
 public:
  using Job = absl::AnyInvocable<void()>;

  class Queue {
    friend HashPool;
    std::deque<Job> jobs_;
  };

  // The threads run while anyone holds the result. No job may hold it.
  static std::shared_ptr<HashPool> Shared();

  HashPool();
  // Waits for the jobs that are running, and drops the others.
  ~HashPool();

  // False if the queue is full. Any thread may call it.
  bool Submit(const std::shared_ptr<Queue>& queue, Job job);

 private:
  // Null when it is time to stop.
  Job Take();

  std::mutex mutex_;  // Guards the queues too.
  std::condition_variable changed_;
  std::deque<std::shared_ptr<Queue>> turns_;  // The queues that have jobs.
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace cuttle::filters::basic_auth
