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

  // Schedules the translations of an object that has changed, come or gone.
  void OnObjectChanged(const model::ObjectKey& key);
  void OnConfigChanged() { config_changed_ = true; }

  void RunAll();
  // Only the first stage.
  void PlanListeners();

  // How many tasks have run.
  [[nodiscard]] uint64_t tasks_run() const { return tasks_run_; }
  [[nodiscard]] bool empty() const { return refs_by_task_.empty() && refs_.empty(); }

 private:
  std::vector<Task> Take(model::Stage stage);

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

  // The patterns for which the Services have last been translated.
  std::vector<translate::ServicePattern> dynamic_backends_;
  absl::flat_hash_map<Task, std::vector<translate::ResourceRef>> refs_by_task_;
  // With how many tasks have each. Those of one object are neighbours.
  absl::btree_map<translate::ResourceRef, int> refs_;
};

}  // namespace cuttle::store
