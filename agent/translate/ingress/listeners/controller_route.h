#pragma once

#include <vector>

#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/routes/result.h"

// What the routes that no Ingress asks for have in common.
namespace cuttle::translate::ingress {

// Attaches `form` to these listeners of `parent`. The status gets `notes`, and the route's own
// problems.
RouteResult LowerControllerRoute(RouteForm form, const Parent& parent,
                                 const std::vector<const ParentListener*>& listeners,
                                 const std::vector<Note>& notes, View& view);

// The status of a route that has only these to say.
model::Status StatusWith(const model::Object& route, const std::vector<Note>& notes);

}  // namespace cuttle::translate::ingress
