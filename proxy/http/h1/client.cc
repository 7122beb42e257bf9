#include "proxy/http/h1/client.h"

#include <algorithm>
#include <utility>

namespace cuttle::h1 {
namespace {

using http::Cause;

// Stays ahead of "Keep-Alive: timeout=N", or a request could meet the backend's close.
io::Duration IdleTimeout(const http::Headers& headers) {
  std::string_view rest = headers.Get(http::Field::kKeepAlive).value_or("");
  while (!rest.empty()) {
    std::string_view parameter = http::NextItem(rest);
    if (!http::EqualsIgnoringCase(http::NextItem(parameter, '='), "timeout")) continue;
    if (const std::optional<int64_t> seconds = http::ParseDecimal(parameter)) {
      const io::Duration hint = std::chrono::seconds(std::min<int64_t>(*seconds, 3600));
      const io::Duration margin = std::min<io::Duration>(hint / 2, std::chrono::seconds(1));
      return std::min(hint - margin, http::Client::kIdleTimeout);
    }
  }
  return http::Client::kIdleTimeout;
}

}  // namespace

Client::Client(io::EventLoop& loop, std::shared_ptr<Owner> owner)
    : owner_(std::move(owner)), connection_(loop, *this), writer_(connection_) {}

void Client::Connect(const io::Address& address, std::unique_ptr<io::Cipher> cipher,
                     io::Duration timeout) {
  connection_.Connect(address, std::move(cipher));
  connection_.SetDeadline(timeout);
}

http::Stream& Client::Open(const http::RequestHead& head, bool end,
                           http::ResponseReceiver& receiver, RequestStyle style) {
  receiver_ = &receiver;
  state_ = State::kHead;
  sent_before_ = connection_.sent();
  head_method_ = head.method == "HEAD";
  wants_upgrade_ = !head.upgrade.empty();
  last_request_ = style.http10 || style.connection == "close";
  if (connection_.established()) connection_.ClearDeadline();

  Framing framing =
      head.content_length == http::kUnknownLength ? Framing::kChunked : Framing::kLength;
  if (end || wants_upgrade_ || head.content_length == 0) framing = Framing::kNone;
  writer_.WriteRequest(head, framing, style);
  return *this;
}

std::unique_ptr<http::Client::Parked> Client::Park() {
  struct ParkedHttp1 final : Parked {
    http::Client* Resume(io::EventLoop& loop, std::shared_ptr<Owner> owner) override {
      auto* const client = new Client(loop, std::move(owner));
      client->connection_.Attach(std::move(connection));
      return client;
    }
  };
  std::optional<io::Connection::Detached> detached = connection_.Detach();
  if (!detached) return nullptr;
  auto parked = std::make_unique<ParkedHttp1>();
  parked->connection = *std::move(detached);
  parked->expires = connection_.loop().now() + idle_timeout_;
  return parked;
}

size_t Client::OnData(std::string_view data) {
  if (state_ == State::kHead) return ReadHead(data);
  if (state_ == State::kBody) return ReadBody(data);
  // Nobody asked for this, so it must not pass for the answer to the next request.
  Fail(Cause::kMalformedResponse);
  return 0;
}

size_t Client::ReadHead(std::string_view data) {
  const HeadScanner::Result result = scanner_.Scan(data);
  if (result == HeadScanner::Result::kIncomplete) return 0;
  const size_t size = scanner_.Take();
  http::ResponseHead head;
  Envelope envelope;
  if (result != HeadScanner::Result::kComplete ||
      !ParseResponse(data.substr(0, size), head_method_, head, envelope) ||
      (head.status == 101 && (!wants_upgrade_ || head.upgrade.empty()))) {
    Fail(Cause::kMalformedResponse);
    return 0;
  }

  if (head.status == 101) {
    tunnel_ = true;
    envelope = {.framing = Framing::kUntilClose};
    writer_.StartTunnel();
  }
  if (!head.interim()) {
    state_ = State::kBody;
    // A backend that turned an upgrade down may have left the connection in any state.
    reusable_ = envelope.keep_alive && !wants_upgrade_ && !last_request_;
    idle_timeout_ = IdleTimeout(head.headers);
    reader_.Start(envelope.framing, head.content_length);
    reader_.HeedConnectionHeader(head.headers);
    head.body_at_hand = reader_.EndsWithin(data.size() - size);
    if (reader_.done()) Complete(size < data.size());
  }
  receiver_->OnHead(head, state_ == State::kComplete);
  return size;
}

size_t Client::ReadBody(std::string_view data) {
  const std::optional<BodyReader::Piece> piece = reader_.Read(data);
  if (!piece) {
    Fail(Cause::kMalformedResponse);
    return 0;
  }
  if (piece->end) Complete(piece->size < data.size());
  reader_.Deliver(*piece, *receiver_);
  return piece->size;
}

size_t Client::OnBulk() {
  const size_t size = state_ == State::kBody ? reader_.OfferBulk(connection_, *receiver_) : 0;
  if (size > 0 && reader_.done()) {
    // Whatever follows the body must not pass for the answer to the next request.
    Complete(io::HasInput(connection_.socket()));
    receiver_->OnBody({}, /*end=*/true);
  }
  return size;
}

void Client::Complete(bool input_is_left) {
  state_ = State::kComplete;
  if (input_is_left) reusable_ = false;
}

void Client::OnEnd() {
  if (state_ != State::kBody || !reader_.until_close()) return connection_.Close();
  // RFC 9112, section 9.8. What goes through a tunnel has its own way to end.
  if (connection_.truncated() && !tunnel_) return connection_.Close();
  state_ = State::kComplete;
  receiver_->OnBody({}, /*end=*/true);
}

void Client::OnDrained() {
  if (receiver_ != nullptr) receiver_->OnDrained();
}

void Client::OnDeadline() { Fail(Cause::kConnectTimeout); }

void Client::Close() {
  receiver_ = nullptr;
  const bool complete = state_ == State::kComplete && writer_.done();
  state_ = State::kClosing;
  if (tunnel_) return connection_.Finish();
  // After a plain close the port would stay in TIME_WAIT for a minute, so requests that are
  // cancelled quickly enough would use up every port to this endpoint.
  if (!complete || !connection_.flushed()) return connection_.Abort();
  if (!reusable_) {
    // A backend that answered early may still want the end of the request.
    return io::QueuedBytes(connection_.socket()) == 0 ? connection_.Abort() : connection_.Close();
  }
  state_ = State::kIdle;
  connection_.SetDeadline(idle_timeout_);
  connection_.Pause(false);
  owner_->OnReleased(*this);
}

void Client::Fail(Cause cause) {
  http::Receiver* const receiver = std::exchange(receiver_, nullptr);
  // An idle connection gets an orderly end.
  if (receiver == nullptr) return connection_.Close();
  connection_.Abort();
  receiver->OnReset(cause);
}

void Client::OnClosed(io::Connection::Ending ending) {
  state_ = State::kClosing;
  Unlink();
  connection_.loop().Dispose(this);
  if (receiver_ != nullptr) {
    std::exchange(receiver_, nullptr)
        ->OnReset(http::CauseOf(ending, connection_.sent() > sent_before_));
  }
}

}  // namespace cuttle::h1
