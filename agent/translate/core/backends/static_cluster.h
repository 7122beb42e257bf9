#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "agent/policy/overlay.h"
#include "agent/translate/core/backends/form.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/view.h"

// Backends that are given by host name or address, and not as a Service.
namespace cuttle::translate {

// Fails if `from` is not a file, and `host` is plainly loopback, link-local or unspecified. A proxy
// checks again after DNS.
absl::Status CheckNotLocal(const model::Object& from, const std::string& host);

v1::Endpoint& AddEndpoint(const std::string& host, int port, v1::Endpoints& endpoints);

// `origin` is "http(s)://host[:port]", or else this fails. If the route may not reach that host,
// there is no cluster, and `unresolved` says why.
absl::StatusOr<std::optional<StaticCluster>> ResolveOrigin(const Referrer& from,
                                                           std::string_view origin, bool verify,
                                                           View& view, Problems& unresolved);

// Adds the cluster and its endpoints to `output`, and returns its name. `virtual_gateway` may be
// null.
std::string AddStaticCluster(const StaticCluster& backends, const model::Object* virtual_gateway,
                             const policy::Effective& effective, Output& output);

}  // namespace cuttle::translate
