#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "agent/model/kind.h"

namespace cuttle::store {

// A hash of something that a task has looked up. A collision costs only a needless rerun.
using Input = uint64_t;

// One translation of one object.
struct Task {
  bool operator==(const Task&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const Task& task) {
    return H::combine(std::move(state), task.stage, task.key);
  }

  model::Stage stage;
  model::ObjectKey key;
};

// Decides which tasks must run again, from what each has read. It runs none, and knows nothing of
// what they do. Not thread-safe.
class Scheduler {
 public:
  void Schedule(const Task& task) { pending_[task.stage].insert(task); }
  void Cancel(const Task& task) { pending_[task.stage].erase(task); }
  // Schedules the tasks that have read `input`. With `revoke`, the change may have withdrawn a
  // permission, so their previous results must not stand while they wait for a Secret.
  void Invalidate(Input input, bool revoke = false);

  // Removes a stage's pending tasks, and returns them in no order.
  std::vector<Task> Take(model::Stage stage);

  // Replaces what `task` has read. With `keep`, adds to it. Returns the inputs that have lost their
  // last reader.
  std::vector<Input> Record(const Task& task, std::vector<Input> inputs, bool keep);

  // Once every stage has run.
  void ForgetRevocations() { revoked_ = decltype(revoked_)(); }

  [[nodiscard]] bool IsRevoked(const Task& task) const { return revoked_.contains(task); }
  [[nodiscard]] bool HasReaders(Input input) const;
  [[nodiscard]] bool HasInputs(const Task& task) const { return inputs_.contains(task); }
  [[nodiscard]] bool empty() const {
    return pending_.empty() && inputs_.empty() && readers_.empty();
  }

 private:
  absl::flat_hash_map<model::Stage, absl::flat_hash_set<Task>> pending_;
  absl::flat_hash_set<Task> revoked_;
  // Each is sorted. `readers_` points at the keys.
  absl::node_hash_map<Task, std::vector<Input>> inputs_;
  // Most inputs have one reader, so a set for each would take several times the room.
  absl::btree_set<std::pair<Input, const Task*>> readers_;
};

}  // namespace cuttle::store
