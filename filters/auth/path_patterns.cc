#include "filters/auth/path_patterns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::auth {
namespace {

// As the most lenient of backends reads it. The root is "".
std::string Resolve(std::string_view path) {
  std::vector<std::string_view> segments = {""};
  for (std::string_view segment : absl::StrSplit(path, absl::ByAnyChar("/\\"))) {
    segment = segment.substr(0, segment.find(';'));
    if (segment == "..") {
      if (segments.size() > 1) segments.pop_back();
    } else if (!segment.empty() && segment != ".") {
      segments.push_back(segment);
    }
  }
  return absl::StrJoin(segments, "/");
}

// Whether a normalized path can be this, or start with it.
bool CanOccur(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return absl::ascii_isgraph(c) && c != '?'; }) &&
         !absl::StrContains(text, "//") && !absl::StrContains(text, "/./") &&
         !absl::StrContains(text, "/../");
}

}  // namespace

std::vector<std::string> ReadingsOf(std::string_view path) {
  const std::string decoded = PercentDecode(path);
  std::vector<std::string> readings = {decoded};
  // Servlet containers drop ";parameters" before they decode, and other backends afterwards.
  for (const std::string& resolved : {Resolve(decoded), Resolve(PercentDecode(Resolve(path)))}) {
    readings.insert(readings.end(), {resolved, resolved + "/"});
  }
  return readings;
}

PathPatterns::PathPatterns(const ConfigReader& in, std::string_view key) {
  for (const std::string& pattern : in.Strings(key)) {
    const std::string_view fixed = absl::StripSuffix(pattern, "*");
    const std::string place = absl::StrCat(key, "[", patterns_.size(), "]");
    if (pattern != "*" && (!fixed.starts_with('/') || absl::StrContains(fixed, '*'))) {
      in.Fail(place, "must start with '/', and may have '*' only last");
    }
    // Such a pattern would never match, and a rule that denies it would protect nothing.
    if (!CanOccur(fixed)) {
      in.Fail(place,
              "must be a path as a request spells it: percent-encoded, and with no query, "
              "dot segment or repeated slash");
    }
    patterns_.push_back({std::string(fixed), PercentDecode(fixed), pattern.ends_with('*')});
  }
}

bool PathPatterns::SurelyMatch(std::string_view path) const {
  const auto fits = [&](const Pattern& pattern) {
    return pattern.is_prefix ? path.starts_with(pattern.text) : path == pattern.text;
  };
  return std::ranges::any_of(patterns_, fits) && !absl::StrContains(path, "..") &&
         !absl::StrContains(path, '\\') && !absl::StrContainsIgnoreCase(path, "%2F") &&
         !absl::StrContainsIgnoreCase(path, "%5C");
}

bool PathPatterns::MayMatch(std::span<const std::string> readings) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    const auto fits = pattern.is_prefix ? absl::StartsWithIgnoreCase : absl::EqualsIgnoreCase;
    return std::ranges::any_of(
        readings, [&](std::string_view reading) { return fits(reading, pattern.decoded); });
  });
}

}  // namespace cuttle::filters::auth
