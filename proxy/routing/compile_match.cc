#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proxy/http/target.h"
#include "proxy/routing/compile.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

using On = Condition::On;
using PathKind = Match::Specificity::Path;

// The trie recurses once a segment.
constexpr size_t kMaxPathSize = 4096;

// At worst a match costs a step for each instruction and each byte. WorkMeter bounds the product.
constexpr int kMaxRegexInstructions = 5000;

constexpr size_t kMaxLookaheads = 16;

absl::Status AddCondition(Match& match, On on, const std::string& name, const std::string& text,
                          bool is_regex) {
  Pattern pattern{is_regex ? "" : text};
  if (is_regex) {
    ABSL_ASSIGN_OR_RETURN(pattern.regex, CompileRegex(text, /*captures=*/false));
  }
  match.conditions.push_back({on, name, std::move(pattern)});
  return absl::OkStatus();
}

absl::Status AddCondition(Match& match, On on, const v1::ValueMatch& value) {
  return AddCondition(match, on, value.name(), value.has_regex() ? value.regex() : value.exact(),
                      value.has_regex());
}

// The whole segments that every path that `regex` matches starts with.
std::string LiteralSegments(const RE2& regex) {
  std::string least;
  std::string greatest;
  if (!regex.PossibleMatchRange(&least, &greatest, 128)) return "";
  least.erase(std::ranges::mismatch(least, greatest).in1, least.end());
  return least.starts_with('/') ? least.substr(0, least.rfind('/')) : "";
}

absl::Status SetPath(Match& match, const std::string& path) {
  http::Arena arena;
  const std::optional<std::string_view> normal = http::NormalizePath(path, arena);
  if (!normal || normal->size() > kMaxPathSize) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", absl::CHexEscape(path), "' is not a path. It must start with '/', take at most ",
        kMaxPathSize, " bytes, and have no space, '?', '#' or broken escape"));
  }
  match.path = *normal;
  return absl::OkStatus();
}

absl::Status CompileGrpc(const v1::GrpcMatch& grpc, Match& match) {
  match.specificity.length = grpc.service().size();
  match.specificity.method = grpc.method().size();
  absl::Status status;
  if (!grpc.service().empty()) {
    if (!grpc.regex()) status.Update(SetPath(match, "/" + grpc.service()));
    status.Update(AddCondition(match, On::kGrpcService, "", grpc.service(), grpc.regex()));
  }
  if (!grpc.method().empty()) {
    status.Update(AddCondition(match, On::kGrpcMethod, "", grpc.method(), grpc.regex()));
  }
  return status;
}

// Ranks a gRPC match without a service among the HTTP matches of its host. It comes before the
// prefix "/" if it can tell gRPC from other requests, and otherwise after.
void RankAnyGrpcService(const v1::Match& source, Match::Specificity& rank) {
  const auto type = std::ranges::find(source.headers(), "content-type", &v1::ValueMatch::name);
  const bool typed = type != source.headers().end();
  rank.shape = typed || !source.grpc().method().empty() ? rank.shape + 1 : 0;
  if (typed && type->regex() == kGrpcContentTypes) --rank.headers;
}

// The literal segments that lead go to the trie, and the rest into a condition.
absl::Status CompilePathPattern(const std::string& pattern, Match& match) {
  ABSL_RETURN_IF_ERROR(SetPath(match, pattern));
  const std::string normal = std::exchange(match.path, "");
  const std::vector<std::string_view> segments = absl::StrSplit(normal, '/', absl::SkipEmpty());
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat("'", pattern, "' is not a pattern: ", why));
  };
  if (segments.size() > Match::Specificity::kMaxShape) return refuse("it has over 32 segments");

  Match::Specificity& rank = match.specificity;
  rank.shape = 0;
  std::string rest;
  int shift = 64;
  for (const std::string_view& segment : segments) {
    if (segment == ":") return refuse("a parameter needs a name, as in /orders/:id");
    if (segment[0] == '*' && &segment != &segments.back()) {
      return refuse("a wildcard must be the last segment. Use :name for one segment");
    }
    const bool literal = segment[0] != ':' && segment[0] != '*';
    if (literal && rest.empty()) {
      absl::StrAppend(&match.path, "/", segment);
      continue;
    }
    absl::StrAppend(&rest, "/", literal ? segment : segment.substr(0, 1));
    rank.shape |= uint64_t{literal ? 3u : segment[0] == ':' ? 2u : 1u} << (shift -= 2);
  }
  if (rest.empty()) {
    rank = {.path = PathKind::kExact, .method = rank.method};
  } else {
    rank.length = match.path.size();
  }
  if (!match.path.empty() || rest != "/*") {
    match.conditions.push_back({On::kSegments, match.path, {std::move(rest)}});
  }
  return absl::OkStatus();
}

