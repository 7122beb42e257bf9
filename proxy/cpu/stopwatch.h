#pragma once

#include <chrono>
#include <ctime>

#include "proxy/io/event_loop.h"

namespace cuttle::cpu {

// Measures the processor time of this thread, so that a loaded machine or a throttled container
// makes no step look costly. Starting it is a system call.
class Stopwatch {
 public:
  [[nodiscard]] io::Duration Elapsed() const {
    // The wall clock needs no system call, and over so short a time it cannot be far off.
    const io::Duration wall = io::Clock::now() - wall_start_;
    return wall < std::chrono::microseconds(200) ? wall : ThreadTime() - start_;
  }

 private:
  static io::Duration ThreadTime() {
    timespec time = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  io::Duration start_ = ThreadTime();
  io::Time wall_start_ = io::Clock::now();
};

}  // namespace cuttle::cpu
