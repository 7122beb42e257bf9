#include "agent/translate/core/routes/pre_routing.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/resolver.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/routes/credentials.h"
#include "agent/translate/core/routes/imposed.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/trust.h"

namespace cuttle::translate {
namespace {

constexpr std::string_view kAnswers500 = "the listener answers 500";

bool Reveals(const v1::ListenerTracing::Attribute& attribute, const Withheld& withheld) {
  std::string_view key = attribute.key();
  if (attribute.has_header()) key = attribute.header();
  if (attribute.has_header() || absl::ConsumePrefix(&key, "http.request.header.")) {
    return withheld.headers.contains(absl::AsciiStrToLower(key));
  }
  return withheld.query && (key == "url.query" || key == "url.full");
}

// Whether a filter that runs ahead of a guard can answer in its place, edit what it judges, or
// exempt a request from it.
bool MayDefeatGuard(const policy::Merged& setting) {
  if (policy::FindSetting(setting.name())->stage == policy::Stage::kUser) return true;
  if (setting.name() == "transform" || setting.name() == "headers") return true;
  const model::Node value = setting.Value();
  return !value["reply"].is_null() || !value["skipPaths"].is_null();
}

// The listener stands in for a route of its owner. So its filters are checked as a backend's are,
// and against the guards that such a route would inherit.
class ListenerLowering {
 public:
  ListenerLowering(const PreRoutingForm& form, const PreRoutingForm::Listener& spec, View& view)
      : form_(form),
        spec_(spec),
        view_(view),
        route_{.object = form.owner},
        placement_{form.parent, &spec.listener},
        backends_(form.parent, Traffic::kHttp, /*opaque=*/false, view, placed_.output),
        policies_(route_, placement_, view, placed_),
        findings_{.degraded = spec.degraded} {}

  void Lower(PreRoutingResult& result) && {
    // The administrator may see any credential, and set any principal.
    if (!IsTrusted(form_.owner, view_) || !IsTrusted(*view_.Get(form_.parent.gateway), view_)) {
      FindInherited();
    }
    v1::Route& route = placed_.route;
    v1::Rule& rule = *route.add_rules();
    if (!spec_.filters.empty()) AddFilters(rule);
    if (!findings_.failures.empty()) rule.set_failure(findings_.failures.front().message);
    if (form_.tracing) AddTracing(*form_.tracing, route);

    for (const model::ObjectKey& used : backends_.used()) {
      result.links.policies.push_back({used, form_.parent.gateway});
    }
    Append(placed_.policies, result.links.policies);
    if (findings_ != ListenerFindings()) result.findings[spec_.listener.name] = findings_;
    if (!spec_.listener.published || (spec_.filters.empty() && !route.has_tracing())) return;

    policy::SetSource(form_.owner.key, *route.mutable_source());
    route.set_origin(form_.origin);
    route.set_pre_routing(true);
    route.add_attachments()->set_listener(spec_.listener.resource);
    Output& output = result.output;
    *output.Add(spec_.listener.resource + "/pre-routing").mutable_route() = std::move(route);
    for (v1::Resource& resource : placed_.output.resources) output.AddOnce(std::move(resource));
    Append(placed_.output.shared, output.shared);
    Append(placed_.output.refs, output.refs);
  }

 private:
  void FindInherited() {
    // It must not count as a use of those policies.
    PlacedRoute unused;
    inherited_ = RoutePolicies(route_, placement_, view_, unused).ForRule("", {}, no_settings_);
    if (inherited_->broken != nullptr) return;
    later_ = BuildChain({route_, inherited_->effective}, view_);
    // A route may then choose any provider, but not none.
    if (!view_.config().auth.global_enforce) return;
    for (const auto& [name, provider] : view_.config().auth_providers) {
      later_.late.push_back({ProviderFilters(name, /*optional=*/false, view_)});
    }
  }

