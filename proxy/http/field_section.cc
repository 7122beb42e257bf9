#include "proxy/http/field_section.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/random/random.h"
#include "absl/strings/escaping.h"

namespace cuttle::http {
namespace {

constexpr auto kPseudoHeaders = std::to_array<std::string_view>(
    {":method", ":path", ":scheme", ":authority", ":protocol", ":status"});

// Zero for any other name.
uint8_t PseudoHeaderBit(std::string_view name) {
  const auto* const found = std::ranges::find(kPseudoHeaders, name);
  return found == kPseudoHeaders.end() ? 0 : 1 << (found - kPseudoHeaders.begin());
}

// RFC 9113, section 8.3.1: the scheme's usual port, an empty one and none are all the same.
bool SameAuthority(std::string_view a, std::string_view b, int64_t usual_port) {
  const std::optional<std::string_view> host = HostOf(a);
  const std::optional<std::string_view> other = HostOf(b);
  return host && other && EqualsIgnoringCase(*host, *other) &&
         ParseDecimal(PortOf(a)).value_or(usual_port) ==
             ParseDecimal(PortOf(b)).value_or(usual_port);
}

// RFC 8441, section 5. The client sends no key, and a server of HTTP/1.1 demands one.
void MakeWebSocketUpgrade(Request& request) {
  thread_local absl::InsecureBitGen random;
  const std::array<uint64_t, 2> nonce = {random(), random()};
  RequestHead& head = request.head;
  head.method = "GET";
  head.upgrade = "websocket";
  head.content_length = kUnknownLength;
  head.headers.Remove("sec-websocket-key");
  head.headers.Add("sec-websocket-key",
                   request.arena.Copy(absl::Base64Escape(
                       {reinterpret_cast<const char*>(nonce.data()), sizeof nonce})));
}

// A client may split the cookies, and many HTTP/1 servers would read only the first line.
void JoinCookies(Request& request) {
  Headers& headers = request.head.headers;
  const std::string_view cookies = headers.Joined("cookie", request.arena, "; ").value_or("");
  const bool sensitive = std::ranges::any_of(headers, [](const Header& header) {
    return header.field == Field::kCookie && header.sensitive;
  });
  headers.Remove(Field::kCookie);
  headers.Add("cookie", Trim(cookies), Field::kCookie, sensitive);
}

}  // namespace

void FieldSection::Add(std::string_view name, std::string_view value, Field field, bool sensitive) {
  RequestHead& head = request->head;
  // Counted as HTTP/1 would write it, so that the limit is the same for all.
  bytes += name.size() + value.size() + 4;
  const bool pseudo = name.starts_with(':');
  if (bytes > kMaxHeadBytes || (!pseudo && head.headers.size() == kMaxHeaderCount))
    too_large = true;
  if (too_large) return;

  value = request->arena.Copy(value);
  if (!pseudo) {
    head.headers.Add(request->arena.Copy(name), value, field, sensitive);
    if (field == Field::kContentLength) {
      head.content_length = ParseDecimal(value).value_or(kUnknownLength);
    }
    return;
  }
  pseudo_headers |= PseudoHeaderBit(name);
  if (name == ":method") {
    head.method = value;
  } else if (name == ":path") {
    head.SetTarget(value);
  } else if (name == ":scheme") {
    scheme = value;
  } else if (name == ":authority") {
    head.authority = value;
  } else if (name == ":protocol") {
    protocol = value;
  } else if (name == ":status") {
    status = static_cast<int>(ParseDecimal(value).value_or(0));
  }
}

bool FieldSection::FitsRequest(std::string_view name, std::string_view value, Field field) const {
  const Headers& before = request->head.headers;
  if (!IsFieldValue(value) || Trim(value).size() != value.size()) return false;
  if (name.starts_with(':')) {
    const uint8_t bit = PseudoHeaderBit(name);
    return bit != 0 && name != ":status" && (pseudo_headers & bit) == 0 && before.size() == 0 &&
           !value.empty() && value.find_first_of(" \t") == std::string_view::npos &&
           (name != ":method" || IsToken(value));
  }
  if (!IsToken(name) || !std::ranges::equal(name, name, {}, ToLower)) return false;
  if (field == Field::kContentLength) return !before.Has(field) && ParseDecimal(value).has_value();
  if (field == Field::kHost) return !before.Has(field) && !value.empty();
  if (field == Field::kTe) return EqualsIgnoringCase(value, "trailers");
  return !IsConnectionSpecific(field);
}

std::optional<Cause> FieldSection::CompleteRequest(Version version, bool end) {
  RequestHead& head = request->head;
  head.version = version;
  if (too_large) return Cause::kHeadTooLarge;
  if (malformed || head.method.empty()) return Cause::kMalformedRequest;
  if (head.method == "CONNECT") {
    if (!EqualsIgnoringCase(protocol, "websocket")) return Cause::kConnectMethod;
    if (end) return Cause::kMalformedRequest;
    MakeWebSocketUpgrade(*request);
  } else if (!protocol.empty()) {
    return Cause::kMalformedRequest;
  }
  head.https_target = EqualsIgnoringCase(scheme, "https");
  if (!head.https_target && !EqualsIgnoringCase(scheme, "http")) return Cause::kMalformedRequest;
  if (const std::optional<std::string_view> host = head.headers.Get(Field::kHost)) {
    if (head.authority.empty()) head.authority = *host;
    if (!SameAuthority(head.authority, *host, head.https_target ? 443 : 80)) {
      return Cause::kMalformedRequest;
    }
  }
  const bool about_server = head.method == "OPTIONS" && head.path == "*" && head.query.empty();
  if (head.authority.empty() || (!head.path.starts_with('/') && !about_server) ||
      (end && head.content_length > 0)) {
    return Cause::kMalformedRequest;
  }
  // An HTTP/1 server may answer 411 to these without a length.
  if (end && (head.method == "POST" || head.method == "PUT" || head.method == "PATCH")) {
    head.content_length = 0;
  }
  if (head.headers.Has(Field::kCookie)) JoinCookies(*request);
  return std::nullopt;
}

bool IsConnectionSpecific(Field field) {
  return field == Field::kConnection || field == Field::kKeepAlive ||
         field == Field::kProxyConnection || field == Field::kTe ||
         field == Field::kTransferEncoding || field == Field::kUpgrade;
}

}  // namespace cuttle::http
