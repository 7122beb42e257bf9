#include "proxy/http/h1/server.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace cuttle::h1 {
namespace {

using http::Cause;

// An unwanted body up to this size is read and dropped, which saves the client a new connection.
constexpr uint64_t kMaxDroppedBody = uint64_t{64} << 10;

// After an early answer, how long the client gets to finish sending a larger one.
constexpr io::Duration kLingerTime = std::chrono::seconds(30);

// Closing an idle connection fails the request that may be on its way. One in active use brings
// its next request within this time, and is told to close in the answer.
constexpr io::Duration kDrainGrace = std::chrono::seconds(1);

// A socket that is not being read tells nothing by itself, so it is asked whether the client has
// left: soon after a hangup, and then at doubling intervals.
constexpr io::Duration kFirstCheck = std::chrono::milliseconds(5);
constexpr io::Duration kLongestCheck = std::chrono::seconds(1);

// How long a response may stall after the client has hung up in the middle of it.
constexpr io::Duration kDoubtTime = std::chrono::seconds(3);

}  // namespace

Server::Server(io::Connection& connection, http::Service& service)
    : connection_(connection),
      service_(service),
      writer_(connection),
      idle_since_(connection.loop().now()) {
  connection_.set_handler(*this);
}

void Server::Drain() {
  draining_ = true;
  if (state_ == State::kIdle || state_ == State::kLingering) connection_.SetDeadline(kDrainGrace);
}

io::Time Server::idle_since() const {
  return state_ == State::kServing || !connection_.flushed() ? io::kNever : idle_since_;
}

// --- Requests ----------------------------------------------------------------------------------

size_t Server::OnData(std::string_view data) {
  if (state_ == State::kLingering) return data.size();
  if (!reader_.done()) return ReadBody(data);
  if (state_ != State::kServing && !connection_.congested()) return ReadHead(data);
  state_ == State::kServing ? Pause(true) : connection_.Pause(true);
  return 0;
}

size_t Server::ReadHead(std::string_view data) {
  // Known before parsing, since the refusal of a HEAD request has no body either.
  head_method_ = data.starts_with("HEAD ");
  const HeadScanner::Result result = scanner_.Scan(data);
  if (result == HeadScanner::Result::kTooLarge) {
    const bool has_line = data.find('\n') < http::kMaxHeadBytes;
    Refuse(has_line ? Cause::kHeadTooLarge : Cause::kTargetTooLong);
    return 0;
  }
  if (result == HeadScanner::Result::kMalformed) {
    Refuse(Cause::kMalformedRequest);
    return 0;
  }
  if (result == HeadScanner::Result::kIncomplete) {
    if (std::exchange(state_, State::kHead) == State::kIdle) {
      connection_.SetDeadline(service_.timeouts().head);
    }
    return 0;
  }

  const size_t size = scanner_.Take();
  // Some clients send an empty line after a body.
  if (size == 2) return size;

  // The copy lets the head outlive the input, for a retry or while the request is paused.
  auto request = std::make_unique<http::Request>();
  http::RequestHead& head = request->head;
  envelope_ = {};
  if (const auto refusal =
          ParseRequest(request->arena.Copy(data.substr(0, size)), head, envelope_)) {
    Refuse(*refusal);
    return 0;
  }

  if (envelope_.http10) head.version = http::Version::kHttp10;
  state_ = State::kServing;
  connection_.ClearDeadline();
  reader_.Start(envelope_.framing, head.content_length);
  reader_.HeedConnectionHeader(head.headers);
  answered_ = false;
  awaits_continue_ = head.headers.Has(http::Field::kExpect);
  awaits_upgrade_ = !head.upgrade.empty();
  farewell_ = !envelope_.keep_alive && reader_.done() && !awaits_upgrade_ && size == data.size();
  // Until the answer, nobody knows whether the next bytes are a tunnel's or a request's.
  if (awaits_upgrade_) Pause(true);
  service_.Serve(*this, *this, std::move(request), reader_.done() && !awaits_upgrade_);
  return size;
}

size_t Server::ReadBody(std::string_view data) {
  const std::optional<BodyReader::Piece> piece = reader_.Read(data);
  if (!piece) {
    Reset(Cause::kMalformedRequest);
    return 0;
  }
  if (receiver_ != nullptr) reader_.Deliver(*piece, *receiver_);
  return piece->size;
}

size_t Server::OnBulk() {
  const size_t size = receiver_ != nullptr ? reader_.OfferBulk(connection_, *receiver_) : 0;
  if (size > 0 && reader_.done()) receiver_->OnBody({}, /*end=*/true);
  return size;
}

void Server::OnEnd() {
  if (state_ != State::kServing) return Finish();
  if (reader_.until_close()) return receiver_->OnBody({}, /*end=*/true);
  if (!reader_.done()) return Reset(Cause::kMalformedRequest);
  envelope_.keep_alive = false;
  OnHangup();
}

void Server::Pause(bool paused) {
  connection_.Pause(paused || awaits_upgrade_);
  if (paused && !hangup_) connection_.SetDeadline(kLongestCheck);
}

