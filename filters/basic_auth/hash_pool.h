#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace cuttle::filters::basic_auth {

// The few threads on which a process hashes passwords. Each config has a queue. Namespaces take
// turns, and so do the queues of each, so a flood of guesses at one namespace's sites delays
// another's users by one hash a thread.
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
  bool Submit(std::string_view tenant, const std::shared_ptr<Queue>& queue, Job job);

 private:
  struct Tenant {
    std::string name;
    std::deque<std::shared_ptr<Queue>> turns;  // Its queues that have jobs.
  };

  // Null when it is time to stop.
  Job Take();

  std::mutex mutex_;  // Guards the queues too.
  std::condition_variable changed_;
  std::list<Tenant> turns_;  // Those that have jobs.
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace cuttle::filters::basic_auth
