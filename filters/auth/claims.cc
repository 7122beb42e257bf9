#include "filters/auth/claims.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::auth {

const json::Node& FindClaim(const json::Node& claims, std::string_view name) {
  if (const json::Node& claim = claims[name]; !claim.is_null()) return claim;
  const json::Node* nested = &claims;
  for (const std::string_view key : absl::StrSplit(name, '.')) nested = &(*nested)[key];
  return *nested;
}

std::string ClaimText(const json::Node& claim) {
  return claim.is_string() ? claim.text : json::Dump(claim);
}

std::vector<std::string> ClaimList(const json::Node& claim, char separator) {
  if (!claim.is_list()) return SplitList(claim.string(), separator);
  std::vector<std::string> items;
  for (const json::Node& item : claim.children) {
    if (!item.string().empty()) items.emplace_back(item.string());
  }
  return items;
}

// authentik joins groups and entitlements with '|', and allows commas in their names.
char ListSeparatorOf(std::string_view header) {
  return header.starts_with("x-authentik-") ? '|' : ',';
}

bool ClaimIsAnyOf(const json::Node& claim, const std::vector<std::string>& values) {
  const auto listed = [&](const json::Node& item) {
    return !item.is_null() && absl::c_linear_search(values, ClaimText(item));
  };
  return claim.is_list() ? std::ranges::any_of(claim.children, listed) : listed(claim);
}

}  // namespace cuttle::filters::auth
