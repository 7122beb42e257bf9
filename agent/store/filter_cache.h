#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "agent/modules/checker.h"
#include "agent/translate/core/view.h"

namespace cuttle::store {

// Validates filter configs as a proxy would, which may compile a script or load a module. The
// result is kept, so that all routes with one config share one validation. Not thread-safe.
class FilterCache {
 public:
  // With `on_verdict`, a verdict may come later, as modules::Checker says. Until TakeSettled has
  // seen it, those filters count as refused.
  explicit FilterCache(const std::vector<std::string>& filter_dirs,
                       std::function<void()> on_verdict = nullptr)
      : checker_(filter_dirs, std::move(on_verdict)) {}

  // Calls `make` unless an equal key is there. `hash` is the key's. The result lives until that
  // hash is erased.
  const translate::SharedFilters& Get(uint64_t hash, translate::FilterKey key,
                                      absl::FunctionRef<std::vector<v1::Resource>()> make);

  // Takes in the verdicts that have come since, and returns the hashes of their keys.
  std::vector<uint64_t> TakeSettled();
  [[nodiscard]] bool awaits_verdicts() const { return !unsettled_.empty(); }

  void Erase(uint64_t hash);
  void Clear();

  // How many configs have been validated.
  [[nodiscard]] uint64_t validations() const { return validations_; }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    // Sets the status of `filters`. Returns whether that is final.
    bool Settle();

    translate::FilterKey key;
    translate::SharedFilters filters;
    // One for each resource, until all are known.
    std::vector<std::shared_ptr<const modules::Verdict>> verdicts;
  };

  modules::Checker checker_;
  // By hash, as that is all that the scheduler knows of a key that has lost its last reader.
  std::unordered_multimap<uint64_t, Entry> entries_;
  std::set<uint64_t> unsettled_;
  uint64_t validations_ = 0;
};

}  // namespace cuttle::store
