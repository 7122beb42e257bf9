#include "proxy/http/h3/stream.h"

#include <string>
#include <utility>

#include "proxy/http/h3/qpack.h"
#include "proxy/http/h3/server.h"

namespace cuttle::h3 {
namespace {

using http::Cause;

// A connection with more streams than this has them read and written in small pieces.
constexpr size_t kFewStreams = 8;

// Clients often send the end of a GET in a packet of its own. Without waiting for it, the backend
// would get a chunked body, which some refuse.
constexpr io::Duration kWaitForEnd = std::chrono::seconds(1);

bool RarelyHasBody(const http::RequestHead& head) {
  return head.content_length == http::kUnknownLength &&
         (head.method == "GET" || head.method == "HEAD" || head.method == "DELETE" ||
          head.method == "OPTIONS");
}

}  // namespace

Stream::Stream(Server& server, uint64_t id)
    : server_(server),
      id_(id),
      head_deadline_(server.connection_.loop().now() + server.service_.timeouts().head) {}

size_t Stream::held() const {
  return sizeof(*this) + block_.capacity() + output_.capacity() + (head_ ? head_->bytes : 0);
}

// --- Receiving ---------------------------------------------------------------------------------

// A paused stream leaves its bytes in quiche, which then gives the client no more window.
void Stream::Read() {
  using State = quic::Connection::Input::State;
  quic::Connection& connection = server_.connection_;
  while (!input_ended_ && !closed_ && ((readable_ && !paused_) || connection.HasEnded(id_))) {
    auto [data, state] = connection.Read(id_, window());
    for (std::optional<FrameReader::Piece> piece; !closed_ && (piece = frames_.Take(data));) {
      OnFrame(*piece);
    }
    if (state == State::kWaiting) readable_ = false;
    if (state == State::kWaiting || state == State::kOpen) continue;
    input_ended_ = true;
    if (closed_) return;
    state == State::kEnded ? OnEnd() : Reset(Error::kCancelled, Cause::kReset);
  }
  if (connection.loop().now() >= deadline()) {
    head_ ? Serve(/*end=*/false) : Refuse(Cause::kHeadTimeout);
  }
}

void Stream::OnFrame(const FrameReader::Piece& piece) {
  if (!IsKnown(piece.type)) return;
  const bool data = piece.type == FrameType::kData && expect_ == Expect::kBody;
  if (!data && (piece.type != FrameType::kHeaders || expect_ == Expect::kEnd)) {
    return server_.Fail(Error::kFrameUnexpected, *this);
  }
  if (data && piece.payload.empty()) return;
  if (head_) Serve(/*end=*/false);
  if (!closed_) data ? OnData(piece.payload) : OnHeadersFrame(piece);
}

void Stream::OnHeadersFrame(const FrameReader::Piece& piece) {
  if (piece.length > kMaxSectionBytes) {
    return expect_ == Expect::kHead ? Refuse(Cause::kHeadTooLarge) : Reject(Error::kExcessiveLoad);
  }
  const bool whole = piece.first && piece.last;
  if (!whole) block_.Append(piece.payload);
  if (!piece.last) return;
  std::optional<http::FieldSection> section = DecodeFields(whole ? piece.payload : block_.view());
  block_.Clear();
  if (!section) return server_.Fail(Error::kDecompression, *this);
  expect_ == Expect::kHead ? OnHead(*std::move(section)) : OnTrailers(*section);
}

void Stream::OnHead(http::FieldSection section) {
  expect_ = Expect::kBody;
  server_.progress_ = true;
  head_deadline_ = server_.connection_.loop().now();
  if (RarelyHasBody(section.request->head)) head_deadline_ += kWaitForEnd;
  head_ = std::move(section);
}

void Stream::Serve(bool end) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): each caller checks.
  http::FieldSection section = *std::exchange(head_, std::nullopt);
  head_deadline_ = io::kNever;
  const http::RequestHead& head = section.request->head;
  head_method_ = head.method == "HEAD";
  if (const std::optional<Cause> refusal = section.CompleteRequest(http::Version::kHttp3, end)) {
    return Refuse(*refusal);
  }
  owed_ = head.content_length;
  awaits_tunnel_ = !head.upgrade.empty();
  server_.service_.Serve(*this, *this, std::move(section.request), end);
}

void Stream::Refuse(Cause cause) {
  server_.service_.OnRefused(cause);
  http::ResponseHead response{.status = http::Describe(cause).status};
  http::SendText(*this, *this, response, http::Describe(cause).text);
  Close();
}

