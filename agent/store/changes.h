#pragma once

#include <cstdint>
#include <vector>

#include "agent/model/kind.h"
#include "agent/model/status.h"
#include "agent/store/packed_resource.h"
#include "cuttle/v1/snapshot.pb.h"

// What a batch of events changed.
namespace cuttle::store {

// Applied whole to the version before, it gives a consistent snapshot.
struct ResourceChanges {
  // From 1, without gaps. Version 1 is the whole snapshot, and comes even if that is empty.
  uint64_t version = 0;
  std::vector<ResourcePtr> changed;
  std::vector<v1::ResourceKey> removed;
};

struct StatusChanges {
  std::vector<model::StatusPtr> changed;
  // Objects that are gone, or no longer ours.
  std::vector<model::ObjectKey> removed;
};

// Objects of `on_demand` kinds that translations began or ceased to need from the cluster.
//
// The source answers each added key with an event: the object, its absence or a refusal. It then
// posts the key's changes until that is removed. While an answer is awaited the object that asked
// keeps its previous translation, and at start-up nothing is published.
struct ReferenceChanges {
  std::vector<model::ObjectKey> added;
  std::vector<model::ObjectKey> removed;
};

}  // namespace cuttle::store
