#include "agent/translate/ingress/common/pcre.h"

#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {

absl::StatusOr<std::string> ToRe2(std::string_view pcre, bool any_case) {
  std::string regex = absl::StrCat(any_case ? "(?i)" : "", pcre);
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  if (const RE2 compiled(regex, options); !compiled.ok()) {
    return absl::InvalidArgumentError(compiled.error());
  }
  return regex;
}

absl::StatusOr<v1::PathSearch> ToPathSearch(std::string_view pcre, bool any_case) {
  const absl::StatusOr<std::string> regex = ToRe2(pcre, any_case);
  if (!regex.ok()) return regex.status();
  v1::PathSearch search;
  search.set_regex(*regex);
  return search;
}

}  // namespace cuttle::translate::ingress
