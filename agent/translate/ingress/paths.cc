#include "agent/translate/ingress/paths.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/common/path_text.h"
#include "agent/translate/ingress/common/pcre.h"
#include "agent/translate/ingress/hosts.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

v1::Match LiteralMatch(std::string_view path, bool exact) {
  v1::Match match;
  if (!exact && path != "/") absl::ConsumeSuffix(&path, "/");
  if (IsPlainPath(path)) {
    exact ? match.set_exact_path(path) : match.set_path_prefix(path);
    return match;
  }
  v1::PathSearch& search = *match.mutable_path_search();
  search.set_regex(absl::StrCat("^", RE2::QuoteMeta(path), exact ? "$" : "(?:/|$)"));
  if (!exact) search.set_prefix_length(path.size());
  return match;
}

void AddRegexMatch(const std::string& regex, bool exact, Location& location) {
  v1::Match& match = *location.rule.rule.add_matches();
  absl::StatusOr<v1::PathSearch> search = ToPathSearch("^" + regex, /*any_case=*/true);
  if (search.ok()) *match.mutable_path_search() = *search;
  if (const absl::Status status = search.ok() ? routing::ValidateMatch(match) : search.status();
      !status.ok()) {
    AddDistinct(Refused(location.field + ".path", status, "what it might match answers 500"),
                location.rule.invalid);
    match.Clear();
    match.mutable_path_search()->set_regex("(?i)^" + RE2::QuoteMeta(LiteralStart(regex)));
  }
  // The longest text is tried first, and of equal ones the greater. An Exact path goes before a
  // prefix with the same text.
  match.mutable_path_search()->set_order(
      absl::StrFormat("1%08d%s%s", regex.size(), regex, exact ? "=" : ""));
}

}  // namespace

void AddPathMatches(bool exact, Location& location) {
  const std::string& path = location.path;
  if (!location.server.host.regex_mode) {
    *location.rule.rule.add_matches() = LiteralMatch(path, exact);
    return;
  }
  // ingress-nginx splits such a prefix in two, and the longer may outrank another path.
  if (!exact && !path.ends_with('/') &&
      !AsksForRegex(location.ingress.as<model::Ingress>(), path)) {
    AddRegexMatch(path + "/", /*exact=*/false, location);
  }
  AddRegexMatch(path, exact, location);
}

}  // namespace cuttle::translate::ingress
