#pragma once

#include <vector>

#include "agent/translate/core/routes/result.h"
#include "agent/translate/core/view.h"

// ingress-nginx's TCP and UDP ConfigMaps, which map a port to a Service.
//
// Each gives a ServicePorts, "tcp" or "udp", with a listener for each sound entry, and a
// ControllerRoute for every entry, such as "tcp-5432", whose status says what is wrong with that.
// Their specs are the entries, so an edit of one leaves the routes of the others as they are.
namespace cuttle::translate::ingress {

std::vector<model::Object> DeriveServicePorts(View& view);
RouteResult TranslateServicePortRoute(const model::Object& route, View& view);

}  // namespace cuttle::translate::ingress
