#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "cuttle_filter.h"
#include "proxy/http/cause.h"
#include "proxy/http/message.h"
#include "proxy/upstream/directory.h"

namespace cuttle::filter {

// Where one config's call-outs may go.
struct CalloutPolicy {
  bool refuse_local = false;
  // Null for the system's.
  std::shared_ptr<const std::string> cas;
  // For CUTTLE_CALL_TO_BACKEND.
  std::shared_ptr<upstream::Cluster> backend;
};

// A call-out that has been checked and copied. Any thread may make one.
struct CalloutRequest {
  // Nothing if it is malformed.
  static std::optional<CalloutRequest> From(const cuttle_call& call, const CalloutPolicy& policy);
  // The same for a streaming gRPC call.
  static std::optional<CalloutRequest> ForStream(const cuttle_call& call,
                                                 const CalloutPolicy& policy);

  std::unique_ptr<http::Request> request;
  std::string body;
  // If this is null, it goes to `target`.
  std::shared_ptr<upstream::Cluster> cluster;
  upstream::Directory::Target target;
  io::Duration timeout = std::chrono::seconds(5);
  size_t max_body_bytes = size_t{1} << 20;
};

// Why a call-out has failed, as a filter is told it.
std::string_view CalloutError(http::Cause cause);

}  // namespace cuttle::filter
