#include "proxy/upstream/retry_budget.h"

#include <algorithm>

#include "proxy/io/duration.h"

namespace cuttle::upstream {

RetryBudget::SlidingCount::SlidingCount(io::Duration interval)
    : width_(std::max<io::Duration>(interval / std::ssize(buckets_), io::Duration(1))) {}

void RetryBudget::SlidingCount::Add(io::Time now) {
  const int64_t number = now.time_since_epoch() / width_;
  Bucket& bucket = buckets_[number % buckets_.size()];
  // A worker's clock may be a little behind another's.
  if (number > bucket.number) bucket = {.number = number};
  ++bucket.count;
}

uint64_t RetryBudget::SlidingCount::Sum(io::Time now) const {
  const int64_t expired = (now.time_since_epoch() / width_) - std::ssize(buckets_);
  uint64_t sum = 0;
  for (const Bucket& bucket : buckets_) sum += bucket.number > expired ? bucket.count : 0;
  return sum;
}

RetryBudget::RetryBudget(const v1::RetryBudget& options)
    : percent_(options.percent()),
      min_retries_(options.min_retries()),
      requests_(io::DurationOr(options.interval(), {})),
      retries_(io::DurationOr(options.interval(), {})),
      recent_retries_(io::DurationOr(options.min_interval(), {})) {}

void RetryBudget::CountRequest(io::Time now) {
  const std::lock_guard lock(mutex_);
  requests_.Add(now);
}

bool RetryBudget::TakeRetry(io::Time now) {
  const std::lock_guard lock(mutex_);
  const bool within_share = (retries_.Sum(now) + 1) * 100 <= (requests_.Sum(now) + 1) * percent_;
  if (!within_share && recent_retries_.Sum(now) >= min_retries_) return false;
  for (SlidingCount* count : {&requests_, &retries_, &recent_retries_}) count->Add(now);
  return true;
}

}  // namespace cuttle::upstream
