#include "agent/store/route_store.h"

#include "absl/log/check.h"
#include "api/proto/resource_kind.h"

namespace cuttle::store {

void RouteStore::Replace(const Source& source, std::vector<v1::Resource> resources,
                         std::vector<ResourcePtr> shared) {
  if (auto old = slices_.extract(source)) {
    for (Key& key : old.mapped()) {
      --entries_.at(key).sources;
      staged_.try_emplace(std::move(key));
    }
  }
  for (v1::Resource& resource : resources) {
    shared.push_back(std::make_shared<const v1::Resource>(std::move(resource)));
  }
  if (shared.empty()) return;
  std::vector<Key>& slice = slices_[source];
  slice.reserve(shared.size());
  for (ResourcePtr& resource : shared) {
    const Key& key = slice.emplace_back(KindOf(*resource), resource->name());
    ++entries_[key].sources;
    staged_[key] = std::move(resource);
  }
}

std::optional<ResourceChanges> RouteStore::Commit() {
  ResourceChanges changes{.version = version_ + 1};
  for (auto& [key, resource] : std::exchange(staged_, {})) {
    Entry& entry = entries_.at(key);
    if (entry.sources == 0) {
      if (entry.resource != nullptr) {
        changes.removed.emplace_back().set_kind(key.first);
        changes.removed.back().set_name(key.second);
      }
      entries_.erase(key);
    } else if (resource != nullptr && resource != entry.resource &&
               // Resources hold no maps, so equal ones serialize alike.
               (entry.resource == nullptr ||
                entry.resource->SerializeAsString() != resource->SerializeAsString())) {
      entry.resource = resource;
      entry.version = changes.version;
      changes.changed.push_back(std::move(resource));
    }
  }
  if (version_ != 0 && changes.changed.empty() && changes.removed.empty()) return std::nullopt;
  version_ = changes.version;
  return changes;
}

uint64_t RouteStore::VersionOf(v1::ResourceKind kind, const std::string& name) const {
  const auto found = entries_.find(Key(kind, name));
  CHECK(found != entries_.end()) << name;
  return found->second.version;
}

}  // namespace cuttle::store
