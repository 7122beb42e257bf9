#include "proxy/upstream/locality.h"

#include <algorithm>
#include <cstdlib>

#include "absl/log/log.h"
#include "absl/strings/string_view.h"

namespace cuttle::upstream {

Locality Locality::FromEnvironment() {
  const auto read = [](const char* name) {
    return std::string(absl::NullSafeStringView(std::getenv(name)));  // NOLINT(*-mt-unsafe)
  };
  return {read("CUTTLE_NODE_NAME"), read("CUTTLE_ZONE")};
}

Locality Locality::CompletedBy(const std::string& name, const v1::Endpoints& endpoints) const {
  if (!zone.empty()) return *this;
  for (const v1::NodeZone& known : endpoints.proxy_nodes()) {
    if (known.node() == node) return {node, known.zone()};
  }
  if (std::ranges::any_of(endpoints.endpoints(),
                          [](const v1::Endpoint& one) { return !one.for_zones().empty(); })) {
    LOG_EVERY_N_SEC(WARNING, 600)
        << name << " wants traffic kept in its zone, but this proxy's zone is not known, so it "
        << "uses all zones. Label its node with topology.kubernetes.io/zone, or set CUTTLE_ZONE.";
  }
  return *this;
}

Distance Locality::DistanceTo(const v1::Endpoint& endpoint) const {
  if (!node.empty() && std::ranges::count(endpoint.for_nodes(), node) > 0)
    return Distance::kSameNode;
  if (!zone.empty() && std::ranges::count(endpoint.for_zones(), zone) > 0)
    return Distance::kSameZone;
  return Distance::kElsewhere;
}

}  // namespace cuttle::upstream
