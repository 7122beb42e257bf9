#include <algorithm>
#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/decoders.h"

namespace cuttle::model {
namespace {

constexpr size_t kMaxMatches = 128;

// References to one parent must all narrow it in the same way, and each to something else.
bool Ambiguous(const ParentRef& a, const ParentRef& b) {
  if (a.group != b.group || a.kind != b.kind || a.ns != b.ns || a.name != b.name) return false;
  return a == b || a.section_name.empty() != b.section_name.empty() ||
         (a.section_name.empty() && (a.port == 0) != (b.port == 0));
}

std::vector<ParentRef> DecodeParents(const Field& field) {
  std::vector<ParentRef> parents;
  for (const Field& item : field.Items(32)) {
    item.Members({"group", "kind", "namespace", "name", "sectionName", "port"});
    const Ref ref = ReadRef(item, "Gateway", kGatewayGroup);
    ParentRef parent{.group = ref.group,
                     .kind = ref.kind,
                     .ns = ref.ns,
                     .name = ref.name,
                     .section_name = item["sectionName"].String(Format::kDnsName),
                     .port = item["port"].PortNumber()};
    if (std::ranges::any_of(parents, [&](const ParentRef& p) { return Ambiguous(p, parent); })) {
      item.Invalid("repeats an earlier parent. Give each its own sectionName, or its own port.");
    }
    parents.push_back(std::move(parent));
  }
  return parents;
}

std::vector<ValueMatch> DecodeValueMatches(const Field& field, size_t max_length) {
  std::vector<ValueMatch> matches;
  for (const Field& item : field.Items(16)) {
    item.Members({"type", "name", "value"});
    matches.push_back(
        {.name = item.Required("name").String(Format::kHeaderName),
         .value = item.Required("value").Text(1, max_length),
         .regex = item["type"].Enum({"Exact", "RegularExpression"}) == "RegularExpression"});
  }
  field.Distinct("name");
  return matches;
}

std::string DecodeLiteralPath(const Field& field) {
  std::string path = field.String(Format::kPath, "/");
  const std::string closed = path.ends_with('/') ? path : path + "/";
  for (const std::string_view part : {"//", "/./", "/../", "%2f", "%2F"}) {
    if (absl::StrContains(closed, part)) {
      field.Invalid(absl::StrCat(Quote(path), " cannot contain \"", part, "\"."));
    }
  }
  return path;
}

Match DecodeHttpMatch(const Field& field) {
  field.Members({"path", "headers", "queryParams", "method"});
  Match match{.method = field["method"].Enum(
                  {"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"}),
              .headers = DecodeValueMatches(field["headers"], 4096),
              .query = DecodeValueMatches(field["queryParams"], 1024)};
  const Field path = field["path"];
  path.Members({"type", "value"});
  const std::string type =
      path["type"].Enum({"Exact", "PathPrefix", "RegularExpression"}, "PathPrefix");
  if (type == "Exact" || type == "PathPrefix") {
    match.type = type == "Exact" ? Match::Type::kExact : Match::Type::kPrefix;
    match.path = DecodeLiteralPath(path["value"]);
  } else {
    match.type = Match::Type::kRegex;
    match.path = path["value"].Text(0, 1024, "/");
  }
  return match;
}

Match DecodeGrpcMatch(const Field& field) {
  field.Members({"method", "headers"});
  Match match{.type = Match::Type::kGrpc,
              .path = "",
              .headers = DecodeValueMatches(field["headers"], 4096)};
  const Field method = field["method"];
  if (!method.Members({"type", "service", "method"})) return match;
  if (!method["service"].present() && !method["method"].present()) {
    method.Invalid("needs a service, a method or both.");
  }
  if (method["type"].Enum({"Exact", "RegularExpression"}, "Exact") == "Exact") {
    match.path = method["service"].String(Format::kGrpcService);
    match.method = method["method"].String(Format::kGrpcMethod);
  } else {
    match.type = Match::Type::kGrpcRegex;
    match.path = method["service"].Text(0, 1024);
    match.method = method["method"].Text(0, 1024);
  }
  return match;
}

void DecodeTimeouts(const Field& field, Rule& rule) {
  if (!field.Members({"request", "backendRequest"})) return;
  rule.request_timeout = field["request"].Time().value_or(Duration());
  rule.backend_timeout = field["backendRequest"].Time().value_or(Duration());
  if (rule.request_timeout != Duration() && rule.backend_timeout > rule.request_timeout) {
    field["backendRequest"].Invalid("cannot be longer than the request timeout.");
  }
}

std::optional<Retry> DecodeRetry(const Field& field) {
  if (!field.Members({"attempts", "codes", "backoff"})) return std::nullopt;
  Retry retry{.attempts = field["attempts"].Int(0, std::numeric_limits<int>::max(), 1),
              .backoff = field["backoff"].Time()};
  for (const Field& item : field["codes"].Items()) retry.codes.push_back(item.Int(400, 599));
  field["codes"].Distinct();
  return retry;
}

bool ReplacesPrefix(const Filter& filter) {
  if (const auto* redirect = std::get_if<Redirect>(&filter)) {
    return redirect->path && redirect->path->prefix;
  }
  const auto* rewrite = std::get_if<Rewrite>(&filter);
  return rewrite != nullptr && rewrite->path && rewrite->path->prefix;
}

void CheckFiltersFit(const Field& field, const Rule& rule) {
  const auto redirects = [](const Filter& f) { return std::holds_alternative<Redirect>(f); };
  if (!rule.backends.empty() && std::ranges::any_of(rule.filters, redirects)) {
    field["backendRefs"].Invalid("cannot be used together with a RequestRedirect filter.");
  }
  if (rule.matches.size() == 1 && rule.matches[0].type == Match::Type::kPrefix) return;
  constexpr std::string_view kMessage =
      "ReplacePrefixMatch needs exactly one match, of the type PathPrefix.";
  if (std::ranges::any_of(rule.filters, ReplacesPrefix)) field["filters"].Unknown(kMessage);
  for (const Backend& backend : rule.backends) {
    if (std::ranges::any_of(backend.filters, ReplacesPrefix))
      field["backendRefs"].Unknown(kMessage);
  }
}

Backend DecodeWeightedBackend(const Field& field) {
  Backend backend = ReadBackendRef(field);
  backend.weight = field["weight"].Int(0, 1'000'000, 1);
  return backend;
}

Rule DecodeRequestRule(Kind kind, const Field& field) {
  const bool http = kind == Kind::kHttpRoute;
  Rule rule{.name = field["name"].String(Format::kDnsName)};
  if (http) {
    field.Members(
        {"name", "matches", "filters", "backendRefs", "timeouts", "retry", "sessionPersistence"});
    DecodeTimeouts(field["timeouts"], rule);
    rule.retry = DecodeRetry(field["retry"]);
  } else {
    field.Members({"name", "matches", "filters", "backendRefs", "sessionPersistence"});
  }
  for (const Field& item : field["matches"].Items(64)) {
    rule.matches.push_back(http ? DecodeHttpMatch(item) : DecodeGrpcMatch(item));
  }
  if (rule.matches.empty()) {
    rule.matches.push_back(http ? Match() : Match{.type = Match::Type::kGrpc, .path = ""});
  }
  rule.filters = DecodeFilters(kind, field["filters"]);
  for (const Field& item : field["backendRefs"].Items(16)) {
    item.Members({"group", "kind", "name", "namespace", "port", "weight", "filters"});
    rule.backends.push_back(DecodeWeightedBackend(item));
    rule.backends.back().filters = DecodeFilters(kind, item["filters"]);
  }
  rule.session = DecodeSession(field["sessionPersistence"]);
  CheckFiltersFit(field, rule);
  return rule;
}

Rule DecodeStreamRule(const Field& field) {
  field.Members({"name", "backendRefs"});
  Rule rule{.name = field["name"].String(Format::kDnsName)};
  for (const Field& item : field.Required("backendRefs").NonEmptyItems(16)) {
    item.Members({"group", "kind", "name", "namespace", "port", "weight"});
    rule.backends.push_back(DecodeWeightedBackend(item));
  }
  return rule;
}

std::vector<Rule> DecodeRules(Kind kind, const Field& spec, bool alpha2) {
  std::vector<Rule> rules;
  const Field field = spec["rules"];
  field.Distinct("name");
  if (kind != Kind::kHttpRoute && kind != Kind::kGrpcRoute) {
    for (const Field& item : spec.Required("rules").NonEmptyItems(alpha2 ? 16 : 1)) {
      rules.push_back(DecodeStreamRule(item));
      if (rules.size() > 1) item.NotSupported("can never apply. Put every backend in one rule.");
    }
    return rules;
  }
  if (kind == Kind::kHttpRoute && !field.present()) return {Rule{.matches = {Match()}}};
  size_t matches = 0;
  for (const Field& item : kind == Kind::kHttpRoute ? field.NonEmptyItems(16) : field.Items(16)) {
    matches += rules.emplace_back(DecodeRequestRule(kind, item)).matches.size();
  }
  if (matches > kMaxMatches) {
    field.Invalid(absl::StrCat("has ", matches, " matches, and the limit is ", kMaxMatches, "."));
  }
  return rules;
}

}  // namespace

Route DecodeRoute(const RawObject& raw) {
  const auto& [kind, api_version, root, spec, status] = raw;
  // That version's TLS, TCP and UDP routes had looser limits.
  const bool alpha2 = api_version.ends_with("/v1alpha2");
  if (kind == Kind::kTcpRoute || kind == Kind::kUdpRoute) {
    spec.Members({"parentRefs", "rules", "useDefaultGateways"});
  } else {
    spec.Members({"parentRefs", "hostnames", "rules", "useDefaultGateways"});
  }
  Route route{.parents = DecodeParents(spec["parentRefs"])};
  const bool sni = kind == Kind::kTlsRoute;
  for (const Field& item : sni && !alpha2 ? spec.Required("hostnames").NonEmptyItems(1024)
                                          : spec["hostnames"].Items(sni ? 1024 : 16)) {
    route.hostnames.push_back(item.String(Format::kWildcardName));
    if (sni && CanonicalIp(route.hostnames.back())) item.Invalid("cannot be an IP address.");
  }
  route.rules = DecodeRules(kind, spec, alpha2);
  route.use_default_gateways = spec["useDefaultGateways"].Enum({"All", "None"}) == "All";
  if (kind == Kind::kHttpRoute) {
    route.annotations = DecodeRouteAnnotations(root["metadata"]["annotations"]);
  }
  return route;
}

}  // namespace cuttle::model
