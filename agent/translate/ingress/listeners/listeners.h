#pragma once

#include <optional>
#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/ingress/common/location.h"

// How clients are met and observed, and the ports and routes that no Ingress asks for.
namespace cuttle::translate::ingress {

OptionGroup ListenerOptions();

// For each of the host's two listeners.
void AddListenerOptions(Server& server, PlannedListener& listener);

// Whether the host's TLS goes to the backend of its "/" as it is.
bool PassesThrough(const Server& server);
// Whether the default host goes without an HTTPS listener.
bool RejectsUnknownNames(const Server& server);

// The rule's access log and spans.
void AddTelemetry(Location& location);
// The headers about the client that ingress-nginx sets otherwise than the proxy does.
void AddForwardedHeaders(Location& location);
// Reports the guards that connections to a passthrough host do not meet.
void ReportBypassedGuards(Location& location);

// The ServicePorts and ControllerRoutes that the config file calls for. `has_hosts`: some Ingress
// is served, and so there is a default host.
std::vector<model::Object> DeriveControllerObjects(bool has_hosts, View& view);
std::optional<ListenerGroup> PlanServicePorts(const model::ObjectPtr& object, View& view);

}  // namespace cuttle::translate::ingress
