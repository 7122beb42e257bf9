#include "agent/translate/gateway_api/rules.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "agent/policy/apply.h"
#include "agent/policy/nodes.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/services.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/gateway_api/rule_parts.h"
#include "agent/translate/gateway_api/superset_match.h"
#include "agent/translate/octopus/upstreams.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate {
namespace {

using policy::SetCors;
using policy::SetDuration;

constexpr std::string_view kRulePrefix = "spec.rules[";
constexpr std::string_view kUnsupportedValue = "UnsupportedValue";
constexpr std::string_view kGets500 = "its requests get 500";

// Rules must not overwrite each other's cookie, and replicas must agree, so this is FNV-1a of the
// rule's place.
std::string DefaultSessionName(const model::ObjectKey& route, std::string_view rule) {
  uint32_t hash = 2166136261;
  for (const unsigned char c : absl::StrCat(route.ToString(), "/", rule)) {
    hash = (hash ^ c) * 16777619;
  }
  return absl::StrFormat("cuttle-session-%08x", hash);
}

v1::Filter ExternalAuthFilter(const model::ExternalAuth& auth, std::string_view tenant) {
  model::Node config = model::Map({{"protocol", model::String(auth.grpc ? "grpc" : "http")},
                                   {"requestHeaders", policy::Strings(auth.request_headers)},
                                   {"responseHeaders", policy::Strings(auth.response_headers)},
                                   {"maxBodyBytes", model::Integer(auth.max_body_bytes)}});
  if (!auth.path.empty()) model::Set(config, "pathPrefix", model::String(auth.path));
  if (!tenant.empty()) model::Set(config, "authenticatedBy", model::String(tenant));
  return MakeFilter("forward_auth", config);
}

// What the annotations mean for one rule. Its prefixes are those of a ReplacePrefixMatch.
model::PathRoute AsPathRoute(const model::RouteAnnotations& annotations, const model::Rule& rule) {
  model::PathRoute route{.passthrough = annotations.passthrough,
                         .rewrite_redirects = annotations.rewrite_redirects,
                         .rewrite_cookie_path = annotations.rewrite_cookie_path};
  for (const model::Filter& filter : rule.filters) {
    const auto* rewrite = std::get_if<model::Rewrite>(&filter);
    if (rewrite == nullptr || !rewrite->path || !rewrite->path->prefix) continue;
    route.strip_prefix = absl::StripSuffix(rule.matches.front().path, "/");
    route.add_prefix = absl::StripSuffix(rewrite->path->value, "/");
  }
  return route;
}

// What the rules of one route share.
struct Context {
  const model::Object& route;
  View& view;
  RulesResult& result;
  BackendResolver backends;
  RoutePolicies policies;
};

// The filters of a rule or a backend that are no actions.
struct Extensions {
  std::vector<const Policy*> policies;
  std::vector<const SharedFilters*> external_auth;
};

class RuleTranslator {
 public:
  RuleTranslator(Context& context, size_t index)
      : context_(context),
        route_(context.route),
        annotations_(route_.as<model::Route>().annotations),
        spec_(route_.as<model::Route>().rules[index]),
        field_(absl::StrCat(kRulePrefix, index, "]")),
        grpc_(route_.key.kind == model::Kind::kGrpcRoute),
        requests_(grpc_ || route_.key.kind == model::Kind::kHttpRoute),
        result_(context.result),
        invalid_(UnsupportedIn(route_, field_, kUnsupportedValue, "The rule is not applied.")) {}

