#include "agent/model/kind.h"

#include "absl/strings/str_cat.h"

namespace cuttle::model {
namespace {

constexpr std::string_view kV1[] = {"v1"};
constexpr std::string_view kAlpha1[] = {"v1alpha1"};
constexpr std::string_view kSinceBeta1[] = {"v1", "v1beta1"};
constexpr std::string_view kSinceAlpha2[] = {"v1", "v1alpha2"};
constexpr std::string_view kSinceAlpha3[] = {"v1", "v1alpha3"};
constexpr std::string_view kTlsRouteVersions[] = {"v1", "v1alpha3", "v1alpha2"};

constexpr KindInfo WithStatus(Kind kind, std::string_view name, std::string_view plural,
                              std::span<const std::string_view> versions) {
  return {.kind = kind,
          .name = name,
          .group = kGatewayGroup,
          .versions = versions,
          .plural = plural,
          .namespaced = kind != Kind::kGatewayClass,
          .has_status = true};
}

constexpr KindInfo Custom(Kind kind, std::string_view group, std::string_view name,
                          std::string_view plural) {
  return {.kind = kind,
          .name = name,
          .group = group,
          .versions = kAlpha1,
          .plural = plural,
          .has_status = kind != Kind::kGatewayParameters};
}

constexpr KindInfo Core(Kind kind, std::string_view name, std::string_view plural) {
  return {.kind = kind,
          .name = name,
          .versions = kV1,
          .plural = plural,
          .namespaced = kind != Kind::kNamespace,
          .on_demand = kind == Kind::kSecret || kind == Kind::kConfigMap};
}

// In the order of Kind.
constexpr KindInfo kKinds[] = {
    WithStatus(Kind::kGatewayClass, "GatewayClass", "gatewayclasses", kSinceBeta1),
    WithStatus(Kind::kGateway, "Gateway", "gateways", kSinceBeta1),
    WithStatus(Kind::kListenerSet, "ListenerSet", "listenersets", kV1),
    WithStatus(Kind::kHttpRoute, "HTTPRoute", "httproutes", kSinceBeta1),
    WithStatus(Kind::kGrpcRoute, "GRPCRoute", "grpcroutes", kSinceAlpha2),
    WithStatus(Kind::kTlsRoute, "TLSRoute", "tlsroutes", kTlsRouteVersions),
    WithStatus(Kind::kTcpRoute, "TCPRoute", "tcproutes", kSinceAlpha2),
    WithStatus(Kind::kUdpRoute, "UDPRoute", "udproutes", kSinceAlpha2),
    Custom(Kind::kOctopusRoute, kOctopusGroup, "OctopusRoute", "octopusroutes"),
    {Kind::kReferenceGrant, "ReferenceGrant", kGatewayGroup, kSinceBeta1, "referencegrants"},
    WithStatus(Kind::kBackendTlsPolicy, "BackendTLSPolicy", "backendtlspolicies", kSinceAlpha3),
    Custom(Kind::kTrafficPolicy, kCuttleGroup, "TrafficPolicy", "trafficpolicies"),
    Custom(Kind::kOctopusPolicy, kOctopusGroup, "OctopusPolicy", "octopuspolicies"),
    Custom(Kind::kOctopusGateway, kOctopusGroup, "OctopusGateway", "octopusgateways"),
    Custom(Kind::kOctopusUpstream, kOctopusGroup, "OctopusUpstream", "octopusupstreams"),
    Custom(Kind::kGatewayParameters, kCuttleGroup, "GatewayParameters", "gatewayparameters"),
    Core(Kind::kService, "Service", "services"),
    {Kind::kEndpointSlice, "EndpointSlice", "discovery.k8s.io", kV1, "endpointslices"},
    Core(Kind::kNamespace, "Namespace", "namespaces"),
    Core(Kind::kSecret, "Secret", "secrets"),
    Core(Kind::kConfigMap, "ConfigMap", "configmaps"),
    {.kind = Kind::kStaticRoute, .name = "StaticRoute", .namespaced = false, .has_status = true},
};

}  // namespace

std::span<const KindInfo> AllKinds() {
  return std::span(kKinds).first(static_cast<size_t>(Kind::kStaticRoute));
}

const KindInfo& InfoOf(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

const KindInfo* FindKind(std::string_view group, std::string_view name) {
  for (const KindInfo& info : AllKinds()) {
    if (info.group == group && info.name == name) return &info;
  }
  return nullptr;
}

std::string ApiVersion(const KindInfo& kind) {
  return absl::StrCat(kind.group, kind.group.empty() ? "" : "/", kind.versions.front());
}

std::string ObjectKey::Path() const { return ns.empty() ? name : absl::StrCat(ns, "/", name); }

std::string ObjectKey::ToString() const { return absl::StrCat(InfoOf(kind).name, " ", Path()); }

}  // namespace cuttle::model
