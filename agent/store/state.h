#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "agent/model/static_config.h"
#include "agent/store/changes.h"
#include "agent/store/dependency_index.h"
#include "agent/store/object_store.h"
#include "agent/store/proxy_acks.h"
#include "agent/store/references.h"
#include "agent/store/route_links.h"
#include "agent/store/route_store.h"
#include "agent/translate/backend_tls.h"
#include "agent/translate/gateway.h"
#include "agent/translate/options.h"

namespace cuttle::store {

// The agent's objects and all that follows from them. It does no I/O, reads no clock and belongs to
// one thread. Whatever order changes come in, the same objects give the same result.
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
  void SetConfig(model::ConfigPtr config);
  void SetAck(uint64_t proxy, ProxyAck ack);

  // Reruns the translations whose inputs have changed.
  ReferenceChanges Translate();

  // Whether a Secret or ConfigMap has been asked for and is still awaited.
  [[nodiscard]] bool fetching() const { return references_.waiting(); }

  // What has changed since the last call of each. Statuses come second, as they speak of versions.
  std::optional<ResourceChanges> CommitResources();
  StatusChanges CommitStatuses();

  // How many translations have run.
  [[nodiscard]] uint64_t translations() const { return translations_; }

  // Whether nothing at all is held.
  [[nodiscard]] bool empty() const;

 private:
  class Lookups;
  using KeySet = absl::flat_hash_set<model::ObjectKey>;

  // A Gateway or a ListenerSet of ours.
  struct Group {
    std::optional<translate::ListenerGroup> plan;
    // These two are unset until the plan has been merged.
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
  void TranslateRoutes();
  void TranslateNeeds();

  void SetOutput(const model::ObjectKey& source, translate::Output output);
  std::optional<model::Status> SummaryStatus(const model::ObjectKey& key);

  translate::Options options_;
  bool cluster_;
  uint64_t translations_ = 0;

  model::ConfigPtr config_ = std::make_shared<const model::StaticConfig>();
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
  RouteLinks links_;
  absl::flat_hash_map<model::ObjectKey, std::vector<translate::Need>> needs_by_source_;
  // By the object that is needed, with how often.
  absl::flat_hash_map<model::ObjectKey, std::map<translate::Need, int>> needs_;
  RouteStore resources_;

  ProxyAcks acks_;
  // Groups with a listener that no proxy has applied yet.
  KeySet awaiting_ack_;
  // Groups and policies whose status must be summed up again.
  KeySet stale_statuses_;
  // Nothing stands for an object that is gone.
  std::map<model::ObjectKey, std::optional<model::Status>> new_statuses_;
  absl::flat_hash_map<model::ObjectKey, model::Status> statuses_;
};

}  // namespace cuttle::store
