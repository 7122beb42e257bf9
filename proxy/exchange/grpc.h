#pragma once

#include <chrono>
#include <optional>

#include "proxy/http/cause.h"
#include "proxy/http/message.h"

// The little that a proxy needs to know of gRPC. The rest of it is just HTTP/2.
namespace cuttle::exchange {

// gRPC-Web is not: its status travels in the body.
bool IsGrpc(const http::RequestHead& request);

// The grpc-timeout header, if it is there and well-formed.
std::optional<std::chrono::nanoseconds> GrpcTimeout(const http::Headers& request);

// Adds grpc-status and grpc-message, to trailers or to a trailers-only head.
void AddGrpcStatus(http::Cause cause, http::Headers& headers);

// Turns a filter's refusal into a trailers-only head that means the same.
void ToGrpcRefusal(http::ResponseHead& head);

}  // namespace cuttle::exchange
