#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/kind.h"

// How sources tell the reconciler about objects.
namespace cuttle::source {

// What one origin now holds under one key.
struct Event {
  model::ObjectKey key;
  // Null: the object is known not to exist. An API error never means that: post nothing.
  model::ObjectPtr object;
  // With no object, for a Secret or ConfigMap: we may not read it. Says why, for status. Under the
  // key of a GatewayClass, it lets that class's Gateways be served without it.
  //
  // With an object: that is what we last read, too long ago for a guard to rely on it.
  std::string refusal;
};

// Which watches must have caught up with the API server. Those of the kinds that guard always must.
struct CheckScope {
  // Empty: all.
  std::set<std::string> namespaces;
  // Also those of the routes and of what attaches them, as a guard is about to be lifted.
  bool routes_too = false;
  // The kinds of the changes that wait for the check.
  std::set<model::Kind> changed;
};

// Asks to be told when all that the API server now holds within the scope has been posted, and so
// has each deletion.
struct GuardCheck {
  CheckScope scope;
  // Called once, on any thread. It must not block.
  std::function<void()> done;
};

// Any thread may call it, and no call blocks. It must outlive its sources.
class EventSink {
 public:
  virtual ~EventSink() = default;

  // The events take effect together. Of those that wait under one origin and key, the newest stays.
  virtual void Post(model::Origin origin, std::vector<Event> events) = 0;

  // All that this origin holds has been posted: for the cluster, every first list.
  virtual void Synced(model::Origin origin) = 0;

  // A file that may hold a guard cannot be used. That lasts until files are synced again.
  virtual void FilesIncomplete() = 0;
};

}  // namespace cuttle::source
