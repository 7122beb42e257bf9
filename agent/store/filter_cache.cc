#include "agent/store/filter_cache.h"

#include <memory>

#include "cuttle/v1/snapshot.pb.h"
#include "proxy/filter/validate.h"

namespace cuttle::store {

const translate::SharedFilters& FilterCache::Get(
    uint64_t hash, translate::FilterKey key, absl::FunctionRef<std::vector<v1::Resource>()> make) {
  for (auto [entry, end] = entries_.equal_range(hash); entry != end; ++entry) {
    auto& [known, filters] = entry->second;
    if (known != key) continue;
    // The next caller probably has the same strings as this one, which then compare by address.
    known = std::move(key);
    return filters;
  }
  translate::SharedFilters filters;
  for (v1::Resource& resource : make()) {
    ++validations_;
    filters.status.Update(filter::Validate(resource.filter(), filter_dirs_));
    filters.resources.push_back(std::make_shared<const v1::Resource>(std::move(resource)));
  }
  return entries_.emplace(hash, std::pair(std::move(key), std::move(filters)))->second.second;
}

}  // namespace cuttle::store
