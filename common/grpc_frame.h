#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "google/protobuf/message_lite.h"

// The framing of gRPC's messages, for code that makes calls as plain HTTP/2.
namespace cuttle {

inline constexpr size_t kGrpcPrefixBytes = 5;

// A byte that says "not compressed", and the length.
inline std::string GrpcPrefix(size_t size) {
  return {'\0', static_cast<char>(size >> 24), static_cast<char>(size >> 16),
          static_cast<char>(size >> 8), static_cast<char>(size)};
}

// `data` must start with a whole prefix.
inline size_t GrpcMessageSize(std::string_view data) {
  size_t size = 0;
  for (const unsigned char byte : data.substr(1, kGrpcPrefixBytes - 1)) size = (size << 8) | byte;
  return size;
}

inline std::string ToGrpcBody(const google::protobuf::MessageLite& message) {
  return GrpcPrefix(message.ByteSizeLong()) + message.SerializeAsString();
}

// False unless `body` is exactly one uncompressed message.
inline bool ParseGrpcBody(std::string_view body, google::protobuf::MessageLite& message) {
  return body.size() >= kGrpcPrefixBytes &&
         body.starts_with(GrpcPrefix(body.size() - kGrpcPrefixBytes)) &&
         message.ParseFromString(body.substr(kGrpcPrefixBytes));
}

}  // namespace cuttle
