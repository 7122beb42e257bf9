#pragma once

#include <string>

#include "agent/translate/core/output.h"
#include "agent/translate/core/view.h"

// A virtual gateway is an object that lists hostnames, and gives the routes of those hosts their
// weakest layer of defaults, whichever front end they come from.
namespace cuttle::translate {

struct VirtualGatewayResult {
  // The route that answers preflights which no other matches.
  Output output;
  model::Status status;
};

// The one that has all of `hostname`, which is empty for any host: exact, then the longest
// wildcard, then one without hostnames. Among equals, the route's namespace comes first and then
// the oldest. That of another namespace counts only if it is the administrator's. Null if there is
// none.
const model::Object* FindVirtualGateway(const model::Object& route, const std::string& hostname,
                                        View& view);

}  // namespace cuttle::translate
