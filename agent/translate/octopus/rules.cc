#include "agent/translate/octopus/rules.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/policies/layers.h"
#include "agent/translate/gateway_api/superset_match.h"
#include "agent/translate/octopus/convention.h"
#include "agent/translate/octopus/gateway.h"
#include "agent/translate/octopus/upstreams.h"
#include "proxy/routing/validate.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

constexpr std::string_view kEffect = "its requests get 500";

std::vector<std::string> MethodsOf(const model::PathRoute& route) {
  if (route.methods.empty()) return {model::kDefaultMethods.begin(), model::kDefaultMethods.end()};
  return route.methods;
}

class OctopusTranslator {
 public:
  OctopusTranslator(const model::Object& route, const Scope& scope, View& view)
      : route_(route),
        spec_(route.as<model::OctopusRoute>()),
        path_(spec_.route),
        scope_(scope),
        view_(view) {}

  RulesResult Translate() && {
    result_.invalid = UnsupportedIn(route_, "", kInvalid, "The route is not applied.");
    v1::Rule rule;
    AddMatches(rule);

    const policy::Layer own = OwnLayer();
    RoutePolicies policies(route_, scope_, view_, result_);
    const RoutePolicies::Overlaid overlaid = policies.ForRule("", {}, &own);
    AddBackend(overlaid.effective, rule);
    SetOwnValues(rule);
    if (result_.invalid.empty()) {
      result_.invalid = policies.Apply(overlaid, {}, rule);
    } else {
      rule.set_failure(result_.invalid.front().message);
    }
    ClearIfFailed(rule);
    *result_.route.add_rules() = rule;
    if (rule.actions().has_cors()) AddPreflightRule(rule);
    if (!rule.failure().empty()) result_.reaches.clear();
    return std::move(result_);
  }

 private:
  bool Check(const absl::Status& status, std::string_view field, std::string_view effect) {
    if (!status.ok()) result_.invalid.push_back(Refused(field, status, effect));
    return status.ok();
  }

  void AddMatches(v1::Rule& rule) {
    v1::Match match;
    match.set_path_pattern(path_.path);
    // Decoding has reported a blank path.
    if (absl::StripAsciiWhitespace(path_.path).empty() ||
        !Check(routing::ValidateMatch(match), "spec.path", kCouldMatch)) {
      match = WidenPattern(path_.path);
    }
    for (const std::string& method : CheckedMethods()) {
      match.set_method(method);
      *rule.add_matches() = match;
    }
  }

  // A method that is refused is replaced by those that it could stand for.
  std::vector<std::string> CheckedMethods() {
    static const LazyRE2 kMethod = {"[A-Z][-A-Z0-9_]*"};
    std::vector<std::string> methods;
    for (const std::string& written : MethodsOf(path_)) {
      const std::string method = absl::AsciiStrToUpper(written);
      const bool is_name = RE2::FullMatch(method, *kMethod);
      if (!is_name || written != method) {
        Check(absl::InvalidArgumentError(
                  absl::StrCat("\"", written, "\" is not a method in upper case")),
              "spec.methods", kCouldMatch);
      }
      if (is_name) {
        methods.push_back(method);
      } else {
        // The empty one takes any method, but a match that names one ranks higher.
        methods.insert(methods.end(), model::kDefaultMethods.begin(), model::kDefaultMethods.end());
        methods.emplace_back();
      }
    }
    return methods;
  }

  [[nodiscard]] bool by_convention() const {
    return spec_.convention && path_.upstream_origin.empty();
  }

  policy::Layer OwnLayer() {
    policy::Layer layer = std::move(policy::LayersOf(route_).front());
    if (by_convention()) AddConvention(route_, scope_, view_, layer, result_);
    LayerProblems problems;
    ResolveLayer(route_, view_, layer, problems);
    for (Problem& problem : problems.unresolved) {
      if (problem.reason != kPending) problem.reason = kInvalid;
      result_.invalid.push_back(std::move(problem));
    }
    return layer;
  }

  void AddBackend(const policy::Effective& effective, v1::Rule& rule) {
    if (by_convention()) return NoteUnusedSettings(effective);
    v1::Backend& backend = *rule.add_backends();
    backend.set_weight(1);
    if (path_.upstream_origin.empty()) {
      if (absl::StripAsciiWhitespace(path_.upstream).empty()) return;
      backend.set_cluster(AddUpstream(route_, path_.upstream, scope_, effective, view_,
                                      result_.output, result_.unresolved));
      return;
    }
    const absl::StatusOr<std::string> cluster =
        AddOrigin({route_, "spec.upstreamOrigin", kEffect}, path_.upstream_origin, path_.tls_verify,
                  effective, view_, result_.output, result_.unresolved);
    if (Check(cluster.status(), "spec.upstreamOrigin", kEffect)) backend.set_cluster(*cluster);
  }

  // The backends of a convention are shared by all routes that derive them.
  void NoteUnusedSettings(const policy::Effective& effective) {
    for (const policy::Merged& setting : effective.settings) {
      if (policy::FindSetting(setting.name())->stage != policy::Stage::kCluster) continue;
      AddDistinct(
          {"NotApplicable",
           absl::StrCat("The ", setting.name(), " of ", setting.narrowest().source.ToString(),
                        " does not apply to the backends of a convention.")},
          result_.degraded);
    }
  }

  void SetOwnValues(v1::Rule& rule) {
    if (path_.timeout) {
      policy::SetDuration(*path_.timeout, *rule.mutable_timeouts()->mutable_response_head());
    }
    if (path_.cors) {
      model::Cors cors = *path_.cors;
      if (view_.config().cors) cors.expose_headers = view_.config().cors->expose_headers;
      policy::SetCors(cors, *rule.mutable_actions()->mutable_cors());
    }
    // A convention's filter rewrites the path itself, since its rules go by the original.
    if (by_convention() || path_.passthrough ||
        (path_.strip_prefix.empty() && path_.add_prefix.empty())) {
      return;
    }
    v1::PathEdit::Affixes& affixes =
        *rule.mutable_actions()->mutable_rewrite()->mutable_path()->mutable_affixes();
    affixes.set_strip(policy::Rooted(path_.strip_prefix));
    if (!Check(routing::ValidateActions(rule.actions()), "spec.stripPrefix", kEffect)) return;
    affixes.set_add(policy::Rooted(path_.add_prefix));
    Check(routing::ValidateActions(rule.actions()), "spec.addPrefix", kEffect);
  }

  // A route for GET alone must still answer a browser that asks whether it may GET.
  void AddPreflightRule(const v1::Rule& served) {
    const std::vector<std::string> methods = MethodsOf(path_);
    if (std::ranges::count(methods, "OPTIONS") > 0) return;
    v1::Rule& rule = *result_.route.add_rules();
    (*rule.add_matches() = PreflightMatch(methods)).set_path_pattern(path_.path);
    rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
    *rule.mutable_early_filters() = served.early_filters();
    *rule.mutable_actions()->mutable_cors() = served.actions().cors();
  }

  const model::Object& route_;
  const model::OctopusRoute& spec_;
  const model::PathRoute& path_;
  const Scope& scope_;
  View& view_;
  RulesResult result_;
};

}  // namespace

RulesResult TranslateOctopusRules(const model::Object& route, const Scope& scope, View& view) {
  return OctopusTranslator(route, scope, view).Translate();
}

}  // namespace cuttle::translate
