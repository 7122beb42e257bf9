#include "agent/translate/core/backends/resource_refs.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/backends/result.h"
#include "agent/translate/core/backends/topology.h"
#include "agent/translate/core/references.h"

namespace cuttle::translate {
namespace {

// One address at which a Service's port is served.
struct Target {
  bool operator==(const Target& other) const {
    return address == other.address && port == other.port;
  }

  bool v6 = false;
  std::string_view address;
  int port = 0;
  std::string_view owner;
  bool is_name = false;
  // Null for an ExternalName.
  const model::Endpoint* source = nullptr;
};

// Ready endpoints, or else those that are terminating and still answer.
std::vector<Target> CollectTargets(const model::Object& service, View::Objects slices,
                                   const model::Port& port, View& view) {
  std::vector<Target> ready;
  std::vector<Target> draining;
  for (const model::ObjectPtr& object : slices) {
    const auto& slice = object->as<model::EndpointSlice>();
    const auto served = std::ranges::find_if(slice.ports, [&](const model::Port& candidate) {
      return candidate.name == port.name && candidate.protocol == port.protocol;
    });
    if (served == slice.ports.end() || served->number == 0) continue;
    for (const model::Endpoint& endpoint : slice.endpoints) {
      if (!endpoint.ready && !endpoint.draining) continue;
      if (!IsPermittedEndpoint(service, *object, endpoint.address, view)) continue;
      (endpoint.ready ? ready : draining)
          .push_back({endpoint.address.find(':') != std::string::npos, endpoint.address,
                      served->number, endpoint.owner, slice.names, &endpoint});
    }
  }
  return ready.empty() ? std::move(draining) : std::move(ready);
}

// Returns the source of each endpoint that it has added.
std::vector<const model::Endpoint*> AddEndpoints(std::vector<Target> targets,
                                                 v1::Endpoints& endpoints) {
  // Sorted, so that an address that moves between slices changes nothing.
  std::ranges::sort(targets, {},
                    [](const Target& t) { return std::tie(t.v6, t.address, t.port, t.owner); });
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());

  // A pod with an address in each family is one endpoint.
  absl::flat_hash_map<std::pair<std::string_view, int>, v1::Endpoint*> unpaired;
  std::vector<const model::Endpoint*> sources;
  for (const Target& target : targets) {
    if (target.v6) {
      if (auto pod = unpaired.extract({target.owner, target.port})) {
        pod.mapped()->add_addresses(target.address);
        continue;
      }
    }
    v1::Endpoint& endpoint = *endpoints.add_endpoints();
    sources.push_back(target.source);
    endpoint.set_port(target.port);
    if (target.is_name) {
      endpoint.set_dns_name(target.address);
      continue;
    }
    endpoint.add_addresses(target.address);
    if (!target.v6 && !target.owner.empty()) unpaired[{target.owner, target.port}] = &endpoint;
  }
  return sources;
}

void TranslateEndpoints(const ResourceRef& ref, const model::Object& object, View& view,
                        v1::Endpoints& endpoints) {
  const auto& service = object.as<model::Service>();
  endpoints.set_refuse_local(object.origin == model::Origin::kCluster);
  if (!service.external_name.empty()) {
    if (CheckService({.object = object}, object.key, view)) return;
    const std::optional<std::string> ip = model::CanonicalIp(service.external_name);
    AddEndpoints({{.address = ip ? *ip : service.external_name, .port = ref.port, .is_name = !ip}},
                 endpoints);
    return;
  }
  const std::string_view protocol = ref.type == ResourceRef::Type::kUdpEndpoints ? "UDP" : "TCP";
  const auto port = std::ranges::find_if(service.ports, [&](const model::Port& candidate) {
    return candidate.number == ref.port && candidate.protocol == protocol;
  });
  if (port == service.ports.end()) return;
  const View::Objects slices = view.SlicesOf(ref.object);
  for (const model::ObjectPtr& slice : slices) {
    if (slice->origin == model::Origin::kCluster) endpoints.set_refuse_local(true);
  }
  const auto sources = AddEndpoints(CollectTargets(object, slices, *port, view), endpoints);
  AddTopology(service, sources, view, endpoints);
}

// As for a Service, terminating pods are used only if there is no other.
void TranslateOwnEndpoints(const model::Object& object, View& view, v1::Endpoints& endpoints) {
  endpoints.set_refuse_local(object.origin == model::Origin::kCluster);
  const BackendObject* backend = view.FindBackend(object.key);
  if (backend == nullptr || !backend->usable) return;
  std::vector<Target> ready;
  std::vector<Target> draining;
  const auto add = [&](std::string_view address, std::vector<Target>& targets) {
    for (const int port : backend->ports) {
      targets.push_back({.address = address, .port = port, .is_name = !backend->hostname.empty()});
    }
  };
  if (!backend->hostname.empty()) {
    add(backend->hostname, ready);
  } else if (const model::Object* pods = view.Fetch(model::PodsKey(object.key.ns))) {
    for (const auto& pod : pods->as<model::Pods>().ready) {
      if (std::ranges::includes(pod->labels, backend->selector)) {
        add(pod->address, pod->terminating ? draining : ready);
      }
    }
  }
  AddEndpoints(ready.empty() ? std::move(draining) : std::move(ready), endpoints);
}

}  // namespace

std::optional<v1::Resource> TranslateResourceRef(const ResourceRef& ref, View& view) {
  const model::Object* object = view.Get(ref.object);
  if (object == nullptr) return std::nullopt;
  v1::Resource resource;
  resource.set_name(ref.ResourceName());
  if (ref.type == ResourceRef::Type::kKeyPair) {
    resource.mutable_secret()->set_certificates(EntryOf(*object, kCertificateEntry));
    resource.mutable_secret()->set_private_key(EntryOf(*object, kKeyEntry));
  } else if (ref.type == ResourceRef::Type::kCaBundle) {
    resource.mutable_secret()->set_certificates(CaBundleOf(*object));
  } else if (ref.type == ResourceRef::Type::kOwnEndpoints) {
    TranslateOwnEndpoints(*object, view, *resource.mutable_endpoints());
  } else {
    TranslateEndpoints(ref, *object, view, *resource.mutable_endpoints());
  }
  return resource;
}

}  // namespace cuttle::translate