  v1::Rule Translate() {
    v1::Rule rule;
    rule.set_name(spec_.name);
    AddMatches(rule);
    Extensions extensions;
    if (!spec_.filters.empty() &&
        !SetActions(spec_.filters, field_, *rule.mutable_actions(), extensions)) {
      rule.set_failure(result_.unresolved.back().message);
    }
    const policy::Layer own = OwnLayer();
    const RoutePolicies::Overlaid overlaid =
        context_.policies.ForRule(spec_.name, extensions.policies, &own);
    AddBackends(overlaid.effective, rule);
    SetTimeoutsAndRetry(rule);
    if (spec_.session) SetAffinity(*spec_.session, *rule.mutable_affinity());
    if (!rule.failure().empty() || !invalid_.empty()) return rule;
    for (Problem& problem :
         context_.policies.Apply(overlaid, std::move(extensions.external_auth), rule)) {
      invalid_.push_back({std::string(kUnsupportedValue), std::move(problem.message)});
    }
    return rule;
  }

  // Why the rule cannot be honoured.
  [[nodiscard]] const Problems& invalid() const { return invalid_; }

 private:
  bool Check(const absl::Status& status, std::string_view field,
             std::string_view effect = "the rule answers 500") {
    if (!status.ok()) {
      invalid_.push_back({std::string(kUnsupportedValue), Refused(field, status, effect).message});
    }
    return status.ok();
  }

  [[nodiscard]] policy::Layer OwnLayer() const {
    policy::Layer layer = policy::EmptyLayer(route_);
    layer.part = spec_.name.empty() ? field_ : spec_.name;
    if (annotations_.rewrite_redirects || annotations_.rewrite_cookie_path) {
      policy::AddRelocate(AsPathRoute(annotations_, spec_), layer);
      layer.Stamp();
    }
    return layer;
  }

  void AddMatches(v1::Rule& rule) {
    for (size_t i = 0; i < spec_.matches.size(); ++i) {
      const std::string field = absl::StrCat(field_, ".matches[", i, "]");
      std::vector<std::string_view> unknown;
      for (const model::Unsupported& unsupported : route_.unsupported) {
        std::string_view part = unsupported.field;
        if (absl::ConsumePrefix(&part, field)) unknown.push_back(part);
      }
      std::vector<v1::Match> matches = {TranslateMatch(spec_.matches[i])};
      if (!unknown.empty() || !Check(routing::ValidateMatch(matches[0]), field, kCouldMatch)) {
        matches = WidenMatch(spec_.matches[i], unknown);
      }
      for (v1::Match& match : matches) AddMatch(std::move(match), rule);
    }
  }

  // Returns false if a filter is missing, which must not be skipped.
  bool SetActions(const std::vector<model::Filter>& filters, const std::string& owner,
                  v1::Actions& actions, Extensions& extensions) {
    Problems missing;
    for (size_t i = 0; i < filters.size(); ++i) {
      const model::Filter& filter = filters[i];
      const std::string field = absl::StrCat(owner, ".filters[", i, "]");
      v1::Actions action;
      if (const auto* headers = std::get_if<model::HeaderModifier>(&filter)) {
        AddHeaderEdits(*headers, field, action);
      } else if (const auto* redirect = std::get_if<model::Redirect>(&filter)) {
        SetRedirect(*redirect, *action.mutable_redirect());
      } else if (const auto* rewrite = std::get_if<model::Rewrite>(&filter)) {
        SetRewrite(*rewrite, *action.mutable_rewrite());
        if (annotations_.passthrough) action.mutable_rewrite()->clear_path();
      } else if (const auto* cors = std::get_if<model::Cors>(&filter)) {
        SetCors(*cors, *action.mutable_cors());
      } else if (const auto* mirror = std::get_if<model::Mirror>(&filter)) {
        AddMirror(*mirror, field, action);
      } else if (const auto* auth = std::get_if<model::ExternalAuth>(&filter)) {
        AddExternalAuth(*auth, field + ".externalAuth", extensions, missing);
      } else if (const auto* ref = std::get_if<model::Ref>(&filter)) {
        AddExtension({route_, field + ".extensionRef", kGets500}, *ref, extensions, missing);
      }
      if (Check(routing::ValidateActions(action), field)) actions.MergeFrom(action);
    }
    std::ranges::copy(missing, std::back_inserter(result_.unresolved));
    return missing.empty();
  }

