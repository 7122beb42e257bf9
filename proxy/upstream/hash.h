#pragma once

#include <cstdint>
#include <string_view>

#include "proxy/io/address.h"

// Hashes that every replica and every release must agree on, since clients' stickiness rests on
// them. Abseil's differ from run to run. They are not secure, and need not be.
namespace cuttle::upstream {

// The finalizer of SplitMix64.
constexpr uint64_t Mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// FNV-1a, mixed.
constexpr uint64_t StableHash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return Mix(hash);
}

inline uint64_t StableHash(const io::Address& address) {
  const io::Address::Bytes& ip = address.bytes();
  return Mix(StableHash({reinterpret_cast<const char*>(ip.data()), ip.size()}) + address.port());
}

// Tells clients apart. One machine usually has a whole IPv6 /64.
inline uint64_t ClientId(const io::Address& client) {
  const io::Address::Bytes& ip = client.bytes();
  return StableHash({reinterpret_cast<const char*>(ip.data()), client.is_v4() ? ip.size() : 8});
}

}  // namespace cuttle::upstream
