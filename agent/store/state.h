#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "agent/model/static_config.h"
#include "agent/store/changes.h"
#include "agent/store/dependency_index.h"
#include "agent/store/filter_cache.h"
#include "agent/store/filter_failures.h"
#include "agent/store/object_store.h"
#include "agent/store/proxy_acks.h"
#include "agent/store/references.h"
#include "agent/store/results.h"
#include "agent/store/route_store.h"
#include "agent/store/statuses.h"
#include "agent/translate/core/options.h"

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

  // What an origin now holds under `key`: an object, a refusal to read it, or neither. With both,
  // the object has expired: a certificate in it is still served, but no guard relies on it.
  void Set(model::Origin origin, const model::ObjectKey& key, model::ObjectPtr object,
           std::string refusal = "");
  void SetConfig(const model::ConfigPtr& config);
  void SetAck(uint64_t proxy, ProxyAck ack);
  void SetFilterFailures(uint64_t proxy, FilterFailures::Report report);

  // Null if there is none. It stays the same pointer for as long as the object is the same.
  [[nodiscard]] model::ObjectPtr Get(const model::ObjectKey& key) const {
    return objects_.Get(key);
  }

  // Whether a translation has looked this object up, found or not.
  [[nodiscard]] bool IsUsed(const model::ObjectKey& key) const;

  // Reruns the translations whose inputs have changed.
  ReferenceChanges Translate();

  // Only the first stage of that, which is where certificates are asked for. At start-up, routes
  // can so wait for their listeners and be translated once.
  ReferenceChanges PlanListeners();

  // Whether a Secret or ConfigMap has been asked for and is still awaited.
  [[nodiscard]] bool fetching() const { return references_.waiting(); }

  // What has changed since the last call of each. Statuses come second, as they speak of versions.
  std::optional<ResourceChanges> CommitResources();
  StatusChanges CommitStatuses();

  // How many translations have run.
  [[nodiscard]] uint64_t translations() const { return translations_; }

  // How many filter configs have been checked.
  [[nodiscard]] uint64_t validations() const { return filters_.validations(); }

  // Whether nothing at all is held.
  [[nodiscard]] bool empty() const;

 private:
  class Lookups;
  using KeySet = absl::flat_hash_set<model::ObjectKey>;

  KeySet& DirtyOf(model::Kind kind) { return dirty_[static_cast<size_t>(kind)]; }
  void MarkDirty(const model::ObjectKey& key) { DirtyOf(key.kind).insert(key); }
  void Invalidate(Input input);
  // For an input that may have withdrawn a permission.
  void Revoke(Input input);
  ReferenceChanges TakeReferenceChanges();
  // Removes the dirty objects of the kinds from `first` to `last`.
  std::vector<model::ObjectKey> TakeDirty(model::Kind first, model::Kind last);

  void TranslateClasses();
  void PlanGroups();
  void MergeGroups();
  void TranslateEdge();
  void TranslatePolicies();
  void TranslateOverlayPolicy(const model::ObjectKey& key);
  void TranslateVirtualGateway(const model::ObjectKey& reader);
  void TranslateUpstreams();
  void TranslateRoutes();
  void TranslateNeeds();

  void SetOutput(const model::ObjectKey& source, translate::Output output);

  translate::Options options_;
  bool cluster_;
  uint64_t translations_ = 0;

  // Without its routes, which are objects, so that an edit of one reruns no other.
  model::ConfigPtr config_ = std::make_shared<const model::StaticConfig>();
  std::vector<model::ObjectKey> static_routes_;
  bool config_changed_ = false;

  ObjectStore objects_;
  DependencyIndex dependencies_;
  References references_;
  // By kind, so that a stage does not pass over the work of the others.
  std::array<KeySet, model::kKindCount> dirty_;
  // Those of `dirty_` whose previous translation must not stand while an answer is awaited.
  KeySet revoked_;
  // Groups whose plans have changed since the last merge.
  KeySet replanned_;

  Results results_;
  // Each stays for as long as a translation has it as an input.
  FilterCache filters_{options_.filter_dirs};
  // What conventions reach, as the Services have last been translated for it.
  std::vector<translate::Reach> reaches_;
  absl::flat_hash_map<model::ObjectKey, std::vector<translate::Need>> needs_by_source_;
  // With how often. Those of one object are neighbours.
  absl::btree_map<translate::Need, int> needs_;
  RouteStore resources_;

  FilterFailures filter_failures_;
  Statuses statuses_{results_, resources_};
};

}  // namespace cuttle::store
