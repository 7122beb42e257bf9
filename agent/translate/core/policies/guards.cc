#include "agent/translate/core/policies/guards.h"

#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "agent/model/document.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::translate {
namespace {

constexpr std::string_view kEditors[] = {"body_limit",      "compression", "convention",
                                         "error_pages",     "relocate",    "request_id",
                                         "security_headers"};
constexpr std::string_view kGuardsThatRunOnce[] = {"ip_rules", "rate_limit"};

v1::Filter::Role RoleOfScript(const std::string& config) {
  const std::string mode = model::ParseJson(config).value_or(model::Node())["mode"].text;
  if (mode == "request") return v1::Filter::ROLE_GUARD_ONCE;
  if (mode == "response" || mode == "host") return v1::Filter::ROLE_EDITOR;
  return v1::Filter::ROLE_UNSPECIFIED;
}

}  // namespace

v1::Filter::Role RoleOf(const v1::Filter& filter) {
  const std::string& id = filter.id();
  if (id == "rhai") return RoleOfScript(filter.config());
  if (absl::c_linear_search(kEditors, id)) return v1::Filter::ROLE_EDITOR;
  if (absl::c_linear_search(kGuardsThatRunOnce, id)) return v1::Filter::ROLE_GUARD_ONCE;
  return v1::Filter::ROLE_UNSPECIFIED;
}

void ListGuards(std::span<const ResourcePtr> filters, v1::Route& route) {
  absl::flat_hash_set<std::string_view> guards;
  for (const ResourcePtr& resource : filters) {
    if (!resource->has_filter()) continue;
    // `credentials` refuses nothing. It is no editor, because it must run again with the guards.
    const v1::Filter& filter = resource->filter();
    if (filter.role() != v1::Filter::ROLE_EDITOR && filter.id() != "credentials") {
      guards.insert(resource->name());
    }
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
