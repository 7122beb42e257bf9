#include "proxy/io/acceptor.h"

#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>

namespace cuttle::io {
namespace {

// Enough to drain a burst quickly, and few enough that open connections get their turn.
constexpr int kBatch = 16;
constexpr int kLongestQueue = 65536;
constexpr Duration kBackoff = std::chrono::milliseconds(25);

// An accept on an empty queue still allocates a socket and a file, so ask for the queue's length.
int CountWaiting(const Fd& listener) {
  tcp_info info = {};
  socklen_t size = offsetof(tcp_info, tcpi_sacked);
  if (getsockopt(listener.get(), IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return kBatch;
  return static_cast<int>(info.tcpi_unacked);
}

}  // namespace

Acceptor::Acceptor(EventLoop& loop, Fd socket, Handler& handler)
    : loop_(loop),
      handler_(handler),
      socket_(std::move(socket)),
      backoff_(loop, [this] { Resume(); }) {
  Resume();
}

void Acceptor::Resume() {
  readable_.Start<&Acceptor::OnReadable>(loop_, socket_.get(), Watch::For::kReading, this);
}

void Acceptor::OnReadable() {
  const int waiting = std::clamp(CountWaiting(socket_), 1, kBatch);
  for (int i = 0; i < waiting; ++i) {
    const int error = handler_.HasRoom() ? AcceptOne() : EMFILE;
    if (error == 0) continue;
    // Only on the first try is it known that someone is waiting.
    if (i == 0 && IsOutOfResources(error) && !handler_.MakeRoom()) {
      readable_.Stop();
      backoff_.SetIn(kBackoff);
    }
    return;
  }
}

void Acceptor::AcceptQueued() {
  for (int i = 0; i < kLongestQueue; ++i) {
    if (const int error = AcceptOne(); error != 0 && error != ECONNABORTED) return;
  }
}

int Acceptor::AcceptOne() {
  SocketAddress peer;
  Fd accepted(accept4(socket_.get(), &peer.any, &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!accepted.valid()) return errno;
  handler_.OnAccepted(std::move(accepted), Address(peer.any));
  return 0;
}

}  // namespace cuttle::io
