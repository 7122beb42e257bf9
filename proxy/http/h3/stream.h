#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "proxy/http/field_section.h"
#include "proxy/http/h3/frames.h"
#include "proxy/http/stream.h"
#include "proxy/io/buffer.h"

namespace cuttle::h3 {

class Server;

// One request and its response. It lives until quiche is done with the stream, which may be after
// its receiver has let go.
class Stream final : public io::Linked<Stream>,
                     public io::Disposable,
                     public io::Pooled,
                     private http::Stream,
                     private http::Responder {
 public:
  Stream(Server& server, uint64_t id);

  // The server calls these while its connection is being flushed.
  void OnReadable() { readable_ = true; }
  // Passes on what the client has sent, unless it is paused.
  void Read();
  // Gives quiche what it has room for. Returns false once quiche is done with the stream.
  [[nodiscard]] bool Write();
  void Reset(Error error, http::Cause cause);

  // The stream has gone.
  void Abandon(http::Cause cause);

  [[nodiscard]] uint64_t id() const { return id_; }
  [[nodiscard]] bool busy() const { return receiver_ != nullptr; }
  // When to call Read although nothing has come.
  [[nodiscard]] io::Time deadline() const { return closed_ ? io::kNever : head_deadline_; }
  [[nodiscard]] size_t held() const override;

 private:
  // What the client may send next.
  enum class Expect : uint8_t { kHead, kBody, kEnd };

  void SendBody(std::string_view data, bool end) override;
  void SendTrailers(const http::Headers& trailers) override;
  [[nodiscard]] bool congested() const override { return congested_; }
  void Pause(bool paused) override;
  [[nodiscard]] size_t window() const override;
  void Close() override;

  void SetReceiver(http::Receiver& receiver) override { receiver_ = &receiver; }
  void SendHead(const http::ResponseHead& head, bool end) override;

  void OnFrame(const FrameReader::Piece& piece);
  void OnHeadersFrame(const FrameReader::Piece& piece);
  void OnHead(http::FieldSection section);
  void OnData(std::string_view data);
  void OnTrailers(const http::FieldSection& section);
  void OnEnd();
  void Serve(bool end);
  void Refuse(http::Cause cause);
  void Reject(Error error = Error::kMalformed) { Reset(error, http::Cause::kMalformedRequest); }

  void Queued(bool end);
  void StopReading(Error error);
  void Settle();

  Server& server_;
  const uint64_t id_;
  http::Receiver* receiver_ = nullptr;

  FrameReader frames_;
  Expect expect_ = Expect::kHead;
  // The part of a HEADERS frame that has come.
  io::Buffer block_;
  // A head that waits to learn whether a body follows.
  std::optional<http::FieldSection> head_;
  io::Time head_deadline_;
  // How much of the client's body is still to come.
  int64_t owed_ = http::kUnknownLength;
  bool head_method_ = false;
  // The client may send nothing until it has its tunnel. A backend would take those bytes for
  // another request.
  bool awaits_tunnel_ = false;
  // It may then end its side, and still read why.
  bool tunnel_refused_ = false;
  bool readable_ = false;
  bool paused_ = false;
  // The client's end or reset has been read, or it has been sent STOP_SENDING.
  bool input_ended_ = false;

  // Whole frames.
  io::Buffer output_;
  bool congested_ = false;
  bool output_ended_ = false;
  // quiche gets no more bytes.
  bool finished_ = false;
  std::optional<Error> reset_;
  // See Settle.
  bool unsettled_ = false;
  // Its receiver has let go, or it never got one.
  bool closed_ = false;
};

}  // namespace cuttle::h3
