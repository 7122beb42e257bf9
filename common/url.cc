#include "common/url.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/charset.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "common/ip.h"

namespace cuttle {
namespace {

constexpr absl::CharSet kUnreserved = absl::CharSet::AsciiAlphanumerics() | absl::CharSet("-._~");

std::optional<uint16_t> ParsePort(std::string_view digits) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc() || end != digits.end() || digits.size() > 18) return std::nullopt;
  return port;
}

}  // namespace

std::optional<std::string_view> HostOf(std::string_view authority) {
  size_t end = 0;
  if (authority.starts_with('[')) {
    end = authority.find(']');
    const std::string_view ip = authority.substr(1, end - 1);
    if (end == authority.npos || !absl::StrContains(ip, ':') || !Ip::Parse(ip)) return std::nullopt;
    ++end;
  } else {
    // Narrower than RFC 3986: no name in DNS needs escapes or commas, and backends read them in
    // ways of their own.
    while (end < authority.size() && kUnreserved.contains(authority[end])) ++end;
  }
  // No name in DNS is longer, and a lookup hashes each of its suffixes.
  if (end > 255) return std::nullopt;
  const std::string_view port = authority.substr(end);
  if (end == 0 && !port.empty()) return std::nullopt;
  if (port.empty() || port == ":" || (port[0] == ':' && ParsePort(port.substr(1)))) {
    return authority.substr(0, end);
  }
  return std::nullopt;
}

Url Url::Split(std::string_view text) {
  Url url;
  text = text.substr(0, text.find('#'));
  if (const std::string_view scheme = text.substr(0, text.find_first_of(":/?"));
      !scheme.empty() && text.substr(scheme.size()).starts_with("://")) {
    url.scheme = scheme;
    text.remove_prefix(scheme.size() + 3);
  }
  url.authority = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(url.authority.size());

  const std::string_view host = url.authority.substr(url.authority.rfind('@') + 1);
  const size_t bracket = host.starts_with('[') ? host.find(']') : host.npos;
  url.host = bracket != host.npos ? host.substr(1, bracket - 1) : host.substr(0, host.find(':'));
  return url;
}

std::optional<uint16_t> Url::ValidPort(uint16_t default_port) const {
  const size_t host_size = HostOf(authority).value_or("").size();
  if (host_size == 0) return std::nullopt;
  const std::string_view digits = authority.substr(std::min(host_size + 1, authority.size()));
  const uint16_t port = ParsePort(digits).value_or(default_port);
  return port != 0 ? std::optional(port) : std::nullopt;
}

std::string PercentEncode(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (kUnreserved.contains(c)) {
      out += c;
    } else {
      absl::StrAppendFormat(&out, "%%%02X", static_cast<unsigned char>(c));
    }
  }
  return out;
}

std::optional<HostPort> HostPort::Split(std::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == address.npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port > UINT16_MAX)
    return std::nullopt;
  return HostPort{address.substr(0, colon), static_cast<uint16_t>(port)};
}

std::string JoinHostPort(std::string_view host, const absl::AlphaNum& port) {
  return absl::StrContains(host, ':') ? absl::StrCat("[", host, "]:", port)
                                      : absl::StrCat(host, ":", port);
}

std::string_view Unbracketed(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

std::string CheckAddress(const std::string& address) {
  if (const std::optional<HostPort> parts = HostPort::Split(address)) {
    const std::string_view host = parts->host;
    if (Unbracketed(host) != host || host.find_first_of(":/[] ") == host.npos) return "";
  }
  return absl::StrCat("'", address, "' is not an address. Write HOST:PORT, [IPV6]:PORT or :PORT.");
}

}  // namespace cuttle
