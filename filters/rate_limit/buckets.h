#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "filters/rate_limit/limit.h"

namespace cuttle::filters::rate_limit {

// The counts of one proxy, in bounded memory. All workers share it, so a limit is exact.
//
// Evicting a bucket that is in use would let a flood of new keys reset it. So a bucket goes only
// when it is full again, and a key that finds no room is counted in an overflow bucket, whose count
// it inherits if it finds room later. A key's count may thus be too high, but is never too low.
//
// The limit is not stored, so that counts can outlive a config.
class Buckets {
 public:
  // Gives the time since the Unix epoch.
  using Clock = Micros (*)();

  struct Outcome {
    // Until a request would pass. Zero if this one did.
    Micros wait = {};
    bool overflowed = false;
  };

  static constexpr size_t kShards = 16;

  explicit Buckets(Clock clock) : clock_(clock) {}

  // `key` is a hash that clients cannot predict.
  Outcome Take(uint64_t key, const Limit& limit, size_t max_keys);

  [[nodiscard]] size_t size() const;

 private:
  struct Count {
    [[nodiscard]] double SpentAt(Micros now, const Limit& limit) const;
    Micros Take(Micros now, const Limit& limit);

    double spent = 0;
    Micros at = {};
  };

  struct alignas(64) Shard {
    bool MakeRoom(Micros now, const Limit& limit, size_t capacity);

    mutable std::mutex mutex;
    absl::flat_hash_map<uint64_t, Count> counts;
    Count overflow;
    Micros swept_at = {};
    size_t left_by_sweep = 0;
  };

  Clock clock_;
  std::array<Shard, kShards> shards_;
};

}  // namespace cuttle::filters::rate_limit
