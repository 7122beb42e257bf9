#pragma once

#include <optional>
#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/policies/attach.h"
#include "agent/translate/core/routes/result.h"
#include "agent/translate/core/routes/virtual_gateway.h"

// The front end for Octopus's resources, and for the config file's routes and upstreams. Pure.
namespace cuttle::translate::octopus {

// An OctopusGateway is a virtual gateway. It has a listener only if it has proxies of its own.
VirtualGatewayResult TranslateVirtualGateway(const model::Object& gateway, View& view);
std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& gateway, View& view);
// The status of one that has both, from that of its defaults and that of its listener.
model::Status DedicatedStatus(model::Status defaults, const model::Status& group);

// The settings of an OctopusGateway, of an OctopusPolicy and of a route. Each has one layer.
std::vector<policy::Layer> GatewayLayers(const model::Object& object);
std::vector<policy::Layer> PolicyLayers(const model::Object& object);
policy::Layer RouteLayer(const model::Object& object);

// For an OctopusRoute or a route of the config file.
RouteResult TranslateRoute(const model::Object& route, View& view);

OverlayPolicyResult TranslatePolicy(const model::Object& policy, View& view);
// `uses` are the policy's, sorted.
model::Status PolicyStatus(const OverlayPolicyResult& result, const std::vector<PolicyUse>& uses);

std::optional<model::Status> TranslateUpstream(const model::Object& upstream, View& view);

// For conventions: a cluster with an alias, and its endpoints, for each port of the Service that
// fits a pattern.
std::vector<v1::Resource> TranslateAliases(const model::ObjectKey& service,
                                           const std::vector<ServicePattern>& patterns, View& view);

}  // namespace cuttle::translate::octopus
