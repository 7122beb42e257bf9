#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "proxy/io/address.h"
#include "proxy/io/socket.h"

// For a UDP socket from Listen, which may stand for many local addresses.
namespace cuttle::io {

// What it takes to answer a datagram from the address that it was sent to.
struct ReturnPath {
  SocketAddress peer;
  // Without its port.
  Address local;
};

// Returns a view into `buffer`, or nothing if no datagram is waiting.
std::optional<std::string_view> ReceiveDatagram(const Fd& socket, std::span<char> buffer,
                                                ReturnPath& path);

// A datagram that the kernel has no room for is dropped, as it would be anywhere on its way.
void SendDatagram(const Fd& socket, std::string_view data, const ReturnPath& path);

}  // namespace cuttle::io
