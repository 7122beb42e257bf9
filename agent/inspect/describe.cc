#include "agent/inspect/describe.h"

#include "absl/strings/str_cat.h"
#include "agent/inspect/redact.h"
#include "agent/policy/apply.h"

namespace cuttle::inspect {
namespace {

std::string PathOf(const v1::Source& source) {
  return absl::StrCat(source.namespace_(), source.namespace_().empty() ? "" : "/", source.name());
}

std::string DescribeSearch(const v1::PathSearch& search) {
  std::string text = "Search " + search.regex();
  for (const std::string& regex : search.also()) absl::StrAppend(&text, " and ", regex);
  for (const std::string& regex : search.unless()) absl::StrAppend(&text, " but not ", regex);
  return text;
}

}  // namespace

v1::Source SourceOf(const model::ObjectKey& key) {
  v1::Source source;
  policy::SetSource(key, source);
  return source;
}

std::string NameOf(const v1::Source& source) {
  return absl::StrCat(source.kind(), source.name().empty() ? "" : " ", PathOf(source));
}

bool IsNamed(const v1::Source& source, std::string_view wanted) {
  return wanted == source.name() || wanted == PathOf(source);
}

std::string DescribePath(const v1::Match& match) {
  const auto or_any = [](const std::string& part) { return part.empty() ? "*" : part; };
  switch (match.path_case()) {
    case v1::Match::kPathSearch:
      return DescribeSearch(match.path_search());
    case v1::Match::kExactPath:
      return "Exact " + match.exact_path();
    case v1::Match::kPathPrefix:
      return "PathPrefix " + match.path_prefix();
    case v1::Match::kPathRegex:
      return "RegularExpression " + match.path_regex();
    case v1::Match::kPathPattern:
      return match.path_pattern();
    case v1::Match::kGrpc:
      return absl::StrCat("gRPC ", or_any(match.grpc().service()), "/",
                          or_any(match.grpc().method()));
    case v1::Match::PATH_NOT_SET:
      break;
  }
  return "any path";
}

std::string Describe(const v1::ValueMatch& match) {
  const std::string_view sign = match.has_regex() ? " ~ " : " = ";
  if (IsSensitive(match.name())) return absl::StrCat(match.name(), sign, kRedacted);
  return absl::StrCat(match.name(), sign, "\"", match.has_regex() ? match.regex() : match.exact(),
                      "\"");
}

std::string DescribeMatch(const v1::Rule& rule, int match) {
  if (match >= rule.matches_size()) return "everything";
  const v1::Match& parts = rule.matches(match);
  std::string text =
      absl::StrCat(parts.method(), parts.method().empty() ? "" : " ", DescribePath(parts));
  for (const auto& header : parts.headers()) absl::StrAppend(&text, ", header ", Describe(header));
  for (const auto& parameter : parts.query()) {
    absl::StrAppend(&text, ", query ", Describe(parameter));
  }
  return text;
}

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace cuttle::inspect
