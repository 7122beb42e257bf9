#pragma once

#include <optional>
#include <string>

#include "agent/translate/core/backends/form.h"
#include "agent/translate/core/view.h"

// OctopusUpstream, and the config file's `upstreams`.
namespace cuttle::translate::octopus {

std::optional<model::Status> TranslateUpstream(const model::Object& upstream, View& view);

// `name` means the config file's upstream if the route may use that, or else the OctopusUpstream of
// the route's namespace. If there is neither, the cluster has no endpoints.
StaticCluster ResolveUpstream(const model::Object& route, const std::string& name, View& view,
                              Problems& unresolved);

// Sets the balancing, the health check and the breaker. Origins and conventions get those of an
// upstream that says nothing.
void ConfigureCluster(const model::Upstream& upstream, v1::Cluster& cluster);

}  // namespace cuttle::translate::octopus
