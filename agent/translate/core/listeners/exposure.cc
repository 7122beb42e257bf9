#include "agent/translate/core/listeners/exposure.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "agent/model/gateway_parameters.h"

namespace cuttle::translate {
namespace {

using model::Kind;

constexpr std::string_view kAddressNotAssigned = "AddressNotAssigned";
constexpr std::string_view kAddressNotShared = "AddressNotShared";
constexpr std::string_view kHowToMix =
    "If the load balancer can mix TCP and UDP on one address, the administrator can set "
    "mixedProtocolServices in the Installation.";

FrontService ToFront(const model::Object& object, bool needs_address, bool for_udp) {
  const auto& service = object.as<model::Service>();
  return {.name = object.key.ToString(),
          .addresses = service.addresses,
          .cluster_ips = service.cluster_ips,
          .external = service.type == "LoadBalancer" || service.type == "NodePort" ||
                      !service.external_ips.empty(),
          .ports = service.ports,
          .errors = service.errors,
          .awaits_address = needs_address && service.addresses.empty(),
          .for_udp = for_udp};
}

FrontService& AddFront(const model::Object& object, bool needs_address, Exposure& exposure) {
  const bool for_udp = !exposure.fronts.empty();
  if (!for_udp) exposure.only_tls13 = object.as<model::Service>().min_tls_version == "1.3";
  return exposure.fronts.emplace_back(ToFront(object, needs_address, for_udp));
}

// What the Service's load balancer says of one port, or with zero of all of them.
Problems BalancerProblems(const FrontService& front, int port, bool udp) {
  Problems problems;
  for (const model::ServiceError& error : front.errors) {
    if (error.port != 0 && (error.port != port || (error.protocol == "UDP") != udp)) continue;
    problems.push_back({"LoadBalancerError",
                        absl::StrCat("The load balancer of ", front.name, " reports ", error.text,
                                     ", so traffic may not arrive. Correct the Service or its "
                                     "listeners.")});
  }
  if (front.awaits_address) {
    problems.push_back(
        {std::string(kAddressNotAssigned),
         absl::StrCat("Waiting for a load balancer to give ", front.name, " an address. ",
                      front.for_udp ? kHowToMix
                                    : "If the cluster has none, choose another type of Service.")});
  }
  return problems;
}

const FrontService* FrontOf(const Exposure& exposure, int port, bool udp) {
  const auto found = std::ranges::find_if(
      exposure.fronts, [&](const FrontService& front) { return front.Carries(port, udp); });
  return found == exposure.fronts.end() ? nullptr : &*found;
}

// Tools such as external-dns take every address in a Gateway's status to serve every listener. So
// the second Service's are reported only for a Gateway that has no use for the first.
void ChooseAddresses(const ExposureNeeds& needs, Exposure& exposure) {
  const FrontService& first = exposure.fronts.front();
  const bool only_udp =
      needs.only_udp_ports && std::ranges::none_of(*needs.only_udp_ports, [&](int port) {
        return first.Carries(port, /*udp=*/true);
      });
  const FrontService& chosen = only_udp ? exposure.fronts.back() : first;
  exposure.addresses = chosen.addresses;
  if (chosen.awaits_address) exposure.unreachable = BalancerProblems(chosen, 0, /*udp=*/false);
}

const model::Object* FindUdpService(const model::ObjectKey& first, View& view) {
  return view.Get({Kind::kService, first.ns, model::UdpServiceName(first.name)});
}

const model::Object* FindHttp3Service(const model::ObjectKey& first, View& view) {
  return view.Get({Kind::kService, first.ns, model::Http3ServiceName(first.name)});
}

void ExposeShared(const ExposureNeeds& needs, View& view, Exposure& exposure) {
  const Options& options = view.options();
  if (options.edge_service.empty()) return;
  const model::ObjectKey key{Kind::kService, options.own_namespace, options.edge_service};
  exposure.service = key.ToString();
  const model::Object* service = view.Get(key);
  if (service == nullptr) {
    exposure.unreachable.push_back(
        {std::string(kAddressNotAssigned),
         exposure.service + ", which leads to the shared proxies, does not exist."});
    return;
  }
  for (const model::Object* front : {service, FindUdpService(key, view)}) {
    if (front != nullptr) AddFront(*front, options.status_addresses.empty(), exposure);
  }
  if (const model::Object* http3 = FindHttp3Service(key, view)) {
    exposure.http3_front = ToFront(*http3, options.status_addresses.empty(), /*for_udp=*/true);
  }
  ChooseAddresses(needs, exposure);
  // `status_addresses` replace the first Service's addresses.
  if (!options.status_addresses.empty()) exposure.addresses = exposure.fronts.front().addresses;
}

// Keeps only the ports that have a ready pod behind them. Returns whether there is such a pod.
bool KeepBackedPorts(const model::Object& service, View& view, FrontService& front) {
  std::set<std::string_view> backed;
  for (const model::ObjectPtr& object : view.SlicesOf(service.key)) {
    const auto& slice = object->as<model::EndpointSlice>();
    if (std::ranges::none_of(slice.endpoints, &model::Endpoint::ready)) continue;
    for (const model::Port& port : slice.ports) backed.insert(port.name);
  }
  std::erase_if(front.ports, [&](const model::Port& port) { return !backed.contains(port.name); });
  return !backed.empty();
}

void ExposeDedicated(const model::Object& gateway, const ExposureNeeds& needs,
                     const model::ObjectKey& key, const model::Object* service, View& view,
                     Exposure& exposure) {
  exposure.service = key.ToString();
  if (service == nullptr) {
    exposure.unreachable.push_back(
        {std::string(kAddressNotAssigned),
         absl::StrCat("Waiting for the operator to create ", exposure.service,
                      ". If it cannot, the condition operator.cuttle.dev/Degraded says why.")});
    return;
  }
  const auto is_owned = [&gateway](const model::Object* other) {
    return other != nullptr && other->as<model::Service>().owner_uid == gateway.uid;
  };
  const bool has_pod =
      KeepBackedPorts(*service, view, AddFront(*service, /*needs_address=*/true, exposure));
  if (const model::Object* udp = FindUdpService(key, view); is_owned(udp)) {
    KeepBackedPorts(*udp, view, AddFront(*udp, /*needs_address=*/true, exposure));
  }
  if (const model::Object* http3 = FindHttp3Service(key, view); is_owned(http3)) {
    exposure.http3_front = ToFront(*http3, /*needs_address=*/true, /*for_udp=*/true);
    KeepBackedPorts(*http3, view, *exposure.http3_front);
  }
  ChooseAddresses(needs, exposure);
  if (!has_pod) {
    exposure.unreachable.push_back({"NoResources", absl::StrCat("Waiting for a pod of Deployment ",
                                                                key.Path(), " to be ready.")});
  }
}

}  // namespace

bool FrontService::Carries(int port, bool udp) const {
  return std::ranges::any_of(ports, [&](const model::Port& open) {
    return open.number == port && open.protocol == (udp ? "UDP" : "TCP");
  });
}

Problems Exposure::Obstacles(int port, bool udp, std::string_view field) const {
  if (service.empty()) return {};
  const FrontService* front = FrontOf(*this, port, udp);
  if (front == nullptr) {
    return {{std::string(kPending),
             absl::StrCat(field, ": ", udp && !fronts.empty() ? fronts.back().name : service,
                          " does not lead to a proxy on this port yet. The operator adds it; "
                          "without one, add it yourself.")}};
  }
  // The gateway as a whole reports that the first Service has no address.
  if (front == &fronts.front() && front->awaits_address) return {};
  return BalancerProblems(*front, port, udp);
}

std::string Exposure::OtherAddress(int port, bool udp) const {
  const FrontService* front = FrontOf(*this, port, udp);
  if (front == nullptr || front->addresses.empty() || front->addresses == addresses) return "";
  return absl::StrCat("It is reached at ", front->addresses.front().value, ", the address of ",
                      front->name, ". ", kHowToMix);
}

Problems Exposure::Http3Obstacles(int port, std::string_view field) const {
  if (fronts.empty()) return {};
  const auto fail = [field](std::string_view reason, std::string_view cause, std::string_view fix) {
    return Problems{{std::string(reason),
                     absl::StrCat(field, ": ", cause, ", so clients cannot reach HTTP/3. ", fix)}};
  };
  const FrontService& first = fronts.front();
  const FrontService* front = FrontOf(*this, port, /*udp=*/true);
  if (front != &first && http3_front && http3_front->Carries(port, /*udp=*/true)) {
    front = &*http3_front;
  }
  if (front == nullptr) {
    if (!first.addresses.empty() &&
        std::ranges::count(first.addresses, "IPAddress", &model::Address::type) == 0) {
      return fail(kAddressNotShared,
                  absl::StrCat(first.name, " lacks UDP port ", port,
                               ", and has no IP address that another Service could share"),
                  kHowToMix);
    }
    return fail(
        kPending, absl::StrCat("no Service leads to a proxy on UDP port ", port, " yet"),
        absl::StrCat("The operator adds the port; without one, add it to ", first.name, "."));
  }
  Problems problems = BalancerProblems(*front, port, /*udp=*/true);
  for (Problem& problem : problems) problem.message.insert(0, absl::StrCat(field, ": "));
  if (!problems.empty()) return problems;
  for (const model::Address& address : first.addresses) {
    if (std::ranges::count(front->addresses, address) > 0) continue;
    return fail(kAddressNotShared,
                absl::StrCat(front->name, " has UDP port ", port, ", but not the address ",
                             address.value, " of ", first.name),
                absl::StrCat("Let the two share the address. ", kHowToMix));
  }
  return {};
}

const model::Object* FindDedicatedService(const model::Object& gateway, View& view) {
  const model::Object* service =
      view.Get({Kind::kService, gateway.key.ns, model::DedicatedName(gateway.key)});
  const bool owned = service != nullptr && !gateway.uid.empty() &&
                     service->as<model::Service>().owner_uid == gateway.uid;
  return owned ? service : nullptr;
}

Exposure Expose(const model::Object& gateway, const ExposureNeeds& needs, View& view) {
  const model::Object* gateway_class =
      view.Get({Kind::kGatewayClass, "", view.options().gateway_class});
  if (gateway_class != nullptr &&
      gateway_class->as<model::GatewayClass>().controller != model::kControllerName) {
    gateway_class = nullptr;
  }
  model::ResolvedParameters parameters = model::ResolveParameters(
      gateway, gateway_class, [&view](const model::ObjectKey& key) { return view.Get(key); });
  if (needs.class_deleted) {
    parameters.faults = {absl::StrCat(
        "spec.gatewayClassName: GatewayClass ", view.options().gateway_class,
        " does not exist. The Gateway's pods go on serving, but are not updated. Create the class "
        "again, or delete the Gateway.")};
  }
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
    ExposeShared(needs, view, exposure);
    return exposure;
  }

  const model::ObjectKey key{Kind::kService, gateway.key.ns, model::DedicatedName(gateway.key)};
  const model::Object* service = FindDedicatedService(gateway, view);
  // A typo in the parameters must not take a running gateway down.
  if (!valid && service == nullptr && !needs.always_dedicated) return exposure;
  exposure.dedicated_to = key.Path();
  if (gateway.origin == model::Origin::kCluster) {
    ExposeDedicated(gateway, needs, key, service, view, exposure);
  }
  return exposure;
}

}  // namespace cuttle::translate
