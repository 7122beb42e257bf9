#pragma once

#include <optional>
#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/routes/result.h"
#include "agent/translate/ingress/common/location.h"

// How clients are met and observed, and the ports and routes that no Ingress asks for.
namespace cuttle::translate::ingress {

OptionGroup ListenerOptions();

// For each of the host's two listeners.
void AddListenerOptions(Server& server, PlannedListener& listener);

void AddTelemetry(Location& location);

// The ServicePorts and ControllerRoutes that the config file calls for. `has_hosts`: some Ingress
// is served, and so there is a default host.
std::vector<model::Object> DeriveControllerObjects(bool has_hosts, View& view);
std::optional<ListenerGroup> PlanServicePorts(const model::ObjectPtr& object, View& view);
RouteResult TranslateControllerRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate::ingress
