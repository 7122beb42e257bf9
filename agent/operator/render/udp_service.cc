#include "agent/operator/render/udp_service.h"

#include <algorithm>

#include "agent/model/gateway_parameters.h"

namespace cuttle::lifecycle {
namespace {

constexpr std::string_view kInheritedFields[] = {
    "type",
    "selector",
    "allocateLoadBalancerNodePorts",
    "externalTrafficPolicy",
    "internalTrafficPolicy",
    "ipFamilies",
    "ipFamilyPolicy",
    "loadBalancerClass",
    "loadBalancerSourceRanges",
    "sessionAffinity",
    "sessionAffinityConfig",
    "trafficDistribution",
};

// An unknown annotation may be what keeps a load balancer private, so all are inherited but for
// these. They are a tool's record of the first Service,
constexpr std::string_view kOwnPrefixes[] = {
    "argocd.argoproj.io/",    "cuttle.dev/",   "external-dns.",
    "kubectl.kubernetes.io/", "meta.helm.sh/",
};
// or they name one load balancer, its parts or its address.
constexpr std::string_view kOwnSuffixes[] = {
    "/backend-service",
    "/firewall-rule",
    "/firewall-rule-deny",
    "/firewall-rule-for-hc",
    "/healthcheck",
    "/ips",
    "/lb-ipam-ips",
    "/loadBalancerIPs",
    "/loadbalancerIPs",
    "/neg",
    "/neg-status",
    "/name",
    "-dns-label-name",
    "-eip-allocations",
    "-forwarding-rule",
    "-hostname",
    "-ipv4",
    "-ipv4-addresses",
    "-ipv6",
    "-ipv6-addresses",
    "-pip-name",
    "balancer-address",
    "balancer-id",
    "balancer-ip-addresses",
    "balancer-name",
};

bool IsInherited(std::string_view annotation) {
  return std::ranges::none_of(
             kOwnPrefixes,
             [&](std::string_view prefix) { return annotation.starts_with(prefix); }) &&
         std::ranges::none_of(
             kOwnSuffixes, [&](std::string_view suffix) { return annotation.ends_with(suffix); });
}

Node NewSibling(const Node& service, std::string_view name) {
  Node udp = NewObject(model::InfoOf(model::Kind::kService), NamespaceOf(service), name);
  for (const Node& annotation : service["metadata"]["annotations"].children) {
    if (IsInherited(annotation.key)) {
      Put(udp, {"metadata", "annotations", annotation.key}, annotation);
    }
  }
  for (const std::string_view field : kInheritedFields) {
    Put(udp, {"spec", field}, service["spec"][field]);
  }
  return udp;
}

}  // namespace

bool SeparatesUdp(const Node& service, const Node& installation) {
  return service["spec"]["type"].text == "LoadBalancer" &&
         !installation["spec"]["mixedProtocolServices"].is_true();
}

Node NewUdpService(const Node& service) {
  return NewSibling(service, model::UdpServiceName(NameOf(service)));
}

Node NewHttp3Service(const Node& service, const Node& live) {
  Node http3 = NewSibling(service, model::Http3ServiceName(NameOf(service)));
  for (const Node& ingress : live["status"]["loadBalancer"]["ingress"].children) {
    if (ingress["ip"].text.empty()) continue;
    Put(http3, {"spec", "loadBalancerIP"}, ingress["ip"]);
    break;
  }
  return http3;
}

void ShareNodePort(const Node& service, Node& port) {
  if (service["spec"]["type"].text != "NodePort" || !port["nodePort"].is_null()) return;
  for (const Node& other : service["spec"]["ports"].children) {
    if (other["port"].integer() == port["port"].integer() && other["protocol"].text == "TCP") {
      Put(port, {"nodePort"}, other["nodePort"]);
    }
  }
}

}  // namespace cuttle::lifecycle
