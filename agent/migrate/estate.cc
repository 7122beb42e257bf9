#include "agent/migrate/estate.h"

#include <utility>

namespace cuttle::migrate {

model::ObjectPtr Estate::Find(const model::ObjectKey& key) {
  if (const auto found = objects.find(key); found != objects.end()) return found->second;
  if (!fetch) {
    unseen.insert(key);
    return nullptr;
  }
  if (!model::InfoOf(key.kind).on_demand || unseen.contains(key)) return nullptr;
  absl::StatusOr<model::ObjectPtr> object = fetch(key);
  if (!object.ok()) unseen.insert(key);
  if (!object.ok() || *object == nullptr) return nullptr;
  return objects[key] = *std::move(object);
}

}  // namespace cuttle::migrate
