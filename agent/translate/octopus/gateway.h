#pragma once

#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/view.h"

// OctopusGateway: defaults for the routes that name it, or whose hosts it has.
namespace cuttle::translate {

// The one that has all of `hostname`, which is empty for any host: exact, then the longest
// wildcard, then one without hostnames. Among equals, the route's namespace comes first and then
// the oldest. That of another namespace counts only if it is the administrator's. Null if there is
// none.
const model::Object* FindVirtualGateway(const model::Object& route, const std::string& hostname,
                                        View& view);

// Its one layer, ready to be laid under a route's.
std::vector<policy::Layer> VirtualGatewayLayers(const model::Object& gateway, View& view);

struct VirtualGatewayResult {
  // The route that answers preflights which no other matches.
  Output output;
  model::Status status;
};

VirtualGatewayResult TranslateVirtualGateway(const model::Object& gateway, View& view);

// The matches of a CORS preflight that asks for one of `methods`, or with none for any.
v1::Match PreflightMatch(const std::vector<std::string>& methods);

}  // namespace cuttle::translate
