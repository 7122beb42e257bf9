#include "proxy/http/h3/stream.h"

#include <array>
#include <cstring>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/log/check.h"
#include "common/crates/crates.h"
#include "proxy/http/h3/server.h"

namespace cuttle::h3 {
namespace {

using http::Cause;

// RFC 9114, section 7.2.
constexpr uint8_t kDataFrame = 0;
constexpr uint8_t kHeadersFrame = 1;
// Its type, and a length that always takes four bytes.
constexpr size_t kFrameHeaderSize = 5;

// A connection with more streams than this has its responses read in small pieces.
constexpr size_t kFewStreams = 8;

void WriteFrameHeader(char* out, uint8_t type, size_t length) {
  out[0] = static_cast<char>(type);
  const uint32_t varint = htonl(0x8000'0000 | length);
  std::memcpy(out + 1, &varint, sizeof varint);
}

// A HEADERS frame in the making. It borrows its text.
class Fields {
 public:
  void Add(std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) {
      return reinterpret_cast<const uint8_t*>(text.empty() ? "" : text.data());
    };
    fields_.push_back({bytes(name), name.size(), bytes(value), value.size()});
    // Huffman's code is used only where it is shorter. The rest is for two lengths.
    room_ += name.size() + value.size() + 16;
  }

  [[nodiscard]] bool empty() const { return fields_.empty(); }

  void WriteTo(io::Buffer& output) const {
    char* const out = output.Reserve(kFrameHeaderSize + room_);
    const size_t size = cuttle_qpack_encode(
        fields_.data(), fields_.size(), reinterpret_cast<uint8_t*>(out + kFrameHeaderSize), room_);
    CHECK_GT(size, 0U);
    WriteFrameHeader(out, kHeadersFrame, size);
    output.Commit(kFrameHeaderSize + size);
  }

 private:
  absl::InlinedVector<quiche_h3_header, 32> fields_;
  size_t room_ = 2;
};

}  // namespace

// --- Receiving ---------------------------------------------------------------------------------

void Stream::OnFields(http::FieldSection& section, bool end) {
  if (input_ended_) return;
  if (!std::exchange(has_head_, true)) return OnHead(section, end);
  if (section.too_large) return Reject(Error::kExcessiveLoad);
  if (section.malformed || section.has_pseudo_headers() || owed_ > 0 || awaits_tunnel_) {
    return Reject();
  }
  input_ended_ = true;
  if (receiver_ != nullptr) receiver_->OnTrailers(section.request->head.headers);
}

void Stream::OnHead(http::FieldSection& section, bool end) {
  input_ended_ = end;
  const http::RequestHead& head = section.request->head;
  head_method_ = head.method == "HEAD";
  if (const std::optional<Cause> refusal = section.CompleteRequest(http::Version::kHttp3, end)) {
    server_.service_.OnRefused(*refusal);
    http::ResponseHead response{.status = http::Describe(*refusal).status};
    http::SendText(*this, *this, response, http::Describe(*refusal).text);
    return Close();
  }
  owed_ = head.content_length;
  awaits_tunnel_ = !head.upgrade.empty();
  server_.service_.Serve(*this, *this, std::move(section.request), end);
}

// A paused stream leaves its bytes in quiche, which then gives the client no more window.
bool Stream::Read() {
  const std::span<char> room = server_.connection_.loop().scratch();
  bool any = false;
  while (readable_ && !paused_ && !input_ended_ && receiver_ != nullptr) {
    const ssize_t size = quiche_h3_recv_body(server_.http_, server_.connection_.get(), id_,
                                             reinterpret_cast<uint8_t*>(room.data()), room.size());
    any = true;
    if (size == QUICHE_H3_ERR_DONE) {
      readable_ = false;
    } else if (size < 0) {
      OnReset();
    } else if (awaits_tunnel_ || (owed_ != http::kUnknownLength && size > owed_)) {
      Reject();
    } else {
      if (owed_ != http::kUnknownLength) owed_ -= size;
      receiver_->OnBody({room.data(), static_cast<size_t>(size)}, /*end=*/false);
    }
  }
  return any;
}

void Stream::OnEnd() {
  if (std::exchange(input_ended_, true)) return;
  if (!has_head_) return Reject(Error::kIncomplete);
  if (closed_) return;
  if (owed_ > 0 || awaits_tunnel_) return Reject();
  if (receiver_ != nullptr) receiver_->OnBody({}, /*end=*/true);
}

// It answers our STOP_SENDING that way, and still wants the response.
void Stream::OnReset() {
  input_ended_ = true;
  if (!closed_) Reset(Error::kCancelled, Cause::kReset);
}

void Stream::Pause(bool paused) {
  if (std::exchange(paused_, paused) && !paused) server_.connection_.FlushSoon();
}

// --- Sending -----------------------------------------------------------------------------------

size_t Stream::window() const {
  return server_.by_id_.size() <= kFewStreams ? io::kLargeWindow : io::kSmallWindow;
}

void Stream::SendHead(const http::ResponseHead& head, bool end) {
  if (output_ended_) return;
  const std::string status = std::to_string(http::StatusToSend(head));
  const std::string length = std::to_string(head.content_length);
  Fields fields;
  fields.Add(":status", status);
  for (const http::Header& header : head.headers) {
    if (http::IsSent(header, head)) fields.Add(header.name, header.value);
  }
  if (!head.interim()) {
    if (!head.headers.Has(http::Field::kDate)) fields.Add("date", http::CurrentDate());
    if (head.content_length != http::kUnknownLength) fields.Add("content-length", length);
  }
  if (head.status == 101) awaits_tunnel_ = false;
  fields.WriteTo(output_);
  Queued(!head.interim() && (end || head_method_));
}

void Stream::SendBody(std::string_view data, bool end) {
  if (output_ended_) return;
  if (!data.empty()) {
    char* const out = output_.Reserve(kFrameHeaderSize + data.size());
    WriteFrameHeader(out, kDataFrame, data.size());
    data.copy(out + kFrameHeaderSize, data.size());
    output_.Commit(kFrameHeaderSize + data.size());
  }
  Queued(end);
}

void Stream::SendTrailers(const http::Headers& trailers) {
  if (output_ended_) return;
  Fields fields;
  for (const http::Header& header : trailers) {
    if (!http::IsPerHop(header.field)) fields.Add(header.name, header.value);
  }
  if (!fields.empty()) fields.WriteTo(output_);
  Queued(/*end=*/true);
}

void Stream::Queued(bool end) {
  output_ended_ = end;
  if (output_.size() >= window()) congested_ = true;
  server_.connection_.FlushSoon();
}

bool Stream::Write() {
  quiche_conn* const connection = server_.connection_.get();
  const ssize_t room = quiche_conn_stream_capacity(connection, id_);
  if (room == QUICHE_ERR_INVALID_STREAM_STATE) return false;
  if (room < 0) {
    // The client has asked us to stop. If that was all that the stream waited for, it has gone now.
    Reset(Error::kCancelled, Cause::kReset);
    return quiche_conn_stream_capacity(connection, id_) != QUICHE_ERR_INVALID_STREAM_STATE;
  }
  if (closed_ && !output_ended_) Reset(Error::kInternal, Cause::kReset);
  // RFC 9114, section 4.1: the response does not need the rest of the request.
  if (closed_ && !quiche_conn_stream_finished(connection, id_)) StopReading(Error::kNone);
  if (finished_ || (output_.empty() && !output_ended_)) return true;

  uint64_t code = 0;
  const ssize_t taken = quiche_conn_stream_send(
      connection, id_,
      reinterpret_cast<const uint8_t*>(output_.empty() ? "" : output_.view().data()),
      output_.size(), output_ended_, &code);
  if (taken < 0) return true;
  output_.Consume(taken);
  server_.progress_ = true;
  finished_ = output_ended_ && output_.empty();
  if (congested_ && output_.size() < window() / 2) {
    congested_ = false;
    if (receiver_ != nullptr) receiver_->OnDrained();
  }
  return true;
}

// --- Endings -----------------------------------------------------------------------------------

void Stream::Close() {
  receiver_ = nullptr;
  closed_ = true;
  server_.connection_.FlushSoon();
}

void Stream::StopReading(Error error) {
  input_ended_ = true;
  if (std::exchange(stopped_, true)) return;
  quiche_conn_stream_shutdown(server_.connection_.get(), id_, QUICHE_SHUTDOWN_READ,
                              static_cast<uint64_t>(error));
}

void Stream::Reset(Error error, Cause cause) {
  StopReading(error);
  if (!std::exchange(reset_, true)) {
    quiche_conn_stream_shutdown(server_.connection_.get(), id_, QUICHE_SHUTDOWN_WRITE,
                                static_cast<uint64_t>(error));
  }
  finished_ = true;
  Abandon(cause);
}

void Stream::Abandon(Cause cause) {
  output_.Clear();
  closed_ = output_ended_ = true;
  if (receiver_ != nullptr) std::exchange(receiver_, nullptr)->OnReset(cause);
}

}  // namespace cuttle::h3
