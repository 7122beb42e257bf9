#pragma once

#include <functional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "agent/model/object.h"
#include "agent/reconcile/widening.h"
#include "agent/source/event.h"

namespace cuttle::reconcile {

using EventId = std::pair<model::Origin, model::ObjectKey>;
// The newest for each origin and key.
using Events = absl::flat_hash_map<EventId, source::Event>;
// The object that is in force under a key, or null.
using FindObject = std::function<const model::Object*(const model::ObjectKey&)>;

// Events that wait together, while the objects' previous versions stay in force. Not thread-safe.
class HeldEvents {
 public:
  // Replaces the one that is held under `id`.
  void Put(const EventId& id, source::Event event);
  void Erase(const EventId& id);
  // Null if none is held.
  [[nodiscard]] const source::Event* Find(const EventId& id) const;

  // Moves all into `events`, but for those of which that has a newer one.
  void ReleaseInto(Events& events);

  // Whether a route gives up a hostname and path that a held route takes. That change must wait
  // too, or the requests would meanwhile fail, or fall to a wider route.
  [[nodiscard]] bool Replaces(const model::Object* before, const model::Object* after) const;

  [[nodiscard]] const Events& events() const { return events_; }

 private:
  Events events_;
  // How often the held routes have each of PlacesOf.
  absl::flat_hash_map<Place, int> places_;
};

}  // namespace cuttle::reconcile
