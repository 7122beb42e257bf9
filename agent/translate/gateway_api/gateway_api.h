#pragma once

#include <optional>
#include <vector>

#include "agent/translate/core/backends/backend_tls.h"
#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/policies/attach.h"
#include "agent/translate/core/routes/result.h"

// The front end for Gateway API's kinds, and for TrafficPolicy, which attaches and reports as
// Gateway API's policies do. Pure.
namespace cuttle::translate::gateway_api {

// Nothing for another controller's class.
std::optional<model::Status> TranslateGatewayClass(const model::Object& gateway_class, View& view);
// Why a class with our controllerName is not accepted, its parameters aside.
Problems CheckGatewayClass(const model::Object& gateway_class);

// For a Gateway or a ListenerSet. Nothing if it is not ours to serve.
std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& object, View& view);
// Whether another installation with our controllerName may serve one that we do not.
bool MayBeForeign(const model::ObjectKey& parent, View& view);

// For an HTTPRoute, GRPCRoute, TLSRoute, TCPRoute or UDPRoute.
RouteResult TranslateRoute(const model::Object& route, View& view);

BackendTlsResult TranslateBackendTlsPolicy(const model::Object& policy, View& view);
// `gateways` are those with a route to one of the policy's Services.
model::Status BackendTlsPolicyStatus(const BackendTlsResult& result,
                                     const std::vector<model::ObjectKey>& gateways);

std::vector<policy::Layer> TrafficPolicyLayers(const model::Object& object);
OverlayPolicyResult TranslateTrafficPolicy(const model::Object& policy, View& view);
// `uses` are the policy's, sorted.
model::Status TrafficPolicyStatus(const OverlayPolicyResult& result,
                                  const std::vector<PolicyUse>& uses);

}  // namespace cuttle::translate::gateway_api
