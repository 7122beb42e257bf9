#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "agent/inspect/answers.h"
#include "agent/inspect/describe.h"
#include "proxy/explain/trace.h"

namespace cuttle::inspect {
namespace {

using Chosen = absl::flat_hash_set<const v1::Resource*>;

void AddWithAllItNames(const AgentView& view, const v1::Resource* resource, Chosen& chosen) {
  if (resource == nullptr || !chosen.insert(resource).second) return;
  for (const auto& [kind, name] : store::ReferencesOf(*resource)) {
    AddWithAllItNames(view, view.Find(kind, name), chosen);
  }
}

}  // namespace

bool SelectsAll(const v1::SnapshotRequest& request) {
  return request.gateway().empty() && request.host().empty() && request.namespace_().empty();
}

std::vector<store::ResourcePtr> Select(const AgentView& view, const v1::SnapshotRequest& request) {
  const std::string& ns = request.namespace_();
  const std::string host = absl::AsciiStrToLower(request.host());
  if (SelectsAll(request)) return view.published().resources;
  const auto takes = [&host](const std::string& hostname) {
    return host.empty() || explain::HostnameCovers(hostname, host);
  };

  Chosen chosen;
  Chosen passing;
  for (const v1::Resource* resource : view.listeners()) {
    const v1::Listener& listener = resource->listener();
    if (!takes(listener.hostname()) ||
        !(request.gateway().empty() ||
          IsNamed(view.GatewayOf(listener.source()), request.gateway()))) {
      continue;
    }
    passing.insert(resource);
    if (ns.empty() || listener.source().namespace_() == ns)
      AddWithAllItNames(view, resource, chosen);
  }
  for (const v1::Resource* resource : view.routes()) {
    if (!ns.empty() && resource->route().source().namespace_() != ns) continue;
    for (const v1::Attachment& attachment : resource->route().attachments()) {
      const v1::Resource* listener = view.Find(v1::RESOURCE_KIND_LISTENER, attachment.listener());
      if (passing.contains(listener) &&
          (attachment.hostnames().empty() || std::ranges::any_of(attachment.hostnames(), takes))) {
        AddWithAllItNames(view, listener, chosen);
        AddWithAllItNames(view, resource, chosen);
      }
    }
  }
  std::vector<store::ResourcePtr> selected;
  for (size_t i = 0; i < view.resources().size(); ++i) {
    if (chosen.contains(&view.resources()[i])) selected.push_back(view.published().resources[i]);
  }
  return selected;
}

}  // namespace cuttle::inspect
