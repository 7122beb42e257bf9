#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "agent/operator/controller/applier.h"
#include "agent/operator/controller/cache.h"
#include "agent/operator/render/component.h"

namespace cuttle::lifecycle {

// Runs one component, from a thread of its own: it waits for a change, reads, renders, applies, and
// reports, in that order. It shares nothing with another controller but the watches. What it is
// given must outlive it.
class Controller {
 public:
  Controller(Component component, const Settings& settings, kube::Cluster& cluster, Cache& cache,
             std::function<bool()> leading);

  // All the kinds that a component's controller looks at.
  static Kinds KindsOf(const Component& component);

 private:
  struct Pass;

  void Run(const std::stop_token& stop);
  void Apply(Pass& pass, Unit& unit);
  void Prune(Pass& pass);
  void Report(Pass& pass);
  // Logs a failure if it is new, and tells `unit`, which may be null. Returns whether all is well.
  bool Check(Pass& pass, const absl::Status& status, const Node& object, Unit* unit);

  const Component component_;
  const Settings& settings_;
  kube::Cluster& cluster_;
  Cache& cache_;
  const std::function<bool()> leading_;
  // The last pass's.
  std::set<std::string> failures_;
  std::jthread thread_;
};

}  // namespace cuttle::lifecycle
