#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuttle {

// An IP address as a number. All of IPv4 sorts before IPv6. An IPv4-mapped address, such as
// "::ffff:1.2.3.4", is the IPv4 address.
struct Ip {
  // In network order, and IPv4 in its mapped form.
  using Bytes = std::array<uint8_t, 16>;

  static std::optional<Ip> Parse(std::string_view text);
  static Ip FromBytes(const Bytes& bytes);

  [[nodiscard]] Bytes ToBytes() const;
  // One spelling for each address.
  [[nodiscard]] std::string ToString() const;

  [[nodiscard]] bool is_loopback() const { return v6 ? bits == 1 : bits >> 24 == 127; }
  // Whether it leads to this machine or its link: loopback, link-local or unspecified.
  [[nodiscard]] bool is_local() const;

  [[nodiscard]] int width() const { return v6 ? 128 : 32; }
  // The ends of the block with its first `prefix` bits, from 0 to width().
  [[nodiscard]] Ip First(int prefix) const;
  [[nodiscard]] Ip Last(int prefix) const;

  std::strong_ordering operator<=>(const Ip&) const = default;

  bool v6 = false;
  __uint128_t bits = 0;
};

// Addresses of one family, with both ends. So "::/0" holds no IPv4 address.
struct IpRange {
  // An address, or a block such as "10.0.0.0/8".
  static std::optional<IpRange> ParseCidr(std::string_view text);
  // Also "10.0.0.1-10.0.0.9", and allows space around each part.
  static std::optional<IpRange> Parse(std::string_view text);

  [[nodiscard]] bool Contains(const Ip& ip) const { return first <= ip && ip <= last; }
  // The fewest blocks that make it up.
  [[nodiscard]] std::vector<std::string> ToCidrs() const;

  bool operator==(const IpRange&) const = default;

  Ip first;
  Ip last;
};

}  // namespace cuttle
