#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proxy/overload/holder.h"

namespace cuttle::overload {

// How much of one resource each client address, each route and each namespace holds.
//
// A user's score is the sum of its three shares, from 0 to 3. So whatever the heavy users have in
// common sets them apart: one address on many routes, many addresses on one route, or one route
// behind an address that everyone shares.
class Tally {
 public:
  // Hashes of a user's three names. A collision only adds two shares together.
  using Keys = std::array<uint64_t, 3>;

  // An IPv6 client counts as its /64, all of which one host may have.
  static Keys KeysOf(const User& user);

  void Add(const Keys& keys, double amount);
  void Merge(const Tally& other);
  // For other workers to merge: only the largest entries, and the user with the highest score.
  [[nodiscard]] Tally Summary() const;

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double Score(const Keys& keys) const;
  // The highest score of any user that has been added or merged.
  [[nodiscard]] double TopScore() const;

 private:
  [[nodiscard]] Keys TopUser() const;

  absl::flat_hash_map<uint64_t, double> amounts_;
  std::vector<Keys> users_;
  double total_ = 0;
};

}  // namespace cuttle::overload
