#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "cuttle/v1/cluster.pb.h"
#include "proxy/io/event_loop.h"

namespace cuttle::upstream {

// A cluster's configured limit on retries. All workers share it under a lock, so that it is exact.
// A cluster that asks for none pays nothing, and has the Balancer's.
class RetryBudget {
 public:
  explicit RetryBudget(const v1::RetryBudget& options);

  void CountRequest(io::Time now);
  // Counts a retry, if there is room for it.
  [[nodiscard]] bool TakeRetry(io::Time now);

 private:
  // The events of the last `interval`, to a tenth of that.
  class SlidingCount {
   public:
    explicit SlidingCount(io::Duration interval);

    void Add(io::Time now);
    [[nodiscard]] uint64_t Sum(io::Time now) const;

   private:
    struct Bucket {
      int64_t number = 0;
      uint64_t count = 0;
    };

    std::array<Bucket, 10> buckets_;
    const io::Duration width_;
  };

  const uint32_t percent_;
  const uint32_t min_retries_;
  std::mutex mutex_;
  // Retries are requests too.
  SlidingCount requests_;
  SlidingCount retries_;
  SlidingCount recent_retries_;
};

}  // namespace cuttle::upstream
