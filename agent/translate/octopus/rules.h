#pragma once

#include <string>
#include <vector>

#include "agent/translate/core/routes/form.h"

// The rule of an OctopusRoute or a route of the config file, and its parts.
namespace cuttle::translate::octopus {

// `dedicated`: it is for a gateway's own proxies.
RuleForm MakeRule(const model::Object& route, bool dedicated, View& view);

// The match of a CORS preflight that asks for one of `methods`, or with none for any.
v1::Match PreflightMatch(const std::vector<std::string>& methods);

// A convention derives each request's Service from its host. This adds the filters that do so to
// the rule's layer. A script that is missing or not granted is left out, so the layout decides.
void AddConvention(const model::Object& route, bool dedicated, View& view, RuleForm& rule);

// `name` means the config file's upstream if the route may use that, or else the OctopusUpstream of
// the route's namespace. If there is neither, the cluster has no endpoints.
StaticCluster ResolveUpstream(const model::Object& route, const std::string& name, View& view,
                              Problems& unresolved);

// Sets the balancing, the health check and the breaker. Origins and conventions get those of an
// upstream that says nothing.
void ConfigureCluster(const model::Upstream& upstream, v1::Cluster& cluster);

}  // namespace cuttle::translate::octopus
