#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "filters/auth/digest.h"
#include "filters/common/config_reader.h"

namespace cuttle::filters::auth {

// Remembers answers for a time, within a bounded size. Any thread may use it. `Value` is copied out
// under a lock, so make it cheap to copy.
template <typename Value>
class Cache {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  // Reads the key "cache" of `parent`.
  explicit Cache(const ConfigReader& parent,
                 std::chrono::milliseconds default_ttl = std::chrono::seconds(60)) {
    const ConfigReader in = parent.Object("cache");
    ttl_ = in.Duration("ttl", default_ttl, {}, std::chrono::hours(24));
    shard_capacity_ = in.Int("maxEntries", 10'000, 16, 100'000) / shards_.size();
  }

  [[nodiscard]] bool enabled() const { return ttl_ > Seconds::zero(); }

  [[nodiscard]] std::optional<Value> Find(const Digest& key) const {
    if (!enabled()) return std::nullopt;
    Shard& shard = ShardOf(key);
    const Clock::time_point now = Clock::now();
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.index.find(key);
    if (found == shard.index.end() || found->second->expiry <= now) return std::nullopt;
    shard.entries.splice(shard.entries.begin(), shard.entries, found->second);
    return found->second->value;
  }

  // `bytes` is about what the value holds, and `lifetime` how long it is true for.
  void Insert(const Digest& key, Value value, size_t bytes,
              Seconds lifetime = Seconds::max()) const {
    lifetime = std::min(lifetime, ttl_);
    const size_t weight = 1 + bytes / kBytesPerEntry;
    if (lifetime <= Seconds::zero() || weight > shard_capacity_) return;
    const auto expiry = Clock::now() + std::chrono::duration_cast<Clock::duration>(lifetime);

    Shard& shard = ShardOf(key);
    const std::scoped_lock lock(shard.mutex);
    if (const auto old = shard.index.find(key); old != shard.index.end()) shard.Erase(old->second);
    while (shard.weight + weight > shard_capacity_) shard.Erase(std::prev(shard.entries.end()));
    shard.entries.push_front({key, std::move(value), expiry, weight});
    shard.index.emplace(key, shard.entries.begin());
    shard.weight += weight;
  }

 private:
  static constexpr size_t kBytesPerEntry = 2048;

  struct Entry {
    Digest key;
    Value value;
    Clock::time_point expiry;
    size_t weight;
  };
  using Position = std::list<Entry>::iterator;

  struct Shard {
    void Erase(Position entry) {
      weight -= entry->weight;
      index.erase(entry->key);
      entries.erase(entry);
    }

    std::mutex mutex;
    std::list<Entry> entries;  // The most recently used first.
    absl::flat_hash_map<Digest, Position> index;
    size_t weight = 0;
  };

  Shard& ShardOf(const Digest& key) const { return shards_[key[0] % shards_.size()]; }

  Seconds ttl_;
  size_t shard_capacity_;
  mutable std::array<Shard, 8> shards_;
};

}  // namespace cuttle::filters::auth
