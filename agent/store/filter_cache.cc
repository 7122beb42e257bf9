#include "agent/store/filter_cache.h"

#include "absl/strings/str_cat.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::store {

bool FilterCache::Entry::Settle() {
  if (verdicts.empty()) return true;
  absl::Status status;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    if (!verdicts[i]->known) {
      filters.status = absl::UnavailableError(absl::StrCat(
          "filter '", filters.resources[i]->filter().id(), "': this config is still being tried"));
      return false;
    }
    status.Update(verdicts[i]->status);
  }
  filters.status = status;
  verdicts = decltype(verdicts)();
  return true;
}

const translate::SharedFilters& FilterCache::Get(
    uint64_t hash, translate::FilterKey key, absl::FunctionRef<std::vector<v1::Resource>()> make) {
  for (auto [found, end] = entries_.equal_range(hash); found != end; ++found) {
    Entry& entry = found->second;
    if (entry.key != key) continue;
    // The next caller probably has the same strings as this one, which then compare by address.
    entry.key = std::move(key);
    return entry.filters;
  }
  Entry entry{.key = std::move(key)};
  for (v1::Resource& resource : make()) {
    ++validations_;
    entry.verdicts.push_back(checker_.Check(resource.filter()));
    entry.filters.resources.push_back(std::make_shared<const v1::Resource>(std::move(resource)));
  }
  if (!entry.Settle()) unsettled_.insert(hash);
  return entries_.emplace(hash, std::move(entry))->second.filters;
}

std::vector<uint64_t> FilterCache::TakeSettled() {
  std::vector<uint64_t> settled;
  for (const uint64_t hash : unsettled_) {
    bool all = true;
    for (auto [found, end] = entries_.equal_range(hash); found != end; ++found) {
      all &= found->second.Settle();
    }
    if (all) settled.push_back(hash);
  }
  for (const uint64_t hash : settled) unsettled_.erase(hash);
  return settled;
}

void FilterCache::Erase(uint64_t hash) {
  entries_.erase(hash);
  unsettled_.erase(hash);
}

void FilterCache::Clear() {
  entries_.clear();
  unsettled_.clear();
}

}  // namespace cuttle::store
