#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "proxy/http/stream.h"
#include "proxy/routing/grpc_web_head.h"

namespace cuttle::exchange {

// Makes a gRPC-Web client's stream look like a gRPC client's, so that filters, mirrors and the
// exchange's own errors need to know only gRPC. It belongs to one exchange.
//
// It holds at most three characters of the request, and one small unfinished message of the
// response: a status can follow only a whole message, so that leaves room for one if the backend
// breaks off. Larger messages pass in pieces. A response that is not gRPC passes as it is.
class GrpcWeb final : public http::Stream, public http::Responder {
 public:
  static constexpr std::string_view kBadBase64 =
      "The body of this grpc-web-text request is not valid base64 with padding.";

  // Turns `request`, which is of this type, into gRPC. The arguments must outlive it.
  GrpcWeb(const routing::GrpcWebType& type, http::Request& request, http::Stream& client,
          http::Responder& responder);

  // Whether the request's body must go through Decode.
  [[nodiscard]] bool request_is_text() const { return request_is_text_; }
  // Appends the bytes of the next piece, which may be cut anywhere, to `out`. False if the base64
  // is malformed, and from then on.
  [[nodiscard]] bool Decode(std::string_view text, bool end, std::string& out);
  [[nodiscard]] bool malformed() const { return malformed_; }

  void SetReceiver(http::Receiver& receiver) override { responder_.SetReceiver(receiver); }
  void SendHead(const http::ResponseHead& head, bool end) override;

  void SendBody(std::string_view data, bool end) override;
  void SendTrailers(const http::Headers& trailers) override;
  [[nodiscard]] bool congested() const override { return client_.congested(); }
  void Pause(bool paused) override { client_.Pause(paused); }
  [[nodiscard]] size_t window() const override { return client_.window(); }
  void LimitReads(size_t size) override { client_.LimitReads(size); }
  [[nodiscard]] size_t held() const override {
    return sizeof(*this) + unfinished_.capacity() + client_.held();
  }
  void Close() override { client_.Close(); }

  // Whether the response's head has been sent, and was gRPC's.
  [[nodiscard]] bool translates_response() const { return translates_response_; }

 private:
  [[nodiscard]] bool DecodeCharacter(char c, char*& out);
  // How many bytes at the start of `data` can be sent. The rest is the start of a small message.
  size_t TakeSendable(std::string_view data);
  void SendTrailerFrame(std::string_view fields);
  void Write(std::string_view data, bool end);

  http::Stream& client_;
  http::Responder& responder_;
  const std::string_view format_;
  const bool request_is_text_;
  const bool response_is_text_;

  // The group of four characters that is being decoded: its bits, its size and its padding so far.
  uint32_t group_ = 0;
  uint8_t group_size_ = 0;
  uint8_t padding_ = 0;
  bool malformed_ = false;

  bool translates_response_ = false;
  bool head_has_status_ = false;
  // What has yet to come of a message whose start has been sent.
  uint64_t owed_ = 0;
  std::string unfinished_;
};

}  // namespace cuttle::exchange
