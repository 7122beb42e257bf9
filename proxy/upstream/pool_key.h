#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "proxy/io/address.h"

namespace cuttle::upstream {

// Connections with equal keys can stand in for each other.
struct PoolKey {
  io::Address address;
  bool http2 = false;
  // The fingerprint of the TLS settings. Empty for plain text.
  std::string tls;
  // Zero for the pool that all clients share.
  uint64_t private_id = 0;

  friend bool operator==(const PoolKey&, const PoolKey&) = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const PoolKey& key) {
    return Hash::combine(std::move(hash), key.address, key.http2, key.tls, key.private_id);
  }
};

}  // namespace cuttle::upstream
