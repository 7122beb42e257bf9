#include "agent/translate/core/routes/superset_regex.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cuttle/v1/route.pb.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

bool Compiles(std::string_view regex) {
  v1::Match match;
  match.set_path_regex(regex);
  return routing::ValidateMatch(match).ok();
}

// The alternatives that are outside all parentheses.
std::vector<std::string_view> Alternatives(std::string_view regex) {
  // An escape, a character class, or one character.
  static const LazyRE2 kToken = {R"((?s)(\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|.))",
                                 RE2::Latin1};
  std::vector<std::string_view> alternatives;
  const char* start = regex.data();
  int depth = 0;
  for (std::string_view token; RE2::Consume(&regex, *kToken, &token);) {
    if (token == "(") ++depth;
    if (token == ")" && depth > 0) --depth;
    if (token != "|" || depth > 0) continue;
    alternatives.emplace_back(start, token.data());
    start = regex.data();
  }
  alternatives.emplace_back(start, regex.data());
  return alternatives;
}

}  // namespace

bool IsPlain(char c) { return absl::ascii_isalnum(c) || absl::StrContains("/-_~,:=@", c); }

std::string_view LiteralStart(std::string_view regex) {
  absl::ConsumePrefix(&regex, "^");
  absl::ConsumePrefix(&regex, "(?i)");
  absl::ConsumePrefix(&regex, "^");
  size_t end = 0;
  while (end < regex.size()) {
    const bool escaped =
        regex[end] == '\\' && end + 1 < regex.size() && absl::StrContains("./-+", regex[end + 1]);
    if (!escaped && !IsPlain(regex[end])) break;
    const size_t next = end + (escaped ? 2 : 1);
    // A quantifier may make the character optional.
    if (next < regex.size() && absl::StrContains("*+?{", regex[next])) break;
    end = next;
  }
  return regex.substr(0, end);
}

std::string SupersetRegex(const std::string& regex) {
  if (Compiles(regex)) return regex;
  // Quoting, comments and free spacing hide which characters are syntax.
  static const LazyRE2 kObscure = {R"(\\Q|\(\?#|\(\?[a-zA-Z]*x)", RE2::Latin1};
  static const LazyRE2 kIgnoresCase = {R"(\(\?[a-zA-Z]*i)", RE2::Latin1};
  if (RE2::PartialMatch(regex, *kObscure)) return std::string(kAnything);
  std::vector<std::string> starts;
  for (const std::string_view alternative : Alternatives(regex)) {
    starts.push_back(absl::StrCat(LiteralStart(alternative), kAnything));
  }
  const std::string wide = absl::StrCat(RE2::PartialMatch(regex, *kIgnoresCase) ? "(?i)" : "",
                                        absl::StrJoin(starts, "|"));
  return Compiles(wide) ? wide : std::string(kAnything);
}

}  // namespace cuttle::translate
