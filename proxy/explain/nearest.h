#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "proxy/explain/trace.h"

namespace cuttle::explain {

// A part of a route that a request does not fit.
struct Mismatch {
  enum class On : uint8_t { kListener, kHostname, kPath, kMethod, kHeader, kQuery };

  On on;
  // Of the header or the parameter.
  std::string name;
};

struct NearMiss {
  Candidate candidate;
  // The route's that comes closest.
  const v1::Attachment* attachment = nullptr;
  std::vector<Mismatch> mismatches;
};

// The routes that the traced request comes closest to without fitting, the closest first and each
// once. If it has a winner, only those whose hostname and path do fit.
std::vector<NearMiss> Nearest(const Trace& trace, Resources routes, size_t limit);

}  // namespace cuttle::explain
