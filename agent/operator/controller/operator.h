#pragma once

#include <list>

#include "agent/kube/config.h"
#include "agent/kube/connection.h"
#include "agent/kube/elector.h"
#include "agent/operator/controller/cache.h"
#include "agent/operator/controller/controller.h"

// `operator` is a keyword, so this namespace is named for what the operator manages.
namespace cuttle::lifecycle {

// Runs a controller for each component, for as long as it lives. Every replica watches, and only
// the holder of the Lease writes.
class Operator {
 public:
  Operator(kube::Config cluster, Settings settings);

  // Any thread may call it.
  [[nodiscard]] bool ready() const { return cache_.synced(); }

 private:
  const Settings settings_;
  kube::Cluster cluster_;
  Cache cache_;
  // Outlives the controllers, so that the Lease is given up after the last write.
  kube::Elector elector_;
  std::list<Controller> controllers_;
};

}  // namespace cuttle::lifecycle
