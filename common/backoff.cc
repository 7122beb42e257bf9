#include "common/backoff.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>

namespace cuttle {

Backoff::Duration Backoff::Next() {
  const Duration wait = Jitter(next_);
  next_ = std::min(next_ * 2, limit_);
  return wait;
}

std::chrono::milliseconds Jitter(std::chrono::milliseconds duration) {
  thread_local std::minstd_rand random(std::random_device{}());
  std::uniform_int_distribution range(duration.count() / 2, duration.count());
  return std::chrono::milliseconds(range(random));
}

bool SleepFor(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace cuttle
