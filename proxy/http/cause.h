#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cuttle::http {

// Why the proxy answered a request itself, or cut its answer short.
enum class Cause : uint8_t {
  kMalformedRequest,
  kBadPath,
  kHeadTooLarge,
  kTargetTooLong,
  kHeadTimeout,
  kUnknownCoding,
  kUnknownVersion,
  kConnectMethod,
  kMisdirected,
  kLoop,
  kNoRoute,
  kFailedRule,
  kNoBackend,
  kNoEndpoint,
  kBreakerOpen,
  kRetryBudget,
  kOutOfResources,
  kOverloaded,
  kTooCostly,
  kUnreachable,
  kConnectTimeout,
  kRefused,
  kReset,
  kMalformedResponse,
  kAttemptTimeout,
  kRequestTimeout,
  kIdleTimeout,
  kGrpcDeadline,
  kFilterFailed,
  kFilterTimeout,
  kFilterReply,
};

struct CauseInfo {
  // The metric label.
  std::string_view name;
  int status;
  // The body, and the gRPC message. Anyone may read it, so it names nothing of the configuration.
  std::string_view text;
};

// In the order of the enum.
inline constexpr auto kCauses = std::to_array<CauseInfo>({
    {"malformed_request", 400, "The request is malformed or its framing is ambiguous.\n"},
    {"bad_path", 400, "The request's path is malformed or not allowed.\n"},
    {"head_too_large", 431, "The request's head is over 64 KiB or 256 fields.\n"},
    {"target_too_long", 414, "The request line is over 64 KiB.\n"},
    {"head_timeout", 408, "The request's head did not arrive in time.\n"},
    {"unknown_coding", 501, "The only transfer coding supported is chunked.\n"},
    {"unknown_version", 505, "This version of HTTP is not supported.\n"},
    {"connect_method", 405, "CONNECT is not supported.\n"},
    {"misdirected", 421, "This connection does not serve that host. Open another.\n"},
    {"loop_detected", 508, "The request has been through Cuttle 8 times. A route leads back.\n"},
    {"no_route", 404, "Route not found"},
    {"failed_rule", 500, "The route for this request is misconfigured. See its status.\n"},
    {"no_backend", 500, "The route for this request has no valid backend. See its status.\n"},
    {"no_endpoint", 503, "No healthy upstream available"},
    {"breaker_open", 503, "The backend's circuit breaker is open.\n"},
    {"retry_budget", 503, "The backend has failed, and its budget of retries is used up.\n"},
    {"out_of_resources", 503, "The gateway is out of sockets.\n"},
    {"overloaded", 503, "The gateway is overloaded. Try again shortly.\n"},
    {"too_costly", 503, "The request needs more processor time than it may use.\n"},
    {"backend_unreachable", 502, "The backend could not be reached.\n"},
    {"connect_timeout", 504, "Connecting to the backend timed out.\n"},
    {"backend_refused", 502, "The backend refused the request.\n"},
    {"backend_reset", 502, "The backend closed the connection before it had answered.\n"},
    {"malformed_response", 502, "The backend's answer is malformed or too large.\n"},
    {"attempt_timeout", 504, "The backend timeout expired.\n"},
    {"request_timeout", 504, "The request timeout expired.\n"},
    {"idle_timeout", 504, "The idle timeout expired.\n"},
    {"grpc_deadline", 504, "The call's deadline expired.\n"},
    {"filter_failed", 500, "A filter failed.\n"},
    {"filter_timeout", 504, "A filter did not answer in time.\n"},
    // The filter chooses the status and the text.
    {"filter_reply", 500, "A filter refused the request.\n"},
});
static_assert(kCauses.size() == static_cast<size_t>(Cause::kFilterReply) + 1);

// The log and filters also see these in place of a cause's name. Neither is a failure of ours.
inline constexpr std::string_view kClientLeft = "client_left";
inline constexpr std::string_view kRouteReply = "route_reply";

constexpr const CauseInfo& Describe(Cause cause) { return kCauses[static_cast<size_t>(cause)]; }

}  // namespace cuttle::http
