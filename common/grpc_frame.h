#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "google/protobuf/message_lite.h"

// The body of a unary gRPC call, for code that sends one as plain HTTP/2.
namespace cuttle {

// A byte that says "not compressed", and the length.
inline std::string GrpcPrefix(size_t size) {
  return {'\0', static_cast<char>(size >> 24), static_cast<char>(size >> 16),
          static_cast<char>(size >> 8), static_cast<char>(size)};
}

inline std::string ToGrpcBody(const google::protobuf::MessageLite& message) {
  return GrpcPrefix(message.ByteSizeLong()) + message.SerializeAsString();
}

// False unless `body` is exactly one uncompressed message.
inline bool ParseGrpcBody(std::string_view body, google::protobuf::MessageLite& message) {
  constexpr size_t kPrefixBytes = 5;
  return body.size() >= kPrefixBytes && body.starts_with(GrpcPrefix(body.size() - kPrefixBytes)) &&
         message.ParseFromString(body.substr(kPrefixBytes));
}

}  // namespace cuttle
