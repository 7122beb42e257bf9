#include "filters/auth/path_patterns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace cuttle::filters::auth {
namespace {

// As the most lenient of backends reads it. The root is "".
std::string Resolve(std::string_view path) {
  const std::string slashed = absl::StrReplaceAll(
      path, {{"%2F", "/"}, {"%2f", "/"}, {"%5C", "/"}, {"%5c", "/"}, {"\\", "/"}});
  std::vector<std::string_view> segments = {""};
  for (std::string_view segment : absl::StrSplit(slashed, '/')) {
    segment = segment.substr(0, segment.find(';'));
    if (segment == "..") {
      if (segments.size() > 1) segments.pop_back();
    } else if (!segment.empty() && segment != ".") {
      segments.push_back(segment);
    }
  }
  return absl::StrJoin(segments, "/");
}

}  // namespace

PathPatterns::PathPatterns(const ConfigReader& in, std::string_view key)
    : patterns_(in.Strings(key)) {
  for (size_t i = 0; i < patterns_.size(); ++i) {
    const std::string_view fixed = absl::StripSuffix(patterns_[i], "*");
    const std::string place = absl::StrCat(key, "[", i, "]");
    if (patterns_[i] != "*" && (!fixed.starts_with('/') || absl::StrContains(fixed, '*'))) {
      in.Fail(place, "must start with '/', and may have '*' only last");
    }
    // Such a pattern would never match, and a rule that denies it would protect nothing.
    if (!std::ranges::all_of(fixed, [](char c) { return absl::ascii_isgraph(c) && c != '?'; })) {
      in.Fail(place, "must be a path as a request spells it: percent-encoded, and with no query");
    }
  }
}

bool PathPatterns::SurelyMatch(std::string_view path) const {
  const auto fits = [&](std::string_view pattern) {
    return absl::ConsumeSuffix(&pattern, "*") ? path.starts_with(pattern) : path == pattern;
  };
  return std::ranges::any_of(patterns_, fits) && !absl::StrContains(path, "..") &&
         !absl::StrContains(path, '\\') && !absl::StrContainsIgnoreCase(path, "%2F") &&
         !absl::StrContainsIgnoreCase(path, "%5C");
}

bool PathPatterns::MayMatch(std::string_view path) const {
  const std::string resolved = Resolve(path);
  const std::string slashed = resolved + "/";
  return std::ranges::any_of(patterns_, [&](std::string_view pattern) {
    const auto fits =
        absl::ConsumeSuffix(&pattern, "*") ? absl::StartsWithIgnoreCase : absl::EqualsIgnoreCase;
    return fits(path, pattern) || fits(resolved, pattern) || fits(slashed, pattern);
  });
}

}  // namespace cuttle::filters::auth
