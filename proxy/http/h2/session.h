#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <memory>
#include <string_view>

#include "proxy/http/h2/stream.h"
#include "proxy/io/connection.h"

namespace cuttle::h2 {

inline constexpr size_t kFrameHeaderSize = 9;
inline constexpr uint32_t kMaxStreams = 128;
// The range of the flow control windows that our streams offer.
inline constexpr int32_t kSmallStreamWindow = 16 << 10;
inline constexpr int32_t kLargeStreamWindow = 256 << 10;

// What the two ends of HTTP/2 share: nghttp2 on a connection, and its streams.
//
// Frames are made once a pass, in a deferred task, so that all streams share one write.
//
// A stream's window goes back to the peer as its bytes are passed on, and is withheld while the
// next hop is congested. The connection's goes back at once: one stalled stream must not stop the
// others. Server and Client each size the stream windows so that these bound the memory.
class Session : private io::Task {
 public:
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] nghttp2_session* get() const { return codec_->session; }
  void FlushSoon() { connection_.loop().Defer(*this); }
  // Tells the requests on a connection to a backend that it has stopped answering.
  void ReportSilence();
  // Whether any stream has a receiver.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] bool closed() const { return closed_; }

 protected:
  enum class Role : uint8_t { kServer, kClient };

  // nghttp2's part. While it has no streams, it may pass to a Session on another thread.
  struct Codec {
    // Queues our settings.
    Codec(Role role, int32_t stream_window);
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    ~Codec() { nghttp2_session_del(session); }

    nghttp2_session* session = nullptr;
    size_t held = 0;
    bool greeted = false;
  };

  // Does not use `connection` yet.
  Session(io::Connection& connection, Role role, std::unique_ptr<Codec> codec);
  ~Session() = default;

  // The session must be closed.
  std::unique_ptr<Codec> TakeCodec() { return std::move(codec_); }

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
  // A stream has closed on which the peer may still be sending.
  virtual void OnStreamCut(int32_t /*id*/) {}
  // HEADERS or DATA have come.
  virtual void OnMessageFrame() {}
  virtual void OnSettings() {}
  // The peer has read all that was sent before our ping.
  virtual void OnPingAnswered() {}
  // Frames were made, or there were none to make. Streams may have closed since the last call.
  virtual void OnFlushed(bool sent_data) = 0;

  [[nodiscard]] size_t stream_count() const { return stream_count_; }
  [[nodiscard]] bool in_header_block() const { return block_.request != nullptr; }
  // Whether the peer's preface has come, with its settings.
  [[nodiscard]] bool greeted() const { return codec_->greeted; }
  // The bytes that have come on paused streams.
  [[nodiscard]] size_t withheld() const { return withheld_; }
  // Its memory, with that of the streams that have no receiver.
  [[nodiscard]] size_t held() const;

 private:
  friend class Stream;

  static const nghttp2_session_callbacks* Callbacks();

  void Run() override;
  [[nodiscard]] Stream* Find(int32_t id) const;
  void OnHeader(std::string_view name, std::string_view value, bool sensitive);
  void OnFrame(const nghttp2_frame& frame);
  // How many of `size` bytes a stream may send now, given the window that others need.
  size_t SendAllowance(const Stream& stream, size_t size);
  void OnFrameSent(const nghttp2_frame& frame);
  void Finish();
  void Remove(Stream& stream, http::Cause cause);

  io::Connection& connection_;
  const Role role_;
  std::unique_ptr<Codec> codec_;
  io::List<Stream> streams_;
  size_t stream_count_ = 0;
  Block block_;
  size_t excess_bytes_ = 0;
  // Sums over the streams.
  size_t queued_ = 0;
  size_t withheld_ = 0;
  // Of the connection's window, what has been used and has not gone back.
  size_t received_ = 0;
  bool sent_data_ = false;
  bool sent_goaway_ = false;
  bool any_congested_ = false;
  bool any_held_back_ = false;
  bool closed_ = false;
};

}  // namespace cuttle::h2