// A client that has left and one that has only half-closed both send a FIN. But only the first
// answers more data with a reset.
void Server::OnHangup() {
  if (hangup_) return;
  hangup_ =
      std::make_unique<Hangup>(answered_ ? kDoubtTime : kFirstCheck, answered_, connection_.sent());
  if (!answered_) writer_.BeginResponse();
  connection_.SetDeadline(hangup_->next_check);
}

void Server::CheckClient() {
  const io::Hangup seen = io::CheckHangup(connection_.socket());
  if (seen == io::Hangup::kReset) return connection_.Close();
  if (!hangup_) {
    // A tunnel's sides end one by one, and its timeout is the route's.
    if (seen == io::Hangup::kEnded && !reader_.until_close()) return OnHangup();
    if (connection_.paused()) connection_.SetDeadline(kLongestCheck);
    return;
  }
  if (!hangup_->in_doubt) {
    hangup_->next_check = std::min(hangup_->next_check * 2, kLongestCheck);
  } else if (connection_.sent() == hangup_->sent && connection_.flushed()) {
    return connection_.Abort();
  } else {
    // It has been sent more, and has not refused that.
    *hangup_ = {kFirstCheck, /*in_doubt=*/false};
  }
  connection_.SetDeadline(hangup_->next_check);
}

void Server::OnDeadline() {
  if (state_ == State::kServing) return CheckClient();
  // A client that has sent nothing would take a 408 for the answer to its next request.
  state_ == State::kHead ? Refuse(Cause::kHeadTimeout) : Finish();
}

// --- Responses ---------------------------------------------------------------------------------

void Server::SendHead(const http::ResponseHead& head, bool end) {
  if (head.interim()) {
    if (head.status == 100) awaits_continue_ = false;
    if (!envelope_.http10) writer_.WriteResponse(head, {});
    return;
  }
  answered_ = true;
  const bool wanted_upgrade = std::exchange(awaits_upgrade_, false);
  // A client that was never told to continue may send its body, or may not.
  const bool body_in_doubt = !reader_.EndsWithin(awaits_continue_ ? 0 : kMaxDroppedBody);
  if (draining_ || body_in_doubt || head.last) envelope_.keep_alive = false;

  if (head.status == 101) {
    envelope_.framing = Framing::kUntilClose;
    reader_.Start(Framing::kUntilClose, 0);
  } else if (head_method_ || head.status == 204 || head.status == 304 || head.content_length == 0) {
    envelope_.framing = Framing::kNone;
  } else if (head.content_length != http::kUnknownLength) {
    envelope_.framing = Framing::kLength;
  } else {
    envelope_.framing = envelope_.http10 ? Framing::kUntilClose : Framing::kChunked;
  }
  if (envelope_.framing == Framing::kUntilClose) envelope_.keep_alive = false;

  writer_.WriteResponse(head, envelope_);
  if (end && !writer_.done()) writer_.WriteBody({}, /*end=*/true);
  if (wanted_upgrade) connection_.Pause(false);
}

void Server::SendBody(std::string_view data, bool end) { writer_.WriteBody(data, end); }

void Server::SendTrailers(const http::Headers& trailers) { writer_.WriteTrailers(trailers); }

void Server::OnDrained() {
  receiver_ != nullptr ? receiver_->OnDrained() : connection_.Pause(false);
}

// --- Endings -----------------------------------------------------------------------------------

void Server::Close() {
  receiver_ = nullptr;
  hangup_.reset();
  // A plain close would say that the body is complete.
  if (writer_.until_close() && !reader_.until_close()) return connection_.Abort();
  if (!answered_ || !writer_.done()) return Finish();
  if (!envelope_.keep_alive) {
    return reader_.done() || reader_.until_close() || draining_ ? Finish() : Linger();
  }
  state_ = State::kIdle;
  idle_since_ = connection_.loop().now();
  connection_.SetDeadline(draining_ ? kDrainGrace : service_.timeouts().idle);
  connection_.Pause(false);
}

void Server::Refuse(Cause cause) {
  // A request that was being served has been accounted for by its receiver.
  if (state_ != State::kServing) service_.OnRefused(cause);
  envelope_ = {};
  http::ResponseHead head{.status = http::Describe(cause).status};
  http::SendText(*this, *this, head, http::Describe(cause).text);
  Finish();
}

// The request broke off in its body.
void Server::Reset(Cause cause) {
  if (receiver_ != nullptr) std::exchange(receiver_, nullptr)->OnReset(cause);
  envelope_.keep_alive = false;
  answered_ ? Close() : Refuse(cause);
}

// Many clients read nothing until they have sent their whole request, and lose the answer if a
// write fails first.
void Server::Linger() {
  state_ = State::kLingering;
  connection_.SetDeadline(kLingerTime);
  connection_.Pause(false);
  connection_.EndOutput();
}

void Server::Finish() {
  state_ = State::kClosing;
  // While draining, the wait keeps the process alive until the client has its answer.
  farewell_ && !draining_ ? connection_.FinishAsAgreed() : connection_.Finish();
}

void Server::OnClosed(io::Connection::Ending /*ending*/) {
  state_ = State::kClosing;
  if (receiver_ != nullptr) std::exchange(receiver_, nullptr)->OnReset(Cause::kReset);
  service_.OnSessionEnded();
}

}  // namespace cuttle::h1
