#include "proxy/io/address.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace cuttle::io {
namespace {

constexpr std::array<uint8_t, 12> kMappedPrefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

template <typename T>
std::span<const uint8_t> BytesOf(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

std::optional<uint16_t> ParseNumber(std::string_view text) {
  uint16_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace

Address::Address(std::span<const uint8_t> ip, uint16_t port) : port_(port) {
  std::ranges::copy(kMappedPrefix, bytes_.begin());
  std::ranges::copy(ip, bytes_.end() - ip.size());
}

Address::Address(const sockaddr& address) {
  if (address.sa_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
    *this = Address(BytesOf(v4.sin_addr), ntohs(v4.sin_port));
  } else {
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
    *this = Address(BytesOf(v6.sin6_addr), ntohs(v6.sin6_port));
  }
}

std::optional<Address> Address::ParseIp(std::string_view text, uint16_t port) {
  const std::optional<Ip> ip = Ip::Parse(text);
  return ip ? std::optional(Address(ip->ToBytes(), port)) : std::nullopt;
}

std::optional<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<uint16_t> port = ParseNumber(text.substr(colon + 1));
  if (!port) return std::nullopt;
  const std::string_view host = text.substr(0, colon);
  if (host.empty()) return Address().WithPort(*port);
  if (host == "localhost") return ParseIp("127.0.0.1", *port);
  if (host.starts_with('[') && host.ends_with(']')) {
    return ParseIp(host.substr(1, host.size() - 2), *port);
  }
  if (host.find(':') != std::string_view::npos) return std::nullopt;
  return ParseIp(host, *port);
}

SocketAddress Address::ToSocketAddress() const {
  SocketAddress address;
  if (is_v4()) {
    address.v4 = {.sin_family = AF_INET, .sin_port = htons(port_)};
    std::memcpy(&address.v4.sin_addr, &bytes_[kMappedPrefix.size()], sizeof(in_addr));
    address.size = sizeof(sockaddr_in);
  } else {
    address.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port_)};
    std::memcpy(&address.v6.sin6_addr, bytes_.data(), sizeof(in6_addr));
  }
  return address;
}

std::string Address::ToString() const {
  return is_v4() ? absl::StrCat(IpToString(), ":", port_)
                 : absl::StrCat("[", IpToString(), "]:", port_);
}

bool Networks::Add(std::string_view cidr) {
  const std::optional<IpRange> range = IpRange::ParseCidr(cidr);
  if (range) ranges_.push_back(*range);
  return range.has_value();
}

bool Networks::Contains(const Address& address) const {
  return std::ranges::any_of(ranges_,
                             [&](const IpRange& range) { return range.Contains(address.ip()); });
}

}  // namespace cuttle::io
