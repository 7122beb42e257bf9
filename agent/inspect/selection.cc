#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "agent/inspect/answers.h"
#include "agent/inspect/words.h"
#include "agent/publish/slices.h"
#include "proxy/explain/trace.h"

namespace cuttle::inspect {
namespace {

using Chosen = absl::flat_hash_set<const v1::Resource*>;

void AddWithAllItNames(const Scene& scene, const v1::Resource* resource, Chosen& chosen) {
  if (resource == nullptr || !chosen.insert(resource).second) return;
  for (const auto& [kind, name] : publish::References(resource)) {
    AddWithAllItNames(scene, scene.Find(kind, name), chosen);
  }
}

}  // namespace

std::vector<store::ResourcePtr> Select(const Scene& scene, const v1::SnapshotRequest& request) {
  std::vector<store::ResourcePtr> selected = scene.published().resources;
  const std::string& ns = request.namespace_();
  const std::string host = absl::AsciiStrToLower(request.host());
  if (request.gateway().empty() && host.empty() && ns.empty()) return selected;
  const auto takes = [&host](const std::string& hostname) {
    return host.empty() || explain::Takes(hostname, host);
  };

  Chosen chosen;
  Chosen passing;
  for (const v1::Resource* resource : scene.listeners()) {
    const v1::Listener& listener = resource->listener();
    if (!takes(listener.hostname()) ||
        !(request.gateway().empty() ||
          IsNamed(scene.GatewayOf(listener.source()), request.gateway()))) {
      continue;
    }
    passing.insert(resource);
    if (ns.empty() || listener.source().namespace_() == ns)
      AddWithAllItNames(scene, resource, chosen);
  }
  for (const v1::Resource* resource : scene.routes()) {
    if (!ns.empty() && resource->route().source().namespace_() != ns) continue;
    for (const v1::Attachment& attachment : resource->route().attachments()) {
      const v1::Resource* listener = scene.Find(v1::RESOURCE_KIND_LISTENER, attachment.listener());
      if (passing.contains(listener) &&
          (attachment.hostnames().empty() || std::ranges::any_of(attachment.hostnames(), takes))) {
        AddWithAllItNames(scene, listener, chosen);
        AddWithAllItNames(scene, resource, chosen);
      }
    }
  }
  std::erase_if(selected,
                [&](const store::ResourcePtr& one) { return !chosen.contains(one.get()); });
  return selected;
}

}  // namespace cuttle::inspect
