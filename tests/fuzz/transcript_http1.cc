#include <algorithm>
#include <optional>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "proxy/http/h1/body_reader.h"
#include "proxy/http/h1/parser.h"
#include "tests/fuzz/transcript.h"

namespace cuttle::fuzz {
namespace {

Fields EndToEnd(const http::Headers& headers) {
  Fields fields;
  for (const http::Header& header : headers) {
    if (!http::IsPerHop(header.field)) fields.emplace_back(header.name, header.value);
  }
  return fields;
}

// Stands where a connection would, between the bytes and the parser.
class Http1Reader {
 public:
  Http1Reader(std::string_view bytes, size_t step) : rest_(bytes), step_(step) { Receive(); }

  // A copy with nothing after it, so that ASan sees a read past the end. Empty if there is none.
  std::vector<char> ReadHead() {
    h1::HeadScanner scanner;
    h1::HeadScanner::Result result = {};
    do {
      result = scanner.Scan(received());
    } while (result == h1::HeadScanner::Result::kIncomplete && Receive());
    if (result != h1::HeadScanner::Result::kComplete) {
      malformed_ = result != h1::HeadScanner::Result::kIncomplete;
      return {};
    }
    const std::string_view head = Consume(scanner.Take());
    return {head.begin(), head.end()};
  }

  // Returns whether it is complete.
  bool ReadBody(h1::Framing framing, Message& message) {
    h1::BodyReader body;
    body.Start(framing, message.content_length);
    message.until_close = body.until_close();
    while (!body.done()) {
      if (received().empty() && !Receive()) return false;
      const std::optional<h1::BodyReader::Piece> piece = body.Read(received());
      malformed_ = !piece;
      if (!piece || (piece->size == 0 && !Receive())) return false;
      CHECK_EQ(piece->end, body.done());
      message.body += piece->data;
      if (!piece->trailers.empty()) {
        http::Headers trailers;
        CHECK(h1::ParseTrailers(piece->trailers, trailers));
        message.trailers = EndToEnd(trailers);
      }
      Consume(piece->size);
    }
    message.complete = true;
    return true;
  }

  [[nodiscard]] bool malformed() const { return malformed_; }

 private:
  [[nodiscard]] std::string_view received() const { return rest_.substr(0, received_); }

  bool Receive() {
    const size_t more = std::min(step_, rest_.size() - received_);
    received_ += more;
    return more > 0;
  }

  std::string_view Consume(size_t size) {
    CHECK_LE(size, received_);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    received_ -= size;
    return taken;
  }

  std::string_view rest_;
  const size_t step_;
  size_t received_ = 0;
  bool malformed_ = false;
};

}  // namespace

Transcript ReadHttp1Requests(std::string_view bytes, size_t step) {
  Http1Reader reader(bytes, step);
  std::vector<Message> messages;
  for (std::vector<char> text; !(text = reader.ReadHead()).empty();) {
    if (text.size() == 2) continue;
    http::RequestHead head;
    h1::Envelope envelope;
    if (h1::ParseRequest({text.data(), text.size()}, head, envelope)) {
      return {std::move(messages), /*malformed=*/true};
    }
    messages.push_back({.method = std::string(head.method),
                        .authority = std::string(head.authority),
                        .target = absl::StrCat(head.path, head.query),
                        .upgrade = std::string(head.upgrade),
                        .content_length = head.content_length,
                        .headers = EndToEnd(head.headers)});
    if (!reader.ReadBody(envelope.framing, messages.back())) break;
  }
  return {std::move(messages), reader.malformed()};
}

Transcript ReadHttp1Responses(std::string_view bytes, std::span<const Message> requests,
                              size_t step) {
  Http1Reader reader(bytes, step);
  std::vector<Message> messages;
  for (std::vector<char> text; !(text = reader.ReadHead()).empty();) {
    const bool after_head_method = !requests.empty() && requests.front().method == "HEAD";
    http::ResponseHead head;
    h1::Envelope envelope;
    if (!h1::ParseResponse({text.data(), text.size()}, after_head_method, head, envelope)) {
      return {std::move(messages), /*malformed=*/true};
    }
    if (!head.interim() && !requests.empty()) requests = requests.subspan(1);
    const bool tunnel = head.status == 101;
    messages.push_back({.status = head.status,
                        .upgrade = std::string(tunnel ? head.upgrade : ""),
                        .content_length = head.content_length,
                        .headers = EndToEnd(head.headers)});
    if (!reader.ReadBody(tunnel ? h1::Framing::kUntilClose : envelope.framing, messages.back())) {
      break;
    }
  }
  return {std::move(messages), reader.malformed()};
}

}  // namespace cuttle::fuzz
