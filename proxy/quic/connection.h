#pragma once

#include <quiche.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "proxy/io/event_loop.h"
#include "proxy/quic/dispatcher.h"
#include "proxy/quic/paths.h"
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
    // The one place in which to use streams, since the memory that quiche takes is counted here.
    virtual void OnFlush() = 0;
    // The client has shown that it can be reached at another address.
    virtual void OnMigrated() = 0;
    // Nothing follows. The handler must not destroy the connection before the pass is over.
    virtual void OnClosed() = 0;

   protected:
    ~Handler() = default;
  };

  struct Input {
    // kOpen: there may be more. kEnded: `data` is the last.
    enum class State : uint8_t { kOpen, kWaiting, kEnded, kReset };

    // In the loop's scratch space.
    std::string_view data;
    State state;
  };

  // kStopped: the client has sent STOP_SENDING. kGone: both directions are over.
  enum class Output : uint8_t { kOpen, kStopped, kGone };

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

  // A stream that has become readable. It is not named again until it has been read to kWaiting.
  std::optional<uint64_t> NextReadable();
  Input Read(uint64_t stream, size_t most);
  // Whether nothing but its end or its reset is left to read.
  [[nodiscard]] bool HasEnded(uint64_t stream) const;
  void StopReading(uint64_t stream, uint64_t code);
  // Returns how much it took, or a negative number if it never will. `end` counts only with all.
  ssize_t Write(uint64_t stream, std::string_view data, bool end);
  Output OutputOf(uint64_t stream);
  void Reset(uint64_t stream, uint64_t code);

  [[nodiscard]] io::EventLoop& loop() const { return dispatcher_.loop(); }
  [[nodiscard]] tls::ConnectionInfo& tls() { return tls_; }
  [[nodiscard]] bool established() const { return established_; }
  [[nodiscard]] bool closed() const { return closed_; }
  // The client has moved so often that it should connect anew.
  [[nodiscard]] bool short_of_paths() const { return paths_.count() >= kMaxPaths / 2; }
  // The client's address, and the one that it sends to.
  [[nodiscard]] io::Address peer() const { return io::Address(path_.peer.any); }
  [[nodiscard]] io::Address local() const { return path_.local.WithPort(listener_.port()); }
  // Its memory, with all that quiche has buffered in either direction.
  [[nodiscard]] size_t held() const { return held_; }

  // For Dispatcher.
  [[nodiscard]] const io::Address& listener() const { return listener_; }
  [[nodiscard]] uint64_t number() const { return destination_.number; }
  [[nodiscard]] const std::string& first_id() const { return first_id_; }
  // The client uses an ID of ours, so it gets what we send: RFC 9000, section 8.1.
  void OnAddressProven() { allowance_.reset(); }
  // Whether it has issued this ID, and the client has not retired it.
  [[nodiscard]] bool answers_to(std::span<const uint8_t> id) const;
  [[nodiscard]] bool uses(const Socket& socket) const { return socket_ == &socket; }
  void MoveToOwnSocket();

 private:
  class Meter;

  void Run() override;
  void ForgetRetiredIds();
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
  Paths paths_;
  Destination destination_;
  uint32_t ids_issued_ = 0;
  absl::InlinedVector<ConnectionId, 4> ids_;
  std::string first_id_;
  size_t held_ = 0;
  // What may be sent until then. quiche has this limit too, but leaves its padding out of it.
  std::optional<size_t> allowance_;

  io::Timer timer_;
  io::Timer ping_timer_;
  io::Duration ping_interval_{};
  bool keep_alive_ = false;
  bool ping_due_ = false;
  bool established_ = false;
  bool closed_ = false;
};

}  // namespace cuttle::quic
