#pragma once

#include "agent/translate/core/routes/form.h"

namespace cuttle::translate::octopus {

// The one rule of an OctopusRoute or a route of the config file, for shared or dedicated proxies.
RuleForm MakeRule(const model::Object& route, bool dedicated, View& view);

// The match of a CORS preflight that asks for one of `methods`, or with none for any.
v1::Match PreflightMatch(const std::vector<std::string>& methods);

}  // namespace cuttle::translate::octopus
