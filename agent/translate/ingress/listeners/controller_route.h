#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/routes/result.h"

// What the routes that no Ingress asks for have in common.
namespace cuttle::translate::ingress {

// Stands for the administrator, who names a Service and needs no grant for it. The Service is still
// its namespace's, so it may lead only where that namespace may.
model::Object NamerOf(const model::ObjectKey& service, View& view);

// Attaches `form` to these listeners of `parent`. A note that closes makes its rules with backends
// fail. The status gets the route's own problems, and `notes`.
RouteResult LowerControllerRoute(RouteForm form, const Parent& parent,
                                 const std::vector<const ParentListener*>& listeners,
                                 const std::vector<Note>& notes, View& view);

// The status of a route that has only these to say.
model::Status StatusWith(const model::Object& route, const std::vector<Note>& notes);

}  // namespace cuttle::translate::ingress
