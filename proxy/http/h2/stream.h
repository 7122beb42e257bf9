#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "proxy/http/field_section.h"
#include "proxy/http/stream.h"
#include "proxy/io/buffer.h"
#include "proxy/io/event_loop.h"

namespace cuttle::h2 {

// A header block on its way to nghttp2, which copies it and lowers the names' case.
class Fields {
 public:
  void Add(std::string_view name, std::string_view value, bool sensitive = false);
  void Add(const http::Headers& headers, bool all_sensitive = false);
  // Does nothing for an unknown length. At most once.
  void AddLength(int64_t length);

  [[nodiscard]] const nghttp2_nv* data() const { return fields_.data(); }
  [[nodiscard]] size_t size() const { return fields_.size(); }

 private:
  absl::InlinedVector<nghttp2_nv, 32> fields_;
  std::string length_;
};

// A header block that has been received.
struct Block : http::FieldSection {
  int32_t stream_id = 0;
};

class Session;

// Lives until nghttp2 closes it, which may be after its receiver has let go.
class Stream : public http::Stream,
               public io::Linked<Stream>,
               public io::Disposable,
               public io::Pooled {
 public:
  explicit Stream(Session& session) : session_(session) {}

  void SendBody(std::string_view data, bool end) override;
  void SendTrailers(const http::Headers& trailers) override;
  [[nodiscard]] bool congested() const override { return congested_; }
  void Pause(bool paused) override;
  [[nodiscard]] size_t held() const override { return sizeof(*this) + output_.capacity(); }
  void Close() override;

 protected:
  // For submitting a head. Null if the message ends with it.
  const nghttp2_data_provider2* BodyProvider(bool end);

  void Reset(uint32_t code, http::Cause cause);
  // The peer's message is malformed or too large.
  void Reject(uint32_t code = NGHTTP2_PROTOCOL_ERROR);

  // A header block that is not trailers. Sets `has_head_` unless another is to follow.
  virtual void OnHead(Block& block, bool end) = 0;
  // This much of the peer's body has been passed on, and the peer may send more.
  virtual void ReturnWindow(size_t size) = 0;

  Session& session_;
  int32_t id_ = 0;
  http::Receiver* receiver_ = nullptr;
  // How much of the peer's body is still to come.
  int64_t owed_ = http::kUnknownLength;
  // The peer has sent a frame on it.
  bool heard_ = false;
  bool has_head_ = false;
  // A server has given its final head.
  bool answered_ = false;
  // The client has asked for a tunnel, and may send nothing until it has one. A backend would take
  // those bytes for another request.
  bool awaits_tunnel_ = false;
  // It may then end its side, and still read why.
  bool tunnel_refused_ = false;
  // Keeps all that it sends out of HPACK's table.
  bool all_sensitive_ = false;

 private:
  friend class Session;

  struct Trailer {
    std::string name;
    std::string value;
    bool sensitive;
  };

  void OnBlock(Block& block, bool end);
  void OnData(std::string_view data);
  void OnEnd();
  // Whether it has output while the session's streams together have `mark` bytes. So stalled
  // streams hold one piece each, and the others still move a piece at a time.
  [[nodiscard]] bool HasQueued(size_t mark) const;
  void ConsumeOutput(size_t size);
  nghttp2_ssize NextFrame(size_t room, uint32_t& flags);
  // The whole response has been sent, and the client is still sending its request.
  void Linger();
  void StopLingering();

  io::Buffer output_;
  std::vector<Trailer> trailers_;
  std::unique_ptr<io::Timer> linger_timer_;
  size_t withheld_ = 0;  // Window that goes back when the pause ends.
  // The body that has been sent since the peer last showed that it is reading.
  uint64_t unanswered_ = 0;
  bool paused_ = false;
  bool congested_ = false;
  bool input_ended_ = false;
  bool output_ended_ = false;
  bool head_sent_ = false;
};

}  // namespace cuttle::h2
