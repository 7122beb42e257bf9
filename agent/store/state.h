#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "agent/model/static_config.h"
#include "agent/store/changes.h"
#include "agent/store/dependency_index.h"
#include "agent/store/filter_troubles.h"
#include "agent/store/object_store.h"
#include "agent/store/proxy_acks.h"
#include "agent/store/references.h"
#include "agent/store/route_links.h"
#include "agent/store/route_store.h"
#include "agent/translate/backend_tls.h"
#include "agent/translate/clients.h"
#include "agent/translate/gateway.h"
#include "agent/translate/options.h"
#include "agent/translate/policies.h"

namespace cuttle::store {

// The agent's objects and all that follows from them. It reads no clock, does no I/O but to load
// filter modules, and belongs to one thread. Whatever order changes come in, the same objects give
// the same result.
//
//   state.Set(...);  // Any number of times.
//   ReferenceChanges references = state.Translate();
//   std::optional<ResourceChanges> resources = state.CommitResources();
//   StatusChanges statuses = state.CommitStatuses();
//
// Translation runs in stages, each reading only those before it: classes and listeners, their
// merge, policies, routes, and last the endpoints and Secrets that these need.
class State {
 public:
  // `cluster`: there is one to ask for Secrets and ConfigMaps.
  State(translate::Options options, bool cluster);

  // What an origin now holds under `key`: an object, a refusal to read it, or neither.
  void Set(model::Origin origin, const model::ObjectKey& key, model::ObjectPtr object,
           std::string refusal = "");
  void SetConfig(const model::ConfigPtr& config);
  void SetAck(uint64_t proxy, ProxyAck ack);
  void SetFilterTroubles(uint64_t proxy, FilterTroubles::Report report);

  // Null if there is none. It stays the same pointer for as long as the object is the same.
  [[nodiscard]] model::ObjectPtr Get(const model::ObjectKey& key) const {
    return objects_.Get(key);
  }

  // Reruns the translations whose inputs have changed.
  ReferenceChanges Translate();

  // Whether a Secret or ConfigMap has been asked for and is still awaited.
  [[nodiscard]] bool fetching() const { return references_.waiting(); }

  // What has changed since the last call of each. Statuses come second, as they speak of versions.
  std::optional<ResourceChanges> CommitResources();
  StatusChanges CommitStatuses();

  // How many translations have run.
  [[nodiscard]] uint64_t translations() const { return translations_; }

  // How many filter configs have been checked.
  [[nodiscard]] uint64_t validations() const { return validations_; }

  // Whether nothing at all is held.
  [[nodiscard]] bool empty() const;

 private:
  class Lookups;
  using KeySet = absl::flat_hash_set<model::ObjectKey>;

  // A Gateway or a ListenerSet of ours.
  struct Group {
    std::optional<translate::ListenerGroup> plan;
    translate::ClientPlan client_plan;
    // The rest is unset until the plan has been merged.
    std::vector<translate::ListenerClients> clients;
    std::optional<translate::Merged> merged;
    std::optional<translate::Parent> parent;
    // Those of its listeners that share the config file's socket.
    std::vector<translate::ParentListener> on_edge;
  };

  void Invalidate(Input input) { dependencies_.Collect(input, dirty_); }
  // For an input that may have withdrawn a permission.
  void Revoke(Input input) { dependencies_.Collect(input, revoked_); }
  // Removes the dirty objects of the kinds from `first` to `last`.
  std::vector<model::ObjectKey> TakeDirty(model::Kind first, model::Kind last);

  void TranslateClasses();
  // Returns those whose plans changed.
  KeySet PlanGroups();
  void MergeGroups(const KeySet& replanned);
  void TranslateEdge();
  void TranslatePolicies();
  void TranslateOverlayPolicy(const model::ObjectKey& key);
  void TranslateVirtualGateway(const model::ObjectKey& reader);
  void TranslateUpstreams();
  void TranslateRoutes();
  void TranslateNeeds();

  translate::SharedFilters CheckFilters(std::vector<v1::Resource> resources);
  void SetOutput(const model::ObjectKey& source, translate::Output output);
  std::optional<model::Status> SummaryStatus(const model::ObjectKey& key);

  translate::Options options_;
  bool cluster_;
  uint64_t translations_ = 0;
  uint64_t validations_ = 0;

  // Without its routes, which are objects, so that an edit of one reruns no other.
  model::ConfigPtr config_ = std::make_shared<const model::StaticConfig>();
  std::vector<model::ObjectKey> static_routes_;
  bool config_changed_ = false;
  std::optional<translate::Parent> edge_;

  ObjectStore objects_;
  DependencyIndex dependencies_;
  References references_;
  KeySet dirty_;
  // Those of `dirty_` whose previous translation must not stand while an answer is awaited.
  KeySet revoked_;

  std::map<model::ObjectKey, Group> groups_;
  absl::flat_hash_map<model::ObjectKey, translate::PolicyResult> policies_;
  absl::flat_hash_map<model::ObjectKey, translate::OverlayPolicyResult> overlay_policies_;
  absl::flat_hash_map<model::ObjectKey, model::Status> virtual_gateways_;
  // Each stays for as long as a translation has it as an input.
  absl::node_hash_map<Input, translate::SharedFilters> filters_;
  RouteLinks links_;
  // What conventions reach, as the Services have last been translated for it.
  std::vector<translate::Reach> reaches_;
  KeySet services_;
  absl::flat_hash_map<model::ObjectKey, std::vector<translate::Need>> needs_by_source_;
  // By the object that is needed, with how often.
  absl::flat_hash_map<model::ObjectKey, std::map<translate::Need, int>> needs_;
  RouteStore resources_;

  ProxyAcks acks_;
  FilterTroubles troubles_;
  // Groups with a listener that no proxy has applied yet.
  KeySet awaiting_ack_;
  // Groups and policies whose status must be summed up again.
  KeySet stale_statuses_;
  // Nothing stands for an object that is gone.
  std::map<model::ObjectKey, std::optional<model::Status>> new_statuses_;
  absl::flat_hash_map<model::ObjectKey, model::Status> statuses_;
};

}  // namespace cuttle::store
