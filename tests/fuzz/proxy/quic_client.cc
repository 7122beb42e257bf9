#include "tests/fuzz/proxy/quic_client.h"

#include <array>

#include "absl/log/check.h"
#include "proxy/quic/tokens.h"

namespace cuttle::fuzz {
namespace {

quiche_config* QuicClientConfig() {
  static quiche_config* const config = [] {
    quiche_config* const made = quiche_config_new(QUICHE_PROTOCOL_VERSION);
    quiche_config_verify_peer(made, false);
    quiche_config_set_application_protos(
        made, reinterpret_cast<const uint8_t*>(QUICHE_H3_APPLICATION_PROTOCOL),
        sizeof QUICHE_H3_APPLICATION_PROTOCOL - 1);
    // ML-KEM would take most of each run's time.
    quiche_config_set_curves_list(made, "X25519");
    quiche_config_set_initial_max_data(made, 1 << 20);
    quiche_config_set_initial_max_stream_data_bidi_local(made, 64);
    quiche_config_set_initial_max_stream_data_uni(made, 1 << 10);
    quiche_config_set_initial_max_streams_uni(made, 8);
    return made;
  }();
  return config;
}

}  // namespace

QuicClient::QuicClient(const io::Address& server)
    : server_(server),
      socket_(io::Dial(server, io::Transport::kUdp)),
      local_(io::LocalAddress(socket_).ToSocketAddress()),
      remote_(server.ToSocketAddress()) {
  std::array<uint8_t, 8> id;
  quic::FillRandomly(id);
  connection_ = quiche_connect("a.test", id.data(), id.size(), &local_.any, local_.size,
                               &remote_.any, remote_.size, QuicClientConfig());
  CHECK(connection_ != nullptr);
}

bool QuicClient::Exchange() {
  std::array<char, 2048> buffer;
  auto* const bytes = reinterpret_cast<uint8_t*>(buffer.data());
  bool any = false;
  for (ssize_t size = 0; (size = io::ReceiveSome(socket_, buffer)) > 0; any = true) {
    const quiche_recv_info from = {&remote_.any, remote_.size, &local_.any, local_.size};
    quiche_conn_recv(connection_, bytes, size, &from);
  }
  for (int64_t stream = 0; (stream = quiche_conn_stream_readable_next(connection_)) >= 0;) {
    bool end = false;
    uint64_t code = 0;
    for (ssize_t size = 0; (size = quiche_conn_stream_recv(connection_, stream, bytes,
                                                           buffer.size(), &end, &code)) > 0;) {
      received_.append(buffer.data(), size);
    }
  }
  quiche_send_info to;
  for (ssize_t size = 0; (size = quiche_conn_send(connection_, bytes, buffer.size(), &to)) > 0;) {
    const std::string_view datagram(buffer.data(), size);
    if (!mask_.empty()) {
      std::string damaged(datagram);
      for (size_t i = 0; i < mask_.size() && i < damaged.size(); ++i) {
        damaged[i] = static_cast<char>(damaged[i] ^ mask_[i]);
      }
      mask_.clear();
      SendDatagram(damaged);
    }
    SendDatagram(datagram);
    any = true;
  }
  return any;
}

void QuicClient::Write(uint64_t stream, std::string_view bytes, bool end) {
  uint64_t code = 0;
  quiche_conn_stream_send(connection_, stream,
                          reinterpret_cast<const uint8_t*>(bytes.empty() ? "" : bytes.data()),
                          bytes.size(), end, &code);
}

void QuicClient::Shutdown(uint64_t stream, quiche_shutdown direction) {
  quiche_conn_stream_shutdown(connection_, stream, direction, 0x10c);
}

}  // namespace cuttle::fuzz
