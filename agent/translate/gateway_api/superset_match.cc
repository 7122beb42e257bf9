#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/routes/superset_regex.h"
#include "agent/translate/gateway_api/rule_parts.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate::gateway_api {
namespace {

using Type = model::Match::Type;

// A gRPC match ranks by the length of its text, which empty groups keep.
void WidenGrpcName(bool understood, std::string& name) {
  if (name.empty()) return;
  const size_t length = name.size();
  name = understood ? SupersetRegex(name) : kAnything;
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
    match.path = SupersetRegex(match.path);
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

std::vector<v1::Match> SupersetMatches(model::Match match,
                                       std::span<const std::string_view> unknown) {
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
      if (value.regex) value.value = SupersetRegex(value.value);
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

}  // namespace cuttle::translate::gateway_api
