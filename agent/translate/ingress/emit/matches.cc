#include "agent/translate/ingress/emit/matches.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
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

// A search sees the path decoded, and an HTTPRoute sees it with the escapes that it needs. So such
// a literal must fit in both spellings, or "/admin%2Fx" would get round a guard on "/admin/".
std::string ForEscapedPaths(std::string_view regex) {
  // A class, an escape of RE2's own, a group's opening, a count, or one byte that may be quoted.
  static const LazyRE2 kToken = {
      R"((?s)(\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[xpP]\{\w+\}|\\x\w\w|\\\w|\(\?P?<\w+>|)"
      R"(\(\?[-\w]*[:)]|\{\d+,?\d*\}|\\?.))",
      RE2::Latin1};
  std::string escaped;
  for (std::string token; RE2::Consume(&regex, *kToken, &token);) {
    const auto byte = static_cast<unsigned char>(token.back());
    const bool literal = token.size() == 1 ? !absl::StrContains("^$.|?*+()", token)
                                           : token.size() == 2 && token[0] == '\\';
    // The proxy decodes the escapes of the unreserved characters.
    if (!literal || absl::ascii_isalnum(byte) || absl::StrContains("-._~", token.back())) {
      escaped += token;
    } else if (byte == '/') {
      // No path begins with an escape.
      escaped += escaped.ends_with('^') ? "/" : "(?:/|%2F)";
    } else {
      absl::StrAppendFormat(&escaped, R"((?:\x%02X|%%%02X))", byte, byte);
    }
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
  const std::string regex = ForEscapedPaths(search.regex());
  const bool anchored = (regex.starts_with('^') || regex.starts_with("(?i)^")) &&
                        !absl::StrContains(search.regex(), '|');
  return absl::StrCat(anchored ? "" : ".*", "(?:", regex, ").*");
}

model::Node PathOf(const v1::Match& match, const MatchStyle& style, absl::Status& fault) {
  std::string_view type = match.has_exact_path() ? "Exact" : "PathPrefix";
  std::string value = match.has_exact_path() ? match.exact_path() : match.path_prefix();
  if (style.IsExpression(match)) {
    type = "RegularExpression";
    value = WholePathRegex(match, fault);
  }
  if (value.size() > kMaxPathBytes) {
    fault = absl::UnimplementedError(absl::StrCat("its path has over ", kMaxPathBytes, " bytes"));
    type = "RegularExpression";
    value = style.IsExpression(match)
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
  has_searches |= match.has_path_search();
  if (const size_t length = match.path_search().prefix_length(); length > 0) {
    shortest_search = std::min(shortest_search, length);
  }
  most_headers = std::max(most_headers, match.headers_size());
}

bool MatchStyle::IsExpression(const v1::Match& match) const {
  return match.has_path_search() ||
         (!match.has_exact_path() && RankOf(match).prefix_length > shortest_search);
}

model::Node EmitMatch(const v1::Match& match, const MatchStyle& style, absl::Status& fault) {
  model::Node out = model::Map({{"path", PathOf(match, style, fault)}});
  if (!match.method().empty()) model::Set(out, "method", model::String(match.method()));
  std::vector<model::Node> headers;
  for (const v1::ValueMatch& header : match.headers()) {
    const bool regex = header.has_regex();
    headers.push_back(HeaderMatch(header.name(), regex, regex ? header.regex() : header.exact()));
  }
  const bool pads = style.IsExpression(match);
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
