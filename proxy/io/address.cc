#include "proxy/io/address.h"

#include <arpa/inet.h>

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
  std::array<char, INET6_ADDRSTRLEN> terminated = {};
  if (text.size() >= terminated.size() || text.find('\0') != std::string_view::npos) {
    return std::nullopt;
  }
  std::ranges::copy(text, terminated.begin());
  if (in_addr v4; inet_pton(AF_INET, terminated.data(), &v4) == 1) {
    return Address(BytesOf(v4), port);
  }
  if (in6_addr v6; inet_pton(AF_INET6, terminated.data(), &v6) == 1) {
    return Address(BytesOf(v6), port);
  }
  return std::nullopt;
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

bool Address::is_v4() const {
  return std::equal(kMappedPrefix.begin(), kMappedPrefix.end(), bytes_.begin());
}

bool Address::is_unspecified() const {
  return std::all_of(bytes_.begin() + (is_v4() ? kMappedPrefix.size() : 0), bytes_.end(),
                     [](uint8_t byte) { return byte == 0; });
}

bool Address::is_loopback() const {
  return is_v4() ? bytes_[12] == 127
                 : bytes_ == Bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
}

bool Address::is_local() const {
  if (is_v4())
    return bytes_[12] == 0 || bytes_[12] == 127 || (bytes_[12] == 169 && bytes_[13] == 254);
  const in6_addr ip = ToSocketAddress().v6.sin6_addr;
  return IN6_IS_ADDR_UNSPECIFIED(&ip) || IN6_IS_ADDR_LOOPBACK(&ip) || IN6_IS_ADDR_LINKLOCAL(&ip);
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

std::string Address::IpToString() const {
  if (is_v4()) {
    return absl::StrCat(+bytes_[12], ".", +bytes_[13], ".", +bytes_[14], ".", +bytes_[15]);
  }
  std::array<char, INET6_ADDRSTRLEN> text = {};
  return inet_ntop(AF_INET6, bytes_.data(), text.data(), text.size());
}

std::string Address::ToString() const {
  return is_v4() ? absl::StrCat(IpToString(), ":", port_)
                 : absl::StrCat("[", IpToString(), "]:", port_);
}

bool Networks::Add(std::string_view cidr) {
  const size_t slash = cidr.find('/');
  const std::string_view ip = cidr.substr(0, slash);
  const std::optional<Address> base = Address::ParseIp(ip);
  if (!base) return false;
  int bits = 128;
  if (slash != std::string_view::npos) {
    const std::optional<uint16_t> length = ParseNumber(cidr.substr(slash + 1));
    if (!length) return false;
    bits = *length + (ip.find(':') == std::string_view::npos ? 96 : 0);
    if (bits > 128) return false;
  }
  ranges_.push_back({*base, bits});
  return true;
}

bool Networks::Contains(const Address& address) const {
  return std::ranges::any_of(ranges_, [&](const Range& range) {
    // "::/0" spans the mapped addresses, but nobody who writes it means IPv4.
    if (range.base.is_v4() != address.is_v4()) return false;
    const int whole = range.bits / 8;
    const int rest = range.bits % 8;
    const Address::Bytes& a = range.base.bytes();
    const Address::Bytes& b = address.bytes();
    return std::equal(a.begin(), a.begin() + whole, b.begin()) &&
           (rest == 0 || (a[whole] ^ b[whole]) >> (8 - rest) == 0);
  });
}

}  // namespace cuttle::io
