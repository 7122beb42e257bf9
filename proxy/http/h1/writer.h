#pragma once

#include <cstdint>
#include <string_view>

#include "proxy/http/h1/parser.h"
#include "proxy/http/message.h"
#include "proxy/io/connection.h"

namespace cuttle::h1 {

// For backends that need more than the usual. Neither applies to a request for an upgrade.
struct RequestStyle {
  // Unless the body must be chunked, which HTTP/1.0 cannot do.
  bool http10 = false;
  // "close", "keep-alive", or empty for no such header.
  std::string_view connection;
};

// Serializes one message after another onto a connection. Nothing that was received is passed on
// as it came: framing and connection headers are always our own.
class Writer {
 public:
  explicit Writer(io::Connection& connection) : connection_(connection) {}

  void WriteRequest(const http::RequestHead& head, Framing framing, RequestStyle style = {});
  void WriteResponse(const http::ResponseHead& head, const Envelope& envelope);
  // Sends the first byte of the next response early. It is the same whatever that will be.
  void BeginResponse();

  // From here on, the body is the bytes of a tunnel.
  void StartTunnel() { framing_ = Framing::kUntilClose; }

  void WriteBody(std::string_view data, bool end);
  // As Stream::SpliceBody.
  size_t SpliceBody(io::Connection& from, uint64_t most);
  // Only a chunked body can carry trailers. Any other just ends.
  void WriteTrailers(const http::Headers& trailers);

  // Whether the peer has been given a whole message.
  [[nodiscard]] bool done() const { return framing_ == Framing::kNone; }
  [[nodiscard]] bool until_close() const { return framing_ == Framing::kUntilClose; }

 private:
  io::Connection& connection_;
  int64_t remaining_ = 0;
  Framing framing_ = Framing::kNone;
  bool response_begun_ = false;
};

}  // namespace cuttle::h1