// The index knows nothing of it, since "%2F" may stand where the expression has a slash.
absl::Status CompilePathSearch(const v1::PathSearch& search, Match& match) {
  if (static_cast<size_t>(search.also_size()) + search.unless_size() > kMaxLookaheads) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", search.regex(), "' has over ", kMaxLookaheads, " lookaheads"));
  }
  const auto add = [&](const std::string& regex) {
    return AddCondition(match, On::kDecodedPath, "", regex, /*is_regex=*/true);
  };
  ABSL_RETURN_IF_ERROR(add(search.regex()));
  for (const std::string& regex : search.also()) ABSL_RETURN_IF_ERROR(add(regex));
  for (const std::string& regex : search.unless()) {
    ABSL_RETURN_IF_ERROR(add(regex));
    match.conditions.back().negated = true;
  }
  match.order = search.order();
  if (search.prefix_length() == 0) {
    match.specificity.path = PathKind::kRegex;
  } else {
    match.specificity.length = search.prefix_length();
    // It comes before a plain prefix of that length.
    ++match.specificity.shape;
  }
  return absl::OkStatus();
}

absl::Status CompilePath(const v1::Match& source, Match& match) {
  absl::Status status;
  switch (source.path_case()) {
    case v1::Match::kPathSearch:
      return CompilePathSearch(source.path_search(), match);
    case v1::Match::kExactPath:
      match.specificity.path = PathKind::kExact;
      match.exact = true;
      return SetPath(match, source.exact_path());
    case v1::Match::kPathPrefix:
      status = SetPath(match, source.path_prefix());
      if (match.path.ends_with('/')) match.path.pop_back();
      match.specificity.length = match.path.size();
      break;
    case v1::Match::kPathRegex:
      match.specificity.path = PathKind::kRegex;
      status = AddCondition(match, On::kPath, "", source.path_regex(), /*is_regex=*/true);
      if (status.ok()) match.path = LiteralSegments(*match.conditions.back().pattern.regex);
      break;
    case v1::Match::kGrpc:
      return CompileGrpc(source.grpc(), match);
    case v1::Match::kPathPattern:
      return CompilePathPattern(source.path_pattern(), match);
    case v1::Match::PATH_NOT_SET:
      break;
  }
  return status;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const RE2>> CompileRegex(const std::string& text, bool captures) {
  // Headers and paths are bytes. As UTF-8, ".*" would not match a value that is not valid UTF-8,
  // and such a request would slip past its rule.
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_never_capture(!captures);
  options.set_dot_nl(true);
  options.set_max_mem(1 << 20);
  auto regex = std::make_shared<const RE2>(text, options);
  if (!regex->ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", text, "' is not a valid RE2 expression: ", regex->error()));
  }
  if (regex->ProgramSize() > kMaxRegexInstructions) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", text, "' compiles to ", regex->ProgramSize(), " instructions, and the limit is ",
        kMaxRegexInstructions, ". Use smaller counts in {}"));
  }
  return regex;
}

absl::StatusOr<Match> CompileMatch(const v1::Match& match) {
  Match compiled;
  absl::Status status;
  if (!match.method().empty()) {
    compiled.conditions.push_back({On::kMethod, "", {match.method()}});
    compiled.specificity.method = 1;
  }
  status.Update(CompilePath(match, compiled));
  for (const v1::ValueMatch& header : match.headers()) {
    if (!http::IsToken(header.name())) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", absl::CHexEscape(header.name()), "' is not a header name"));
    }
    // HTTP/2 has no Host header.
    const bool host = http::Classify(header.name()) == http::Field::kHost;
    status.Update(AddCondition(compiled, host ? On::kAuthority : On::kHeader, header));
  }
  for (Condition& condition : compiled.conditions) {
    condition.translates_grpc_web = match.has_grpc() && condition.on == On::kHeader &&
                                    http::Classify(condition.name) == http::Field::kContentType;
  }
  for (const v1::ValueMatch& parameter : match.query()) {
    status.Update(AddCondition(compiled, On::kQuery, parameter));
  }
  compiled.specificity.headers = match.headers_size();
  compiled.specificity.query = match.query_size();
  if (match.has_grpc() && match.grpc().service().empty()) {
    RankAnyGrpcService(match, compiled.specificity);
  }
  if (!status.ok()) return status;
  return compiled;
}

absl::Status ValidateMatch(const v1::Match& match) { return CompileMatch(match).status(); }

}  // namespace cuttle::routing
