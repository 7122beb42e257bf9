#pragma once

#include <cstdint>
#include <string>

#include "cuttle/v1/cluster.pb.h"

namespace cuttle::upstream {

// How near to this proxy an endpoint's hints put it.
enum class Distance : uint8_t { kSameNode, kSameZone, kElsewhere };

// Where this proxy runs. Either part is empty if it is not known.
struct Locality {
  // From CUTTLE_NODE_NAME and CUTTLE_ZONE, which a pod fills in by the downward API.
  static Locality FromEnvironment();

  // Before Kubernetes 1.35 a pod is not told its zone, so the agent gives that of its node. This
  // logs a warning if the endpoints prefer zones and neither says.
  [[nodiscard]] Locality CompletedBy(const std::string& name, const v1::Endpoints& endpoints) const;

  [[nodiscard]] Distance DistanceTo(const v1::Endpoint& endpoint) const;

  std::string node;
  std::string zone;
};

}  // namespace cuttle::upstream
