#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cuttle::explain {

// A request or a connection, as a client would make it from a URL.
struct Question {
  enum class Scheme : uint8_t { kHttp, kHttps, kTls, kTcp, kUdp };

  // Refuses only what no client could send. What a proxy would refuse is for TraceThrough to find.
  static absl::StatusOr<Question> Parse(std::string_view url, std::string_view method,
                                        std::span<const std::string> headers,
                                        std::string_view client_address);

  [[nodiscard]] bool is_request() const { return scheme <= Scheme::kHttps; }

  Scheme scheme = Scheme::kHttp;
  uint16_t port = 0;
  // The URL's host: a name in lower case, or an address in its usual spelling.
  std::string name;
  std::string address;
  // The head in HTTP/1.1.
  std::string head;
  // Empty if it is not known.
  std::string client_address;
};

}  // namespace cuttle::explain
