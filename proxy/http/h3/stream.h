#pragma once

#include <quiche.h>

#include <cstdint>
#include <string_view>

#include "proxy/http/field_section.h"
#include "proxy/http/stream.h"
#include "proxy/io/buffer.h"

namespace cuttle::h3 {

class Server;

// RFC 9114, section 8.1.
enum class Error : uint16_t {
  kNone = 0x100,
  kInternal = 0x102,
  kExcessiveLoad = 0x107,
  kRejected = 0x10b,
  kCancelled = 0x10c,
  kIncomplete = 0x10d,
  kMalformed = 0x10e,
};

// One request and its response. It lives until quiche is done with the stream, which may be after
// its receiver has let go.
//
// quiche parses the request, but the response's frames are written here. quiche would send a head
// only if all of it fitted the congestion window, which for a long head may be never.
class Stream final : public io::Linked<Stream>,
                     public io::Disposable,
                     public io::Pooled,
                     private http::Stream,
                     private http::Responder {
 public:
  Stream(Server& server, uint64_t id) : server_(server), id_(id) {}

  // The server calls these while its connection is being flushed.
  void OnFields(http::FieldSection& section, bool end);
  void OnReadable() { readable_ = true; }
  void OnEnd();
  // The client has given up its request.
  void OnReset();
  void Reset(Error error, http::Cause cause);
  // Passes on what the client has sent, unless it is paused. Returns whether there was any.
  bool Read();
  // Gives quiche what it has room for. Returns false once quiche is done with the stream.
  [[nodiscard]] bool Write();

  // The stream has gone.
  void Abandon(http::Cause cause);

  [[nodiscard]] uint64_t id() const { return id_; }
  [[nodiscard]] bool busy() const { return receiver_ != nullptr; }
  [[nodiscard]] size_t held() const override { return sizeof(*this) + output_.capacity(); }

 private:
  void SendBody(std::string_view data, bool end) override;
  void SendTrailers(const http::Headers& trailers) override;
  [[nodiscard]] bool congested() const override { return congested_; }
  void Pause(bool paused) override;
  [[nodiscard]] size_t window() const override;
  void Close() override;

  void SetReceiver(http::Receiver& receiver) override { receiver_ = &receiver; }
  void SendHead(const http::ResponseHead& head, bool end) override;

  void OnHead(http::FieldSection& section, bool end);
  void Reject(Error error = Error::kMalformed) { Reset(error, http::Cause::kMalformedRequest); }
  void StopReading(Error error);
  void Queued(bool end);

  Server& server_;
  const uint64_t id_;
  http::Receiver* receiver_ = nullptr;
  // Whole frames.
  io::Buffer output_;
  // How much of the client's body is still to come.
  int64_t owed_ = http::kUnknownLength;
  bool has_head_ = false;
  bool head_method_ = false;
  // The client may send nothing until it has its tunnel. A backend would take those bytes for
  // another request.
  bool awaits_tunnel_ = false;
  bool readable_ = false;
  bool paused_ = false;
  bool input_ended_ = false;
  bool congested_ = false;
  bool output_ended_ = false;
  // quiche has been given the end, or a reset.
  bool finished_ = false;
  // The client has been sent STOP_SENDING, and RESET_STREAM.
  bool stopped_ = false;
  bool reset_ = false;
  // Its receiver has let go, or it never got one.
  bool closed_ = false;
};

}  // namespace cuttle::h3
