#pragma once

#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/store/route_links.h"
#include "agent/translate/core/backends/result.h"
#include "agent/translate/core/listeners/clients.h"
#include "agent/translate/core/listeners/lower.h"
#include "agent/translate/core/policies/attach.h"

namespace cuttle::store {

// The listeners of one object, such as a Gateway or a ListenerSet.
struct Group {
  std::optional<translate::ListenerGroup> plan;
  translate::ClientPlan client_plan;
  // The rest is unset until the plan has been merged.
  std::vector<translate::ListenerClients> clients;
  std::optional<translate::MergedGroup> merged;
  std::optional<translate::Parent> parent;
  // Those of its listeners that share the config file's socket.
  std::vector<translate::ParentListener> on_edge;
  // As in PreRoutingResult.
  std::map<std::string, translate::ListenerFindings> findings;
};

// What is kept of translations, for later stages to read and for status to be computed from.
struct Results {
  [[nodiscard]] bool empty() const {
    return groups.empty() && backends.empty() && policies.empty() && gateway_defaults.empty() &&
           links.empty();
  }

  std::map<model::ObjectKey, Group> groups;
  // The config file's listener.
  std::optional<translate::Parent> edge;
  absl::flat_hash_map<model::ObjectKey, translate::BackendResult> backends;
  absl::flat_hash_map<model::ObjectKey, translate::OverlayPolicyResult> policies;
  absl::flat_hash_map<model::ObjectKey, model::Status> gateway_defaults;
  RouteLinks links;
};

}  // namespace cuttle::store
