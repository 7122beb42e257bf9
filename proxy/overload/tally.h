#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proxy/overload/holder.h"

namespace cuttle::overload {

// How much of one resource each client address, each route and each namespace holds.
//
// Users rank by the largest of their three shares, so spreading over many routes or addresses hides
// nobody. What all of them have in common, such as a load balancer's address, is a tie, and the
// next share decides.
class Tally {
 public:
  // Hashes of a user's three names. A collision only adds two shares together.
  using Keys = std::array<uint64_t, 3>;

  // A user's three shares of the total, the largest first.
  using Shares = std::array<double, 3>;

  // An IPv6 client counts as its /64, all of which one host may have.
  static Keys KeysOf(const User& user);

  void Add(const Keys& keys, double amount);
  void Merge(const Tally& other);
  // For other workers to merge: only the largest entries, and the heaviest user.
  [[nodiscard]] Tally Summary() const;

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] Shares SharesOf(const Keys& keys) const;
  // Those of the heaviest user that has been added or merged. There must be one.
  [[nodiscard]] Shares TopShares() const { return SharesOf(TopUser()); }

 private:
  [[nodiscard]] Keys TopUser() const;

  absl::flat_hash_map<uint64_t, double> amounts_;
  std::vector<Keys> users_;
  double total_ = 0;
};

}  // namespace cuttle::overload