void Stream::OnData(std::string_view data) {
  if (awaits_tunnel_ || (owed_ != http::kUnknownLength && std::ssize(data) > owed_)) {
    return Reject();
  }
  if (owed_ != http::kUnknownLength) owed_ -= std::ssize(data);
  receiver_->OnBody(data, /*end=*/false);
}

void Stream::OnTrailers(const http::FieldSection& section) {
  expect_ = Expect::kEnd;
  if (section.too_large) return Reject(Error::kExcessiveLoad);
  if (section.malformed || section.has_pseudo_headers() || owed_ > 0 || awaits_tunnel_) {
    return Reject();
  }
  receiver_->OnTrailers(section.request->head.headers);
}

void Stream::OnEnd() {
  if (frames_.partial()) return server_.Fail(Error::kFrame, *this);
  if (expect_ == Expect::kHead) return Reject(Error::kIncomplete);
  if (head_) return Serve(/*end=*/true);
  if (tunnel_refused_) return;
  if (owed_ > 0 || awaits_tunnel_) return Reject();
  if (expect_ == Expect::kBody) receiver_->OnBody({}, /*end=*/true);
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
  FieldEncoder fields;
  fields.Add(":status", status);
  for (const http::Header& header : head.headers) {
    if (http::IsSent(header, head)) fields.Add(header.name, header.value);
  }
  if (!head.interim()) {
    if (!head.headers.Has(http::Field::kDate)) fields.Add("date", http::CurrentDate());
    if (head.content_length != http::kUnknownLength) fields.Add("content-length", length);
  }
  if (head.status == 101) awaits_tunnel_ = false;
  tunnel_refused_ = awaits_tunnel_ && !head.interim();
  fields.AppendFrame(output_);
  Queued(!head.interim() && (end || head_method_));
}

void Stream::SendBody(std::string_view data, bool end) {
  if (output_ended_) return;
  if (!data.empty()) AppendFrame(FrameType::kData, data, output_);
  Queued(end);
}

void Stream::SendTrailers(const http::Headers& trailers) {
  if (output_ended_) return;
  FieldEncoder fields;
  for (const http::Header& header : trailers) {
    if (!http::IsPerHop(header.field)) fields.Add(header.name, header.value);
  }
  if (!fields.empty()) fields.AppendFrame(output_);
  Queued(/*end=*/true);
}

void Stream::Queued(bool end) {
  // quiche forgets a stream once its bytes are acknowledged, and would not resend a bare end.
  if (end && output_.empty()) AppendFrame(FrameType::kData, {}, output_);
  output_ended_ = end;
  if (output_.size() >= window()) congested_ = true;
  server_.connection_.FlushSoon();
}

bool Stream::Write() {
  using Output = quic::Connection::Output;
  quic::Connection& connection = server_.connection_;
  const Output output = connection.OutputOf(id_);
  if (output == Output::kGone) return false;
  if (output == Output::kStopped) {
    // quiche has reset the stream. If the request has ended too, asking again frees it.
    Reset(Error::kCancelled, Cause::kReset);
    return connection.OutputOf(id_) != Output::kGone;
  }
  if (closed_ && !output_ended_) Reset(Error::kInternal, Cause::kReset);
  // RFC 9114, section 4.1: the response does not need the rest of the request.
  if (closed_) StopReading(Error::kNone);
  if (finished_) Settle();
  if (output_.empty()) return true;

  const ssize_t taken = connection.Write(id_, output_.view(), output_ended_);
  if (taken <= 0) return true;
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
  if (std::exchange(input_ended_, true)) return;
  server_.connection_.StopReading(id_, static_cast<uint64_t>(error));
  unsettled_ = true;
}

// After STOP_SENDING, quiche frees a stream and lets the client open another only when a frame of
// ours is acknowledged after the client's side has ended. So a reset waits for that end, and the
// end of a response is repeated then.
void Stream::Settle() {
  quic::Connection& connection = server_.connection_;
  if (!unsettled_ || !connection.HasEnded(id_)) return;
  unsettled_ = false;
  if (reset_) return connection.Reset(id_, static_cast<uint64_t>(*reset_));
  connection.Write(id_, {}, /*end=*/true);
}

void Stream::Reset(Error error, Cause cause) {
  if (reset_) return;
  if (busy()) server_.CountReset();
  StopReading(error);
  reset_ = error;
  finished_ = unsettled_ = true;
  Abandon(cause);
}

void Stream::Abandon(Cause cause) {
  output_.Clear();
  closed_ = output_ended_ = true;
  if (receiver_ != nullptr) std::exchange(receiver_, nullptr)->OnReset(cause);
}

}  // namespace cuttle::h3
