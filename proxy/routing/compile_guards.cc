#include "absl/strings/ascii.h"
#include "proxy/http/path_readings.h"
#include "proxy/routing/compile.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

using On = Condition::On;

std::string FoldPath(std::string_view path) {
  if (path.empty()) return "";
  return absl::AsciiStrToLower(http::kNginxReading.Of(path));
}

// Nothing if the expression grows too large. The match is then wider without it, which is safe.
std::optional<Condition> FoldCondition(Condition condition, const std::string& path) {
  // An exception holds only as it is written, so the guard check asks the original match for it.
  if (condition.negated) return std::nullopt;
  if (condition.on == On::kDecodedPath) condition.on = On::kReadPath;
  Pattern& pattern = condition.pattern;
  condition.any_value = condition.on == On::kHeader || condition.on == On::kQuery;
  if (condition.on == On::kSegments) {
    condition.name = path;
    pattern.text = FoldPath(pattern.text);
  } else if (condition.on == On::kPath || condition.on == On::kReadPath ||
             condition.on == On::kGrpcService || condition.on == On::kGrpcMethod) {
    absl::AsciiStrToLower(&pattern.text);
    if (pattern.regex == nullptr || pattern.regex->pattern().starts_with("(?i)")) return condition;
    const auto regex = CompileRegex("(?i)" + pattern.regex->pattern(), /*captures=*/false);
    if (!regex.ok()) return std::nullopt;
    pattern.regex = *regex;
  }
  return condition;
}

Match FoldMatch(const Match& match) {
  Match folded{.rule = match.rule,
               .exact = match.exact,
               .specificity = match.specificity,
               .order = match.order};
  // An expression is matched against escapes as they are, and so is the start that it was cut from.
  folded.path = match.specificity.path == Match::Specificity::Path::kRegex
                    ? absl::AsciiStrToLower(match.path)
                    : FoldPath(match.path);
  if (!match.exact && folded.path.ends_with('/')) folded.path.pop_back();
  for (const Condition& condition : match.conditions) {
    if (auto kept = FoldCondition(condition, folded.path)) {
      folded.conditions.push_back(*std::move(kept));
    }
  }
  return folded;
}

}  // namespace

std::unique_ptr<const Guards> CompileGuards(const v1::Rule& source, const Rule& rule,
                                            FindFilter find_filter) {
  // Having no backend is how a route blocks a path.
  const bool closed =
      rule.failed || (rule.builtin == Rule::Builtin::kNone && rule.total_weight == 0 &&
                      !source.filter_names_backend() && !(rule.actions && rule.actions->redirect));
  if (!closed && source.guards().empty()) return nullptr;
  auto guards = std::make_unique<Guards>();
  if (!closed) {
    for (const std::string& name : source.guards()) guards->filters.push_back(find_filter(name));
  }
  for (const Match& match : rule.matches) guards->folded_matches.push_back(FoldMatch(match));
  return guards;
}

}  // namespace cuttle::routing
