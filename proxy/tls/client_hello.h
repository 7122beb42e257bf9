#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cuttle::tls {

// What decides where a TLS connection goes. It is read before BoringSSL sees the bytes, so that
// passthrough and termination can share a port.
struct ClientHello {
  enum class Result : uint8_t { kIncomplete, kMalformed, kComplete };

  Result result = Result::kIncomplete;
  // Lower case. Empty if there is none.
  std::string server_name;
};

// In lower case, without the dot of the root. Nothing if it cannot be a name.
std::optional<std::string> CanonicalServerName(std::string_view name);

// `input` is a connection's first bytes. A hello may take 32 KiB, in up to 128 records.
ClientHello ParseClientHello(std::string_view input);

}  // namespace cuttle::tls
