#pragma once

#include <string>

#include "agent/translate/ingress/common/location.h"
#include "agent/translate/ingress/rewrites/steps.h"
#include "agent/translate/ingress/rewrites/variables.h"

// The steps for the options that redirect or rewrite a request.
namespace cuttle::translate::ingress {

// app-root.
Nodes AppRootSteps(Server& server, const KnownVariables& variables);

// What follows the snippets: permanent-redirect, temporal-redirect and rewrite-target, or the
// redirect that the location's role asks for.
Nodes RedirectSteps(Location& location, const KnownVariables& variables);

// Whether rewrite-target applies to the path.
bool HasRewriteTarget(const Location& location);

Nodes HttpsRedirectSteps(const Location& location);

// What goes before a Location that is only a path. Empty if nothing does.
std::string RedirectBase(const Server& server, const OptionReader& annotations);

}  // namespace cuttle::translate::ingress
