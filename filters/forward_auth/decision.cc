#include "filters/forward_auth/decision.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/url.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::forward_auth {

std::string Decision::Header(std::string_view name, char separator) const {
  std::vector<std::string_view> values;
  for (const HeaderEdit& edit : headers) {
    if (edit.name == name && !edit.value.empty()) values.emplace_back(edit.value);
  }
  return absl::StrJoin(values, std::string_view(&separator, 1));
}

size_t Decision::bytes() const {
  size_t total = body.size() + (identity == nullptr ? 0 : identity->bytes());
  for (const auto& [name, value] : variables)
    total += (2 * sizeof(std::string)) + name.size() + value.size();
  for (const HeaderEdit& edit : headers)
    total += sizeof edit + edit.name.size() + edit.value.size();
  for (const auto& [name, value] : query_to_set)
    total += (2 * sizeof(std::string)) + name.size() + value.size();
  for (const std::string& name : query_to_remove) total += sizeof(std::string) + name.size();
  return total;
}

bool Apply(const HeaderEdits& edits, sdk::Fields fields) {
  return std::ranges::all_of(edits, [&](const HeaderEdit& edit) { return edit.ApplyTo(fields); });
}

std::string EditQuery(std::string_view query, const Decision& decision) {
  std::vector<std::string> items = absl::StrSplit(query, '&', absl::SkipEmpty());
  const auto remove = [&](std::string_view name) {
    std::erase_if(items,
                  [&](std::string_view item) { return QueryParameter(item, name).has_value(); });
  };
  for (const auto& [name, value] : decision.query_to_set) {
    remove(name);
    items.push_back(absl::StrCat(PercentEncode(name), "=", PercentEncode(value)));
  }
  for (const std::string& name : decision.query_to_remove) remove(name);
  return absl::StrJoin(items, "&");
}

}  // namespace cuttle::filters::forward_auth
