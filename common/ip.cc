#include "common/ip.h"

#include <arpa/inet.h>

#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace cuttle {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr __uint128_t kMappedPrefix = __uint128_t{0xffff} << 32;

__uint128_t LowBits(int count) { return count == 0 ? 0 : ~__uint128_t{0} >> (128 - count); }

__uint128_t SwapBytes(__uint128_t value) {
  return __uint128_t{__builtin_bswap64(value)} << 64 | __builtin_bswap64(value >> 64);
}

}  // namespace

std::optional<Ip> Ip::Parse(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated = {};
  if (text.size() >= terminated.size() || absl::StrContains(text, '\0')) return std::nullopt;
  text.copy(terminated.data(), text.size());

  if (in_addr v4; inet_pton(AF_INET, terminated.data(), &v4) == 1) {
    return Ip{.bits = ntohl(v4.s_addr)};
  }
  if (Bytes v6; inet_pton(AF_INET6, terminated.data(), v6.data()) == 1) return FromBytes(v6);
  return std::nullopt;
}

Ip Ip::FromBytes(const Bytes& bytes) {
  const __uint128_t bits = SwapBytes(std::bit_cast<__uint128_t>(bytes));
  return bits >> 32 == 0xffff ? Ip{.bits = bits - kMappedPrefix} : Ip{.v6 = true, .bits = bits};
}

Ip::Bytes Ip::ToBytes() const {
  return std::bit_cast<Bytes>(SwapBytes(v6 ? bits : kMappedPrefix + bits));
}

std::string Ip::ToString() const {
  const Bytes bytes = ToBytes();
  // inet_ntop would call sprintf, and this may run for each request.
  if (!v6) return absl::StrCat(+bytes[12], ".", +bytes[13], ".", +bytes[14], ".", +bytes[15]);
  std::array<char, INET6_ADDRSTRLEN> text = {};
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

bool Ip::is_local() const {
  // :: and fe80::/10, or 0.0.0.0/8 and 169.254.0.0/16.
  return is_loopback() || (v6 ? bits == 0 || First(10).bits >> 112 == 0xfe80
                              : bits >> 24 == 0 || bits >> 16 == 0xa9fe);
}

Ip Ip::First(int prefix) const { return {v6, bits & ~LowBits(width() - prefix)}; }

Ip Ip::Last(int prefix) const { return {v6, bits | LowBits(width() - prefix)}; }

std::optional<IpRange> IpRange::ParseCidr(std::string_view text) {
  return text.find_first_of("+- \t\n\v\f\r") == text.npos ? Parse(text) : std::nullopt;
}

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

std::vector<std::string> IpRange::ToCidrs() const {
  std::vector<std::string> blocks;
  for (Ip from = first;; ++from.bits) {
    // The widest block that starts here and ends within the range.
    int prefix = 0;
    while (from.First(prefix) != from || from.Last(prefix) > last) ++prefix;
    blocks.push_back(absl::StrCat(from.ToString(), "/", prefix));
    from = from.Last(prefix);
    if (from == last) return blocks;
  }
}

}  // namespace cuttle
