#pragma once

#include <optional>
#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/routes/result.h"
#include "agent/translate/ingress/listeners/listeners.h"

// The front end for Ingresses, with the behaviour of ingress-nginx.
//
// Ingresses merge by host. So an IngressHost is derived for each hostname, which settles who owns
// it and what its Ingresses share. That has a listener on each of the two ports, and each Ingress
// is then a route on the listeners of its hosts.
namespace cuttle::translate::ingress {

// As in translators.h.
std::vector<model::ObjectKey> DerivationsFor(const model::Object* object);
std::optional<std::vector<model::Object>> Derive(const model::ObjectKey& task, View& view);

std::optional<ListenerGroup> PlanHost(const model::ObjectPtr& host, View& view);
model::Status HostStatus(const ListenerGroup& group, model::Status of_listeners);

RouteResult TranslateIngress(const model::Object& ingress, View& view);
RouteResult TranslateControllerRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate::ingress
