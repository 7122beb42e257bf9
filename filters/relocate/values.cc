#include "filters/relocate/values.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace cuttle::filters::relocate {
namespace {

void Skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

}  // namespace

std::string_view TakeUntil(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!absl::StartsWithIgnoreCase(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// As HTML reads it: seconds, a separator, an optional "url=", and a URL that may be in quotes.
std::optional<std::string> ChangeRefreshUrl(std::string_view value, Change change) {
  std::string_view rest = value;
  Skip(rest, "0123456789.");
  Skip(rest, ";, \t");
  if (Consume(rest, "url")) {
    Skip(rest, " \t");
    if (!Consume(rest, "=")) return std::nullopt;
    Skip(rest, " \t");
  }
  if (rest.empty()) return std::nullopt;
  const std::string_view quote = Consume(rest, "'") ? "'" : Consume(rest, "\"") ? "\"" : "";
  const std::string_view before = value.substr(0, value.size() - rest.size());
  const std::optional<std::string> url = change(TakeUntil(rest, quote));
  if (!url) return std::nullopt;
  return absl::StrCat(before, *url, rest);
}

std::optional<std::string> ChangeCookieAttribute(std::string_view cookie,
                                                 std::string_view attribute, Change change) {
  std::vector<std::string> parts = absl::StrSplit(cookie, ';');
  bool changed = false;
  // The first part is the cookie itself, which may be called Path.
  for (size_t i = 1; i < parts.size(); ++i) {
    std::string_view rest = parts[i];
    const std::string_view name = TakeUntil(rest, "=");
    if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(name), attribute)) continue;
    Consume(rest, "=");
    const std::optional<std::string> value = change(absl::StripAsciiWhitespace(rest));
    if (!value) continue;
    parts[i] = absl::StrCat(name, "=", *value);
    changed = true;
  }
  if (!changed) return std::nullopt;
  return absl::StrJoin(parts, ";");
}

}  // namespace cuttle::filters::relocate
