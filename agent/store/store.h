#pragma once

#include <functional>
#include <memory>

#include "agent/model/static_config.h"
#include "agent/store/filter_cache.h"
#include "agent/store/filter_failures.h"
#include "agent/store/object_store.h"
#include "agent/store/references.h"
#include "agent/store/results.h"
#include "agent/store/route_store.h"
#include "agent/store/statuses.h"
#include "agent/translate/core/options.h"

namespace cuttle::store {

// All that translations read and write. It decides nothing. Not thread-safe, and it cannot be
// moved.
struct Store {
  const translate::Options options;
  // There is one to ask for Secrets and ConfigMaps.
  const bool has_cluster;
  // See FilterCache.
  const std::function<void()> on_verdict;

  // Without its routes, which are objects, so that an edit of one reruns no other.
  model::ConfigPtr config = std::make_shared<const model::StaticConfig>();
  ObjectStore objects;
  References references;
  FilterFailures filter_failures;

  // An entry stays for as long as a task has it as an input.
  FilterCache filters{options.filter_dirs, on_verdict};
  Results results;
  RouteStore resources;
  Statuses statuses{results, resources};
};

}  // namespace cuttle::store
