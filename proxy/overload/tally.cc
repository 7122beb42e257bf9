#include "proxy/overload/tally.h"

#include <algorithm>
#include <functional>

#include "absl/hash/hash.h"

namespace cuttle::overload {

Tally::Keys Tally::KeysOf(const User& user) {
  io::Address::Bytes client = user.client.bytes();
  if (!user.client.is_v4()) std::fill(client.begin() + 8, client.end(), 0);
  return {absl::HashOf(0, client), absl::HashOf(1, user.route), absl::HashOf(2, user.tenant)};
}

void Tally::Add(const Keys& keys, double amount) {
  for (const uint64_t key : keys) amounts_[key] += amount;
  users_.push_back(keys);
  total_ += amount;
}

void Tally::Merge(const Tally& other) {
  for (const auto& [key, amount] : other.amounts_) amounts_[key] += amount;
  users_.insert(users_.end(), other.users_.begin(), other.users_.end());
  total_ += other.total_;
}

Tally Tally::Summary() const {
  // What is left out is under 1 % of this tally.
  const double least = total_ / 128;
  Tally summary;
  for (const auto& [key, amount] : amounts_) {
    if (amount >= least) summary.amounts_[key] = amount;
  }
  if (!users_.empty()) summary.users_ = {TopUser()};
  summary.total_ = total_;
  return summary;
}

Tally::Shares Tally::SharesOf(const Keys& keys) const {
  Shares shares = {};
  std::ranges::transform(keys, shares.begin(), [this](uint64_t key) {
    const auto found = amounts_.find(key);
    return found == amounts_.end() ? 0 : found->second / total_;
  });
  std::ranges::sort(shares, std::greater());
  return shares;
}

Tally::Keys Tally::TopUser() const {
  return std::ranges::max(users_, {}, [this](const Keys& keys) { return SharesOf(keys); });
}

}  // namespace cuttle::overload
