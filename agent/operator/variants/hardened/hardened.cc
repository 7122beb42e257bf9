// The variant Hardened: TLS 1.3 only, NetworkPolicies, and rules for spread and disruption.

#include <utility>

#include "agent/model/contract.h"
#include "agent/model/gateway_parameters.h"
#include "agent/operator/render/variant.h"

namespace cuttle::lifecycle {
namespace {

// The agent applies this to the listeners behind the Service.
void RequireTls13(Node& service) {
  Put(service, {"metadata", "annotations", "cuttle.dev/min-tls-version"}, String("1.3"));
}

Node Peer(std::string_view ns) {
  Node peer;
  Put(peer, {"namespaceSelector", "matchLabels", "kubernetes.io/metadata.name"}, String(ns));
  return peer;
}

// A rule that admits anyone to the ports that `service` leads to.
Node AdmitPortsOf(const Node& service) {
  Node rule;
  for (const Node& port : service["spec"]["ports"].children) {
    const Node& target = port["targetPort"].is_null() ? port["port"] : port["targetPort"];
    Append(rule, {"ports"}, Map({{"port", target}, {"protocol", port["protocol"]}}));
  }
  return rule;
}

// Egress stays open, since backends may be anywhere.
Node IngressPolicy(const Node& service) {
  Node spec = Yaml("policyTypes: [Ingress]");
  Put(spec, {"podSelector", "matchLabels"}, service["spec"]["selector"]);
  Append(spec, {"ingress"}, AdmitPortsOf(service));
  return spec;
}

void Spread(Node& deployment) {
  if (!deployment["spec"]["template"]["spec"]["topologySpreadConstraints"].is_null()) return;
  for (const char* key : {"topology.kubernetes.io/zone", "kubernetes.io/hostname"}) {
    Append(deployment, {"spec", "template", "spec", "topologySpreadConstraints"},
           Map({{"topologyKey", String(key)},
                {"maxSkew", Integer(1)},
                {"whenUnsatisfiable", String("ScheduleAnyway")},
                {"labelSelector", deployment["spec"]["selector"]}}));
  }
}

void ModifyGateway(const Settings& settings, Draft& draft) {
  RequireTls13(draft.service);
  Spread(draft.deployment);

  draft.disruption_budget = draft.NewSibling(kDisruptionBudget);
  Put(draft.disruption_budget, {"spec"},
      Map({{"maxUnavailable", Integer(1)}, {"selector", draft.deployment["spec"]["selector"]}}));

  draft.network_policy = draft.NewSibling(kNetworkPolicy);
  Put(draft.network_policy, {"spec"}, IngressPolicy(draft.service));
  Append(draft.network_policy, {"spec", "ingress"},
         Map({{"from", List({Peer(settings.ns)})},
              {"ports", Yaml("[{port: admin, protocol: TCP}]")}}));
}

Plan RenderEdgePolicy(const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  Plan plan{.units = {{.owner = &inputs.installation}}, .enabled = !settings.edge_service.empty()};
  if (!plan.enabled) return plan;
  Unit& unit = plan.units.front();
  const Node& service = inputs.objects.Get("Service", settings.ns, settings.edge_service);
  // An empty selector would stand for every pod.
  if (service["spec"]["selector"].children.empty()) {
    unit.partial = true;
    unit.available = false;
    unit.faults.push_back("Service " + settings.edge_service +
                          " is missing or has no selector, so the edge pods are unknown.");
    return plan;
  }

  Node& policy = unit.objects.emplace_back(NewObject(kNetworkPolicy, settings.ns, "cuttle-edge"));
  Put(policy, {"spec"}, IngressPolicy(service));
  for (const std::string& name : {model::UdpServiceName(settings.edge_service),
                                  model::Http3ServiceName(settings.edge_service)}) {
    const Node& other = inputs.objects.Get("Service", settings.ns, name);
    if (!other.is_null()) Append(policy, {"spec", "ingress"}, AdmitPortsOf(other));
  }
  Append(policy, {"spec", "ingress"}, Map({{"from", List({Peer(settings.ns)})}}));
  Node proxies = Yaml(R"(
from:
  - namespaceSelector: {}
    podSelector: {matchExpressions: [{key: cuttle.dev/proxies, operator: Exists}]}
)");
  Append(proxies, {"ports"},
         Map({{"port", Integer(model::kDedicatedPort)}, {"protocol", String("TCP")}}));
  Append(policy, {"spec", "ingress"}, std::move(proxies));
  return plan;
}

[[maybe_unused]] const bool kRegistered = RegisterVariant({
    .name = "Hardened",
    .modify_gateway = ModifyGateway,
    .modify_edge_service = RequireTls13,
    .components = {{.name = "edge-network-policy",
                    .reads = {"Service"},
                    .writes = {"NetworkPolicy"},
                    .render = RenderEdgePolicy}},
});

}  // namespace
}  // namespace cuttle::lifecycle
