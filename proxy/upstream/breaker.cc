#include "proxy/upstream/breaker.h"

#include <utility>

#include "common/defaults.h"
#include "proxy/upstream/config.h"

namespace cuttle::upstream {

bool Breaker::Permit::Acquire(const std::shared_ptr<Breaker>& breaker, io::Time now) {
  if (breaker == nullptr) return true;
  const std::scoped_lock lock(breaker->mutex_);
  if (!breaker->HasRoom(now)) return false;
  if (breaker->open_until_) trial_ = breaker->trial_in_flight_ = true;
  ++breaker->in_flight_;
  breaker_ = breaker;
  return true;
}

void Breaker::Permit::Report(bool success, io::Time now) {
  if (breaker_ == nullptr || std::exchange(reported_, true)) return;
  const std::scoped_lock lock(breaker_->mutex_);
  if (std::exchange(trial_, false)) {
    breaker_->trial_in_flight_ = false;
    breaker_->window_ = {};
    success ? breaker_->open_until_.reset() : breaker_->Open(now);
  } else if (!breaker_->open_until_) {
    breaker_->Count(success, now);
  }
}

void Breaker::Permit::Release() {
  const std::shared_ptr<Breaker> breaker = std::move(breaker_);
  if (breaker == nullptr) return;
  const std::scoped_lock lock(breaker->mutex_);
  --breaker->in_flight_;
  // A trial whose client left has decided nothing, so the next request is one.
  if (std::exchange(trial_, false)) breaker->trial_in_flight_ = false;
}

bool Breaker::Admits(io::Time now) {
  const std::scoped_lock lock(mutex_);
  return HasRoom(now);
}

bool Breaker::HasRoom(io::Time now) const {
  if (options_.max_requests() != 0 && in_flight_ >= options_.max_requests()) return false;
  return !open_until_ || (now >= *open_until_ && !trial_in_flight_);
}

void Breaker::Count(bool success, io::Time now) {
  const int64_t number = std::chrono::floor<std::chrono::seconds>(now.time_since_epoch()).count();
  Second& current = window_[number % window_.size()];
  if (current.number != number) current = {number};
  ++current.requests;
  if (success) return;
  ++current.failures;

  Second total;
  for (const Second& second : window_) {
    if (number - second.number >= std::ssize(window_)) continue;
    total.requests += second.requests;
    total.failures += second.failures;
  }
  if (options_.failure_ratio() > 0 &&
      total.requests >= CountOr(options_.min_requests(), defaults::kBreakerMinRequests) &&
      total.failures >= options_.failure_ratio() * total.requests) {
    Open(now);
  }
}

void Breaker::Open(io::Time now) {
  open_until_ = now + io::DurationOr(options_.open_duration(), defaults::kBreakerOpenDuration);
}

}  // namespace cuttle::upstream
