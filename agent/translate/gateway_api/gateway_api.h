#pragma once

#include <optional>
#include <vector>

#include "agent/translate/core/backends/result.h"
#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/policies/attach.h"
#include "agent/translate/core/routes/pre_routing.h"
#include "agent/translate/core/routes/result.h"

// The front end for Gateway API's kinds and InferencePool, and for TrafficPolicy, which attaches
// and reports as Gateway API's policies do. Pure.
namespace cuttle::translate::gateway_api {

// Nothing for another controller's class.
std::optional<model::Status> TranslateGatewayClass(const model::Object& gateway_class, View& view);
// Why a class with our controllerName is not accepted, its parameters aside.
Problems CheckGatewayClass(const model::Object& gateway_class);

// For a Gateway or a ListenerSet. Nothing if it is not ours to serve.
std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& object, View& view);
// Whether another installation with our controllerName may serve one that we do not.
bool MayBeForeign(const model::ObjectKey& parent, View& view);
// An empty status that leaves alone what such an installation has written of `recorded` ancestors.
model::Status StatusBesideOthers(const model::Object& object,
                                 const std::vector<model::ParentRef>& recorded, View& view);
// The filters and the tracing of a Gateway's or a ListenerSet's listeners.
PreRoutingResult TranslatePreRouting(const model::Object& owner, View& view);

// For an HTTPRoute, GRPCRoute, TLSRoute, TCPRoute or UDPRoute.
RouteResult TranslateRoute(const model::Object& route, View& view);

BackendResult TranslateBackend(const model::Object& backend, View& view);
BackendResult TranslateInferencePool(const model::Object& pool, View& view);
BackendResult TranslateBackendTlsPolicy(const model::Object& policy, View& view);
BackendResult TranslateBackendTrafficPolicy(const model::Object& policy, View& view);

std::optional<model::Status> TranslateTelemetryPolicy(const model::Object& policy, View& view);
// What the XTelemetryPolicy of a Gateway asks for. Nothing if none has a say.
std::optional<PreRoutingForm::Tracing> TracingOf(const model::ObjectKey& gateway, View& view);

std::vector<policy::Layer> TrafficPolicyLayers(const model::Object& object);
OverlayPolicyResult TranslateTrafficPolicy(const model::Object& policy, View& view);
// `uses` are the policy's, sorted.
model::Status TrafficPolicyStatus(const OverlayPolicyResult& result,
                                  const std::vector<PolicyUse>& uses);

}  // namespace cuttle::translate::gateway_api
