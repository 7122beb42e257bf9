#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "cuttle/v1/cluster.pb.h"
#include "proxy/io/event_loop.h"

namespace cuttle::upstream {

// A cluster's or an endpoint's circuit breaker. All workers share it under a lock, so that its
// limits are exact. A cluster that asks for none has none, and pays nothing.
class Breaker {
 public:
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

  explicit Breaker(v1::CircuitBreaker options) : options_(std::move(options)) {}

  [[nodiscard]] const v1::CircuitBreaker& options() const { return options_; }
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
  void Open(io::Time now);

  const v1::CircuitBreaker options_;
  std::mutex mutex_;
  uint32_t in_flight_ = 0;
  std::array<Second, 10> window_;
  std::optional<io::Time> open_until_;
  bool trial_in_flight_ = false;
};

}  // namespace cuttle::upstream
