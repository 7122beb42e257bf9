#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "agent/publish/session.h"
#include "agent/store/changes.h"

namespace cuttle::publish {

// The snapshot, and the slice of it that each set of proxies may see. A slice is named as in
// Listener.dedicated_to. It has its listeners, the routes that attach to them, whatever those name
// in turn, and the settings. What nothing names is the shared proxies'.
//
// It counts references, so a change costs in proportion to what enters, leaves or differs in some
// slice. No I/O; for one thread.
class Slices {
 public:
  // The last two say whether the snapshot had the key before the change, and has it now.
  using OnChange = absl::FunctionRef<void(const Snapshot&, const Key&, bool existed, bool exists)>;

  explicit Slices(std::string epoch);

  // Returns the snapshots that have the new version: the whole, the shared slice, and any other
  // that changed.
  std::vector<const Snapshot*> Apply(store::ResourceChanges changes, OnChange on_change);

  [[nodiscard]] const Snapshot& whole() const { return whole_; }

  // A slice is empty if no listener names it. It stays at its address until it is released.
  const Snapshot& Acquire(const std::string& name);
  void Release(const std::string& name);

  // Whether no resource and no dedicated slice is held.
  [[nodiscard]] bool empty() const;

 private:
  using Names = absl::InlinedVector<std::string, 1>;

  struct Slice {
    Snapshot snapshot;
    int users = 0;
  };

  // For a resource that exists, or is named by one that does.
  struct Node {
    int referrers = 0;
    // The slices that it is in for its own sake.
    Names roots;
    // The slices that it is in, and for how many reasons.
    absl::InlinedVector<std::pair<std::string, int>, 1> holds;
  };

  void Replace(const Key& key, const store::ResourcePtr& resource, OnChange on_change);
  void Link(const Key& key, const store::PackedResource* resource, int step);
  void Hold(const Key& key, const std::string& slice, int step);
  void Touch(const Key& key);
  [[nodiscard]] std::optional<std::string_view> SliceOfListener(std::string_view name) const;
  [[nodiscard]] Names RootsOf(const Key& key) const;
  // The resource as a slice should have it. Null if it should not.
  [[nodiscard]] store::ResourcePtr Cut(const Key& key, const std::string& slice) const;
  Slice& Open(const std::string& name);
  // Returns whether it was dropped.
  bool DropIfIdle(const std::string& name);

  Snapshot whole_;
  std::map<std::string, Slice> slices_;
  absl::node_hash_map<Key, Node> nodes_;
  absl::flat_hash_map<std::string, absl::flat_hash_set<std::string>> routes_by_listener_;
  absl::flat_hash_set<Key> settings_;

  // Within Apply: keys whose roots may differ, and by slice those whose place in it may.
  absl::flat_hash_set<Key> unsettled_;
  std::map<std::string, absl::flat_hash_set<Key>> touched_;
};

}  // namespace cuttle::publish
