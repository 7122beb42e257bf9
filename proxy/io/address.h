#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/ip.h"

namespace cuttle::io {

// What the socket calls take and fill in.
struct SocketAddress {
  union {
    sockaddr_in6 v6 = {};
    sockaddr_in v4;
    sockaddr any;
  };
  socklen_t size = sizeof(sockaddr_in6);
};

// An IP address and a port. IPv4 is held in its mapped form, so a client is the same whether it
// reached an IPv4 socket or a dual-stack one. The default is [::]:0.
class Address {
 public:
  using Bytes = Ip::Bytes;

  Address() = default;
  explicit Address(const sockaddr& address);
  // `ip` is 4 or 16 bytes in network order.
  Address(std::span<const uint8_t> ip, uint16_t port);

  // "10.0.0.1" or "::1".
  static std::optional<Address> ParseIp(std::string_view text, uint16_t port = 0);
  // "10.0.0.1:80", "[::1]:80", "localhost:80", or ":80" for every address.
  static std::optional<Address> Parse(std::string_view text);

  [[nodiscard]] Ip ip() const { return Ip::FromBytes(bytes_); }
  [[nodiscard]] bool is_v4() const { return !ip().v6; }
  [[nodiscard]] bool is_unspecified() const { return ip().bits == 0; }
  [[nodiscard]] bool is_loopback() const { return ip().is_loopback(); }
  [[nodiscard]] bool is_local() const { return ip().is_local(); }
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  [[nodiscard]] uint16_t port() const { return port_; }
  [[nodiscard]] Address WithPort(uint16_t port) const { return {bytes_, port}; }

  [[nodiscard]] SocketAddress ToSocketAddress() const;
  [[nodiscard]] std::string IpToString() const { return ip().ToString(); }
  [[nodiscard]] std::string ToString() const;

  friend auto operator<=>(const Address&, const Address&) = default;

  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const Address& address) {
    return Hash::combine(std::move(hash), address.bytes_, address.port_);
  }

 private:
  Bytes bytes_ = {};
  uint16_t port_ = 0;
};

// A set of address ranges.
class Networks {
 public:
  // `cidr` is "10.0.0.0/8", "fd00::/8" or one address. Returns false if it is not.
  [[nodiscard]] bool Add(std::string_view cidr);
  [[nodiscard]] bool Contains(const Address& address) const;

  friend bool operator==(const Networks&, const Networks&) = default;

 private:
  std::vector<IpRange> ranges_;
};

}  // namespace cuttle::io
