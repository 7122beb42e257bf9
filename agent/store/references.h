#pragma once

#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/model/kind.h"
#include "agent/store/changes.h"

namespace cuttle::store {

// The Secrets and ConfigMaps that translations want from the cluster. Not thread-safe.
class References {
 public:
  // Replaces what `reader` wants. With `keep`, adds to it.
  void Record(const model::ObjectKey& reader, std::vector<model::ObjectKey> wanted, bool keep);

  // Notes that the cluster has spoken of `key`. Returns false if it was not asked.
  bool Answer(const model::ObjectKey& key);

  [[nodiscard]] bool answered(const model::ObjectKey& key) const;
  // Whether any answer is outstanding, as of the last TakeChanges.
  [[nodiscard]] bool waiting() const { return waiting_ > 0; }

  ReferenceChanges TakeChanges();

 private:
  struct Entry {
    int readers = 0;
    bool asked = false;
    bool answered = false;
  };

  absl::flat_hash_map<model::ObjectKey, std::vector<model::ObjectKey>> by_reader_;
  absl::flat_hash_map<model::ObjectKey, Entry> entries_;
  std::set<model::ObjectKey> touched_;
  int waiting_ = 0;
};

}  // namespace cuttle::store
