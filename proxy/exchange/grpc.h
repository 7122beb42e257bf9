#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "proxy/http/cause.h"
#include "proxy/http/message.h"

// The little that a proxy needs to know of gRPC. The rest of it is just HTTP/2.
namespace cuttle::exchange {

// For a message whose type is gRPC's: the suffix of that, such as "+proto", which may be empty.
std::optional<std::string_view> GrpcFormat(const http::Headers& headers);

// gRPC-Web is not, unless it has been translated: its status travels in the body.
inline bool IsGrpc(const http::RequestHead& request) {
  return GrpcFormat(request.headers).has_value();
}

// The grpc-timeout header, if it is there and well-formed.
std::optional<std::chrono::nanoseconds> GrpcTimeout(const http::Headers& request);

// Adds grpc-status and grpc-message, to trailers or to a trailers-only head.
void AddGrpcStatus(http::Cause cause, std::string_view message, http::Headers& headers);

// Turns a filter's refusal into a trailers-only head that means the same.
void ToGrpcRefusal(http::ResponseHead& head);

}  // namespace cuttle::exchange
