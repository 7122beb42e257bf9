#pragma once

#include <quiche.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "proxy/io/socket.h"

namespace cuttle::fuzz {

// A QUIC client on loopback that writes any bytes on its streams, so that they pass encryption.
class QuicClient {
 public:
  explicit QuicClient(const io::Address& server);
  QuicClient(const QuicClient&) = delete;
  QuicClient& operator=(const QuicClient&) = delete;
  ~QuicClient() { quiche_conn_free(connection_); }

  // Receives what has come, and sends what is due. Returns whether there was either.
  bool Exchange();

  void Write(uint64_t stream, std::string_view bytes, bool end);
  void Shutdown(uint64_t stream, quiche_shutdown direction);
  void SendDatagram(std::string_view bytes) { io::SendSome(socket_, bytes, 0); }
  // The next datagram is sent twice, first with these bytes xored into its start.
  void Damage(std::string_view mask) { mask_ = mask; }
  // As a NAT would, behind quiche's back.
  void ChangePort() { socket_ = io::Dial(server_, io::Transport::kUdp); }

  [[nodiscard]] bool established() const { return quiche_conn_is_established(connection_); }
  // All that has come on its streams.
  [[nodiscard]] const std::string& received() const { return received_; }

 private:
  const io::Address server_;
  io::Fd socket_;
  io::SocketAddress local_;
  io::SocketAddress remote_;
  quiche_conn* connection_;
  std::string mask_;
  std::string received_;
};

}  // namespace cuttle::fuzz
