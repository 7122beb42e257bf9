#pragma once

#include <chrono>
#include <stop_token>

namespace cuttle {

// Waits between attempts that double up to a limit. Each is jittered, so that clients that failed
// together do not return together. For one thread.
class Backoff {
 public:
  using Duration = std::chrono::milliseconds;

  Backoff(Duration first, Duration limit) : first_(first), limit_(limit), next_(first) {}

  Duration Next();
  void Reset() { next_ = first_; }

 private:
  Duration first_;
  Duration limit_;
  Duration next_;
};

// Between half of `duration` and all of it.
std::chrono::milliseconds Jitter(std::chrono::milliseconds duration);

// Returns false, without delay, once a stop is requested.
bool SleepFor(std::chrono::milliseconds duration, const std::stop_token& stop);

}  // namespace cuttle
