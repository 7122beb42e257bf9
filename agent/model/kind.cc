#include "agent/model/kind.h"

#include "absl/strings/str_cat.h"

namespace cuttle::model {
namespace {

constexpr std::string_view kV1[] = {"v1"};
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
    {Kind::kReferenceGrant, "ReferenceGrant", kGatewayGroup, kSinceBeta1, "referencegrants"},
    WithStatus(Kind::kBackendTlsPolicy, "BackendTLSPolicy", "backendtlspolicies", kSinceAlpha3),
    Core(Kind::kService, "Service", "services"),
    {Kind::kEndpointSlice, "EndpointSlice", "discovery.k8s.io", kV1, "endpointslices"},
    Core(Kind::kNamespace, "Namespace", "namespaces"),
    Core(Kind::kSecret, "Secret", "secrets"),
    Core(Kind::kConfigMap, "ConfigMap", "configmaps"),
};

}  // namespace

std::span<const KindInfo> AllKinds() { return kKinds; }

const KindInfo& InfoOf(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

const KindInfo* FindKind(std::string_view group, std::string_view name) {
  for (const KindInfo& info : kKinds) {
    if (info.group == group && info.name == name) return &info;
  }
  return nullptr;
}

std::string ObjectKey::Path() const { return ns.empty() ? name : absl::StrCat(ns, "/", name); }

std::string ObjectKey::ToString() const { return absl::StrCat(InfoOf(kind).name, " ", Path()); }

}  // namespace cuttle::model
