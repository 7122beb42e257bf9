#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/model/kind.h"
#include "agent/store/changes.h"

namespace cuttle::store {

// The snapshot, as a slice of resources for each source. Sources may share a resource, which stays
// while any of them has it. Every call costs in proportion to what it changes. Not thread-safe.
class RouteStore {
 public:
  // An object, or nothing for the config file.
  using Source = std::optional<model::ObjectKey>;

  // Replaces this source's slice and no other.
  void Replace(const Source& source, std::vector<v1::Resource> resources,
               std::vector<ResourcePtr> shared = {});

  // Ends a version. Nothing if the snapshot is the same as in the one before.
  std::optional<ResourceChanges> Commit();

  // The version that last changed a resource that is in the snapshot.
  [[nodiscard]] uint64_t VersionOf(v1::ResourceKind kind, const std::string& name) const;

  [[nodiscard]] bool empty() const { return slices_.empty() && entries_.empty(); }

 private:
  using Key = std::pair<v1::ResourceKind, std::string>;

  struct Entry {
    // As last committed.
    ResourcePtr resource;
    uint64_t version = 0;
    int sources = 0;
  };

  absl::flat_hash_map<Source, std::vector<Key>> slices_;
  absl::flat_hash_map<Key, Entry> entries_;
  // What was touched since the last commit, with its new content if it got any.
  std::map<Key, ResourcePtr> staged_;
  uint64_t version_ = 0;
};

}  // namespace cuttle::store
