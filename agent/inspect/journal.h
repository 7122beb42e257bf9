#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/model/object.h"
#include "agent/model/status.h"
#include "agent/reconcile/batch.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::inspect {

// An object and its conditions.
struct ObjectStatus {
  model::Status status;
  // May be null.
  model::ObjectPtr object;
};

using ObjectStatusPtr = std::shared_ptr<const ObjectStatus>;

// What the reconciler knows and the snapshot does not show: the last changes, and the status of
// Gateways and of objects with a fault. A healthy route takes no room here, and a reader never
// makes the reconciler wait for more than the copying of pointers. Any thread may use it.
class Journal {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void Record(const reconcile::Batch& batch);

  // By kind, namespace and name.
  [[nodiscard]] std::vector<ObjectStatusPtr> Statuses() const;

  // Of the versions after `base` up to `version` that are remembered, the oldest first.
  [[nodiscard]] std::vector<v1::Change> Changes(uint64_t base, uint64_t version) const;
  // When the first event of each of those arrived.
  [[nodiscard]] std::vector<Time> Arrivals(uint64_t base, uint64_t version) const;

 private:
  struct Entry {
    v1::Change change;
    Time arrived;
  };

  mutable std::mutex mutex_;
  std::map<model::ObjectKey, ObjectStatusPtr> statuses_;
  std::deque<Entry> entries_;
};

}  // namespace cuttle::inspect
