#include "agent/translate/ingress/rewrites/blocklists.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/common/pcre.h"
#include "agent/translate/ingress/common/snippet.h"

namespace cuttle::translate::ingress {
namespace {

// An entry is a key of nginx's `map`: a whole value in any case, or a pattern after ~ or ~*.
absl::StatusOr<v1::PathSearch> ReadMapKey(std::string_view entry) {
  const absl::StatusOr<std::vector<Directive>> parsed = ParseSnippet(absl::StrCat(entry, ";"));
  if (!parsed.ok() || parsed->size() != 1 || !parsed->front().args.empty()) {
    return absl::InvalidArgumentError("an entry with a space or a semicolon must be in quotes");
  }
  std::string_view key = parsed->front().name;
  if (absl::ConsumePrefix(&key, "~")) {
    const bool any_case = absl::ConsumePrefix(&key, "*");
    return ToPathSearch(key, any_case);
  }
  absl::ConsumePrefix(&key, "\\");
  return ToPathSearch(absl::StrCat("^\\Q", key, "\\E\\z"), /*any_case=*/true);
}

void AddBlocklist(const OptionReader& config, std::string_view name, std::string_view value,
                  Nodes& steps) {
  // Entries share a search, as far as the filter's limit on a pattern safely allows.
  constexpr size_t kJoinedBytes = 512;
  std::string joined;
  const auto flush = [&] {
    if (joined.empty()) return;
    steps.push_back(When({Matches(value, std::exchange(joined, ""))}, ReturnStep(403)));
  };
  for (const std::string_view entry : config.List(name)) {
    const absl::StatusOr<v1::PathSearch> search = ReadMapKey(entry);
    if (!search.ok()) {
      config.NotUnderstood(name, search.status().message(), "Correct that entry.");
    } else if (search->also_size() + search->unless_size() > 0) {
      steps.push_back(When(Matches(value, *search), ReturnStep(403)));
    } else {
      if (joined.size() + search->regex().size() > kJoinedBytes) flush();
      absl::StrAppend(&joined, joined.empty() ? "" : "|", "(?:", search->regex(), ")");
    }
  }
  flush();
}

}  // namespace

Nodes BlocklistSteps(const OptionReader& config) {
  Nodes steps;
  AddBlocklist(config, "block-user-agents", "$http_user_agent", steps);
  AddBlocklist(config, "block-referers", "$http_referer", steps);
  return steps;
}

bool IsPermitted(const OptionReader& annotations, std::string_view name,
                 const OptionReader& config) {
  if (!annotations.Has(name)) return true;
  if (name.ends_with("-snippet") && !config.Strict().Flag("allow-snippet-annotations", true)) {
    annotations.Broken(name, "the controller's ConfigMap sets allow-snippet-annotations to false",
                       "Remove it, or ask the administrator to allow snippets.");
    return false;
  }
  for (const std::string_view word : config.List("annotation-value-word-blocklist")) {
    if (!absl::StrContains(annotations.Text(name), word)) continue;
    annotations.Broken(name,
                       absl::StrCat("it has \"", word, "\" from annotation-value-word-blocklist"),
                       "Remove that.");
    return false;
  }
  return true;
}

}  // namespace cuttle::translate::ingress
