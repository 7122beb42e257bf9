#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "proxy/http/cause.h"
#include "proxy/telemetry/overload.h"

namespace cuttle::telemetry {

// Written by one thread and read by any. With one writer, a plain load and store is enough: there
// is no locked instruction, and the cache line leaves its core only at a scrape.
class Counter {
 public:
  void Add(int64_t amount = 1) { Set(value() + amount); }
  void Set(int64_t value) { value_.store(value, std::memory_order_relaxed); }
  [[nodiscard]] int64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<int64_t> value_ = 0;
};

// The upper bounds of the duration histogram.
inline constexpr auto kDurationMicroseconds = std::to_array<int64_t>(
    {500, 1'000, 2'500, 5'000, 10'000, 25'000, 50'000, 100'000, 250'000, 500'000, 1'000'000,
     2'500'000, 5'000'000, 10'000'000, 30'000'000, 60'000'000});

struct Durations {
  void Add(std::chrono::nanoseconds duration) {
    const int64_t microseconds = duration.count() / 1000;
    const auto* const bound = std::ranges::find_if(
        kDurationMicroseconds, [=](int64_t upper) { return microseconds <= upper; });
    buckets[bound - kDurationMicroseconds.begin()].Add();
    total_microseconds.Add(microseconds);
  }

  Counter total_microseconds;
  std::array<Counter, kDurationMicroseconds.size() + 1> buckets;
};

// One worker's counts.
struct alignas(64) Stats {
  // `status` is 0 if the client left before it got one.
  void CountRequest(int status, std::chrono::nanoseconds duration) {
    requests[status].Add();
    durations.Add(duration);
  }

  void CountCause(http::Cause cause) { causes[static_cast<size_t>(cause)].Add(); }

  std::array<Counter, 1000> requests;
  Durations durations;
  Counter requests_in_flight;
  std::array<Counter, http::kCauses.size()> causes;

  Counter connections;
  Counter connections_accepted;
  Counter connections_shed;
  Counter handshakes_full;
  Counter handshakes_resumed;
  Counter handshakes_failed;
  Counter udp_sessions;
  Counter quic_connections;
  Counter quic_retries;
  Counter quic_resets;
  Counter quic_forwarded;
  Counter quic_dropped;

  // By Resource. Only the control thread sets the two gauges.
  std::array<std::array<Counter, kOverloadActionNames.size()>, kResourceNames.size()>
      overload_actions;
  std::array<Counter, kResourceNames.size()> budget_used;
  std::array<Counter, kResourceNames.size()> budget_limit;

  Counter backend_connections_opened;
  Counter retries;
  Counter ejections;
  Counter mirrors_dropped;
};

}  // namespace cuttle::telemetry
