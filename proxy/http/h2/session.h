#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <string_view>

#include "proxy/http/h2/stream.h"
#include "proxy/io/connection.h"

namespace cuttle::h2 {

inline constexpr uint32_t kMaxStreams = 128;
inline constexpr int32_t kStreamWindow = 256 << 10;

// What the two ends of HTTP/2 share: nghttp2 on a connection, and its streams.
//
// Frames are made once a pass, in a deferred task, so that all streams share one write.
//
// A stream's window goes back to the peer as its bytes are passed on, and is withheld while the
// next hop is congested. The connection's goes back at once: one stalled stream must not stop the
// others, and the stream windows bound the memory.
class Session : private io::Task {
 public:
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] nghttp2_session* get() const { return session_; }
  void FlushSoon() { connection_.loop().Defer(*this); }

 protected:
  enum class Role : uint8_t { kServer, kClient };

  // Does not use `connection` yet.
  Session(io::Connection& connection, Role role);
  ~Session();

  size_t Receive(std::string_view data);
  // Takes a stream that nghttp2 knows.
  void Adopt(Stream* stream);
  // Of all but the oldest `kept` streams, refuses those whose heads have not been sent.
  void RefuseUnsent(size_t kept);
  // Sends a last GOAWAY if the peer is reading, and closes.
  void GoAway();
  // The connection has closed: resets every stream.
  void Abandon(http::Cause if_sent, http::Cause if_not_sent);

  // A header block begins on a stream that has no object.
  virtual void OnNewStream(int32_t /*id*/) {}
  virtual void OnSettings() {}
  // The peer has read all that was sent before our ping.
  virtual void OnPingAnswered() {}
  // Frames were made, or there were none to make. Streams may have closed since the last call.
  virtual void OnFlushed(bool sent_data) = 0;

  [[nodiscard]] size_t stream_count() const { return stream_count_; }
  // Whether any stream has a receiver.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool in_header_block() const { return block_.request != nullptr; }
  // Whether the peer's preface has come, with its settings.
  [[nodiscard]] bool greeted() const { return greeted_; }

 private:
  friend class Stream;

  static const nghttp2_session_callbacks* Callbacks();

  void Run() override;
  [[nodiscard]] Stream* Find(int32_t id) const;
  void OnHeader(std::string_view name, std::string_view value, bool sensitive);
  void OnFrame(const nghttp2_frame& frame);
  void OnFrameSent(const nghttp2_frame& frame);
  void Finish();
  void Remove(Stream& stream, http::Cause cause);

  io::Connection& connection_;
  const Role role_;
  nghttp2_session* session_ = nullptr;
  io::List<Stream> streams_;
  size_t stream_count_ = 0;
  Block block_;
  size_t excess_bytes_ = 0;
  bool greeted_ = false;
  bool sent_data_ = false;
  bool sent_goaway_ = false;
  bool any_congested_ = false;
  bool closed_ = false;
};

}  // namespace cuttle::h2
