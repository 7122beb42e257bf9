#include "agent/source/networks.h"

#include <arpa/inet.h>

#include <array>
#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace cuttle::source {
namespace {

struct Ip {
  absl::uint128 value = 0;
  int bits = 0;
};

std::optional<Ip> ParseIp(std::string_view text) {
  const bool v6 = absl::StrContains(text, ':');
  std::array<uint8_t, 16> bytes{};
  const std::string address(absl::StripAsciiWhitespace(text));
  if (inet_pton(v6 ? AF_INET6 : AF_INET, address.c_str(), bytes.data()) != 1) return std::nullopt;
  Ip ip{.bits = v6 ? 128 : 32};
  for (int i = 0; i < ip.bits / 8; ++i) ip.value = ip.value << 8 | bytes[i];
  return ip;
}

std::string Cidr(Ip ip, int prefix) {
  std::array<uint8_t, 16> bytes{};
  for (int i = ip.bits / 8 - 1; i >= 0; --i, ip.value >>= 8) {
    bytes[i] = static_cast<uint8_t>(ip.value & 0xFF);
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(ip.bits == 128 ? AF_INET6 : AF_INET, bytes.data(), text.data(), text.size());
  return absl::StrCat(text.data(), "/", prefix);
}

std::vector<std::string> Cover(Ip from, const Ip& to) {
  std::vector<std::string> blocks;
  while (true) {
    // The widest block that starts here and ends within the range.
    int prefix = from.bits;
    absl::uint128 mask = 0;
    for (absl::uint128 wider = 1;
         prefix > 0 && (from.value & wider) == 0 && (from.value | wider) <= to.value;
         wider = wider << 1 | 1) {
      mask = wider;
      --prefix;
    }
    blocks.push_back(Cidr(from, prefix));
    if ((from.value | mask) == to.value) return blocks;
    from.value += mask + 1;
  }
}

}  // namespace

std::vector<std::string> ToCidrs(std::string_view text) {
  const size_t mark = text.find_first_of("/-");
  const std::optional<Ip> first = ParseIp(text.substr(0, mark));
  if (!first) return {};
  if (mark == text.npos) return {Cidr(*first, first->bits)};
  const std::string_view rest = text.substr(mark + 1);
  if (text[mark] == '/') {
    int prefix = 0;
    if (!absl::SimpleAtoi(rest, &prefix) || prefix < 0 || prefix > first->bits) return {};
    return {Cidr(*first, prefix)};
  }
  const std::optional<Ip> last = ParseIp(rest);
  if (!last || last->bits != first->bits || last->value < first->value) return {};
  return Cover(*first, *last);
}

}  // namespace cuttle::source
