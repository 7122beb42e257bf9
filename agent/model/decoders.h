#pragma once

#include <string_view>

#include "agent/model/field.h"
#include "agent/model/object.h"

// The decoders that kinds.def names, and what they share.
namespace cuttle::model {

// An object on its way to a decoder, which need not read `metadata`.
struct RawObject {
  Kind kind;
  std::string_view api_version;
  const Field& root;
  const Field& spec;
  const Node& status;
};

// Gateway API's follow the standard channel's schema plus the experimental channel's fields.
GatewayClass DecodeGatewayClass(const RawObject& raw);
Gateway DecodeGateway(const RawObject& raw);
ListenerSet DecodeListenerSet(const RawObject& raw);
GatewayParameters DecodeGatewayParameters(const RawObject& raw);
ReferenceGrant DecodeReferenceGrant(const RawObject& raw);
Route DecodeRoute(const RawObject& raw);
std::vector<Filter> DecodeFilters(Kind kind, const Field& filters);
std::vector<ListenerFilter> DecodeListenerFilters(const Field& filters);
BackendTlsPolicy DecodeBackendTlsPolicy(const RawObject& raw);
BackendTrafficPolicy DecodeBackendTrafficPolicy(const RawObject& raw);
XBackend DecodeBackend(const RawObject& raw);
InferencePool DecodeInferencePool(const RawObject& raw);
TelemetryPolicy DecodeTelemetryPolicy(const RawObject& raw);
// Of a rule, a backend or a policy.
std::optional<SessionPersistence> DecodeSession(const Field& field);

// These follow CheckAgainstCrd. What the schema lets through and we refuse is NotSupported.
OctopusRoute DecodeOctopusRoute(const RawObject& raw);
Upstream DecodeOctopusUpstream(const RawObject& raw);
OctopusGateway DecodeOctopusGateway(const RawObject& raw);
OctopusPolicy DecodeOctopusPolicy(const RawObject& raw);
TrafficPolicy DecodeTrafficPolicy(const RawObject& raw);
RouteAnnotations DecodeRouteAnnotations(const Field& annotations);

Ingress DecodeIngress(const RawObject& raw);
IngressClass DecodeIngressClass(const RawObject& raw);
// For a derived kind, which no document holds.
NoSpec DecodeNothing(const RawObject& raw);

Service DecodeService(const RawObject& raw);
EndpointSlice DecodeEndpointSlice(const RawObject& raw);
Namespace DecodeNamespace(const RawObject& raw);
Data DecodeSecret(const RawObject& raw);
Data DecodeConfigMap(const RawObject& raw);
Data DecodeClusterTrustBundle(const RawObject& raw);
// The pod alone if it is ready, and otherwise none.
Pods DecodePod(const RawObject& raw);
Crd DecodeCrd(const RawObject& raw);

// Reads the members that every reference has. With no `kind` to default to, the group and the kind
// are required.
Ref ReadRef(const Field& field, std::string_view kind = "", std::string_view group = "");
// The same for a reference that has no other members. Nothing if it is absent.
std::optional<Ref> DecodeRef(const Field& field, std::string_view kind = "",
                             std::string_view group = "");
// For one that cannot leave its namespace.
std::optional<Ref> DecodeLocalRef(const Field& field);
// Reads the members of every reference and the port, which a Service needs.
Backend ReadBackendRef(const Field& field);
// Of a TrafficPolicy or an OctopusPolicy. The kind decides the group, so that a route does not lose
// its guard over a slip there. A group that is neither ours nor Gateway API's breaks the policy.
PolicyTarget ReadPolicyTarget(const Field& field);
// Of Gateway API's policies. Only some of them take a `sectionName`.
std::vector<PolicyTarget> DecodeTargets(const Field& field, bool sections);
// The ancestors or parents in a status that are under our controllerName.
std::vector<ParentRef> ReadAncestors(const Node& status);

// A whole object of any kind, which is of no use if that adds to `findings.faults`.
ObjectPtr DecodeObject(Kind kind, const Node& document, std::string_view api_version,
                       Findings& findings);

}  // namespace cuttle::model
