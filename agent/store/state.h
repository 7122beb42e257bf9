#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "agent/store/changes.h"
#include "agent/store/scheduler.h"
#include "agent/store/stages.h"
#include "agent/store/store.h"

namespace cuttle::store {

// Puts changes into the store, tells the scheduler of them, and has the stages run. It reads no
// clock, does no I/O but to try modules' configs, and belongs to one thread. Whatever order changes
// come in, the same objects give the same result.
//
//   state.Set(...);  // Any number of times.
//   ReferenceChanges references = state.Translate();
//   std::optional<ResourceChanges> resources = state.CommitResources();
//   StatusChanges statuses = state.CommitStatuses();
class State {
 public:
  // `cluster`: there is one to ask for Secrets and ConfigMaps. With `on_verdict`, Translate does
  // not wait for a module's config that may hang. Another thread calls that when it has been tried,
  // and Translate should then run again.
  State(translate::Options options, bool cluster, std::function<void()> on_verdict = nullptr);

  // What an origin now holds under `key`: an object, a refusal to read it, or neither. With both,
  // the object has expired: a certificate in it is still served, but no guard relies on it.
  void Set(model::Origin origin, const model::ObjectKey& key, model::ObjectPtr object,
           std::string refusal = "");
  void SetConfig(const model::ConfigPtr& config);
  void SetAck(uint64_t proxy, ProxyAck ack);

  // Null if there is none. It stays the same pointer for as long as the object is the same.
  [[nodiscard]] model::ObjectPtr Get(const model::ObjectKey& key) const {
    return store_.objects.Get(key);
  }

  // Whether a translation has looked this object up, found or not.
  [[nodiscard]] bool IsUsed(const model::ObjectKey& key) const;

  // Lends a view of the objects and of what the last Translate gave. Its lookups are not recorded.
  void Read(absl::FunctionRef<void(translate::View&)> reader);

  // Reruns the translations whose inputs have changed.
  ReferenceChanges Translate();

  // Only the first stage of that, which is where certificates are asked for. At start-up, routes
  // can so wait for their listeners and be translated once.
  ReferenceChanges PlanListeners();

  // Whether a Secret or ConfigMap has been asked for and is still awaited.
  [[nodiscard]] bool fetching() const { return store_.references.waiting(); }
  // Whether a module's config is still being tried.
  [[nodiscard]] bool trying() const { return store_.filters.awaits_verdicts(); }

  // What has changed since the last call of each. Statuses come second, as they speak of versions.
  std::optional<ResourceChanges> CommitResources() { return store_.resources.Commit(); }
  StatusChanges CommitStatuses() { return store_.statuses.Commit(); }

  // How many translations have run.
  [[nodiscard]] uint64_t translations() const { return stages_.tasks_run(); }

  // How many filter configs have been checked.
  [[nodiscard]] uint64_t validations() const { return store_.filters.validations(); }

  // Whether nothing at all is held.
  [[nodiscard]] bool empty() const;

 private:
  ReferenceChanges TakeReferenceChanges();

  Store store_;
  Scheduler scheduler_;
  Stages stages_{store_, scheduler_};
  std::vector<model::ObjectKey> static_routes_;
};

}  // namespace cuttle::store
