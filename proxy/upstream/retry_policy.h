#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "proxy/io/duration.h"

namespace cuttle::upstream {

// What a rule asks for beyond the repeats that are always safe. See Call.
struct RetryPolicy {
  uint32_t attempts = 0;
  std::vector<int> statuses;
  std::chrono::nanoseconds backoff = std::chrono::milliseconds(25);
  std::chrono::nanoseconds attempt_timeout = io::kForever;
  // From the end of the request to the head of the response.
  std::chrono::nanoseconds head_timeout = io::kForever;
};

}  // namespace cuttle::upstream
