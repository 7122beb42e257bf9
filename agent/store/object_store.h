#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "agent/model/object.h"
#include "agent/translate/core/view.h"

namespace cuttle::store {

using translate::ListKey;

// The objects of both origins, and the lists that translations look through. Not thread-safe.
class ObjectStore {
 public:
  // Takes what an origin now holds under `key`. If that changes what Get or Refusal says, returns
  // the lists that the object was or is in. An object must have that key.
  std::optional<std::vector<ListKey>> Set(model::Origin origin, const model::ObjectKey& key,
                                          model::ObjectPtr object, std::string refusal);

  // The file's if there are two. Null if there is none.
  [[nodiscard]] model::ObjectPtr Get(const model::ObjectKey& key) const;
  [[nodiscard]] std::string_view Refusal(const model::ObjectKey& key) const;

  // In the order of precedence.
  [[nodiscard]] std::span<const model::ObjectPtr> Members(const ListKey& list) const;

  // It passes over all objects. A key that both origins have comes twice.
  [[nodiscard]] std::vector<model::ObjectKey> KeysOf(bool (*of_kind)(model::Kind)) const;

  [[nodiscard]] bool empty() const {
    return from_files_.empty() && from_cluster_.empty() && refusals_.empty() && lists_.empty();
  }

 private:
  using Objects = absl::flat_hash_set<model::ObjectPtr, model::ByObjectKey, model::ByObjectKey>;

  Objects from_files_;
  Objects from_cluster_;
  absl::flat_hash_map<model::ObjectKey, std::string> refusals_;
  absl::flat_hash_map<ListKey, std::vector<model::ObjectPtr>> lists_;
};

}  // namespace cuttle::store
