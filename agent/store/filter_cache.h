#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "agent/translate/core/view.h"

namespace cuttle::store {

// Validates filter configs as a proxy would, which may compile a script or load a module. The
// result is kept, so that all routes with one config share one validation. Not thread-safe.
class FilterCache {
 public:
  explicit FilterCache(std::vector<std::string> filter_dirs)
      : filter_dirs_(std::move(filter_dirs)) {}

  // Calls `make` unless an equal key is there. `hash` is the key's. The result lives until that
  // hash is erased.
  const translate::SharedFilters& Get(uint64_t hash, translate::FilterKey key,
                                      absl::FunctionRef<std::vector<v1::Resource>()> make);

  void Erase(uint64_t hash) { entries_.erase(hash); }
  void Clear() { entries_.clear(); }

  // How many configs have been validated.
  [[nodiscard]] uint64_t validations() const { return validations_; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  const std::vector<std::string> filter_dirs_;
  // By hash, as that is all that the scheduler knows of a key that has lost its last reader.
  std::unordered_multimap<uint64_t, std::pair<translate::FilterKey, translate::SharedFilters>>
      entries_;
  uint64_t validations_ = 0;
};

}  // namespace cuttle::store
