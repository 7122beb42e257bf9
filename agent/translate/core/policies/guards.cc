#include "agent/translate/core/policies/guards.h"

#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "agent/policy/schema.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::translate {
namespace {

bool IsGuard(const v1::Filter& filter) {
  if (filter.role() != v1::Filter::ROLE_UNSPECIFIED)
    return filter.role() != v1::Filter::ROLE_EDITOR;
  // This runs for every route, and a guard's config, which may be a large script, need not be
  // parsed.
  const policy::SettingInfo* info = policy::FindFilter(filter.id());
  return info == nullptr || info->traits.role == policy::Role::kGuard ||
         policy::TraitsOf(filter.id(), filter.config()).role != policy::Role::kRepeatedEditor;
}

}  // namespace

v1::Filter::Role RoleOf(const v1::Filter& filter) {
  const policy::Role role = policy::TraitsOf(filter.id(), filter.config()).role;
  if (role == policy::Role::kEditor) return v1::Filter::ROLE_EDITOR;
  if (role == policy::Role::kGuardOnce) return v1::Filter::ROLE_GUARD_ONCE;
  return v1::Filter::ROLE_UNSPECIFIED;
}

void ListGuards(std::span<const ResourcePtr> filters, v1::Route& route) {
  absl::flat_hash_set<std::string_view> guards;
  for (const ResourcePtr& resource : filters) {
    if (!resource->has_filter()) continue;
    if (IsGuard(resource->filter())) guards.insert(resource->name());
  }
  for (v1::Rule& rule : *route.mutable_rules()) {
    const auto add = [&](const auto& names) {
      for (const std::string& name : names) {
        if (guards.contains(name)) rule.add_guards(name);
      }
    };
    add(rule.early_filters());
    add(rule.filters());
    for (const v1::Backend& backend : rule.backends()) add(backend.filters());
  }
}

}  // namespace cuttle::translate