  void AddFilters(v1::Rule& rule) {
    // The chain points into these.
    std::deque<RoutePolicies::Overlaid> overlaid;
    Chain chain;
    for (const FilterRefs& refs : spec_.filters) {
      Append(refs.missing, findings_.unresolved);
      Append(refs.missing, findings_.failures);
      for (const FilterRefs::ExternalAuth& auth : refs.external_auth) AddExternalAuth(auth, chain);
      if (refs.policies.empty()) continue;
      const RoutePolicies::Overlaid& step =
          overlaid.emplace_back(policies_.ForBackend(refs.policies));
      if (step.broken != nullptr) {
        FailForPolicy(step.broken->source);
        continue;
      }
      backends_.AddCalloutClusters(form_.owner, step.effective, findings_.unresolved);
      const Chain part = policies_.FiltersOnly(step, {}, /*partial=*/true);
      Append(part.late, chain.late);
      Append(part.faults, chain.faults);
    }
    if (inherited_ && inherited_->broken != nullptr) {
      FailForPolicy(inherited_->broken->source);
    } else if (inherited_) {
      CheckPrincipals(chain);
      if (!IsTrusted(form_.owner, view_)) CheckNotAheadOfImposed(chain);
    }
    const bool shared = spec_.listener.namespaces.from != model::AllowedNamespaces::From::kSame;
    WithholdBeforeRouting(form_.owner, later_, shared, view_, chain);

    for (const Chain::Fault& fault : chain.faults) {
      if (fault.layer == nullptr) {
        findings_.failures.push_back(Refused(spec_.field, fault.status, kAnswers500));
        continue;
      }
      Problems none;
      policies_.ReportFault(fault, none);
      FailForPolicy(fault.layer->source);
    }
    if (!findings_.failures.empty()) return;
    policies_.AddFilters(chain.late, *rule.mutable_filters());
    Append(placed_.findings.degraded, findings_.degraded);
  }

  void AddExternalAuth(const FilterRefs::ExternalAuth& auth, Chain& chain) {
    Problems problems;
    const std::string cluster = backends_.Resolve(auth.service, nullptr, problems).cluster;
    Append(problems, findings_.unresolved);
    if (cluster.empty()) return Append(problems, findings_.failures);
    const SharedFilters& filters =
        CalloutFilter(form_.owner.key, auth.field, auth.filter, cluster, view_);
    if (Check(filters.status, auth.field, kAnswers500, findings_.failures)) {
      chain.late.push_back({&filters});
    }
  }

  // A principal that these filters find must not satisfy an authorization that another namespace
  // imposes, any more than one that a route finds.
  void CheckPrincipals(const Chain& chain) {
    std::vector<const SharedFilters*> authenticators;
    for (const Chain::Link& link : chain.late) {
      if (std::ranges::any_of(link.filters->resources, [](const ResourcePtr& resource) {
            return policy::IsAuthenticationFilter(resource->filter().id());
          })) {
        authenticators.push_back(link.filters);
      }
    }
    if (authenticators.empty()) return;
    const Chain with = BuildChain({route_, inherited_->effective, authenticators}, view_);
    for (const Chain::Fault& fault : with.faults) {
      if (fault.layer == nullptr && absl::IsPermissionDenied(fault.status)) {
        findings_.failures.push_back(Refused(spec_.field, fault.status, kAnswers500));
      }
    }
  }

  // In a rule, a tenant's filters run after the IP rules, and those that could defeat a guard run
  // after all that are imposed.
  void CheckNotAheadOfImposed(Chain& chain) {
    if (const policy::Merged* rules = inherited_->effective.Find("ipRules");
        rules != nullptr && !ImposerOf(*rules, form_.owner).empty()) {
      findings_.failures.push_back(Referrer{form_.owner, spec_.field, kAnswers500}.Fail(
          kInvalid, "they would run before the ipRules of " + rules->strongest().source.ToString(),
          "Put them on a route instead."));
      return;
    }
    const std::string guard = FindImposedGuard();
    if (guard.empty()) return;
    for (const Chain::Link& link : chain.late) {
      if (link.setting == nullptr || !MayDefeatGuard(*link.setting)) continue;
      chain.faults.push_back(
          {&link.setting->narrowest(), link.setting->name(),
           absl::PermissionDeniedError(absl::StrCat("as a listener's filter it would run before ",
                                                    guard, " (attach it to a route instead)"))});
    }
  }

