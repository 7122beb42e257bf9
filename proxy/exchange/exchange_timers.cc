// An exchange's deadline and idle timeout, which share one timer.

#include <algorithm>

#include "proxy/exchange/exchange.h"

namespace cuttle::exchange {

using http::Cause;

void Exchange::NoteActivity() {
  last_active_ = worker_.loop().now();
  // While its lookup is deferred, the lane has the deadline.
  if (route_.rule() == nullptr) return;
  timer_.Set(std::min(deadline_, last_active_ + idle_timeout_));
}

void Exchange::AwaitBackend() {
  client_->Pause(true);
  if (status_ != 0 || !call_->connected()) return;
  idle_timeout_ = io::DurationOr(route_.rule()->settings().timeouts().send(), idle_timeout_);
  NoteActivity();
}

bool Exchange::Response::TimeOutIfDue() {
  if (exchange_.worker_.loop().now() < exchange_.deadline_) return false;
  exchange_.OnTimer();
  return true;
}

void Exchange::OnTimer() {
  const io::Time now = worker_.loop().now();
  // The call's own timer is no later, and may lead to another attempt.
  if (now < deadline_ && call_ && call_->AwaitsHeadAtMost(route_.rule()->idle_timeout)) {
    return NoteActivity();
  }
  const io::Time started = accounting_.started();
  const Cause cause = now >= deadline_ ? deadline_cause_ : Cause::kIdleTimeout;
  // A client must not be able to eject endpoints or open a breaker by being impatient.
  const bool ours = cause != Cause::kGrpcDeadline;
  if (call_ && (ours || now - started >= std::chrono::seconds(1))) call_->BlameEndpoint();
  // Nor by being slow itself, and leaving the backend little of the time.
  if (call_ && ours && now - sent_ >= sent_ - started) call_->BlameCluster();
  Fail(cause);
}

}  // namespace cuttle::exchange
