#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "agent/kube/catalog.h"
#include "agent/kube/connection.h"
#include "agent/kube/reflector.h"
#include "agent/model/kind.h"
#include "agent/source/event.h"
#include "agent/source/refusal_timer.h"

namespace cuttle::source {

// Posts the Secrets, ConfigMaps and other single objects that something refers to, and their
// changes, from a thread of its own. What it is given must outlive it.
//
// Each is fetched by name. One watch of the kind's metadata, begun when the first is needed, says
// when to fetch again. So no other object's content is ever received, and neither memory nor
// connections grow with the cluster. Where that watch is not allowed, it polls.
class ReferenceSource {
 public:
  // An object that was read once, and that the API server now refuses us.
  struct Lost {
    model::ObjectKey key;
    std::string refusal;
    // That has lasted so long that guards no longer rely on it.
    bool expired = false;
  };

  // Empty `namespaces` is all. `record` is the agent's own: it is read even outside of those, and
  // no guard relies on it.
  ReferenceSource(kube::Cluster& cluster, kube::Catalog& catalog, EventSink& sink,
                  std::vector<std::string> namespaces, model::ObjectKey record);

  // Any thread may call it. It does not block.
  void Update(const std::vector<model::ObjectKey>& added,
              const std::vector<model::ObjectKey>& removed);

  // Any thread may call it.
  [[nodiscard]] std::vector<Lost> Losses() const;

 private:
  struct Wanted {
    // Tells this wish from an earlier one for the same key.
    uint64_t id = 0;
    // The resource version or the failure that was last posted.
    std::optional<std::string> posted;
    // As it was last read. Null if it never was, or is absent.
    model::ObjectPtr object;
    // These three are about the failures since then.
    int faults = 0;
    std::string refusal;
    RefusalTimer timer;
  };

  void Run(const std::stop_token& stop);
  // Answers for `key`, unless the API server could not say.
  absl::Status Fetch(const model::ObjectKey& key, uint64_t id, kube::Connection& connection);
  void Answer(uint64_t id, std::string summary, Event event);
  void OnFailure(const model::ObjectKey& key, uint64_t id, const absl::Status& fault);
  // Unless `summary` is what was last posted. The caller holds the mutex.
  void Post(Wanted& wanted, std::string summary, Event event);
  void EnsureWatch(model::Kind kind, const std::string& ns);
  void Refetch(const model::ObjectKey& key);
  void RefetchAll(model::Kind kind, const std::string& ns);

  kube::Cluster& cluster_;
  kube::Catalog& catalog_;
  EventSink& sink_;
  const std::vector<std::string> namespaces_;
  const model::ObjectKey record_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<model::ObjectKey, Wanted> wanted_;
  std::set<model::ObjectKey> due_;
  uint64_t last_id_ = 0;

  // By kind and namespace. Only the source's thread touches it.
  std::map<std::pair<model::Kind, std::string>, kube::Reflector> watches_;
  std::jthread thread_;
};

}  // namespace cuttle::source
