#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "proxy/http/arena.h"
#include "proxy/http/headers.h"
#include "proxy/io/memory.h"

namespace cuttle::http {

inline constexpr int64_t kUnknownLength = -1;

enum class Version : uint8_t { kHttp10, kHttp11, kHttp2, kHttp3 };

constexpr std::string_view NameOf(Version version) {
  if (version == Version::kHttp3) return "HTTP/3.0";
  if (version == Version::kHttp2) return "HTTP/2.0";
  return version == Version::kHttp11 ? "HTTP/1.1" : "HTTP/1.0";
}

// The head of a request, the same for every version of HTTP.
struct RequestHead {
  std::string_view method;
  // "host[:port]", as it was received.
  std::string_view authority;
  std::string_view path;
  // With its '?', or empty.
  std::string_view query;
  // The protocol that the client asks to switch to. After a 101 the bodies are the tunnel's bytes.
  // An extended CONNECT of HTTP/2 or HTTP/3 has this form too.
  std::string_view upgrade;
  int64_t content_length = kUnknownLength;
  // The client's.
  Version version = Version::kHttp11;
  // The request line had a whole URI, with the scheme https.
  bool https_target = false;
  Headers headers;

  void SetTarget(std::string_view target) {
    path = target.substr(0, target.find('?'));
    query = target.substr(path.size());
  }
};

// A head together with the memory that its views point into.
struct Request : io::Pooled {
  Request() {}  // NOLINT(modernize-use-equals-default): as Arena's.

  RequestHead head;
  // Null unless a filter has withheld something. A balancer may still hash that.
  std::unique_ptr<const RequestHead> before_withholding;
  Arena arena;
};

struct ResponseHead {
  int status = 0;
  // Empty for the usual one.
  std::string_view reason;
  std::string_view upgrade;
  // After HEAD or with 304, that of the body that is not sent.
  int64_t content_length = kUnknownLength;
  Headers headers;
  // From a backend: all of the body has been received already, and follows at once.
  bool body_at_hand = false;
  // Asks HTTP/1 to close the client's connection after this response.
  bool last = false;

  // The same head, with its text in `arena`.
  [[nodiscard]] ResponseHead CopyTo(Arena& arena) const {
    ResponseHead copy{status, arena.Copy(reason), arena.Copy(upgrade), content_length};
    copy.headers.AddCopies(headers, arena);
    copy.last = last;
    return copy;
  }

  // Whether another head follows.
  [[nodiscard]] bool interim() const { return status < 200 && status != 101; }
};

}  // namespace cuttle::http
