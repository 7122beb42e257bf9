#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "proxy/http/message.h"
#include "proxy/upstream/config.h"
#include "proxy/upstream/pool.h"

namespace cuttle::upstream {

// The endpoints that a filter has chosen for a request, by host id, the best first.
struct Shortlist {
  std::vector<uint64_t> hosts;
  // No other may be taken.
  bool exclusive = false;
};

// One worker's view of one version of a cluster. Workers take turns independently of each other,
// and share what they have learnt of the endpoints: see HostStats and Lease.
class Balancer {
 public:
  struct Query {
    io::Address client;
    // Null for a TCP connection or a UDP session.
    const http::RequestHead* request = nullptr;
    // The id of a host to take if it is usable, or zero.
    uint64_t preferred = 0;
    // The ids of hosts to pass over.
    std::span<const uint64_t> tried;
    // Where to look for a key that `request` lacks. It may be null.
    const http::RequestHead* before_withholding = nullptr;
    // It comes before `preferred`, and may be null.
    const Shortlist* shortlist = nullptr;
    // Of the variable that the cluster hashes, if the request has that.
    std::optional<uint64_t> variable_hash;
  };

  Balancer(Context& context, std::shared_ptr<const Config> config);

  [[nodiscard]] const Settings& settings() const { return config_->settings; }

  [[nodiscard]] bool empty() const { return hosts_.empty(); }

  // The index of a host that its active check does not fail. Ejected ones are the last resort, so
  // ejection never empties a cluster.
  std::optional<uint32_t> Pick(const Query& query);

  // The index of this host, if it is neither unhealthy nor ejected for all clients.
  [[nodiscard]] std::optional<uint32_t> FindUsable(uint64_t id) const;

  // The id of the usable host that a session's key belongs to, or zero. By rendezvous hashing, so a
  // new host takes its share of the keys, and no other key moves.
  [[nodiscard]] uint64_t HostFor(uint64_t key) const;

  // Whether an endpoint's own breaker is keeping requests away.
  [[nodiscard]] bool AnyBreakerOpen() const;

  // The retry budget: a fifth of the requests in flight, and at least three.
  [[nodiscard]] bool TakeRetry();
  void ReturnRetry() { --retries_; }

 private:
  friend class Lease;

  // Which hosts a pass may take.
  struct Filter {
    [[nodiscard]] bool Allows(const Host& host) const;

    const io::Address& client;
    std::span<const uint64_t> tried;
    io::Time now;
    bool ejected_too = false;
  };

  // What this worker keeps for a host. The pool is found on first use.
  struct Local {
    std::shared_ptr<Pool> pool;
    int64_t current_weight = 0;
  };

  // A tier, and the place in it of the host that was taken last.
  struct Rotation {
    const HostSet::Tier* tier = nullptr;
    uint32_t turn = 0;
  };

  [[nodiscard]] std::optional<uint32_t> Find(uint64_t id, const Filter& filter) const;
  [[nodiscard]] std::optional<uint32_t> FindFirst(const Shortlist& shortlist, Filter filter) const;
  [[nodiscard]] std::optional<uint64_t> HashOf(const Query& query) const;
  std::optional<uint32_t> Pick(const Query& query, const Filter& filter);
  bool SpillsOver(const HostSet::Tier& tier, const Filter& filter);
  std::optional<uint32_t> PickIn(Rotation& rotation, const Filter& filter);
  std::optional<uint32_t> PickAdaptively(Rotation& rotation, const Filter& filter);
  std::optional<uint32_t> PickInTurn(Rotation& rotation, const Filter& filter);
  std::optional<uint32_t> PickAtRandom(Rotation& rotation, const Filter& filter);
  std::optional<uint32_t> PickByWeight(Rotation& rotation, const Filter& filter);
  std::optional<uint32_t> PickLeastLoaded(Rotation& rotation, const Filter& filter);
  [[nodiscard]] std::optional<uint32_t> PickByHash(uint64_t hash, const Filter& filter) const;
  std::optional<uint32_t> PickInSubset(uint64_t hash, const Filter& filter);
  bool IsBusy(uint32_t index, const HostSet::Tier& tier, const Filter& filter);
  // Zero if none has answered yet.
  io::Duration LatencyOfPeers(uint32_t index);
  bool Chance(float probability);
  Pool& PoolOf(uint32_t index);

  Context& context_;
  const std::shared_ptr<const Config> config_;
  const HostSet& set_;
  const std::span<const Host> hosts_;
  std::vector<Local> locals_;
  absl::InlinedVector<Rotation, 1> rotations_;
  uint32_t leases_ = 0;
  uint32_t retries_ = 0;
};

// What routes point to: the one object for a cluster's name, through all its versions. So a change
// of endpoints touches no route.
class Cluster {
 public:
  explicit Cluster(int workers) : slots_(workers) {}

  // Each worker calls these for itself. Null stands for a cluster that is absent or invalid. A
  // worker must be left with null before its Context goes.
  void Install(const Context& context, std::shared_ptr<const Config> config) {
    slots_[context.worker()] = {std::move(config)};
  }

  const std::shared_ptr<Balancer>& BalancerFor(Context& context) {
    Slot& slot = slots_[context.worker()];
    if (!slot.balancer && slot.config)
      slot.balancer = std::make_shared<Balancer>(context, slot.config);
    return slot.balancer;
  }

  [[nodiscard]] bool HasUsable(Context& context, uint64_t host_id) {
    const Balancer* const balancer = BalancerFor(context).get();
    return balancer != nullptr && balancer->FindUsable(host_id);
  }

 private:
  struct Slot {
    std::shared_ptr<const Config> config;
    std::shared_ptr<Balancer> balancer;
  };

  std::vector<Slot> slots_;
};

// A new config for the workers to install.
struct Change {
  std::shared_ptr<Cluster> cluster;
  std::shared_ptr<const Config> config;
  // Held so that it is freed with this, off the workers.
  std::shared_ptr<const Config> replaced;
};

}  // namespace cuttle::upstream
