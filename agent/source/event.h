#pragma once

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
  std::string refusal;
};

// Any thread may call it, and no call blocks. It must outlive its sources.
class EventSink {
 public:
  virtual ~EventSink() = default;

  // The events take effect together. Of those that wait under one origin and key, the newest stays.
  virtual void Post(model::Origin origin, std::vector<Event> events) = 0;

  // Every first list of this origin has been posted.
  virtual void Synced(model::Origin origin) = 0;
};

}  // namespace cuttle::source
