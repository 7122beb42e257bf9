#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuttle::tls {

// Kinds of certificate key, as bits.
enum KeyType : uint8_t {
  kRsa = 1,
  kP256 = 2,
  kP384 = 4,
  kP521 = 8,
  kEd25519 = 16,
};

// What decides where a TLS connection goes. It is read before any TLS library sees the bytes, so
// that passthrough and termination can share a port, and certificates are chosen in one way
// whichever library is linked.
struct ClientHello {
  enum class Result : uint8_t { kIncomplete, kMalformed, kComplete };

  Result result = Result::kIncomplete;
  // Lower case. Empty if there is none.
  std::string server_name;
  // The keys whose signatures the client accepts.
  uint8_t key_types = 0;
};

// `input` is a connection's first bytes. A hello may take 32 KiB, in up to 128 records.
ClientHello ParseClientHello(std::string_view input);

}  // namespace cuttle::tls
