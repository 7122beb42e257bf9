#include "agent/translate/gateway_api/rules.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/static_cluster.h"
#include "agent/translate/core/backends/traffic.h"
#include "agent/translate/core/routes/superset_regex.h"
#include "agent/translate/gateway_api/filter_refs.h"
#include "agent/translate/gateway_api/rule_parts.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate::gateway_api {
namespace {

using policy::SetCors;
using policy::SetDuration;

constexpr std::string_view kRulePrefix = "spec.rules[";
constexpr std::string_view kGets500 = "its requests get 500";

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

class RuleBuilder {
 public:
  RuleBuilder(const RouteForm& route, size_t index, View& view)
      : route_(route.object),
        traffic_(route.traffic),
        annotations_(route_.as<model::Route>().annotations),
        spec_(route_.as<model::Route>().rules[index]),
        field_(absl::StrCat(kRulePrefix, index, "]")),
        view_(view) {}

  RuleForm Build() && {
    form_.invalid = UnsupportedIn(route_, field_, kInvalid, "The rule is not applied.");
    v1::Rule& rule = form_.rule;
    rule.set_name(spec_.name);
    AddMatches(rule);
    if (!spec_.filters.empty()) {
      form_.filters = AddFilters(spec_.filters, field_, *rule.mutable_actions());
    }
    form_.layer = OwnLayer();
    if (annotations_.upstream_origin.empty() || rule.actions().has_redirect()) {
      for (size_t i = 0; i < spec_.backends.size(); ++i) AddBackend(i);
    } else {
      AddOrigin();
    }
    SetTimeoutsAndRetry(rule);
    if (spec_.session) {
      *rule.mutable_affinity() = ToAffinity(*spec_.session, route_.key, form_.layer.part);
      Check(routing::ValidateAffinity(rule.affinity()), field_ + ".sessionPersistence");
    }
    return std::move(form_);
  }

 private:
  bool Check(const absl::Status& status, std::string_view field,
             std::string_view effect = "the rule answers 500") {
    return translate::Check(status, field, effect, form_.invalid);
  }

  [[nodiscard]] policy::Layer OwnLayer() const {
    policy::Layer layer = policy::EmptyLayer(route_);
    layer.part = spec_.name.empty() ? field_ : spec_.name;
    if (annotations_.rewrite_redirects || annotations_.rewrite_cookie_path) {
      policy::AddRelocate(AsPathRoute(annotations_, spec_), layer);
      layer.Seal();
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
        matches = SupersetMatches(spec_.matches[i], unknown);
      }
      for (v1::Match& match : matches) AddMatch(std::move(match), rule);
    }
  }

  // Adds those that are actions to `actions`, and returns the others.
  FilterRefs AddFilters(const std::vector<model::Filter>& filters, const std::string& owner,
                        v1::Actions& actions) {
    FilterRefs refs;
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
        AddMirror(*mirror, field, refs);
      } else if (const auto* auth = std::get_if<model::ExternalAuth>(&filter)) {
        AddExternalAuth({route_, field, kGets500}, *auth, view_, refs, form_.degraded);
      } else if (const auto* ref = std::get_if<model::Ref>(&filter)) {
        AddExtension({route_, field, kGets500}, *ref, view_, refs);
      }
      if (Check(routing::ValidateActions(action), field)) actions.MergeFrom(action);
    }
    return refs;
  }

  void AddHeaderEdits(model::HeaderModifier modifier, const std::string& field,
                      v1::Actions& actions) {
    for (const std::string& name : TakeHarmlessHeaders(modifier)) {
      form_.degraded.push_back(
          {"HeaderIgnored", absl::StrCat(field, ": only the proxy writes the header ", name,
                                         ", so this edit of it is ignored. Remove it.")});
    }
    Check(SetHeaderEdits(modifier, modifier.response ? *actions.mutable_response_headers()
                                                     : *actions.mutable_request_headers()),
          field);
  }

  void AddMirror(const model::Mirror& mirror, const std::string& field, FilterRefs& refs) {
    v1::Mirror share;
    if (mirror.numerator < mirror.denominator) {
      share.set_numerator(mirror.numerator);
      share.set_denominator(mirror.denominator);
    }
    const Referrer from{route_, field + ".requestMirror.backendRef", "nothing is mirrored to it"};
    refs.mirrors.push_back(
        {BackendRef{from, mirror.target, mirror.port, traffic_ == Traffic::kGrpc},
         std::move(share)});
  }

  void AddOrigin() {
    const Referrer from{route_, "metadata.annotations.octopus.io/upstream-origin", kGets500};
    auto origin = ResolveOrigin(from, annotations_.upstream_origin, annotations_.tls_verify, view_,
                                form_.unresolved);
    if (!Check(origin.status(), from.field)) return;
    // A filter of a backendRef may be what protects it.
    for (size_t i = 0; i < spec_.backends.size(); ++i) {
      if (spec_.backends[i].filters.empty()) continue;
      Check(absl::InvalidArgumentError("octopus.io/upstream-origin replaces this backend"),
            absl::StrCat(field_, ".backendRefs[", i, "].filters"));
    }
    BackendForm& out = form_.backends.emplace_back();
    if (origin->has_value()) out.target = **std::move(origin);
    out.backend.set_weight(1);
  }

  void AddBackend(size_t index) {
    const model::Backend& backend = spec_.backends[index];
    const Referrer from{route_, absl::StrCat(field_, ".backendRefs[", index, "]"),
                        CarriesRequests(traffic_) ? kGets500 : "its traffic is refused"};
    BackendForm& out = form_.backends.emplace_back(
        BackendRef{from, backend.target, backend.port, traffic_ == Traffic::kGrpc});
    out.backend.set_weight(backend.weight);
    if (backend.filters.empty()) return;
    out.filters = AddFilters(backend.filters, from.field, *out.backend.mutable_actions());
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
    retry.set_attempts(spec_.retry->attempts);
    retry.set_disabled(spec_.retry->attempts == 0);
    retry.set_rejections(true);
    for (const int code : spec_.retry->codes) retry.add_statuses(code);
    if (spec_.retry->backoff) SetDuration(*spec_.retry->backoff, *retry.mutable_backoff());
  }

  const model::Object& route_;
  Traffic traffic_;
  const model::RouteAnnotations& annotations_;
  const model::Rule& spec_;
  std::string field_;
  View& view_;
  RuleForm form_;
};

}  // namespace

void AddRules(View& view, RouteForm& route) {
  route.invalid = UnsupportedOutside(route.object, kRulePrefix, kInvalid, "No rule is applied.");
  for (size_t i = 0; i < route.object.as<model::Route>().rules.size(); ++i) {
    route.rules.push_back(RuleBuilder(route, i, view).Build());
  }
}

}  // namespace cuttle::translate::gateway_api
