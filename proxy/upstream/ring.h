#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "proxy/upstream/host_set.h"

namespace cuttle::upstream {

// The ring of consistent hashing. A host's points depend on it alone, so adding or removing one
// moves only its own share of the keys. Immutable, and up to 4 MiB, so clusters share it.
struct Ring {
  struct Point {
    uint64_t position;
    // An index of the hosts.
    uint32_t host;
  };

  // Hosts with equal keys have equal rings.
  static std::string KeyOf(std::span<const Host> hosts);

  explicit Ring(std::span<const Host> hosts);

  // In the order of position.
  std::vector<Point> points;
};

}  // namespace cuttle::upstream
