#pragma once

#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/model/kind.h"
#include "agent/store/changes.h"
#include "agent/store/scheduler.h"

namespace cuttle::store {

// The objects of `on_demand` kinds that translations want from the cluster. Not thread-safe.
class References {
 public:
  // Replaces what `task` wants. With `keep`, adds to it.
  void Record(const Task& task, std::vector<model::ObjectKey> wanted, bool keep);

  // Notes that the cluster has answered for `key`. Returns false if it was not asked.
  bool Answer(const model::ObjectKey& key);

  [[nodiscard]] bool answered(const model::ObjectKey& key) const;
  // Whether any answer is outstanding that more than a status depends on, as of the last
  // TakeChanges.
  [[nodiscard]] bool waiting() const { return !awaited_.empty(); }

  ReferenceChanges TakeChanges();

 private:
  struct Entry {
    int readers = 0;
    bool serves_traffic = false;
    bool asked = false;
    bool answered = false;
  };

  absl::flat_hash_map<Task, std::vector<model::ObjectKey>> by_task_;
  absl::flat_hash_map<model::ObjectKey, Entry> entries_;
  std::set<model::ObjectKey> touched_;
  std::set<model::ObjectKey> awaited_;
};

}  // namespace cuttle::store
