#include "proxy/http/h3/server.h"

#include <algorithm>
#include <utility>

namespace cuttle::h3 {
namespace {

// RFC 9114, section 5.2: the first GOAWAY only warns, so that requests on their way are served.
constexpr uint64_t kLargestStreamId = (uint64_t{1} << 62) - 4;
constexpr io::Duration kDrainGrace = std::chrono::seconds(1);
// Some clients discard at a close what they have acknowledged and not yet read.
constexpr io::Duration kTimeToRead = std::chrono::seconds(5);

// Each reset of a request may cost a backend connection. These are nghttp2's limits for HTTP/2.
constexpr int kResetBurst = 1000;
constexpr io::Duration kResetInterval = std::chrono::milliseconds(30);

}  // namespace

Server::Server(quic::Connection& connection, http::Service& service)
    : connection_(connection),
      service_(service),
      control_(connection),
      idle_since_(connection.loop().now()),
      idle_timer_(connection.loop(), [this] { OnIdle(); }),
      head_timer_(connection.loop(), [this] { connection_.FlushSoon(); }),
      drain_timer_(connection.loop(), [this] {
        RefuseNewRequests();
        connection_.FlushSoon();
      }) {}

void Server::OnFlush() {
  while (const std::optional<uint64_t> id = connection_.NextReadable()) OnReadable(*id);
  streams_.ForEach([this](Stream& stream) {
    if (!failure_) stream.Read();
  });
  Fail(control_.Write());
  streams_.ForEach([this](Stream& stream) {
    if (!failure_ && !stream.Write()) Remove(stream);
  });
  if (failure_) return connection_.Close(static_cast<uint64_t>(*failure_));
  if (streams_.empty() && first_refused_) {
    if (connection_.loop().now() >= read_by_) return connection_.Close(quic::Connection::kNoError);
    drain_timer_.Set(read_by_);
  }
  // The first takes what room there is.
  if (!streams_.empty()) streams_.PushBack(streams_.front());
  UpdateDeadlines();
}

void Server::OnReadable(uint64_t id) {
  if (id % 4 != 0) return Fail(control_.Read(id));
  Stream*& stream = by_id_[id];
  if (stream == nullptr) {
    stream = new Stream(*this, id);
    streams_.PushBack(*stream);
    if (id >= first_refused_.value_or(UINT64_MAX)) {
      return stream->Reset(Error::kRejected, http::Cause::kRefused);
    }
    next_id_ = std::max(next_id_, id + 4);
  }
  stream->OnReadable();
}

void Server::Remove(Stream& stream) {
  if (stream.busy()) CountReset();
  stream.Abandon(http::Cause::kReset);
  if (stream.id() < next_id_) read_by_ = connection_.loop().now() + kTimeToRead;
  by_id_.erase(stream.id());
  stream.Unlink();
  connection_.loop().Dispose(&stream);
}

void Server::CountReset() {
  const io::Time now = connection_.loop().now();
  resets_forgiven_ = std::max(resets_forgiven_, now) + kResetInterval;
  if (resets_forgiven_ > now + kResetBurst * kResetInterval) Fail(Error::kExcessiveLoad);
}

void Server::Fail(std::optional<Error> error) {
  if (!failure_) failure_ = error;
}

void Server::Fail(Error error, Stream& culprit) {
  Fail(error);
  culprit.Abandon(http::Cause::kMalformedRequest);
}

// Only requests and their answers put the deadline off. Pings and other frames do not.
void Server::UpdateDeadlines() {
  bool busy = false;
  io::Time head_deadline = io::kNever;
  streams_.ForEach([&](const Stream& stream) {
    busy |= stream.busy();
    head_deadline = std::min(head_deadline, stream.deadline());
  });
  head_timer_.Set(head_deadline);
  connection_.SetKeepAlive(busy);
  if (busy) return idle_timer_.Cancel();
  if (!std::exchange(progress_, false) && idle_timer_.pending()) return;
  idle_since_ = connection_.loop().now();
  idle_timer_.SetIn(service_.timeouts().idle);
}

// A GOAWAY first, so that a request that crosses the close is served or can be repeated.
void Server::OnIdle() {
  const bool draining = drain_timer_.pending() || first_refused_;
  streams_.empty() && !draining ? Drain() : connection_.Close(quic::Connection::kNoError);
}

size_t Server::overhead() const {
  size_t total = 0;
  streams_.ForEach([&total](const Stream& stream) { total += stream.busy() ? 0 : stream.held(); });
  return total;
}

void Server::Drain() {
  if (first_refused_) return;
  control_.SendGoAway(kLargestStreamId);
  drain_timer_.SetIn(kDrainGrace);
}

void Server::RefuseNewRequests() {
  if (first_refused_) return;
  first_refused_ = next_id_;
  control_.SendGoAway(next_id_);
}

void Server::OnClosed() {
  idle_timer_.Cancel();
  head_timer_.Cancel();
  drain_timer_.Cancel();
  by_id_.clear();
  while (!streams_.empty()) {
    Stream& stream = streams_.PopFront();
    connection_.loop().Dispose(&stream);
    stream.Abandon(http::Cause::kReset);
  }
}

}  // namespace cuttle::h3
