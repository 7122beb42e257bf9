#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "proxy/http/arena.h"
#include "proxy/http/syntax.h"

namespace cuttle::http {

// For a head or for trailers, from either side.
inline constexpr size_t kMaxHeadBytes = size_t{64} << 10;
inline constexpr size_t kMaxHeaderCount = 256;

// The names that the proxy acts on, recognized once so that nothing later compares text.
enum class Field : uint8_t {
  kOther,

  // These describe one connection or one message's framing. A codec reads them into the head's own
  // members and writes its own: it never copies them.
  kConnection,
  kContentLength,
  kHost,
  kHttp2Settings,
  kKeepAlive,
  // A look-alike of one of the others, such as Transfer_Encoding. It is dropped.
  kPerHopLookalike,
  kProxyAuthenticate,
  kProxyAuthorization,
  kProxyConnection,
  kTe,
  kTransferEncoding,
  kUpgrade,

  kAuthorization,
  kCdnLoop,
  kContentType,
  kCookie,
  kDate,
  kExpect,
  kGrpcTimeout,
  kXForwardedFor,
  kXForwardedHost,
  kXForwardedPort,
  kXForwardedProto,
  kXRealIp,
  // A look-alike of one of those five.
  kForwardedLookalike,
  // Whatever else speaks of the original request: Forwarded, any other X-Forwarded-*,
  // X-Original-URL, X-Rewrite-URL, and their look-alikes.
  kOtherForwarded,
  // X-Auth-Principal, -Subject, -Role, -Roles and -Scopes, and their look-alikes.
  kIdentity,
};

// Whether two names differ only in case and in their punctuation, as X-Tenant, X_Tenant and
// X.Tenant do. CGI and its heirs (PHP, WSGI, Rack) give such headers one variable.
bool AreLookalikes(std::string_view a, std::string_view b);

Field Classify(std::string_view name);

constexpr bool IsPerHop(Field field) {
  return field >= Field::kConnection && field <= Field::kUpgrade;
}

constexpr bool IsForwarded(Field field) {
  return field >= Field::kXForwardedFor && field <= Field::kOtherForwarded;
}

struct Header {
  std::string_view name;
  std::string_view value;
  Field field;
  // Its sender kept it out of HPACK's table, and so must we (RFC 7541, section 7.1.3).
  bool sensitive = false;
};

// Header fields in their order and spelling. The text is borrowed: from the request's arena, from
// a route that the request pins, or from input for the length of one callback.
class Headers {
 public:
  Headers() {}  // NOLINT(modernize-use-equals-default): as Arena's.

  [[nodiscard]] auto begin() const { return list_.begin(); }
  [[nodiscard]] auto end() const { return list_.end(); }
  [[nodiscard]] size_t size() const { return list_.size(); }

  void Add(std::string_view name, std::string_view value) { Add(name, value, Classify(name)); }
  void Add(std::string_view name, std::string_view value, Field field, bool sensitive = false) {
    list_.push_back({name, value, field, sensitive});
    present_ |= Bit(field);
  }

  // Adds all of `others`, with their text copied to `arena`.
  void AddCopies(const Headers& others, Arena& arena);

  [[nodiscard]] bool Has(Field field) const { return (present_ & Bit(field)) != 0; }

  // The first value.
  [[nodiscard]] std::optional<std::string_view> Get(Field field) const;
  [[nodiscard]] std::optional<std::string_view> Get(std::string_view name) const;

  // All values as one. They are copied to `arena` only if there are several.
  [[nodiscard]] std::optional<std::string_view> Joined(std::string_view name, Arena& arena,
                                                       std::string_view separator = ",") const;

  // Whether one of the comma-separated values is `token`, in any case.
  [[nodiscard]] bool HasToken(Field field, std::string_view token) const;

  void Remove(Field field);
  void Remove(std::string_view name);
  // The removal that routes and filters use. It leaves CDN-Loop alone (RFC 8586, section 2).
  void RemoveLookalikes(std::string_view name);

 private:
  static constexpr uint32_t Bit(Field field) { return uint32_t{1} << static_cast<int>(field); }

  template <typename Predicate>
  void RemoveIf(Predicate predicate);

  uint32_t present_ = 0;
  absl::InlinedVector<Header, 23> list_;
};

// The value of the first cookie of this name.
std::optional<std::string_view> FindCookie(const Headers& headers, std::string_view name);

}  // namespace cuttle::http
