#pragma once

#include <chrono>

#include "proxy/io/socket.h"

// Options of sockets, and chiefly those by which the kernel finds a peer that has vanished without
// a close. Any thread may call these functions.
namespace cuttle::io {

void SetOption(const Fd& socket, int level, int option, int value);

// TCP keep-alive: after `idle` with nothing received and nothing to send, the kernel sends a probe
// every `interval`, and fails the connection when `probes` in a row go unanswered.
struct KeepAlive {
  std::chrono::seconds idle;
  std::chrono::seconds interval;
  int probes;
};

// A client may be on a battery or in a tunnel. A backend is near, and requests wait for it.
inline constexpr KeepAlive kClientKeepAlive = {std::chrono::seconds(60), std::chrono::seconds(10),
                                               6};
inline constexpr KeepAlive kBackendKeepAlive = {std::chrono::seconds(10), std::chrono::seconds(2),
                                                5};

// Accepted sockets inherit it from the listening one.
void SetKeepAlive(const Fd& socket, const KeepAlive& keep_alive);

// TCP_USER_TIMEOUT: fails the connection when output has waited this long to be acknowledged. That
// includes output that a healthy peer holds back with a zero window, so it suits only a protocol
// whose peers must always read.
void SetUserTimeout(const Fd& socket, std::chrono::milliseconds timeout);

// Whether the kernel holds output that it has not transmitted even once.
bool HasUnsent(const Fd& socket);

}  // namespace cuttle::io
