#include "agent/reconcile/held_events.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace cuttle::reconcile {

void HeldEvents::Put(const EventId& id, source::Event event) {
  Erase(id);
  for (const Place& place : PlacesOf(event.object.get())) ++places_[place];
  events_[id] = std::move(event);
}

void HeldEvents::Erase(const EventId& id) {
  const auto old = events_.extract(id);
  if (!old) return;
  for (const Place& place : PlacesOf(old.mapped().object.get())) {
    if (--places_.at(place) == 0) places_.erase(place);
  }
}

const source::Event* HeldEvents::Find(const EventId& id) const {
  const auto found = events_.find(id);
  return found == events_.end() ? nullptr : &found->second;
}

void HeldEvents::ReleaseInto(Events& events) {
  events.merge(events_);
  *this = HeldEvents();
}

bool HeldEvents::Replaces(const model::Object* before, const model::Object* after) const {
  if (places_.empty()) return false;
  const std::vector<Place> remaining = PlacesOf(after);
  const absl::flat_hash_set<Place> kept(remaining.begin(), remaining.end());
  return std::ranges::any_of(PlacesOf(before), [&](const Place& place) {
    return places_.contains(place) && !kept.contains(place);
  });
}

}  // namespace cuttle::reconcile
