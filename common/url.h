#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

// The agent decides whom a tenant may call, and the proxy makes the call, so both must find the
// same host in a URL. Splitting decodes, normalizes and copies nothing: it gives views of the
// input.
namespace cuttle {

// The host of "host[:port]" as it is written, or nothing if that is malformed.
std::optional<std::string_view> HostOf(std::string_view authority);

struct Url {
  // Checks nothing. Text without "scheme://" begins with its authority, as "host:port" does.
  static Url Split(std::string_view text);

  // The port, or else `default_port`. Nothing if that is zero, or if the authority is malformed,
  // lacks a host or has a user's name.
  [[nodiscard]] std::optional<uint16_t> ValidPort(uint16_t default_port = 0) const;

  std::string_view scheme;
  std::string_view authority;
  // Without the brackets of an IPv6 address.
  std::string_view host;
  // The path and the query.
  std::string_view target;
};

// Escapes all but letters, digits and "-._~", for one segment of a path or one value of a query.
std::string PercentEncode(std::string_view text);

// An address as an administrator writes it, split at its last colon. The host is not checked.
struct HostPort {
  // Nothing if it does not end in a port, which may be 0.
  static std::optional<HostPort> Split(std::string_view address);

  // With the brackets of an IPv6 address.
  std::string_view host;
  uint16_t port = 0;
};

std::string JoinHostPort(std::string_view host, const absl::AlphaNum& port);
std::string_view Unbracketed(std::string_view host);

// Says what is wrong with an address flag, or returns "" if it is "host:port", "[v6]:port" or
// ":port". The host is not resolved.
std::string CheckAddress(const std::string& address);

}  // namespace cuttle
