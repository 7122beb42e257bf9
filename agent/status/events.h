#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/kube/connection.h"
#include "agent/model/status.h"

namespace cuttle::status {

struct Warning {
  auto operator<=>(const Warning&) const = default;

  std::string reason;
  std::string message;
};

// One for each of its complaints, up to a limit.
std::vector<Warning> WarningsOf(const model::Status& status);

// Keeps a Warning Event on an object of any kind for each thing that is wrong with it, and writes a
// Normal one when nothing is any more. An Event's name follows from its content, so a restart or a
// new leader adds no copies. A replica that does not lead keeps track all the same.
//
// Any thread may call any method, and none waits for the API server. The cluster must outlive it.
class EventWriter {
 public:
  EventWriter(kube::Cluster& cluster, std::function<bool()> may_write);

  // Replaces all that is wrong with an object.
  void Report(const model::ObjectKey& key, const std::string& uid, std::vector<Warning> warnings);
  // It is gone, or no longer ours.
  void Forget(const model::ObjectKey& key);

 private:
  using Clock = std::chrono::steady_clock;

  // What has been written about an object.
  struct History {
    // Each with its Event's count.
    std::map<Warning, int64_t> counts;
    // When all of them must be written again.
    Clock::time_point renew_at;
  };

  struct Entry {
    std::string uid;
    std::vector<Warning> warnings;
    History history;
    // A token bucket, as the time at which it is full again.
    Clock::time_point rested_at;
    // Its place in `timers_`, if it has one.
    std::optional<Clock::time_point> timer;
  };

  void Run(const std::stop_token& stop);
  // Waits until an object is due and we may write.
  std::optional<model::ObjectKey> Take(const std::stop_token& stop);
  void Process(const model::ObjectKey& key, kube::Connection& connection,
               const std::stop_token& stop);
  // Brings `entry.history` up to date, as far as the writes succeed.
  absl::Status Write(const model::ObjectKey& key, Entry& entry, kube::Connection& connection,
                     const std::stop_token& stop) const;
  // These need the lock. An earlier time stands.
  void Schedule(const model::ObjectKey& key, Entry& entry, Clock::time_point when);
  void Erase(const model::ObjectKey& key);

  kube::Cluster& cluster_;
  const std::function<bool()> may_write_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  // Only objects that have warnings, or had some lately.
  absl::flat_hash_map<model::ObjectKey, Entry> entries_;
  std::set<std::pair<Clock::time_point, model::ObjectKey>> timers_;
  // By namespace. These take turns, so that none can keep the others' Events waiting.
  std::map<std::string, std::set<model::ObjectKey>> due_;
  std::string last_namespace_;
  std::jthread thread_;
};

}  // namespace cuttle::status
