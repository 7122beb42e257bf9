#pragma once

#include <array>
#include <string_view>

#include "absl/strings/match.h"

// For filters that change the body of a response.
namespace cuttle::filters {

// They hold only for the very bytes that the backend sent.
inline constexpr auto kHeadersOfTheBytes = std::to_array<std::string_view>(
    {"accept-ranges", "content-digest", "content-md5", "digest", "repr-digest"});

// gRPC-Web too. Such a body is framed messages, and its client can read nothing else.
inline bool IsGrpc(std::string_view content_type) {
  return absl::StartsWithIgnoreCase(content_type, "application/grpc");
}

}  // namespace cuttle::filters
