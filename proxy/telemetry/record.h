#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "proxy/io/address.h"
#include "proxy/telemetry/trace_context.h"

namespace cuttle::telemetry {

// A finished request, for the access log and for its span. What is not known is empty.
//
// It has no query and no credential, since either may be a secret.
struct Record {
  std::string_view client;
  std::string_view protocol;
  std::string_view scheme;
  std::string_view method;
  std::string_view host;
  std::string_view path;
  // As it is sent on before any rewrite, if that differs from the normalized `path`.
  std::string_view raw_path;
  std::string_view user_agent;
  std::string_view request_id;

  // Zero if the client left before it had one.
  int status = 0;
  // Why Cuttle answered, or cut the answer short; and the filter, if one did.
  std::string_view cause;
  std::string_view filter;

  std::string_view gateway;
  std::string_view route;
  std::string_view rule;
  std::string_view backend;
  // The last one that was tried.
  io::Address endpoint;
  int attempts = 0;

  std::chrono::nanoseconds duration = {};
  // Until the head of the backend's response.
  std::optional<std::chrono::nanoseconds> backend_wait;
  // Of the bodies.
  int64_t request_bytes = 0;
  int64_t response_bytes = 0;
  const TraceContext* trace = nullptr;
  // Empty for the usual one.
  std::string_view span_name;
};

}  // namespace cuttle::telemetry
