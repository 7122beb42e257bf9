#include "proxy/overload/budget.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/memory.h"
#include "proxy/io/usage.h"

namespace cuttle::overload {
namespace {

// The rest of the limit is for the program's code, the kernel, and the next reload.
constexpr double kDefaultMemoryShare = 0.75;

// Traffic may always hold this share of the budget. Shedding cannot free what the configuration
// takes, so a budget that is too small for that must not stop every request.
constexpr double kLeastTrafficShare = 0.125;

// An estimate of the objects behind a socket, which are not pooled blocks.
constexpr int64_t kBytesPerSocket = 8 << 10;

// Windows grow again only well below kShrinkAt, or each would change back and forth.
constexpr double kRestoreAt = 0.60;

// A burst is over when traffic has freed this much, and half of what it held.
constexpr int64_t kLeastRelease = 8 << 20;

double Ratio(int64_t part, double whole) { return static_cast<double>(part) / whole; }

}  // namespace

Budget::Budget(int workers)
    : memory_limit_(FindMemoryLimit("/")),
      statm_(open("/proc/self/statm", O_RDONLY | O_CLOEXEC)),
      seats_(workers) {
  limits_[Resource::kPorts] = EphemeralPorts();
  Configure(0, 0);
}

void Budget::Configure(uint64_t max_memory, uint32_t max_connections) {
  const int64_t descriptors = DescriptorsForTraffic();
  limits_[Resource::kDescriptors] = descriptors;
  // Each client may need a backend connection too.
  limits_[Resource::kConnections] = max_connections != 0 ? max_connections : descriptors / 2;
  limits_[Resource::kMemory] =
      max_memory != 0
          ? static_cast<int64_t>(std::min<uint64_t>(max_memory, INT64_MAX))
          : static_cast<int64_t>(static_cast<double>(memory_limit_.bytes) * kDefaultMemoryShare);
}

int64_t Budget::used(Resource resource) const {
  switch (resource) {
    case Resource::kMemory:
      return resident_;
    case Resource::kDescriptors:
      return io::OpenDescriptors();
    case Resource::kPorts:
      return io::PortLease::FindBusiest().ports;
    case Resource::kConnections:
      return connections_;
    case Resource::kCpu:  // Each worker shares its own. See proxy/cpu.
      break;
  }
  return 0;
}

int64_t Budget::UsedByTraffic(Resource resource) const {
  if (resource != Resource::kMemory) return used(resource);
  return io::HeldBytes() + (io::OpenDescriptors() * kBytesPerSocket) + socket_memory_;
}

double Budget::Fullness(Resource resource) const {
  const auto whole = static_cast<double>(limit(resource));
  const double fullness = Ratio(used(resource), whole);
  if (resource != Resource::kMemory) return fullness;
  // Socket buffers are not the process's memory, but they can fill its cgroup.
  const double of_group = Ratio(resident_ + socket_memory_,
                                static_cast<double>(memory_limit_.bytes) * kDefaultMemoryShare);
  return std::min(socket_memory_ > 0 ? std::max(fullness, of_group) : fullness,
                  Ratio(UsedByTraffic(resource), whole * kLeastTrafficShare / kRefuseAt));
}

bool Budget::ClientsAreWaiting(io::Time now) const {
  return now < clients_waited_.load() + std::chrono::seconds(2);
}

void Budget::MeasureMemory(telemetry::Stats& stats) {
  // What a filter has declared may not have been touched yet.
  resident_ = std::max(static_cast<int64_t>(ReadAnonymousMemory(statm_.get())), io::HeldBytes());
  burst_peak_ = std::max<int64_t>(burst_peak_, UsedByTraffic(Resource::kMemory));
  const bool is_short =
      Fullness(Resource::kMemory) >= (io::MemoryIsShort() ? kRestoreAt : kShrinkAt);
  if (io::SetMemoryIsShort(is_short) || !is_short) return;
  NoteOverload(stats, Resource::kMemory, telemetry::OverloadAction::kShrinkWindows, [this] {
    return absl::StrCat(resident_ >> 20, " MiB of gateway.max_memory's ",
                        limit(Resource::kMemory) >> 20, " are in use, so windows shrink");
  });
}

void Budget::ReleaseMemory() {
  if (Fullness(Resource::kMemory) >= kShedAt) ReleaseFreeMemory();
}

// Workers empty their pools of blocks as they wake, and the next poll releases those too.
void Budget::ReleaseAfterBurst() {
  if (std::exchange(release_due_, false) || io::MemoryIsShort()) ReleaseFreeMemory();
  const int64_t held = UsedByTraffic(Resource::kMemory);
  if (burst_peak_ - held < std::max(kLeastRelease, held)) return;
  burst_peak_ = held;
  release_due_ = true;
  const std::scoped_lock lock(mutex_);
  WakeAbsent();
}

void Budget::Poll(telemetry::Stats& stats) {
  if (!memory_limit_.group.empty()) socket_memory_ = SocketMemory(memory_limit_.group);
  ReleaseAfterBurst();
  MeasureMemory(stats);
  for (const Resource resource : kResources) {
    stats.budget_used[static_cast<size_t>(resource)].Set(used(resource));
    stats.budget_limit[static_cast<size_t>(resource)].Set(limit(resource));
  }
  if (Fullness(Resource::kMemory) < kSurveyAt) return;
  const std::scoped_lock lock(mutex_);
  WakeAbsent();
}

void Budget::SetWaker(int worker, std::function<void()> wake) {
  const std::scoped_lock lock(mutex_);
  seats_[worker] = {.wake = std::move(wake)};
}

bool Budget::Exchange(int worker, Tallies& tallies) {
  Tallies own;
  for (const Resource resource : kResources) own[resource] = tallies[resource].Summary();

  const std::scoped_lock lock(mutex_);
  seats_[worker].summaries.reset();
  for (const Seat& seat : seats_) {
    if (!seat.summaries) continue;
    for (const Resource resource : kResources) tallies[resource].Merge((*seat.summaries)[resource]);
  }
  seats_[worker].summaries = std::move(own);
  return WakeAbsent();
}

void Budget::Withdraw(int worker) {
  const std::scoped_lock lock(mutex_);
  seats_[worker].summaries.reset();
  seats_[worker].woken = false;
}

bool Budget::WakeAbsent() {
  bool all_present = true;
  for (Seat& seat : seats_) {
    if (seat.summaries || !seat.wake) continue;
    all_present = false;
    if (!std::exchange(seat.woken, true)) seat.wake();
  }
  return all_present;
}

}  // namespace cuttle::overload
