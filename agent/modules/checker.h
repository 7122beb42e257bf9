#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "agent/modules/trial_process.h"
#include "cuttle/v1/filter.pb.h"

namespace cuttle::modules {

// Whether a proxy can take one filter's config.
struct Verdict {
  // Once this is set, `status` may be read, and does not change.
  std::atomic<bool> known = false;
  absl::Status status;
};

// Validates filter configs without letting one namespace's hold up the others'.
//
// The caller waits for a config for a second at most. A namespace whose config takes longer or
// ends the process that tries it, or whose slow configs add up to a second, is quarantined for that
// module: its configs are then tried on another thread, where the quarantined take turns, and where
// all get a short try before any gets a longer one.
//
// For one thread.
class Checker {
 public:
  // `on_verdict` runs on the other thread, after each try there. If it is null,
  // there is no quarantine, and the caller waits for every verdict.
  Checker(const std::vector<std::string>& filter_dirs, std::function<void()> on_verdict);

  // Dropping the result cancels a trial that has not begun.
  std::shared_ptr<const Verdict> Check(const v1::Filter& filter);

 private:
  using Clock = std::chrono::steady_clock;
  // A namespace and a module.
  using Suspect = std::pair<std::string, std::string>;

  // How many tries have run out of time, and whose.
  using QueueKey = std::pair<size_t, Suspect>;

  struct Job {
    v1::Filter filter;
    std::string digest;
    std::weak_ptr<Verdict> verdict;
    // It is what began the quarantine, which ends if the machine was merely busy.
    bool on_appeal = false;
  };

  // These need the mutex.
  void Note(const Suspect& suspect, const std::string& digest, const absl::Status& status);
  void Charge(const Suspect& suspect, std::chrono::milliseconds took);
  void Quarantine(const Suspect& suspect);
  [[nodiscard]] bool IsQuarantined(const Suspect& suspect) const;
  void Defer(const QueueKey& key, Job job);

  void RunDeferred(const std::stop_token& stop);

  const std::function<void()> on_verdict_;
  TrialProcess foreground_;
  TrialProcess background_;

  std::mutex mutex_;
  // Digests of good configs, so that a quarantine interrupts none that is in force.
  absl::flat_hash_set<std::string> accepted_;
  std::map<Suspect, Clock::time_point> quarantined_until_;
  // By namespace: how much longer its configs have kept the caller waiting than quick ones would.
  std::map<std::string, std::chrono::milliseconds> delays_;
  Clock::time_point delays_expire_;
  // No queue is empty.
  std::map<QueueKey, std::deque<Job>> queues_;
  std::condition_variable_any queued_;
  std::jthread thread_;
};

}  // namespace cuttle::modules
