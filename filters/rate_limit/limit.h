#pragma once

#include <chrono>
#include <cstdint>

namespace cuttle::filters::rate_limit {

using Micros = std::chrono::microseconds;

struct Limit {
  // Otherwise a token bucket.
  bool fixed_window = false;
  // At least 1 wherever something is counted.
  int64_t requests = 1;
  // For a fixed window, the same as `requests`.
  int64_t burst = 1;
  Micros window = {};
};

}  // namespace cuttle::filters::rate_limit
