#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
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

  // Adds the readers of `input` to `readers`.
  void Collect(Input input, absl::flat_hash_set<model::ObjectKey>& readers) const;

  [[nodiscard]] bool empty() const { return inputs_.empty() && readers_.empty(); }

 private:
  // Each is sorted. `readers_` points at the keys.
  absl::node_hash_map<model::ObjectKey, std::vector<Input>> inputs_;
  absl::flat_hash_map<Input, absl::flat_hash_set<const model::ObjectKey*>> readers_;
};

}  // namespace cuttle::store
