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
  friend bool operator==(const ReturnPath& a, const ReturnPath& b) {
    return a.local == b.local && Address(a.peer.any) == Address(b.peer.any);
  }

  SocketAddress peer;
  // Without its port.
  Address local;
};

struct Datagram {
  std::string_view data;
  ReturnPath path;
  // The TTL or hop limit that it arrived with.
  int ttl = 0;
};

// Its data is in `buffer`. Nothing if no datagram is waiting.
std::optional<Datagram> ReceiveDatagram(const Fd& socket, std::span<char> buffer);

// Fills `datagrams` in one system call, each from an equal part of `buffer`, and returns how many.
// One that is too long for its part comes empty.
inline constexpr size_t kDatagramsPerCall = 32;
size_t ReceiveDatagrams(const Fd& socket, std::span<char> buffer,
                        std::span<Datagram, kDatagramsPerCall> datagrams);

// A datagram that the kernel has no room for is dropped, as it would be anywhere on its way.
void SendDatagram(const Fd& socket, std::string_view data, const ReturnPath& path);

// Sends `data` as datagrams of `size` bytes, the last perhaps shorter, in one system call where the
// device allows it (UDP GSO). At most 64 of them, and 63 KiB.
void SendDatagrams(const Fd& socket, std::string_view data, size_t size, const ReturnPath& path);

// Whether datagrams that are too long for the path are lost, and never fragmented.
void SetDontFragment(const Fd& socket, bool on);

// A socket for this path alone, on a port whose other sockets are shared. The kernel prefers it to
// those, whichever process has them. Not valid if it cannot be had.
Fd OpenPath(const ReturnPath& path, uint16_t port);

}  // namespace cuttle::io
