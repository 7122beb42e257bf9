#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "proxy/io/event_loop.h"

namespace cuttle::upstream {

// A cluster's or an endpoint's circuit breaker. All workers share it under a lock, so that its
// limits are exact. A cluster that asks for none has none, and pays nothing.
class Breaker {
 public:
  struct Options {
    uint32_t max_requests = 0;
    double failure_ratio = 0;
    uint32_t min_requests = 10;
    io::Duration open_duration = std::chrono::seconds(30);

    friend bool operator==(const Options&, const Options&) = default;
  };

  // One request's or connection's place, for as long as it lives.
  class Permit {
   public:
    Permit() = default;
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit() { Release(); }

    // A null breaker admits all.
    [[nodiscard]] bool Acquire(const std::shared_ptr<Breaker>& breaker, io::Time now);
    // Only the first counts.
    void Report(bool success, io::Time now);
    void Release();

   private:
    std::shared_ptr<Breaker> breaker_;
    bool trial_ = false;
    bool reported_ = false;
  };

  explicit Breaker(const Options& options) : options_(options) {}

  [[nodiscard]] const Options& options() const { return options_; }
  // Whether a permit could be had now.
  [[nodiscard]] bool Admits(io::Time now);

 private:
  struct Second {
    int64_t number = 0;
    uint32_t requests = 0;
    uint32_t failures = 0;
  };

  [[nodiscard]] bool HasRoom(io::Time now) const;
  void Count(bool success, io::Time now);

  const Options options_;
  std::mutex mutex_;
  uint32_t in_flight_ = 0;
  std::array<Second, 10> window_;
  std::optional<io::Time> open_until_;
  bool trial_in_flight_ = false;
};

}  // namespace cuttle::upstream
