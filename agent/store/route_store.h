#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_set.h"
#include "agent/store/changes.h"
#include "agent/store/scheduler.h"

namespace cuttle::store {

// The snapshot, as a list of resources for each source. Sources may share a resource, which stays
// while any of them has it. Every call costs in proportion to what it changes. Not thread-safe.
class RouteStore {
 public:
  // A task, or nothing for the config file.
  using Source = std::optional<Task>;

  using Shared = std::shared_ptr<const v1::Resource>;

  // Replaces this source's resources. One of `shared` is packed once, however many sources give it.
  void Replace(const Source& source, std::vector<v1::Resource> resources,
               const std::vector<Shared>& shared = {});

  // Ends a version. Nothing if the snapshot is the same as in the one before.
  std::optional<ResourceChanges> Commit();

  // The version that last changed a resource that is in the snapshot.
  [[nodiscard]] uint64_t VersionOf(v1::ResourceKind kind, const std::string& name) const;

  [[nodiscard]] bool empty() const { return by_source_.empty() && entries_.empty(); }

 private:
  // Its key stays the same, which is all that a set needs of it.
  struct Entry {
    [[nodiscard]] ResourceKey key() const { return resource->key(); }

    mutable ResourcePtr resource;
    // What that was packed from, if it was shared.
    mutable Shared original;
    mutable uint64_t version = 0;
    mutable int sources = 0;
  };

  const Entry& Stage(v1::Resource message);

  absl::node_hash_set<Entry, ByResourceKey, ByResourceKey> entries_;
  absl::flat_hash_map<Source, absl::InlinedVector<const Entry*, 2>> by_source_;
  // What was touched since the last commit, with its content then. Null if it had none.
  absl::flat_hash_map<const Entry*, ResourcePtr> staged_;
  uint64_t version_ = 0;
};

}  // namespace cuttle::store
