#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/contract.h"
#include "agent/operator/render/components.h"
#include "agent/operator/render/survey.h"
#include "agent/operator/render/variant.h"

namespace cuttle::lifecycle {
namespace {

// Tells our entries from others'. Which of them to remove, server-side apply knows.
constexpr std::string_view kPrefix = "cuttle-";

std::set<ListenerPort> WantedPorts(const Inputs& inputs) {
  std::set<ListenerPort> ports;
  for (const SurveyedGateway& gateway : Survey(inputs)) {
    if (gateway.isolation != SurveyedGateway::Isolation::kShared) continue;
    for (const ListenerPort& port : gateway.ports) {
      // The agent refuses these, but its status may still be that of the listener's last port.
      if (port.udp || !model::IsOwnPort(port.number)) ports.insert(port);
    }
  }
  return ports;
}

Plan Render(const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  if (settings.edge_service.empty()) return {.enabled = false};
  Unit unit{.owner = &inputs.installation};
  Node fields = NewObject(model::InfoOf(model::Kind::kService), settings.ns, settings.edge_service);
  const Node& live = inputs.objects.Get("Service", settings.ns, settings.edge_service);
  if (live.is_null()) {
    unit.available = false;
    unit.faults.push_back(Describe(fields) +
                          " does not exist. Create it, or correct --edge-service.");
    return {.units = {std::move(unit)}};
  }
  if (inputs.variant == nullptr) {
    unit.faults.push_back(UnknownVariant(inputs.installation));
    return {.units = {std::move(unit)}};
  }

  for (const ListenerPort& port : WantedPorts(inputs)) {
    Node entry = port.ToServicePort(kPrefix);
    const bool is_there = std::ranges::any_of(live["spec"]["ports"].children, [&](const Node& old) {
      return SameItem("ports", old, entry) && old["name"].text != entry["name"].text;
    });
    if (!is_there) Append(fields, {"spec", "ports"}, std::move(entry));
  }
  if (inputs.variant->modify_edge_service) inputs.variant->modify_edge_service(fields);
  unit.contributions.push_back(std::move(fields));

  if (live["spec"]["type"].text == "LoadBalancer" &&
      live["status"]["loadBalancer"]["ingress"].children.empty()) {
    unit.available = false;
    unit.waits.push_back(
        absl::StrCat("Waiting for a load balancer to give ", Describe(live), " an address."));
  }
  return {.units = {std::move(unit)}};
}

}  // namespace

Component EdgeService() {
  Component component{.name = "edge-service", .reads = SurveyedKinds(), .render = Render};
  component.reads.emplace_back("Service");
  return component;
}

}  // namespace cuttle::lifecycle
