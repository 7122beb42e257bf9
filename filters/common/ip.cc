#include "filters/common/ip.h"

#include <arpa/inet.h>

#include <array>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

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

std::optional<IpRange> IpRange::Parse(std::string_view text) {
  const size_t mark = text.find_first_of("/-");
  const std::optional<Ip> ip = Ip::Parse(absl::StripAsciiWhitespace(text.substr(0, mark)));
  if (!ip) return std::nullopt;
  if (mark == std::string_view::npos) return IpRange{*ip, *ip};

  const std::string_view rest = absl::StripAsciiWhitespace(text.substr(mark + 1));
  if (text[mark] == '-') {
    const std::optional<Ip> last = Ip::Parse(rest);
    if (!last || last->v6 != ip->v6 || *last < *ip) return std::nullopt;
    return IpRange{*ip, *last};
  }
  int prefix = 0;
  if (!absl::SimpleAtoi(rest, &prefix) || prefix < 0) return std::nullopt;
  // "::ffff:10.0.0.0/104" is 10.0.0.0/8.
  if (!ip->v6 && text.find(':') != std::string_view::npos) prefix -= 96;
  if (prefix < 0 || prefix > ip->width()) return std::nullopt;
  return IpRange{ip->First(prefix), ip->Last(prefix)};
}

}  // namespace cuttle::filters
