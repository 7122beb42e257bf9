#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "agent/model/kind.h"

namespace cuttle::store {

// A hash of something that a translation looked up. A collision costs only a needless rerun.
using Input = uint64_t;

// Which translations read what. A translation is named by its object. Not thread-safe.
class DependencyIndex {
 public:
  // Replaces what `reader` depends on. With `keep`, adds to it. Returns the inputs that have lost
  // their last reader.
  std::vector<Input> Record(const model::ObjectKey& reader, std::vector<Input> inputs, bool keep);

  void ForEachReader(Input input, absl::FunctionRef<void(const model::ObjectKey&)> visit) const;

  [[nodiscard]] bool empty() const { return inputs_.empty() && readers_.empty(); }

 private:
  // Each is sorted. `readers_` points at the keys.
  absl::node_hash_map<model::ObjectKey, std::vector<Input>> inputs_;
  // Most inputs have one reader, so a set for each would take several times the room.
  absl::btree_set<std::pair<Input, const model::ObjectKey*>> readers_;
};

}  // namespace cuttle::store
