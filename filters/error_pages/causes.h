#pragma once

#include <array>
#include <string_view>

namespace cuttle::filters::error_pages {

// What `causes` may list, since a misspelt one would never fit, unnoticed. After the first two come
// the values of CUTTLE_CAUSE. A filter sees nothing of the proxy, so proxy/filter/causes_test.cc
// keeps the two in step.
inline constexpr auto kCauses =
    std::to_array<std::string_view>({"backend",           "gateway",
                                     "filter_reply",      "filter_failed",
                                     "filter_timeout",    "route_reply",
                                     "malformed_request", "bad_path",
                                     "no_route",          "failed_rule",
                                     "no_backend",        "no_endpoint",
                                     "breaker_open",      "retry_budget",
                                     "out_of_resources",  "overloaded",
                                     "too_costly",        "backend_unreachable",
                                     "connect_timeout",   "backend_refused",
                                     "backend_reset",     "malformed_response",
                                     "attempt_timeout",   "request_timeout",
                                     "idle_timeout"});

}  // namespace cuttle::filters::error_pages
