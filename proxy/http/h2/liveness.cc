#include "proxy/http/h2/liveness.h"

#include <utility>

#include "proxy/io/socket_options.h"

namespace cuttle::h2 {
namespace {

constexpr io::Duration kQuietBeforePing = std::chrono::seconds(3);
// New requests go elsewhere long before those in flight are given up: it may only be a pause.
constexpr io::Duration kPingOverdue = std::chrono::seconds(1);
constexpr io::Duration kPingTimeout = std::chrono::seconds(10);
// A backend with one thread answers no ping while it computes. TCP finds a dead path much sooner.
constexpr io::Duration kLongestSilence = std::chrono::minutes(2);
// gRPC's default PERMIT_KEEPALIVE_TIME, and a margin for the server's clock.
constexpr io::Duration kUnrationedInterval = std::chrono::seconds(305);

}  // namespace

Liveness::Liveness(io::Connection& connection, Session& session, Ration ration)
    : connection_(connection),
      session_(session),
      ration_(ration),
      timer_(connection.loop(), [this] { OnTimer(); }) {}

// Only input puts the timer off. Requests that come and give up, one after another, do not.
void Liveness::OnRequest() {
  active_ = true;
  if (state_ != State::kHeard) return;
  state_ = State::kRequested;
  timer_.SetIn(kQuietBeforePing);
}

void Liveness::OnInput() {
  state_ = State::kHeard;
  timer_.SetIn(kQuietBeforePing);
}

void Liveness::OnMessageFrame() {
  active_ = true;
  // What comes before the answer may have been sent before the ping was counted.
  if (!ping_in_flight_) ration_.pings = Ration::kPings;
}

void Liveness::OnPingAnswered() {
  if (std::exchange(ping_in_flight_, false)) ration_.last_answer = connection_.loop().now();
}

void Liveness::OnTimer() {
  if (session_.closed()) return;
  switch (state_) {
    case State::kHeard:
      if (session_.busy()) Ping();
      return;
    case State::kRequested:
      return connection_.established() ? Ping() : timer_.SetIn(kQuietBeforePing);
    case State::kPinged:
      state_ = State::kOverdue;
      return timer_.SetIn(kPingTimeout - kPingOverdue);
    case State::kOverdue:
      // A ping that waits behind an upload proves nothing. If that never moves, TCP gives up.
      if (!connection_.flushed() || io::HasUnsent(connection_.socket())) {
        return timer_.SetIn(kPingTimeout);
      }
      state_ = State::kSilent;
      session_.ReportSilence();
      return timer_.SetIn(kLongestSilence - kPingTimeout);
    case State::kSilent:
      return connection_.Abort();
  }
}

void Liveness::Ping() {
  if (!ping_in_flight_) {
    if (active_ && ration_.pings > 0) {
      --ration_.pings;
    } else if (const io::Time allowed = ration_.last_answer + kUnrationedInterval;
               connection_.loop().now() < allowed) {
      return timer_.Set(allowed);
    }
    active_ = false;
    ping_in_flight_ = true;
    nghttp2_submit_ping(session_.get(), NGHTTP2_FLAG_NONE, nullptr);
    session_.FlushSoon();
  }
  state_ = State::kPinged;
  timer_.SetIn(kPingOverdue);
}

}  // namespace cuttle::h2