  // Its name for a message. Empty if there is none.
  [[nodiscard]] std::string FindImposedGuard() const {
    for (const policy::Merged& setting : inherited_->effective.settings) {
      const policy::SettingInfo& info = *policy::FindSetting(setting.name());
      if ((info.guard || info.stage == policy::Stage::kUser) &&
          !ImposerOf(setting, form_.owner).empty()) {
        return absl::StrCat("the ", setting.name(), " of ", setting.strongest().source.ToString());
      }
    }
    for (const model::Plugin& plugin : view_.config().plugins) {
      if (plugin.global) return absl::StrCat("the global plugin ", plugin.name);
    }
    return view_.config().auth.global_enforce ? "the authentication of auth.global_enforce" : "";
  }

  void FailForPolicy(const model::ObjectKey& policy) {
    AddDistinct(Referrer{form_.owner, spec_.field, kAnswers500}.Fail(
                    kInvalid, policy.ToString() + " cannot be honoured", "Its status says why."),
                findings_.failures);
  }

  void AddTracing(const PreRoutingForm::Tracing& tracing, v1::Route& route) {
    v1::ListenerTracing settings = tracing.settings;
    if (tracing.collector) {
      Problems reported_by_the_policy;
      const ResolvedBackend collector =
          backends_.Resolve(*tracing.collector, nullptr, reported_by_the_policy);
      if (collector.cluster.empty()) return;
      settings.set_cluster(collector.cluster);
      settings.set_authority(collector.authority);
    }
    if (inherited_ && !IsTrusted(*view_.Get(tracing.policy), view_)) {
      DropCredentials(tracing.policy, settings);
    }
    *route.mutable_tracing() = std::move(settings);
  }

  // A tenant's collector must not learn the credentials that its backends are not sent.
  void DropCredentials(const model::ObjectKey& policy, v1::ListenerTracing& settings) {
    // Which they are is not known, until that policy is mended.
    if (inherited_->broken != nullptr) return settings.clear_attributes();
    const Withheld withheld = WithheldFrom(policy.ns, form_.owner, later_, view_);
    for (auto& attribute : std::exchange(*settings.mutable_attributes(), {})) {
      if (!Reveals(attribute, withheld)) {
        *settings.add_attributes() = std::move(attribute);
        continue;
      }
      findings_.degraded.push_back(
          {"AttributeWithheld",
           absl::StrCat("spec: the span attribute ", attribute.name(), " of ", policy.ToString(),
                        " would hold another namespace's credentials, so it is left out.")});
    }
  }

  const PreRoutingForm& form_;
  const PreRoutingForm::Listener& spec_;
  View& view_;
  const RouteForm route_;
  const Placement placement_;
  PlacedRoute placed_;
  BackendResolver backends_;
  RoutePolicies policies_;
  ListenerFindings findings_;

  // What a route of the owner would inherit here, and the filters of that. Unset for the
  // administrator's listeners.
  const RuleForm no_settings_ = {.layer = policy::EmptyLayer(form_.owner)};
  std::optional<RoutePolicies::Overlaid> inherited_;
  Chain later_;
};

}  // namespace

PreRoutingResult LowerPreRouting(const PreRoutingForm& form, View& view) {
  PreRoutingResult result;
  for (const PreRoutingForm::Listener& listener : form.listeners) {
    if (listener.filters.empty() && !form.tracing) continue;
    ListenerLowering(form, listener, view).Lower(result);
  }
  SortDistinct(result.links.policies);
  return result;
}

}  // namespace cuttle::translate
