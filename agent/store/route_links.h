#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "agent/model/object.h"
#include "agent/translate/core/routes/result.h"

namespace cuttle::store {

// Totals over all routes, updated as each one changes: the routes on a listener, the uses of each
// policy, the holder of each claim, and the Services that filters may choose. Not thread-safe.
class RouteLinks {
 public:
  struct Effects {
    // Gateways, ListenerSets and policies whose status may have changed.
    absl::flat_hash_set<model::ObjectKey> statuses;
    // Claims that have another first claimant.
    absl::flat_hash_set<translate::Claim> claims;
    // A route has another age or priority, so its claims stood in the wrong place until then.
    bool reordered = false;
  };

  // `route` is null if it is gone.
  void Replace(const model::ObjectKey& key, model::ObjectPtr route, translate::RouteLinks links,
               Effects& effects);

  [[nodiscard]] int AttachedRoutes(const std::string& listener) const;
  // These three are sorted.
  [[nodiscard]] std::vector<model::ObjectKey> GatewaysUsing(const model::ObjectKey& policy) const;
  [[nodiscard]] std::vector<translate::PolicyUse> UsesOf(const model::ObjectKey& policy) const;
  [[nodiscard]] std::vector<translate::ServicePattern> DynamicBackends() const;
  [[nodiscard]] const model::Object* FirstClaimant(const translate::Claim& claim) const;

  [[nodiscard]] bool empty() const {
    return routes_.empty() && attached_.empty() && policy_uses_.empty() && claimants_.empty() &&
           dynamic_backends_.empty();
  }

 private:
  struct Entry {
    model::ObjectPtr route;
    translate::RouteLinks links;
  };

  using Claimant = std::pair<translate::Claim, const model::Object*>;

  // By claim, and then by precedence. Null comes before all of a claim's routes.
  struct ClaimantOrder {
    bool operator()(const Claimant& a, const Claimant& b) const {
      if (a.first != b.first) return a.first < b.first;
      return b.second != nullptr && (a.second == nullptr || model::Outranks(*a.second, *b.second));
    }
  };

  // `sign` is 1 to count the route in, and -1 to count it out.
  void Count(const Entry& entry, int sign, Effects& effects);

  absl::node_hash_map<model::ObjectKey, Entry> routes_;
  absl::flat_hash_map<std::string, int> attached_;
  absl::flat_hash_map<model::ObjectKey, std::map<translate::PolicyUse, int>> policy_uses_;
  std::map<translate::ServicePattern, int> dynamic_backends_;
  // `routes_` keeps these alive.
  absl::btree_set<Claimant, ClaimantOrder> claimants_;
};

}  // namespace cuttle::store