  void AddHeaderEdits(model::HeaderModifier modifier, const std::string& field,
                      v1::Actions& actions) {
    for (const std::string& name : TakeHarmlessHeaders(modifier)) {
      result_.degraded.push_back(
          {"HeaderIgnored", absl::StrCat(field, ": only the proxy writes the header ", name,
                                         ", so this edit of it is ignored. Remove it.")});
    }
    Check(SetHeaderEdits(modifier, modifier.response ? *actions.mutable_response_headers()
                                                     : *actions.mutable_request_headers()),
          field);
  }

  void AddExtension(const Referrer& from, const model::Ref& ref, Extensions& extensions,
                    Problems& missing) {
    const std::optional<model::ObjectKey> key = ref.Resolve(route_.key.ns);
    if (!key || key->kind != model::Kind::kTrafficPolicy) {
      missing.push_back(from.Fail(
          "InvalidKind", absl::StrCat("the kind ", ref.QualifiedKind(), " is not supported"),
          "Name a TrafficPolicy of the group cuttle.dev."));
    } else if (const Policy* policy = context_.view.FindOverlayPolicy(*key)) {
      extensions.policies.push_back(policy);
    } else {
      missing.push_back(from.Fail("PolicyNotFound",
                                  absl::StrCat(key->ToString(), " does not exist"),
                                  "Create it, or correct the name."));
    }
  }

  void AddExternalAuth(const model::ExternalAuth& auth, const std::string& field,
                       Extensions& extensions, Problems& missing) {
    Problems problems;
    const std::string cluster =
        context_.backends.Resolve({route_, field + ".backendRef", kGets500}, auth.target, auth.port,
                                  {.grpc = auth.grpc}, problems);
    // With a cluster, only some endpoints are left out.
    std::ranges::move(problems, std::back_inserter(cluster.empty() ? missing : result_.unresolved));
    if (cluster.empty()) return;
    const std::string& ns = route_.key.ns;
    v1::Filter filter = ExternalAuthFilter(auth, IsTrusted(ns, context_.view) ? "" : ns);
    filter.set_cluster(cluster);
    filter.set_refuse_local(route_.origin == model::Origin::kCluster);
    const SharedFilters& shared = OwnFilters(route_.key, absl::StrCat(field, "@", cluster),
                                             {std::move(filter)}, context_.view);
    if (Check(shared.status, field)) extensions.external_auth.push_back(&shared);
  }

  void AddMirror(const model::Mirror& mirror, const std::string& field, v1::Actions& actions) {
    const std::string cluster = context_.backends.Resolve(
        {route_, field + ".requestMirror.backendRef", "nothing is mirrored to it"}, mirror.target,
        mirror.port, {.grpc = grpc_}, result_.unresolved);
    if (cluster.empty()) return;
    v1::Mirror& out = *actions.add_mirrors();
    out.set_cluster(cluster);
    if (mirror.numerator < mirror.denominator) {
      out.set_numerator(mirror.numerator);
      out.set_denominator(mirror.denominator);
    }
  }

  void AddBackends(const policy::Effective& effective, v1::Rule& rule) {
    if (annotations_.upstream_origin.empty() || rule.actions().has_redirect()) {
      for (size_t i = 0; i < spec_.backends.size(); ++i)
        AddBackend(i, effective, *rule.add_backends());
      return;
    }
    const Referrer from{route_, "metadata.annotations.octopus.io/upstream-origin", kGets500};
    const absl::StatusOr<std::string> cluster =
        AddOrigin(from, annotations_.upstream_origin, annotations_.tls_verify, effective,
                  context_.view, result_.output, result_.unresolved);
    if (!Check(cluster.status(), from.field)) return;
    // A filter of a backendRef may be what protects it.
    for (size_t i = 0; i < spec_.backends.size(); ++i) {
      if (spec_.backends[i].filters.empty()) continue;
      Check(absl::InvalidArgumentError("octopus.io/upstream-origin replaces this backend"),
            absl::StrCat(field_, ".backendRefs[", i, "].filters"));
    }
    v1::Backend& backend = *rule.add_backends();
    backend.set_cluster(*cluster);
    backend.set_weight(1);
  }

