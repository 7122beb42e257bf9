#include "agent/operator/controller/cache.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace cuttle::lifecycle {
namespace {

// No two of them cover the same object.
void AddWatches(const KindInfo& kind, bool written, const Settings& settings,
                std::vector<kube::Reflector::Options>& watches) {
  if (!kind.namespaced) return watches.push_back({.kind = kind});
  const std::string labels = written ? absl::StrCat(kOperatorLabel, "=", settings.ns) : "";
  const bool everywhere = settings.watch_namespaces.empty();
  std::set<std::string> namespaces(settings.watch_namespaces.begin(),
                                   settings.watch_namespaces.end());
  // The class's parameters are there, whether or not Gateways are served there.
  if (written || (!everywhere && kind.name == "GatewayParameters")) {
    watches.push_back({.kind = kind, .ns = settings.ns});
    namespaces.erase(settings.ns);
  }
  if (everywhere) {
    watches.push_back({.kind = kind,
                       .label_selector = labels,
                       .field_selector = written ? "metadata.namespace!=" + settings.ns : ""});
  }
  for (const std::string& ns : namespaces) {
    watches.push_back({.kind = kind, .ns = ns, .label_selector = labels});
  }
}

}  // namespace

Cache::Cache(kube::Cluster& cluster, const Settings& settings, const Kinds& read,
             const Kinds& written) {
  std::vector<kube::Reflector::Options> watches;
  for (const std::string_view name : read) {
    AddWatches(*FindKind(name), written.contains(name), settings, watches);
  }
  unsynced_ = watches.size();
  for (kube::Reflector::Options& watch : watches) {
    watch.on_change = std::bind_front(&Cache::OnChange, this, std::cref(watch.kind));
    watch.on_list = [this, listed = false](const absl::Status& status) mutable {
      if (!status.ok() || std::exchange(listed, true)) return;
      const std::lock_guard lock(mutex_);
      if (--unsynced_ == 0) changed_.notify_all();
    };
    reflectors_.emplace_back(cluster, catalog_, std::move(watch));
  }
}

bool Cache::synced() const {
  const std::lock_guard lock(mutex_);
  return unsynced_ == 0;
}

void Cache::OnChange(const KindInfo& kind, const model::ObjectKey& key, const Node* object) {
  Node document;
  if (object != nullptr) {
    document = *object;
    // The items of a built-in kind's list do not say it.
    Put(document, {"kind"}, String(kind.name));
  }
  const std::lock_guard lock(mutex_);
  if (object != nullptr) {
    objects_.Add(std::move(document));
  } else {
    objects_.Remove(kind.name, key.ns, key.name);
  }
  ++changes_[kind.name];
  changed_.notify_all();
}

std::optional<Objects> Cache::Await(const Kinds& kinds, uint64_t& seen, absl::Time deadline,
                                    const std::stop_token& stop) {
  const auto count = [&] {
    uint64_t sum = 0;
    for (const std::string_view kind : kinds) sum += changes_[kind];
    return sum;
  };
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return unsynced_ == 0; });
  changed_.wait_until(lock, stop, absl::ToChronoTime(deadline), [&] { return count() != seen; });
  if (stop.stop_requested()) return std::nullopt;
  seen = count();
  Objects objects;
  for (const std::string_view kind : kinds) objects.Copy(kind, objects_);
  return objects;
}

}  // namespace cuttle::lifecycle
