#include "agent/translate/gateway_api/superset_match.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/translate/gateway_api/rule_parts.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

using Type = model::Match::Type;

constexpr std::string_view kAnything = ".*";

bool Compiles(std::string_view regex) {
  v1::Match match;
  match.set_path_regex(regex);
  return routing::ValidateMatch(match).ok();
}

// Such a character means itself in every dialect, and normalizing a path leaves it alone.
bool IsPlain(char c) { return absl::ascii_isalnum(c) || absl::StrContains("/-_~,:=@", c); }

// The alternatives that are outside all parentheses.
std::vector<std::string_view> Alternatives(std::string_view regex) {
  // An escape, a character class, or one character.
  static const LazyRE2 kToken = {R"((?s)(\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|.))",
                                 RE2::Latin1};
  std::vector<std::string_view> alternatives;
  const char* start = regex.data();
  int depth = 0;
  for (std::string_view token; RE2::Consume(&regex, *kToken, &token);) {
    if (token == "(") ++depth;
    if (token == ")" && depth > 0) --depth;
    if (token != "|" || depth > 0) continue;
    alternatives.emplace_back(start, token.data());
    start = regex.data();
  }
  alternatives.emplace_back(start, regex.data());
  return alternatives;
}

// The start of an alternative, as far as it is text that every match must begin with.
std::string_view LiteralStart(std::string_view regex) {
  absl::ConsumePrefix(&regex, "^");
  absl::ConsumePrefix(&regex, "(?i)");
  absl::ConsumePrefix(&regex, "^");
  size_t end = 0;
  while (end < regex.size()) {
    const bool escaped =
        regex[end] == '\\' && end + 1 < regex.size() && absl::StrContains("./-+", regex[end + 1]);
    if (!escaped && !IsPlain(regex[end])) break;
    const size_t next = end + (escaped ? 2 : 1);
    // A quantifier may make the character optional.
    if (next < regex.size() && absl::StrContains("*+?{", regex[next])) break;
    end = next;
  }
  return regex.substr(0, end);
}

// A valid expression for all that `regex` could match as PCRE would read it.
std::string WidenRegex(const std::string& regex) {
  if (Compiles(regex)) return regex;
  // Quoting, comments and free spacing hide which characters are syntax.
  static const LazyRE2 kObscure = {R"(\\Q|\(\?#|\(\?[a-zA-Z]*x)", RE2::Latin1};
  static const LazyRE2 kIgnoresCase = {R"(\(\?[a-zA-Z]*i)", RE2::Latin1};
  if (RE2::PartialMatch(regex, *kObscure)) return std::string(kAnything);
  std::vector<std::string> starts;
  for (const std::string_view alternative : Alternatives(regex)) {
    starts.push_back(absl::StrCat(LiteralStart(alternative), kAnything));
  }
  const std::string wide = absl::StrCat(RE2::PartialMatch(regex, *kIgnoresCase) ? "(?i)" : "",
                                        absl::StrJoin(starts, "|"));
  return Compiles(wide) ? wide : std::string(kAnything);
}

// A gRPC match ranks by the length of its text, which empty groups keep.
void WidenGrpcName(bool understood, std::string& name) {
  if (name.empty()) return;
  const size_t length = name.size();
  name = understood ? WidenRegex(name) : kAnything;
  while (name.size() < length) name += "(?:)";
}

void WidenPath(bool understood, model::Match& match) {
  if (match.type == Type::kGrpc && understood) return;
  if (match.type == Type::kGrpc || match.type == Type::kGrpcRegex) {
    match.type = Type::kGrpcRegex;
    WidenGrpcName(understood, match.path);
    WidenGrpcName(understood, match.method);
  } else if (!understood) {
    match.type = Type::kRegex;
    match.path = kAnything;
  } else if (match.type == Type::kRegex) {
    match.path = WidenRegex(match.path);
  } else if (!routing::ValidateMatch(TranslateMatch({match.type, match.path})).ok()) {
    match.type = Type::kRegex;
    match.path = absl::StrCat(LiteralStart(match.path), kAnything);
  }
}

// Counts as a header in the ranking, and holds for every request.
void AddPlaceholder(v1::Match& match) {
  v1::ValueMatch& header = *match.add_headers();
  header.set_name("host");
  header.set_regex(kAnything);
}

bool IsValidHeader(const std::string& name) {
  v1::Match match;
  match.add_headers()->set_name(name);
  return routing::ValidateMatch(match).ok();
}

}  // namespace

std::vector<v1::Match> WidenMatch(model::Match match, std::span<const std::string_view> unknown) {
  const auto understood = [&](std::string_view part) {
    return std::ranges::none_of(unknown, [&](auto field) { return field.starts_with(part); });
  };
  // A condition that is not understood could be anything, even that a header is absent.
  size_t dropped = 0;
  const auto widen = [&](std::vector<model::ValueMatch>& values, std::string_view list) {
    std::vector<model::ValueMatch> kept;
    for (size_t i = 0; i < values.size(); ++i) {
      model::ValueMatch& value = values[i];
      if (!understood(absl::StrCat(list, "[", i, "]")) || !IsValidHeader(value.name)) {
        ++dropped;
        continue;
      }
      if (value.regex) value.value = WidenRegex(value.value);
      kept.push_back(std::move(value));
    }
    values = std::move(kept);
  };
  widen(match.headers, ".headers");
  widen(match.query, ".queryParams");
  // Any other field is a further condition, of a kind that we do not know.
  static const LazyRE2 kKnownPart = {R"(\.(path|method|headers|queryParams)\b.*)"};
  dropped += std::ranges::count_if(
      unknown, [](std::string_view field) { return !RE2::FullMatch(field, *kKnownPart); });

  const bool grpc = match.type == Type::kGrpc || match.type == Type::kGrpcRegex;
  const bool path_understood = understood(grpc ? ".method" : ".path");
  std::vector<v1::Match> wide;
  // An exact path ranks above the expression that stands for the rest.
  if (!path_understood && match.type == Type::kExact) {
    model::Match exact = match;
    WidenPath(/*understood=*/true, exact);
    wide.push_back(TranslateMatch(exact));
  }
  WidenPath(path_understood, match);
  wide.push_back(TranslateMatch(match));
  for (v1::Match& each : wide) {
    for (size_t i = 0; i < dropped; ++i) AddPlaceholder(each);
  }
  return wide;
}

v1::Match WidenPattern(std::string_view pattern) {
  pattern = absl::StripAsciiWhitespace(pattern);
  v1::Match match;
  match.set_path_pattern(absl::StrCat(pattern.starts_with('/') ? "" : "/", pattern));
  if (routing::ValidateMatch(match).ok()) return match;

  // An expression ranks above every pattern that has a parameter or a wildcard.
  std::string regex;
  for (const std::string_view segment : absl::StrSplit(pattern, '/', absl::SkipEmpty())) {
    const bool plain = std::ranges::all_of(segment, [](char c) { return IsPlain(c) || c == '.'; });
    if (segment == "." || segment == "..") {
      regex = kAnything;
    } else if (segment[0] == ':') {
      regex += "/[^/]+";
    } else if (segment[0] == '*') {
      regex += "(/.*)?";
    } else if (plain) {
      absl::StrAppend(&regex, "/", RE2::QuoteMeta(segment));
    } else {
      const std::string start(segment.begin(), std::ranges::find_if_not(segment, IsPlain));
      absl::StrAppend(&regex, "/", start, kAnything);
      break;
    }
  }
  match.set_path_regex(WidenRegex(regex + "/?"));
  return match;
}

}  // namespace cuttle::translate
