#include "proxy/quic/socket.h"

#include <array>
#include <utility>

#include "proxy/io/socket_options.h"
#include "proxy/quic/dispatcher.h"

namespace cuttle::quic {
namespace {

// All of a worker's connections share these. The kernel caps them at net.core.rmem_max and
// wmem_max.
constexpr int kSocketBufferBytes = 4 << 20;

}  // namespace

Socket::Socket(Dispatcher& dispatcher, const io::Address& address, io::Fd socket, Handler* handler)
    : dispatcher_(dispatcher), address_(address), socket_(std::move(socket)), handler_(handler) {
  io::SetOption(socket_, SOL_SOCKET, SO_RCVBUF, kSocketBufferBytes);
  io::SetOption(socket_, SOL_SOCKET, SO_SNDBUF, kSocketBufferBytes);
  io::SetDontFragment(socket_, true);
  if (handler != nullptr) dispatcher_.AddListener(*this);
  readable_.Start<&Socket::OnReadable>(dispatcher_.loop(), socket_.get(), io::Watch::For::kReading,
                                       this);
}

io::Fd Socket::Release() {
  readable_.Stop();
  Unlink();
  dispatcher_.MoveConnectionsOff(*this);
  return std::move(socket_);
}

// One batch a pass, so that a flood leaves the worker's other sockets their turns.
void Socket::OnReadable() {
  std::array<io::Datagram, io::kDatagramsPerCall> datagrams;
  const size_t count = io::ReceiveDatagrams(socket_, dispatcher_.loop().scratch(), datagrams);
  for (size_t i = 0; i < count; ++i) dispatcher_.Dispatch(datagrams[i], address_, this);
}

}  // namespace cuttle::quic
