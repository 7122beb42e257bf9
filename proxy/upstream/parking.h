#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proxy/http/stream.h"
#include "proxy/upstream/pool_key.h"

namespace cuttle::upstream {

// The idle backend connections that workers have handed in, for any worker to take. With it their
// number follows the requests in flight, and not workers times endpoints. Any thread may use it.
//
// A worker hands in its idle connections kParkAfter after one falls idle. So a busy worker reuses
// its own without a lock, and pays three system calls for each in that time.
class Parking {
 public:
  static constexpr io::Duration kParkAfter = std::chrono::milliseconds(10);
  static constexpr io::Duration kSweepInterval = std::chrono::seconds(1);

  // Null for so few workers that each may as well keep its own.
  static std::shared_ptr<Parking> For(size_t workers);

  void Put(const PoolKey& key, std::unique_ptr<http::Client::Parked> parked);
  // The newest on which the backend has neither closed nor sent anything, or null.
  std::unique_ptr<http::Client::Parked> Take(const PoolKey& key, io::Time now);

  // Closes those that have expired. Returns whether any are left.
  bool Sweep(io::Time now);
  // Returns whether there was one.
  bool CloseOne();
  void CloseAll();

 private:
  // The newest is last. None in the map is empty.
  using Stack = std::vector<std::unique_ptr<http::Client::Parked>>;
  using Stacks = absl::flat_hash_map<PoolKey, Stack>;

  // The mutex must be held. Null for the end of the map.
  std::unique_ptr<http::Client::Parked> Pop(Stacks::iterator stack);

  std::mutex mutex_;
  Stacks stacks_;
  io::Time next_sweep_;
};

}  // namespace cuttle::upstream
