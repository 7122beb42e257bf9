#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "proxy/io/address.h"
#include "proxy/upstream/breaker.h"
#include "proxy/upstream/host_stats.h"
#include "proxy/upstream/locality.h"

namespace cuttle::upstream {

struct Host {
  io::Address address;
  // StableHash of the address. It is what an affinity token holds.
  uint64_t id = 0;
  uint32_t weight = 1;
  std::shared_ptr<HostStats> stats;
  // The verdict of its active check, if it has one.
  std::shared_ptr<const std::atomic<bool>> healthy;
  // Its own, if the cluster asks for that.
  std::shared_ptr<Breaker> breaker;
  // What to send as Host. Empty: the request's own.
  std::string authority;
  Distance distance = Distance::kElsewhere;
};

// One version of a cluster's endpoints. All workers share it, and so do all clusters that reach
// the same endpoints in the same way.
class HostSet {
 public:
  // The hosts at one distance from this proxy.
  struct Tier {
    // Indices of `hosts`. Never empty.
    std::vector<uint32_t> members;
    // Their weights differ.
    bool weighted = false;
    // When the oldest and the newest of them were added.
    io::Time oldest = io::Time::max();
    io::Time newest = io::Time::min();
  };

  explicit HostSet(std::vector<Host> hosts);

  // In the order of their ids.
  [[nodiscard]] const std::vector<Host>& hosts() const { return hosts_; }
  // The nearest comes first.
  [[nodiscard]] const std::vector<Tier>& tiers() const { return tiers_; }

  void NoteSuccess() const {
    if (failing_.load(kRelaxed) != kNone) failing_.store(kNone, kRelaxed);
  }

  // Returns whether the error is this host's own, which it is if no other has had one since the
  // last success. Otherwise it is more likely the request's, or the whole service's.
  [[nodiscard]] bool NoteError(uint32_t index, const io::Address& client) const;

  // Whether several hosts have had errors since the last success, unless all were for one
  // client that is not this one.
  [[nodiscard]] bool SeveralFail(const io::Address& client) const;

  // Whether fewer than a third are ejected. One of two may be, but never the only one.
  [[nodiscard]] bool MayEject(io::Time now, const io::Address& client) const;

 private:
  static constexpr std::memory_order kRelaxed = std::memory_order_relaxed;
  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr uint32_t kSeveral = UINT32_MAX - 1;
  static constexpr uint64_t kSeveralClients = 0;

  std::vector<Host> hosts_;
  std::vector<Tier> tiers_;
  // The index of the host that has had errors since the last success, and the client's id.
  mutable std::atomic<uint32_t> failing_ = kNone;
  mutable std::atomic<uint64_t> failing_for_ = 0;
};

}  // namespace cuttle::upstream
