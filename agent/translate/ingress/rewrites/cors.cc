#include "agent/translate/ingress/rewrites/cors.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "agent/translate/ingress/rewrites/block_reader.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// Unset if none is allowed, and empty if any is.
std::optional<Nodes> OriginConditions(const OptionReader& annotations) {
  static const LazyRE2 kOrigin = {R"([a-z]+://(\*\.)?[-.A-Za-z0-9]*(:\d+)?|null)"};
  const std::vector<std::string_view> origins = annotations.List("cors-allow-origin");
  if (!annotations.Has("cors-allow-origin") || std::ranges::count(origins, "*") > 0) return Nodes();
  std::vector<std::string> patterns;
  for (const std::string_view origin : origins) {
    if (RE2::FullMatch(origin, *kOrigin)) {
      patterns.push_back(absl::StrReplaceAll(origin, {{".", "\\."}, {"*", "[-a-z0-9]+"}}));
    } else {
      annotations.Ignored("cors-allow-origin", "one of its origins is not SCHEME://HOST[:PORT]",
                          "The others apply. Correct that one.");
    }
  }
  if (patterns.empty()) return std::nullopt;
  return Nodes{
      Matches("$http_origin", absl::StrCat("(?i)^(?:", absl::StrJoin(patterns, "|"), ")$"))};
}

std::string ReadNames(const OptionReader& annotations, std::string_view name,
                      std::string_view fallback) {
  static const LazyRE2 kNames = {R"([-\w*, ]*)"};
  std::string names = OnOneLine(annotations.Text(name, fallback));
  if (RE2::FullMatch(names, *kNames)) return names;
  annotations.BadValue(name, "a list of names with commas between them");
  return std::string(fallback);
}

Nodes CorsHeaders(const OptionReader& annotations, bool any_origin) {
  const std::pair<std::string_view, std::string> headers[] = {
      {"Allow-Origin", any_origin ? "*" : "$http_origin"},
      {"Allow-Credentials", annotations.Flag("cors-allow-credentials", true) ? "true" : ""},
      {"Allow-Methods",
       ReadNames(annotations, "cors-allow-methods", "GET, PUT, POST, DELETE, PATCH, OPTIONS")},
      {"Allow-Headers", ReadNames(annotations, "cors-allow-headers",
                                  "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,"
                                  "Cache-Control,Content-Type,Range,Authorization")},
      {"Expose-Headers", ReadNames(annotations, "cors-expose-headers", "")},
      {"Max-Age", absl::StrCat(annotations.Number("cors-max-age", -1).value_or(1728000))}};
  Nodes edits;
  for (const auto& [name, value] : headers) {
    if (!value.empty())
      edits.push_back(HeaderEdit("set", absl::StrCat("Access-Control-", name), value));
  }
  return edits;
}

}  // namespace

void AddCorsBranches(const OptionReader& annotations, Block& block) {
  if (!annotations.Flag("enable-cors")) return;
  const std::optional<Nodes> allowed = OriginConditions(annotations);
  if (!allowed) return;
  Nodes headers = CorsHeaders(annotations, allowed->empty());
  block.branches.push_back({block.steps.size(), {.set = headers}});
  block.steps.push_back(When(*allowed, {}));

  // ingress-nginx's spelling.
  headers.push_back(HeaderEdit("set", "Content-Type", "text/plain charset=UTF-8"));
  block.branches.push_back({block.steps.size(), {.set = std::move(headers)}});
  model::Node preflight = When(*allowed, model::Map({{"then", model::List({ReturnStep(204)})}}));
  block.steps.push_back(When({Equals("$request_method", "OPTIONS")}, std::move(preflight)));
}

}  // namespace cuttle::translate::ingress
