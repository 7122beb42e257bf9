#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/json.h"
#include "filters/common/config_reader.h"
#include "filters/common/principal.h"
#include "filters/sdk/cuttle_sdk.h"

// The answers with which filters refuse a request. Their shapes are Octopus's, as clients parse
// them. A hook ends with `return ReplyError(...)`.
namespace cuttle::filters {

enum class ErrorFormat { kJson, kText };

// The key "errorFormat": "json", the default, or "text".
ErrorFormat ReadErrorFormat(const ConfigReader& in);

struct ErrorReply {
  int status = 0;
  std::string_view error = {};
  std::string_view message = {};
  // More members of the JSON object.
  // A map, or null.
  json::Node details = {};
  std::vector<sdk::Header> headers = {};
};

// {"error", "message", details...}, or as text the message alone.
sdk::Verdict ReplyError(sdk::Exchange x, ErrorFormat format, ErrorReply reply);

// 401. `challenge` is for WWW-Authenticate, and may be empty.
sdk::Verdict ReplyUnauthorized(sdk::Exchange x, ErrorFormat format, std::string_view provider,
                               std::string_view challenge,
                               std::string_view message = "Authentication required");
// 403, likewise.
sdk::Verdict ReplyForbidden(sdk::Exchange x, ErrorFormat format, const Principal& principal,
                            std::string_view challenge, std::string_view message);
// 429, with Retry-After and X-RateLimit-*.
sdk::Verdict ReplyRateLimited(sdk::Exchange x, ErrorFormat format, int64_t limit,
                              int64_t retry_after_seconds);

}  // namespace cuttle::filters
