#include "filters/common/ip.h"

#include <arpa/inet.h>

#include <array>
#include <cstdint>

namespace cuttle::filters {
namespace {

__uint128_t LowBits(int count) { return count == 0 ? 0 : ~__uint128_t{0} >> (128 - count); }

}  // namespace

std::optional<Ip> Ip::Parse(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated = {};
  if (text.size() >= terminated.size() || text.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  text.copy(terminated.data(), text.size());

  Ip ip{.v6 = text.find(':') != std::string_view::npos};
  std::array<uint8_t, 16> bytes = {};
  if (inet_pton(ip.v6 ? AF_INET6 : AF_INET, terminated.data(), bytes.data()) != 1) {
    return std::nullopt;
  }
  for (int i = 0; i < ip.width() / 8; ++i) ip.bits = ip.bits << 8 | bytes[i];
  if (ip.bits >> 32 == 0xffff) return Ip{.bits = ip.bits & LowBits(32)};
  return ip;
}

Ip Ip::First(int prefix) const { return {v6, bits & ~LowBits(width() - prefix)}; }

Ip Ip::Last(int prefix) const { return {v6, bits | LowBits(width() - prefix)}; }

}  // namespace cuttle::filters
