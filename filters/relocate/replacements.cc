#include "filters/relocate/replacements.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace cuttle::filters::relocate {
namespace {

constexpr size_t kMaxReplacements = 64;

}  // namespace

Replacements::Replacements(const ConfigReader& in, std::string_view key, Match match)
    : match_(match) {
  for (const ConfigReader& item : variables::ReadList(in, key, kMaxReplacements)) {
    if (item.Has("from") == item.Has("regex")) item.Fail("", "must have either from or regex");
    item.Require("to");
    items_.push_back({variables::ReadHeaderText(item, "from"), variables::ReadRegex(item, "regex"),
                      variables::ReadHeaderText(item, "to")});
  }
}

std::optional<std::string> Replacements::Apply(std::string_view value,
                                               variables::Scope& scope) const {
  std::string buffer;
  for (const Item& item : items_) {
    std::string_view rest;
    const std::string_view from = scope.Expand(item.from, buffer);
    if (item.regex) {
      if (!scope.Search(*item.regex, value)) continue;
    } else if (match_ == Match::kDomain) {
      if (!absl::EqualsIgnoreCase(absl::StripPrefix(value, "."), absl::StripPrefix(from, "."))) {
        continue;
      }
    } else {
      if (!value.starts_with(from)) continue;
      rest = value.substr(from.size());
    }
    return absl::StrCat(variables::EscapeControls(scope.Expand(item.to)), rest);
  }
  return std::nullopt;
}

}  // namespace cuttle::filters::relocate
