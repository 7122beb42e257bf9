#include "agent/translate/gateway_exposure.h"

#include <algorithm>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "agent/translate/gateway_parameters.h"

namespace cuttle::translate {
namespace {

using model::Kind;

constexpr std::string_view kAddressNotAssigned = "AddressNotAssigned";

void Adopt(const model::Object& object, bool needs_address, Exposure& exposure) {
  const auto& service = object.as<model::Service>();
  exposure.addresses = service.addresses;
  exposure.ports = service.ports;
  exposure.only_tls13 = service.min_tls_version == "1.3";
  if (needs_address && service.addresses.empty()) {
    exposure.unreachable.push_back(
        {std::string(kAddressNotAssigned),
         absl::StrCat("Waiting for a load balancer to give ", exposure.service,
                      " an address. If the cluster has none, choose another type of Service.")});
  }
}

void ExposeShared(View& view, Exposure& exposure) {
  const Options& options = view.options();
  if (options.edge_service.empty()) return;
  const model::ObjectKey key{Kind::kService, options.own_namespace, options.edge_service};
  exposure.service = key.ToString();
  if (const model::Object* service = view.Get(key)) {
    Adopt(*service, options.status_addresses.empty(), exposure);
  } else {
    exposure.unreachable.push_back(
        {std::string(kAddressNotAssigned),
         exposure.service + ", which leads to the shared proxies, does not exist."});
  }
}

void ExposeDedicated(const model::ObjectKey& key, const model::Object* service, View& view,
                     Exposure& exposure) {
  exposure.service = key.ToString();
  if (service == nullptr) {
    exposure.unreachable.push_back(
        {std::string(kAddressNotAssigned),
         absl::StrCat("Waiting for the operator to create ", exposure.service,
                      ". If it cannot, the condition operator.cuttle.dev/Degraded says why.")});
    return;
  }
  Adopt(*service, /*needs_address=*/true, exposure);

  std::set<std::string_view> backed;
  for (const model::ObjectPtr& object : view.SlicesOf(key)) {
    const auto& slice = object->as<model::EndpointSlice>();
    if (std::ranges::none_of(slice.endpoints, &model::Endpoint::ready)) continue;
    for (const model::Port& port : slice.ports) backed.insert(port.name);
  }
  std::erase_if(exposure.ports,
                [&](const model::Port& port) { return !backed.contains(port.name); });
  if (backed.empty()) {
    exposure.unreachable.push_back({"NoResources", absl::StrCat("Waiting for a pod of Deployment ",
                                                                key.Path(), " to be ready.")});
  }
}

}  // namespace

bool Exposure::Carries(int port, bool udp) const {
  return service.empty() || std::ranges::any_of(ports, [&](const model::Port& open) {
           return open.number == port && open.protocol == (udp ? "UDP" : "TCP");
         });
}

Exposure Expose(const model::Object& gateway, View& view) {
  const model::Object* gateway_class =
      view.Get({Kind::kGatewayClass, "", view.options().gateway_class});
  if (gateway_class != nullptr &&
      gateway_class->as<model::GatewayClass>().controller != model::kControllerName) {
    gateway_class = nullptr;
  }
  Parameters parameters = ResolveParameters(
      gateway, gateway_class, [&view](const model::ObjectKey& key) { return view.Get(key); });
  if (parameters.faults.empty() && parameters.dedicated && !view.options().dedicated_gateways) {
    parameters.faults.emplace_back(
        "The parameters ask for isolation: dedicated, which needs the operator, so the Gateway is "
        "not served. Install the operator, or use shared.");
  }

  Exposure exposure;
  for (std::string& fault : parameters.faults) {
    exposure.invalid_parameters.push_back({"InvalidParameters", std::move(fault)});
  }
  const bool valid = exposure.invalid_parameters.empty();
  if (valid && !parameters.dedicated) {
    ExposeShared(view, exposure);
    return exposure;
  }

  const model::ObjectKey key{Kind::kService, gateway.key.ns, DedicatedName(gateway.key)};
  const model::Object* service = view.Get(key);
  if (service != nullptr &&
      (gateway.uid.empty() || service->as<model::Service>().owner_uid != gateway.uid)) {
    service = nullptr;
  }
  // A typo in the parameters must not take a running gateway down. An OctopusGateway says by itself
  // that it is dedicated.
  if (!valid && service == nullptr && gateway.key.kind == Kind::kGateway) return exposure;
  exposure.dedicated_to = key.Path();
  if (gateway.origin == model::Origin::kCluster) ExposeDedicated(key, service, view, exposure);
  return exposure;
}

model::ObjectPtr AsDedicatedGateway(const model::Object& octopus_gateway, View& view) {
  const auto& spec = octopus_gateway.as<model::OctopusGateway>();
  if (!spec.dedicated || !view.options().dedicated_gateways) return nullptr;
  auto gateway = std::make_shared<model::Object>(octopus_gateway);
  // Those are reported with the rest of what an OctopusGateway means.
  gateway->unsupported.clear();
  gateway->spec =
      model::Gateway{.listeners = {{.name = "http",
                                    .port = DedicatedPort(spec),
                                    .protocol = "HTTP",
                                    .namespaces = {.from = model::AllowedNamespaces::From::kAll}}}};
  return gateway;
}

}  // namespace cuttle::translate
