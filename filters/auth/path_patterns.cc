#include "filters/auth/path_patterns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::auth {
namespace {

// Whether a normalized path can be this, or start with it.
bool CanOccur(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return absl::ascii_isgraph(c) && c != '?'; }) &&
         !absl::StrContains(text, "//") && !absl::StrContains(text, "/./") &&
         !absl::StrContains(text, "/../");
}

// Enough of the decoded path to compare it with a pattern of this size, even without a final slash.
// So the cost of matching follows the size of the config, and not that times the path's.
std::string DecodeStart(std::string_view path, size_t size) {
  return PercentDecode(path.substr(0, 3 * (size + 2)));
}

}  // namespace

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
    longest_ = std::max(longest_, fixed.size());
  }
}

bool PathPatterns::SurelyMatch(std::span<const std::string_view> readings) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    const auto fits = [&](std::string_view path, std::string_view text) {
      return pattern.is_prefix ? path.starts_with(text) : path == text;
    };
    if (!fits(readings.front(), pattern.text)) return false;
    // Whoever writes a parameter into a pattern knows that the backend keeps it.
    if (!pattern.is_prefix && absl::StrContains(pattern.text, ';')) return true;
    return std::ranges::all_of(readings, [&](std::string_view reading) {
      return fits(reading, pattern.text) ||
             (pattern.text != pattern.decoded &&
              fits(DecodeStart(reading, pattern.decoded.size()), pattern.decoded));
    });
  });
}

bool PathPatterns::MayMatch(std::span<const std::string_view> readings) const {
  return std::ranges::any_of(readings, [&](std::string_view reading) {
    const std::string path = DecodeStart(reading, longest_);
    return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
      return (pattern.is_prefix && absl::StartsWithIgnoreCase(path, pattern.decoded)) ||
             absl::EqualsIgnoreCase(absl::StripSuffix(path, "/"),
                                    absl::StripSuffix(pattern.decoded, "/"));
    });
  });
}

}  // namespace cuttle::filters::auth
