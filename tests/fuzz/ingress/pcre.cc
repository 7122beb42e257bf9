// A PCRE, then a line break and a subject. What it is translated to compiles, and where RE2 takes
// the original too, both find the same groups.

#include "agent/translate/ingress/common/pcre.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "tests/fuzz/fuzzer.h"

namespace cuttle::fuzz {
namespace {

RE2::Options ByteOptions(bool any_case = false) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_case_sensitive(!any_case);
  return options;
}

std::optional<std::vector<std::string_view>> GroupsOf(const RE2& regex, std::string_view subject) {
  std::vector<std::string_view> groups(1 + regex.NumberOfCapturingGroups());
  if (!regex.Match(subject, 0, subject.size(), RE2::UNANCHORED, groups.data(), groups.size())) {
    return std::nullopt;
  }
  return groups;
}

// The two syntaxes agree on a pattern without these, and on printable ASCII.
bool IsCommonSyntax(std::string_view pattern) {
  static const LazyRE2 kDiffers = {R"(\\[^dDwWsSbB[:punct:]]|\(\?[^:]|\[[:.=]|\{[^0-9]|[^ -~])",
                                   RE2::Latin1};
  return !RE2::PartialMatch(pattern, *kDiffers);
}

void FuzzPcre(std::string_view input) {
  const auto [pattern, subject] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(input, absl::MaxSplits('\n', 1)));
  for (const bool any_case : {false, true}) {
    const auto search = translate::ingress::ToPathSearch(pattern, any_case);
    if (!search.ok()) continue;
    const RE2 translated(search->regex(), ByteOptions());
    CHECK(translated.ok()) << search->regex();
    for (const auto* others : {&search->also(), &search->unless()}) {
      for (const std::string& other : *others) CHECK(RE2(other, ByteOptions()).ok()) << other;
    }

    const RE2 original(pattern, ByteOptions(any_case));
    if (!original.ok() || !IsCommonSyntax(pattern) ||
        !std::ranges::all_of(subject, absl::ascii_isprint)) {
      continue;
    }
    CHECK(GroupsOf(translated, subject) == GroupsOf(original, subject)) << search->regex();
  }
}

const bool kPcreRegistered = Register({"pcre", FuzzPcre, /*max_bytes=*/128});

}  // namespace
}  // namespace cuttle::fuzz
