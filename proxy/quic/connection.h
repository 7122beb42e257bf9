#pragma once

#include <quiche.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "proxy/io/event_loop.h"
#include "proxy/quic/dispatcher.h"
#include "proxy/tls/quic_handshake.h"

namespace cuttle::quic {

inline constexpr uint64_t kMaxStreams = 128;

// A QUIC connection from a client: quiche, its timers and its datagrams.
//
// Datagrams only go into quiche as they come. Once a pass, in a deferred task, the handler reads
// and writes its streams, and what they have made is sent in batches.
class Connection final : public io::Linked<Connection>, private io::Task {
 public:
  class Handler {
   public:
    virtual void OnEstablished() = 0;
    // The one place in which to use get(), since the memory that quiche takes is counted here.
    virtual void OnFlush() = 0;
    // The client has shown that it can be reached at another address.
    virtual void OnMigrated() = 0;
    // Nothing follows. The handler must not destroy the connection before the pass is over.
    virtual void OnClosed() = 0;

   protected:
    ~Handler() = default;
  };

  // RFC 9114, section 8.1.
  static constexpr uint64_t kNoError = 0x100;
  static constexpr uint64_t kExcessiveLoad = 0x107;

  Connection(Dispatcher& dispatcher, tls::QuicHandshake::Chooser choose, Handler& handler);
  ~Connection();

  // The connection ends when the client has been silent for `idle_timeout`.
  void Start(const Initial& initial, io::Duration idle_timeout);
  void Receive(const io::Datagram& datagram);
  void FlushSoon() {
    if (!closed_) dispatcher_.loop().Defer(*this);
  }
  // While it is on, the client is pinged, so that neither end nor a NAT takes quiet for idleness.
  void SetKeepAlive(bool on) { keep_alive_ = on; }
  // Tells the client once, and calls OnClosed. Its later packets get a stateless reset.
  void Close(uint64_t code);

  [[nodiscard]] quiche_conn* get() const { return connection_; }
  [[nodiscard]] io::EventLoop& loop() const { return dispatcher_.loop(); }
  [[nodiscard]] tls::ConnectionInfo& tls() { return tls_; }
  [[nodiscard]] bool established() const { return established_; }
  [[nodiscard]] bool closed() const { return closed_; }
  // The client has moved so often that it should connect anew.
  [[nodiscard]] bool short_of_paths() const;
  // The client's address, and the one that it sends to.
  [[nodiscard]] io::Address peer() const { return io::Address(path_.peer.any); }
  [[nodiscard]] io::Address local() const { return path_.local.WithPort(listener_.port()); }
  // Its memory, with all that quiche has buffered in either direction.
  [[nodiscard]] size_t held() const { return held_; }

  // For Dispatcher.
  [[nodiscard]] const io::Address& listener() const { return listener_; }
  [[nodiscard]] uint64_t number() const { return destination_.number; }
  [[nodiscard]] const std::string& first_id() const { return first_id_; }
  [[nodiscard]] bool uses(const Socket& socket) const { return socket_ == &socket; }
  void MoveToOwnSocket();

 private:
  class Meter;

  void Run() override;
  void IssueIds();
  void FollowPath();
  void Send();
  void OnTimer();
  void ArmTimers();
  void Finish();

  Dispatcher& dispatcher_;
  Handler& handler_;
  tls::QuicHandshake tls_;
  quiche_conn* connection_ = nullptr;
  const Socket* socket_ = nullptr;
  std::unique_ptr<Socket> own_socket_;
  io::Address listener_;
  io::ReturnPath path_;
  Destination destination_;
  uint32_t ids_issued_ = 0;
  std::string first_id_;
  size_t held_ = 0;

  io::Timer timer_;
  io::Timer ping_timer_;
  io::Duration ping_interval_{};
  bool keep_alive_ = false;
  bool ping_due_ = false;
  bool established_ = false;
  bool closed_ = false;
};

}  // namespace cuttle::quic
