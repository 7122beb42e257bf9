#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/io/address.h"

// The PROXY protocol, versions 1 and 2, by which a balancer says whose connection it is relaying.
namespace cuttle::io {

struct ProxyHeader {
  enum class Result : uint8_t { kIncomplete, kMalformed, kComplete };

  Result result = Result::kIncomplete;
  size_t size = 0;
  // Unset if the balancer speaks for itself, as it does in a health check.
  std::optional<Address> source;
  std::optional<Address> destination;
};

ProxyHeader ParseProxyHeader(std::string_view input);

// `version` is 1 or 2.
std::string EncodeProxyHeader(int version, const Address& source, const Address& destination);

}  // namespace cuttle::io
