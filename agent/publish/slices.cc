#include "agent/publish/slices.h"

#include <algorithm>
#include <memory>

#include "absl/log/check.h"
#include "absl/strings/numbers.h"
#include "common/digest.h"

namespace cuttle::publish {

// A field that is missed here fails closed: a dedicated proxy goes without what it names.
std::vector<Key> References(const v1::Resource* resource) {
  std::vector<Key> keys;
  if (resource == nullptr) return keys;
  const auto add = [&keys](v1::ResourceKind kind, const std::string& name) {
    if (!name.empty()) keys.emplace_back(kind, name);
  };
  const auto add_all = [&add](v1::ResourceKind kind, const auto& names) {
    for (const std::string& name : names) add(kind, name);
  };
  const auto add_mirrors = [&add](const v1::Actions& actions) {
    for (const auto& mirror : actions.mirrors()) add(v1::RESOURCE_KIND_CLUSTER, mirror.cluster());
  };

  add_all(v1::RESOURCE_KIND_SECRET, resource->listener().tls().certificates());
  add_all(v1::RESOURCE_KIND_SECRET, resource->listener().tls().client_cas());
  for (const v1::Rule& rule : resource->route().rules()) {
    add_all(v1::RESOURCE_KIND_FILTER, rule.early_filters());
    add_all(v1::RESOURCE_KIND_FILTER, rule.filters());
    add_mirrors(rule.actions());
    for (const v1::Backend& backend : rule.backends()) {
      add(v1::RESOURCE_KIND_CLUSTER, backend.cluster());
      add_all(v1::RESOURCE_KIND_FILTER, backend.filters());
      add_mirrors(backend.actions());
    }
  }
  add(v1::RESOURCE_KIND_CLUSTER, resource->filter().cluster());
  add(v1::RESOURCE_KIND_ENDPOINTS, resource->cluster().endpoints());
  add(v1::RESOURCE_KIND_SECRET, resource->cluster().tls().client_certificate());
  add_all(v1::RESOURCE_KIND_SECRET, resource->cluster().tls().cas());
  return keys;
}

namespace {

uint64_t ListenerDigest(const store::ResourcePtr& resource) {
  uint64_t digest = 0;
  if (resource && resource->has_listener()) {
    CHECK(absl::SimpleHexAtoi(HexDigest(resource->SerializeAsString()).substr(0, 16), &digest));
  }
  return digest;
}

// A null `resource` removes the key. Returns what it had before.
store::ResourcePtr Store(Snapshot& snapshot, const Key& key, const store::ResourcePtr& resource,
                         Slices::OnChange on_change) {
  store::ResourcePtr old;
  if (auto entry = snapshot.resources.extract(key)) old = std::move(entry.mapped());
  if (resource) snapshot.resources.emplace(key, resource);
  if (old != resource) {
    snapshot.digest ^= ListenerDigest(old) ^ ListenerDigest(resource);
    on_change(snapshot, key, old != nullptr, resource != nullptr);
  }
  return old;
}

}  // namespace

Slices::Slices(std::string epoch) : whole_{.epoch = std::move(epoch)} { Acquire(""); }

std::vector<const Snapshot*> Slices::Apply(store::ResourceChanges changes, OnChange on_change) {
  for (const v1::ResourceKey& key : changes.removed) {
    Replace({key.kind(), key.name()}, nullptr, on_change);
  }
  for (const store::ResourcePtr& resource : std::exchange(changes.changed, {})) {
    const Key key = KeyOf(*resource);
    Replace(key, resource, on_change);
  }
  const auto unsettled = std::exchange(unsettled_, {});
  for (const Key& key : unsettled) {
    const Names roots = RootsOf(key);
    // Taking hold first keeps what stays from leaving and coming back.
    for (const std::string& slice : roots) Hold(key, slice, +1);
    for (const std::string& slice : std::exchange(nodes_[key].roots, roots)) Hold(key, slice, -1);
  }
  for (const Key& key : unsettled) {
    if (nodes_.at(key).referrers == 0 && Find(key) == nullptr) nodes_.erase(key);
  }

  if (whole_.version == 0) {
    for (const auto& [name, slice] : slices_) touched_[name];
  }
  touched_[""];
  whole_.version = changes.version;
  std::vector<const Snapshot*> renewed = {&whole_};
  for (const auto& [name, keys] : std::exchange(touched_, {})) {
    Snapshot& snapshot = Open(name).snapshot;
    for (const Key& key : keys) Store(snapshot, key, Cut(key, name), on_change);
    snapshot.version = changes.version;
    if (!DropIfIdle(name)) renewed.push_back(&snapshot);
  }
  return renewed;
}

void Slices::Replace(const Key& key, const store::ResourcePtr& resource, OnChange on_change) {
  const store::ResourcePtr old = Store(whole_, key, resource, on_change);
  if (key.first == v1::RESOURCE_KIND_SETTINGS) {
    settings_.erase(key);
    if (resource) settings_.insert(key);
    for (const auto& [name, slice] : slices_) touched_[name].insert(key);
    return;
  }
  Link(key, resource.get(), +1);
  Link(key, old.get(), -1);
  Touch(key);

  if (key.first == v1::RESOURCE_KIND_ROUTE) {
    for (const v1::Attachment& attachment :
         (old ? *old : v1::Resource::default_instance()).route().attachments()) {
      absl::flat_hash_set<std::string>& routes = routes_by_listener_[attachment.listener()];
      routes.erase(key.second);
      if (routes.empty()) routes_by_listener_.erase(attachment.listener());
    }
    if (!resource) return;
    for (const v1::Attachment& attachment : resource->route().attachments()) {
      routes_by_listener_[attachment.listener()].insert(key.second);
    }
  } else if (key.first == v1::RESOURCE_KIND_LISTENER) {
    const auto routes = routes_by_listener_.find(key.second);
    const bool stays =
        old && resource && old->listener().dedicated_to() == resource->listener().dedicated_to();
    if (stays || routes == routes_by_listener_.end()) return;
    for (const std::string& route : routes->second) Touch({v1::RESOURCE_KIND_ROUTE, route});
  }
}

// Counts the references of one version of a resource up or down.
void Slices::Link(const Key& key, const v1::Resource* resource, int step) {
  const Node& node = nodes_[key];
  for (const Key& target : References(resource)) {
    nodes_[target].referrers += step;
    unsettled_.insert(target);
    for (const auto& [slice, count] : node.holds) Hold(target, slice, step);
  }
}

// References lead from one kind to another and never back, so the recursion is shallow.
void Slices::Hold(const Key& key, const std::string& slice, int step) {
  auto& holds = nodes_[key].holds;
  auto hold = std::ranges::find(holds, slice, &std::pair<std::string, int>::first);
  if (hold == holds.end()) {
    holds.emplace_back(slice, step);
  } else if ((hold->second += step) == 0) {
    holds.erase(hold);
  } else {
    return;
  }
  touched_[slice].insert(key);
  for (const Key& target : References(Find(key))) Hold(target, slice, step);
}

void Slices::Touch(const Key& key) {
  unsettled_.insert(key);
  for (const auto& [slice, count] : nodes_[key].holds) touched_[slice].insert(key);
}

const v1::Resource* Slices::Find(const Key& key) const {
  const auto found = whole_.resources.find(key);
  return found == whole_.resources.end() ? nullptr : found->second.get();
}

const std::string* Slices::SliceOfListener(const std::string& name) const {
  const v1::Resource* resource = Find({v1::RESOURCE_KIND_LISTENER, name});
  return resource == nullptr ? nullptr : &resource->listener().dedicated_to();
}

Slices::Names Slices::RootsOf(const Key& key) const {
  const v1::Resource* resource = Find(key);
  if (resource == nullptr) return {};
  if (resource->has_listener()) return {resource->listener().dedicated_to()};
  Names roots;
  for (const v1::Attachment& attachment : resource->route().attachments()) {
    const std::string* slice = SliceOfListener(attachment.listener());
    if (slice != nullptr && std::ranges::count(roots, *slice) == 0) roots.push_back(*slice);
  }
  // A filter finds a cluster by its alias, which no reference shows.
  if ((resource->route().attachments().empty() && nodes_.at(key).referrers == 0) ||
      !resource->cluster().alias().empty()) {
    roots.emplace_back();
  }
  return roots;
}

store::ResourcePtr Slices::Cut(const Key& key, const std::string& slice) const {
  const auto found = whole_.resources.find(key);
  if (found == whole_.resources.end()) return nullptr;
  const store::ResourcePtr& resource = found->second;
  if (resource->has_settings()) return resource;
  if (std::ranges::count(nodes_.at(key).holds, slice, &std::pair<std::string, int>::first) == 0) {
    return nullptr;
  }
  const auto is_foreign = [&](const v1::Attachment& attachment) {
    const std::string* own = SliceOfListener(attachment.listener());
    return own == nullptr || *own != slice;
  };
  if (std::ranges::none_of(resource->route().attachments(), is_foreign)) return resource;
  auto cut = std::make_shared<v1::Resource>(*resource);
  cut->mutable_route()->clear_attachments();
  for (const v1::Attachment& attachment : resource->route().attachments()) {
    if (!is_foreign(attachment)) *cut->mutable_route()->add_attachments() = attachment;
  }
  return cut;
}

Slices::Slice& Slices::Open(const std::string& name) {
  const auto [entry, added] = slices_.try_emplace(name);
  Snapshot& snapshot = entry->second.snapshot;
  if (added) {
    snapshot = {.epoch = whole_.epoch, .version = whole_.version};
    for (const Key& key : settings_) snapshot.resources.emplace(key, whole_.resources.at(key));
  }
  return entry->second;
}

const Snapshot& Slices::Acquire(const std::string& name) {
  Slice& slice = Open(name);
  ++slice.users;
  return slice.snapshot;
}

void Slices::Release(const std::string& name) {
  --slices_.at(name).users;
  DropIfIdle(name);
}

bool Slices::DropIfIdle(const std::string& name) {
  const Slice& slice = slices_.at(name);
  return slice.users == 0 && slice.snapshot.resources.size() == settings_.size() &&
         slices_.erase(name) == 1;
}

bool Slices::empty() const {
  return whole_.resources.empty() && slices_.size() == 1 && nodes_.empty() &&
         routes_by_listener_.empty();
}

}  // namespace cuttle::publish
