#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "agent/model/object.h"

namespace cuttle::store {

// The objects of both origins, and the lists that translations look through. Not thread-safe.
class ObjectStore {
 public:
  // Objects that belong together: a namespace's grants, a Service's slices or policies, and these.
  struct List {
    static List GrantsFrom(const std::string& ns);
    static List HandWrittenSlicesOf(const std::string& ns, const std::string& service);
    static List IndirectBackends();
    static List SlicesOfProxies();
    static List HoldersOf(const std::string& address);
    static List PoliciesOn(const model::ObjectKey& target);
    static List Named(model::Kind kind, const std::string& name);
    static List VirtualGatewaysIn(const std::string& ns);
    static List VirtualGatewaysFor(const std::string& ns, const std::string& hostname);

    bool operator==(const List&) const = default;

    template <typename H>
    friend H AbslHashValue(H state, const List& list) {
      return H::combine(std::move(state), list.kind, list.ns, list.label);
    }

    model::Kind kind;
    std::string ns;
    std::string label;
  };

  // Takes what an origin now holds under `key`. If that changes what Get or Refusal says, returns
  // the lists that the object was or is in. An object must have that key.
  std::optional<std::vector<List>> Set(model::Origin origin, const model::ObjectKey& key,
                                       model::ObjectPtr object, std::string refusal);

  // The file's if there are two. Null if there is none.
  [[nodiscard]] model::ObjectPtr Get(const model::ObjectKey& key) const;
  [[nodiscard]] std::string_view Refusal(const model::ObjectKey& key) const;

  // In the order of precedence.
  [[nodiscard]] std::span<const model::ObjectPtr> Members(const List& list) const;

  // It passes over all objects. A key that both origins have comes twice.
  [[nodiscard]] std::vector<model::ObjectKey> KeysOf(model::Kind kind) const;

  [[nodiscard]] bool empty() const {
    return from_files_.empty() && from_cluster_.empty() && refusals_.empty() && lists_.empty();
  }

 private:
  using Objects = absl::flat_hash_set<model::ObjectPtr, model::ByObjectKey, model::ByObjectKey>;

  Objects from_files_;
  Objects from_cluster_;
  absl::flat_hash_map<model::ObjectKey, std::string> refusals_;
  absl::flat_hash_map<List, std::vector<model::ObjectPtr>> lists_;
};

}  // namespace cuttle::store
