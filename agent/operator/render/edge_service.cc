#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/contract.h"
#include "agent/operator/render/components.h"
#include "agent/operator/render/load_balancer.h"
#include "agent/operator/render/survey.h"
#include "agent/operator/render/udp_service.h"
#include "agent/operator/render/variant.h"
#include "agent/record/record.h"

namespace cuttle::lifecycle {
namespace {

// Tells our entries from others'. Which of them to remove, server-side apply knows.
constexpr std::string_view kPrefix = "cuttle-";

struct WantedPorts {
  std::set<ListenerPort> listeners;
  // None that a UDP listener has.
  std::set<int> http3;
};

// Ingresses have no listeners in their status, so the agent records their ports.
WantedPorts PortsOfIngresses(const Inputs& inputs) {
  using Use = record::Port::Use;
  const model::ObjectKey key = record::KeyOf(inputs.settings.ns, inputs.settings.gateway_class);
  const Node& data = inputs.objects.Get("ConfigMap", key.ns, key.name)["data"];
  WantedPorts ports;
  for (const auto& [number, use] : record::ParsePorts(data[record::kPortsKey].text)) {
    if (use == Use::kHttp3) {
      ports.http3.insert(number);
    } else if (use == Use::kUdp || !model::IsOwnPort(number)) {
      ports.listeners.insert({number, use == Use::kUdp});
    }
  }
  return ports;
}

WantedPorts FindWantedPorts(const Inputs& inputs) {
  WantedPorts ports = PortsOfIngresses(inputs);
  for (const SurveyedGateway& gateway : Survey(inputs)) {
    if (gateway.isolation != SurveyedGateway::Isolation::kShared) continue;
    for (const ListenerPort& port : gateway.ports) {
      // The agent refuses these, but its status may still be that of the listener's last port.
      if (port.udp || !model::IsOwnPort(port.number)) ports.listeners.insert(port);
    }
    ports.http3.insert(gateway.http3_ports.begin(), gateway.http3_ports.end());
  }
  std::erase_if(ports.http3, [&](int number) {
    return model::IsOwnPort(number) || ports.listeners.contains({number, /*udp=*/true});
  });
  return ports;
}

// Whether `service` has the port under a name that is not ours.
bool HasUsersPort(const Node& service, const Node& port) {
  return std::ranges::any_of(service["spec"]["ports"].children, [&](const Node& old) {
    return SameItem("ports", old, port) && old["name"].text != port["name"].text;
  });
}

// The operator's entries for a Service that is the user's.
Node Contribution(const Node& service, const std::vector<Node>& ports) {
  Node fields =
      NewObject(model::InfoOf(model::Kind::kService), NamespaceOf(service), NameOf(service));
  for (const Node& port : ports) {
    if (!HasUsersPort(service, port)) Append(fields, {"spec", "ports"}, port);
  }
  return fields;
}

const Node& LiveService(const Inputs& inputs, const Node& service) {
  return inputs.objects.Get("Service", NamespaceOf(service), NameOf(service));
}

// The operator makes a further Service while it is needed and `possible`, unless the user has.
void RenderSibling(const Inputs& inputs, Node service, bool possible, std::vector<Node> ports,
                   Unit& unit) {
  const Node& live = LiveService(inputs, service);
  if (!live.is_null() && ControllerOf(live)["kind"].text != kInstallation.name) {
    unit.contributions.push_back(Contribution(live, ports));
  } else if (possible && !ports.empty()) {
    Put(service, {"spec", "ports"}, List(std::move(ports)));
    unit.objects.push_back(std::move(service));
  }
}

Plan PlanEdgeService(const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  if (settings.edge_service.empty())
    return {.units = {{.owner = &inputs.installation}}, .enabled = false};
  Unit unit{.owner = &inputs.installation};
  const Node& edge = inputs.objects.Get("Service", settings.ns, settings.edge_service);
  if (edge.is_null()) {
    unit.available = false;
    unit.faults.push_back(absl::StrCat("Service ", settings.ns, "/", settings.edge_service,
                                       " does not exist. Create it, or correct --edge-service."));
  } else if (inputs.variant == nullptr) {
    unit.faults.push_back(UnknownVariant(inputs.installation));
  }
  unit.partial = !unit.faults.empty();
  if (unit.partial) return {.units = {std::move(unit)}};

  const bool separate = SeparatesUdp(edge, inputs.installation);
  std::vector<Node> edge_ports;
  std::vector<Node> udp_ports;
  const WantedPorts wanted = FindWantedPorts(inputs);
  for (const ListenerPort& port : wanted.listeners) {
    Node entry = port.ToServicePort(kPrefix);
    const bool apart = port.udp && separate && !HasUsersPort(edge, entry);
    (apart ? udp_ports : edge_ports).push_back(std::move(entry));
  }
  Node udp = NewUdpService(edge);
  const Node& live_udp = LiveService(inputs, udp);
  std::vector<Node> http3_ports;
  for (const int number : wanted.http3) {
    Node entry = ListenerPort{number, /*udp=*/true}.ToServicePort(kPrefix);
    if (HasUsersPort(edge, entry) || HasUsersPort(live_udp, entry)) continue;
    ShareNodePort(edge, entry);
    (separate ? http3_ports : edge_ports).push_back(std::move(entry));
  }
  Node fields = Contribution(edge, edge_ports);
  if (inputs.variant->modify_edge_service) inputs.variant->modify_edge_service(fields);
  unit.contributions.push_back(std::move(fields));
  AssessLoadBalancer(edge, unit);
  if (!udp_ports.empty()) AssessLoadBalancer(live_udp, unit);
  RenderSibling(inputs, std::move(udp), /*possible=*/true, std::move(udp_ports), unit);
  // Its load balancer is not assessed: clients fall back to TCP, and listeners' status says why.
  Node http3 = NewHttp3Service(edge, edge);
  const bool has_address = !http3["spec"]["loadBalancerIP"].is_null();
  RenderSibling(inputs, std::move(http3), has_address, std::move(http3_ports), unit);
  return {.units = {std::move(unit)}};
}

}  // namespace

Component EdgeService() {
  std::vector<std::string_view> reads = SurveyedKinds();
  reads.emplace_back("ConfigMap");
  return {.name = "edge-service",
          .reads = std::move(reads),
          .writes = {"Service"},
          .render = PlanEdgeService};
}

}  // namespace cuttle::lifecycle
