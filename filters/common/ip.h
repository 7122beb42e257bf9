#pragma once

#include <compare>
#include <optional>
#include <string_view>

namespace cuttle::filters {

// An IP address as a number. All of IPv4 sorts before IPv6.
struct Ip {
  // "::ffff:1.2.3.4" is the IPv4 address.
  static std::optional<Ip> Parse(std::string_view text);

  [[nodiscard]] int width() const { return v6 ? 128 : 32; }
  // The ends of the block with its first `prefix` bits, from 0 to width().
  [[nodiscard]] Ip First(int prefix) const;
  [[nodiscard]] Ip Last(int prefix) const;

  std::strong_ordering operator<=>(const Ip&) const = default;

  bool v6 = false;
  __uint128_t bits = 0;
};

struct IpRange {
  // An address, a block such as "10.0.0.0/8", or "10.0.0.1-10.0.0.9".
  static std::optional<IpRange> Parse(std::string_view text);

  Ip first;
  Ip last;
};

}  // namespace cuttle::filters
