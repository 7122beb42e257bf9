#pragma once

#include <span>

#include "agent/translate/core/view.h"
#include "cuttle/v1/filter.pb.h"
#include "cuttle/v1/route.pb.h"

// Tells the proxy which filters are guards. It keeps requests from getting round those, by another
// spelling of a path or by a later filter's change of it.
namespace cuttle::translate {

// A filter that the schema does not know, such as a user's module, is a guard.
v1::Filter::Role RoleOf(const v1::Filter& filter);

// Fills in the `guards` of each rule. `filters` has all that the route names.
void ListGuards(std::span<const ResourcePtr> filters, v1::Route& route);

}  // namespace cuttle::translate
