#pragma once

#include <cstdint>
#include <string>

#include "absl/hash/hash.h"
#include "agent/store/object_store.h"
#include "agent/store/scheduler.h"
#include "agent/translate/core/view.h"

// The names of what translations read. A lookup notes one, and a change invalidates it.
namespace cuttle::store {

enum class Topic : uint8_t {
  kObject,
  kTranslation,
  kList,
  kClaim,
  kConfig,
  kPolicies,
  kFilters,
  kFailure,
};

inline Input ObjectInput(const model::ObjectKey& key) { return absl::HashOf(Topic::kObject, key); }
inline Input TranslationInput(const model::ObjectKey& key) {
  return absl::HashOf(Topic::kTranslation, key);
}
inline Input ListInput(const ListKey& list) { return absl::HashOf(Topic::kList, list); }
inline Input ClaimInput(const translate::Claim& claim) {
  return absl::HashOf(Topic::kClaim, claim);
}
inline Input ConfigInput() { return absl::HashOf(Topic::kConfig); }
inline Input PoliciesInput(const model::ObjectKey& target) {
  return absl::HashOf(Topic::kPolicies, target);
}
inline Input FiltersInput(const translate::FilterKey& key) {
  return absl::HashOf(Topic::kFilters, key.name, key.content);
}
inline Input FailureInput(const std::string& filter) {
  return absl::HashOf(Topic::kFailure, filter);
}

}  // namespace cuttle::store