  void AddBackend(size_t index, const policy::Effective& effective, v1::Backend& out) {
    const model::Backend& backend = spec_.backends[index];
    const std::string field = absl::StrCat(field_, ".backendRefs[", index, "]");
    out.set_cluster(context_.backends.Resolve(
        {route_, field, requests_ ? kGets500 : "its traffic is refused"}, backend.target,
        backend.port, {grpc_, &effective}, result_.unresolved));
    out.set_weight(backend.weight);
    if (backend.filters.empty()) return;
    Extensions extensions;
    if (!SetActions(backend.filters, field, *out.mutable_actions(), extensions) ||
        !context_.policies.Apply(context_.policies.ForBackend(extensions.policies),
                                 std::move(extensions.external_auth), out)) {
      out.clear_cluster();
    }
    if (!out.cluster().empty()) return;
    out.clear_actions();
    out.clear_filters();
  }

  void SetTimeoutsAndRetry(v1::Rule& rule) const {
    if (spec_.request_timeout != model::Duration()) {
      SetDuration(spec_.request_timeout, *rule.mutable_timeouts()->mutable_request());
    }
    if (spec_.backend_timeout != model::Duration()) {
      SetDuration(spec_.backend_timeout, *rule.mutable_timeouts()->mutable_attempt());
    }
    if (!spec_.retry) return;
    v1::Retry& retry = *rule.mutable_retry();
    retry.set_attempts(spec_.retry->attempts == 0 ? policy::DefaultRetries()
                                                  : spec_.retry->attempts);
    for (const int code : spec_.retry->codes) retry.add_statuses(code);
    if (spec_.retry->backoff) SetDuration(*spec_.retry->backoff, *retry.mutable_backoff());
  }

  void SetAffinity(const model::SessionPersistence& session, v1::Affinity& affinity) {
    std::string name = session.name;
    if (name.empty()) {
      name = session.header
                 ? "cuttle-session"
                 : DefaultSessionName(route_.key, spec_.name.empty() ? field_ : spec_.name);
    }
    if (session.header) {
      affinity.set_header(name);
    } else {
      affinity.set_cookie(name);
    }
    if (session.lifetime) SetDuration(*session.lifetime, *affinity.mutable_lifetime());
    affinity.set_permanent_cookie(session.permanent);
    Check(routing::ValidateAffinity(affinity), field_ + ".sessionPersistence");
  }

  Context& context_;
  const model::Object& route_;
  const model::RouteAnnotations& annotations_;
  const model::Rule& spec_;
  std::string field_;
  bool grpc_;
  bool requests_;
  RulesResult& result_;
  Problems invalid_;
};

}  // namespace

RulesResult TranslateRules(const model::Object& route, const Scope& scope, View& view) {
  const std::vector<model::Rule>& specs = route.as<model::Route>().rules;
  const Problems whole_route =
      UnsupportedOutside(route, kRulePrefix, kUnsupportedValue, "No rule is applied.");
  RulesResult result{.invalid = whole_route};
  Context context{route, view, result, {scope, view, result.output}, {route, scope, view, result}};
  for (size_t i = 0; i < specs.size(); ++i) {
    RuleTranslator translator(context, i);
    v1::Rule rule = translator.Translate();
    std::ranges::copy(translator.invalid(), std::back_inserter(result.invalid));
    if (const Problems& invalid = whole_route.empty() ? translator.invalid() : whole_route;
        !invalid.empty()) {
      result.invalid_rules.push_back(i);
      rule.set_failure(invalid.front().message);
    }
    ClearIfFailed(rule);
    *result.route.add_rules() = std::move(rule);
  }
  for (const model::ObjectKey& policy : context.backends.policies()) {
    result.uses.push_back({policy, scope.parent.gateway});
  }
  return result;
}

}  // namespace cuttle::translate
