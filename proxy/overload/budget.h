#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "proxy/io/socket.h"
#include "proxy/overload/limits.h"
#include "proxy/overload/tally.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::overload {

using telemetry::Resource;

inline constexpr auto kResources = std::to_array(
    {Resource::kMemory, Resource::kDescriptors, Resource::kPorts, Resource::kConnections});

// One T for each resource.
template <typename T>
struct ByResource {
  T& operator[](Resource resource) { return values[static_cast<size_t>(resource)]; }
  const T& operator[](Resource resource) const { return values[static_cast<size_t>(resource)]; }

  std::array<T, kResources.size()> values = {};
};

// The share of a budget in use at which each step begins.
inline constexpr double kShrinkAt = 0.70;
inline constexpr double kSurveyAt = 0.75;
inline constexpr double kRefuseAt = 0.80;
inline constexpr double kShedAt = 0.90;

// The process's limit for each resource, how much of it is in use, and who uses it on each worker.
// Each worker's Manager acts on that. Any thread may call any method but Poll.
class Budget {
 public:
  using Tallies = ByResource<Tally>;

  explicit Budget(int workers);

  // Zero stands for the default.
  void Configure(uint64_t max_memory, uint32_t max_connections);

  // The used share of the limit. That of memory is as of the last MeasureMemory.
  [[nodiscard]] double Fullness(Resource resource) const;
  [[nodiscard]] int64_t limit(Resource resource) const { return limits_[resource]; }
  [[nodiscard]] int64_t used(Resource resource) const;
  // Of that, about how much is traffic's.
  [[nodiscard]] int64_t UsedByTraffic(Resource resource) const;

  void NoteConnections(int change) {
    connections_.fetch_add(change, std::memory_order_relaxed);
    if (change > 0) SetPlaceWanted(false);
  }

  // The connection limit is a queue, and counts as a shortage only while this is being called.
  void NoteClientsWaiting(io::Time now) { clients_waited_ = now; }
  [[nodiscard]] bool ClientsAreWaiting(io::Time now) const;

  // Whether a client has been found waiting since the last accept, and since the last shedding for
  // its sake. A listener looks again after each, so this soon returns if anyone still waits.
  void SetPlaceWanted(bool wanted) { place_wanted_.store(wanted, std::memory_order_relaxed); }
  [[nodiscard]] bool place_wanted() const { return place_wanted_.load(std::memory_order_relaxed); }

  // Reads the process's resident memory, so that all of it counts, whichever library took it.
  void MeasureMemory(telemetry::Stats& stats);
  // Call it before shedding. What has been freed is still resident, and may be all that is lacking.
  void ReleaseMemory();
  // Call it a few times a second, on the control thread. It notices what no worker's allocation
  // shows, and gives memory back to the system.
  void Poll(telemetry::Stats& stats);

  // `wake` makes that worker survey its holders soon. It must not block. Empty: the worker has
  // gone.
  void SetWaker(int worker, std::function<void()> wake);
  // Replaces that worker's summaries with those of `tallies`, and merges the other workers' into
  // these. Returns whether each of them has one, and wakes those that have none.
  bool Exchange(int worker, Tallies& tallies);
  // For when nothing is short any more.
  void Withdraw(int worker);

 private:
  struct Seat {
    std::function<void()> wake;
    bool woken = false;
    std::optional<Tallies> summaries;
  };

  void ReleaseAfterBurst();
  // Call it under the lock. Returns whether there was nobody to wait for.
  bool WakeAbsent();

  const MemoryLimit memory_limit_;
  const io::Fd statm_;
  ByResource<std::atomic<int64_t>> limits_;
  std::atomic<int64_t> connections_ = 0;
  std::atomic<bool> place_wanted_ = false;
  std::atomic<io::Time> clients_waited_;
  std::atomic<int64_t> resident_ = 0;
  std::atomic<int64_t> socket_memory_ = 0;
  // The most that traffic has held since the last burst ended.
  std::atomic<int64_t> burst_peak_ = 0;
  bool release_due_ = false;

  std::mutex mutex_;
  std::vector<Seat> seats_;
};

}  // namespace cuttle::overload
