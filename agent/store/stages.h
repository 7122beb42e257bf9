#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "agent/store/scheduler.h"
#include "agent/store/store.h"

namespace cuttle::store {

// Runs the scheduler's tasks with the translators of their kinds, and puts the results into the
// store. A stage reads only the results of those before it. Not thread-safe.
class Stages {
 public:
  // Both must outlive it.
  Stages(Store& store, Scheduler& scheduler) : store_(store), scheduler_(scheduler) {}

  // Puts what an origin now holds under `key` into the store. If that is a change, it schedules the
  // object's translations and all that have read it.
  void SetObject(model::Origin origin, const model::ObjectKey& key, model::ObjectPtr object,
                 std::string refusal = "");
  void OnConfigChanged();

  void RunAll();
  // Only the stages up to that of the listeners.
  void PlanListeners();

  // How many tasks have run.
  [[nodiscard]] uint64_t tasks_run() const { return tasks_run_; }
  [[nodiscard]] bool empty() const {
    return derived_.empty() && refs_by_task_.empty() && refs_.empty();
  }

 private:
  void ScheduleTranslations(const model::ObjectKey& key);
  void ScheduleDerivations(const model::Object* object);
  std::vector<Task> Take(model::Stage stage);

  void DeriveObjects();
  void SetDerived(const Task& task, std::vector<model::Object> objects);
  void MergeListeners();
  void TranslateEdge();
  void TranslateBackends();
  void TranslatePolicies();
  void TranslateGatewayDefaults();
  void TranslateStatuses();
  void TranslatePreRouting();
  void TranslateRoutes();
  void TranslateResourceRefs();

  void SetOutput(const Task& task, translate::Output output);

  Store& store_;
  Scheduler& scheduler_;
  uint64_t tasks_run_ = 0;

  // What has changed since the last merge: the config, and these groups' plans.
  bool config_changed_ = false;
  absl::flat_hash_set<model::ObjectKey> replanned_;

  // The objects that each task of Stage::kDerivation has given.
  absl::flat_hash_map<Task, absl::flat_hash_map<model::ObjectKey, model::Origin>> derived_;
  // The patterns for which the Services have last been translated.
  std::vector<translate::ServicePattern> dynamic_backends_;
  absl::flat_hash_map<Task, std::vector<translate::ResourceRef>> refs_by_task_;
  // With how many tasks have each. Those of one object are neighbours.
  absl::btree_map<translate::ResourceRef, int> refs_;
};

}  // namespace cuttle::store
