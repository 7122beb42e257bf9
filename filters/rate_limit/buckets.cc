#include "filters/rate_limit/buckets.h"

#include <algorithm>
#include <cmath>

namespace cuttle::filters::rate_limit {
namespace {

constexpr Micros kSweepInterval = std::chrono::milliseconds(250);

}  // namespace

// The script in store.cc does the same arithmetic as this function and the next.
double Buckets::Count::SpentAt(Micros now, const Limit& limit) const {
  if (limit.fixed_window) return now / limit.window == at / limit.window ? spent : 0;
  const double elapsed = std::max(now - at, Micros(0)).count();
  // What was spent under a larger bucket is no debt under a smaller one.
  const double owed = std::min<double>(spent, limit.burst);
  return std::max(owed - (elapsed * limit.requests / limit.window.count()), 0.0);
}

Micros Buckets::Count::Take(Micros now, const Limit& limit) {
  const double wanted = SpentAt(now, limit) + 1;
  if (wanted <= limit.burst) {
    *this = {wanted, now};
    return {};
  }
  if (limit.fixed_window) return limit.window - now % limit.window;
  // If the clock was set back, refill from here on.
  at = std::min(at, now);
  const double wait = (wanted - limit.burst) * limit.window.count() / limit.requests;
  return Micros(static_cast<int64_t>(std::ceil(wait)));
}

// A sweep visits every bucket, so it waits until their number has doubled, or for an interval.
bool Buckets::Shard::MakeRoom(Micros now, const Limit& limit, size_t capacity) {
  const bool due = counts.size() < capacity ? counts.size() > 2 * left_by_sweep
                                            : std::chrono::abs(now - swept_at) >= kSweepInterval;
  if (due) {
    absl::erase_if(counts, [&](const auto& item) { return item.second.SpentAt(now, limit) == 0; });
    swept_at = now;
    left_by_sweep = counts.size();
  }
  return counts.size() < capacity;
}

Buckets::Outcome Buckets::Take(uint64_t key, const Limit& limit, size_t max_keys) {
  Shard& shard = shards_[key % kShards];
  const std::scoped_lock lock(shard.mutex);
  // Read under the lock, or a worker that was overtaken would take a bucket back in time.
  const Micros now = clock_();
  auto found = shard.counts.find(key);
  if (found == shard.counts.end()) {
    if (!shard.MakeRoom(now, limit, max_keys / kShards)) {
      return {.wait = shard.overflow.Take(now, limit), .overflowed = true};
    }
    found = shard.counts.emplace(key, shard.overflow).first;
  }
  return {.wait = found->second.Take(now, limit)};
}

size_t Buckets::size() const {
  size_t total = 0;
  for (const Shard& shard : shards_) {
    const std::scoped_lock lock(shard.mutex);
    total += shard.counts.size();
  }
  return total;
}

}  // namespace cuttle::filters::rate_limit
