#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/view.h"

// The backends that are no backendRefs: upstreams, origins, and the pods that conventions reach.
namespace cuttle::translate {

std::optional<model::Status> TranslateUpstream(const model::Object& upstream, View& view);

// These add a cluster and its endpoints to `output`, and return its name.

// `name` means the config file's upstream if the route may use that, or else the OctopusUpstream of
// the route's namespace. If there is neither, the cluster has no endpoints.
std::string AddUpstream(const model::Object& route, const std::string& name, const Scope& scope,
                        const policy::Effective& effective, View& view, Output& output,
                        Problems& unresolved);

// `origin` is "http(s)://host[:port]", or else this fails. If the route may not reach that host,
// the name is empty and `unresolved` says why.
absl::StatusOr<std::string> AddOrigin(const Referrer& from, std::string_view origin, bool verify,
                                      const policy::Effective& effective, View& view,
                                      Output& output, Problems& unresolved);

// A cluster with an alias, and its endpoints, for each port of the Service that is in reach.
std::vector<v1::Resource> TranslateAliases(const model::ObjectKey& service,
                                           const std::vector<Reach>& reaches, View& view);

}  // namespace cuttle::translate
