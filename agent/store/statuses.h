#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "agent/model/status.h"
#include "agent/store/changes.h"
#include "agent/store/proxy_acks.h"
#include "agent/store/results.h"
#include "agent/store/route_store.h"

namespace cuttle::store {

// Every object's status, and what of it has changed. That of a route comes from its translation.
// That of a Gateway, a ListenerSet or a policy is aggregated from routes and from what the proxies
// say. Not thread-safe.
class Statuses {
 public:
  // Both must outlive it.
  Statuses(const Results& results, const RouteStore& resources)
      : results_(results), resources_(resources) {}

  // Nothing stands for an object that is gone.
  void Set(const model::ObjectKey& key, std::optional<model::Status> status);
  // It is aggregated again at the next commit.
  void MarkStale(const model::ObjectKey& key) { stale_.insert(key); }
  void SetAck(uint64_t proxy, ProxyAck ack);

  // The resources must have been committed.
  StatusChanges Commit();

  [[nodiscard]] bool empty() const { return awaiting_ack_.empty() && committed_.empty(); }

 private:
  std::optional<model::Status> Aggregate(const model::ObjectKey& key);

  const Results& results_;
  const RouteStore& resources_;
  ProxyAcks acks_;
  // Groups with a listener that no proxy has applied yet.
  absl::flat_hash_set<model::ObjectKey> awaiting_ack_;
  absl::flat_hash_set<model::ObjectKey> stale_;
  std::map<model::ObjectKey, model::StatusPtr> staged_;
  absl::flat_hash_set<model::StatusPtr, model::ByObjectKey, model::ByObjectKey> committed_;
};

}  // namespace cuttle::store
