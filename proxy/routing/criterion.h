#pragma once

#include <cstdint>

namespace cuttle::routing {

// What ranks the matches that fit a request, in the order in which these count.
enum class Criterion : uint8_t {
  kHostname,
  kPriority,
  kPathKind,
  kPathLength,
  kMethod,
  kHeaders,
  kQuery,
  kOrigin,
  kAge,
  kName,
  kPosition,
};

}  // namespace cuttle::routing
