#include "agent/store/route_store.h"

#include <algorithm>

#include "absl/log/check.h"
#include "api/proto/resource_kind.h"

namespace cuttle::store {

void RouteStore::Replace(const Source& source, std::vector<v1::Resource> resources,
                         const std::vector<Shared>& shared) {
  if (const auto old = by_source_.extract(source)) {
    for (const Entry* entry : old.mapped()) {
      if (--entry->sources == 0) staged_.try_emplace(entry, entry->resource);
    }
  }
  if (resources.empty() && shared.empty()) return;
  auto& owned = by_source_[source];
  owned.reserve(resources.size() + shared.size());
  for (const Shared& message : shared) {
    const auto known = entries_.find(ResourceKey(KindOf(*message), message->name()));
    const Entry& entry =
        known != entries_.end() && known->original == message ? *known : Stage(*message);
    entry.original = message;
    owned.push_back(&entry);
  }
  for (v1::Resource& message : resources) owned.push_back(&Stage(std::move(message)));
  for (const Entry* entry : owned) ++entry->sources;
}

const RouteStore::Entry& RouteStore::Stage(v1::Resource message) {
  ResourcePtr resource = Pack(std::move(message));
  const auto [entry, added] = entries_.insert(Entry{resource});
  if (added) {
    staged_.try_emplace(&*entry);
  } else if (entry->resource->bytes() != resource->bytes()) {
    staged_.try_emplace(&*entry, std::exchange(entry->resource, std::move(resource)));
    entry->original = nullptr;
  }
  return *entry;
}

std::optional<ResourceChanges> RouteStore::Commit() {
  ResourceChanges changes{.version = version_ + 1};
  std::vector<std::pair<const Entry*, ResourcePtr>> staged(staged_.begin(), staged_.end());
  staged_ = decltype(staged_)();
  std::ranges::sort(staged, {}, [](const auto& one) { return one.first->key(); });
  for (auto& [entry, before] : staged) {
    if (entry->sources == 0) {
      if (before != nullptr) {
        changes.removed.emplace_back().set_kind(before->kind());
        changes.removed.back().set_name(before->name());
      }
      entries_.erase(entries_.find(*entry));
    } else if (before != nullptr && before->bytes() == entry->resource->bytes()) {
      entry->resource = std::move(before);
    } else {
      entry->version = changes.version;
      changes.changed.push_back(entry->resource);
    }
  }
  if (version_ != 0 && changes.changed.empty() && changes.removed.empty()) return std::nullopt;
  version_ = changes.version;
  return changes;
}

uint64_t RouteStore::VersionOf(v1::ResourceKind kind, const std::string& name) const {
  const auto found = entries_.find(ResourceKey(kind, name));
  CHECK(found != entries_.end()) << name;
  return found->version;
}

}  // namespace cuttle::store
