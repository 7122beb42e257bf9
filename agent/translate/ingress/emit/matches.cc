#include "agent/translate/ingress/emit/matches.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "agent/model/compose.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// The most that an HTTPRoute's path may have.
constexpr size_t kMaxPathBytes = 1024;

// Every request has these by the time that it is routed.
constexpr std::string_view kEverPresentHeaders[] = {"host", "x-forwarded-proto", "x-forwarded-for"};

// A search sees the path decoded, and an HTTPRoute sees spaces and all beyond ASCII escaped. The
// plain byte stays, for the readings of a path that are checked against guards.
std::string ForEscapedPaths(std::string_view regex, absl::Status& fault) {
  std::string escaped;
  for (size_t i = 0; i < regex.size(); ++i) {
    const bool quoted = regex[i] == '\\' && i + 1 < regex.size();
    const auto byte = static_cast<unsigned char>(regex[quoted ? ++i : i]);
    if (byte > ' ' && byte < 0x7f && byte != '%') {
      escaped.append(quoted ? 1 : 0, '\\').push_back(static_cast<char>(byte));
      continue;
    }
    absl::StrAppendFormat(&escaped, "(?:%%%02X|\\x%02X)", byte, byte);
    if (!absl::StrContains(regex, '[')) continue;
    fault = absl::UnimplementedError("its path has both a class and a character that URLs escape");
    return "";
  }
  return escaped;
}

std::string WholePathRegex(const v1::Match& match, absl::Status& fault) {
  if (!match.has_path_search()) {
    const std::string prefix = RE2::QuoteMeta(absl::StripSuffix(match.path_prefix(), "/"));
    return absl::StrReplaceAll(prefix, {{"\\/", "/"}}) + "(/.*)?";
  }
  const v1::PathSearch& search = match.path_search();
  if (!search.also().empty() || !search.unless().empty()) {
    fault = absl::UnimplementedError("its path has a lookaround, or is that of a nested location");
  }
  const std::string regex = ForEscapedPaths(search.regex(), fault);
  const bool anchored =
      (regex.starts_with('^') || regex.starts_with("(?i)^")) && !absl::StrContains(regex, '|');
  return absl::StrCat(anchored ? "" : ".*", "(?:", regex, ").*");
}

model::Node PathOf(const v1::Match& match, const MatchStyle& style, absl::Status& fault) {
  std::string_view type = match.has_exact_path() ? "Exact" : "PathPrefix";
  std::string value = match.has_exact_path() ? match.exact_path() : match.path_prefix();
  if (style.as_regexes && !match.has_exact_path()) {
    type = "RegularExpression";
    value = WholePathRegex(match, fault);
  }
  if (value.size() > kMaxPathBytes) {
    fault = absl::UnimplementedError(absl::StrCat("its path has over ", kMaxPathBytes, " bytes"));
    type = "RegularExpression";
    value = match.has_path_search() || style.as_regexes
                ? ".*"
                : RE2::QuoteMeta(value.substr(0, kMaxPathBytes / 2 - 1)) + ".*";
  }
  return model::Map(
      {{"type", model::String(type)}, {"value", model::String(value.empty() ? "/" : value)}});
}

model::Node HeaderMatch(std::string_view name, bool regex, std::string_view value) {
  return model::Map({{"type", model::String(regex ? "RegularExpression" : "Exact")},
                     {"name", model::String(name)},
                     {"value", model::String(value)}});
}

}  // namespace

MatchRank RankOf(const v1::Match& match) {
  const v1::PathSearch& search = match.path_search();
  if (!match.has_path_search()) {
    const size_t length = absl::StripSuffix(match.path_prefix(), "/").size();
    return {match.has_exact_path(), length, "", match.headers_size()};
  }
  return {search.prefix_length() == 0, search.prefix_length(), search.order(),
          match.headers_size()};
}

void MatchStyle::Include(const v1::Match& match) {
  as_regexes |= match.has_path_search();
  most_headers = std::max(most_headers, match.headers_size());
}

model::Node EmitMatch(const v1::Match& match, const MatchStyle& style, absl::Status& fault) {
  model::Node out = model::Map({{"path", PathOf(match, style, fault)}});
  if (!match.method().empty()) model::Set(out, "method", model::String(match.method()));
  std::vector<model::Node> headers;
  for (const v1::ValueMatch& header : match.headers()) {
    const bool regex = header.has_regex();
    headers.push_back(HeaderMatch(header.name(), regex, regex ? header.regex() : header.exact()));
  }
  const bool pads = style.as_regexes && !match.has_exact_path();
  for (const std::string_view name : kEverPresentHeaders) {
    if (pads && std::ssize(headers) < style.most_headers &&
        std::ranges::count(match.headers(), name, &v1::ValueMatch::name) == 0) {
      headers.push_back(HeaderMatch(name, /*regex=*/true, ".*"));
    }
  }
  if (!headers.empty()) model::Set(out, "headers", model::List(std::move(headers)));
  return out;
}

}  // namespace cuttle::translate::ingress
