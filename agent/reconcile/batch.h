#pragma once

#include <chrono>
#include <span>

#include "absl/functional/function_ref.h"
#include "agent/model/object.h"
#include "agent/store/changes.h"

namespace cuttle::reconcile {

// One pass of the reconciler, for those who watch it work. It lasts for the call that it is given
// to.
struct Batch {
  struct Edit {
    model::ObjectKey key;
    bool existed;
    bool exists;
  };

  // When its first event was posted, and how long the pass took.
  std::chrono::steady_clock::time_point arrived;
  std::chrono::nanoseconds took;

  // The objects that it changed. An event that brings nothing new is not among them.
  std::span<const Edit> edits;
  bool config_changed;

  // Null if it gives no new version.
  const store::ResourceChanges* resources;
  const store::StatusChanges& statuses;

  // Null for an object that does not exist.
  absl::FunctionRef<model::ObjectPtr(const model::ObjectKey&)> find;
};

}  // namespace cuttle::reconcile
