#include "agent/translate/core/routes/rules.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/resolver.h"
#include "agent/translate/core/backends/static_cluster.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/routes/endpoint_picker.h"

namespace cuttle::translate {
namespace {

class RuleLowering {
 public:
  RuleLowering(const RouteForm& route, const Placement& placement, View& view, PlacedRoute& result)
      : route_(route),
        placement_(placement),
        view_(view),
        result_(result),
        findings_(result.findings),
        backends_(placement.parent, route.traffic, placement.opaque, view, result.output),
        policies_(route, placement, view, result) {}

  void Add(const RuleForm& form, size_t index) {
    Problems invalid = form.invalid;
    Append(form.degraded, findings_.degraded);
    v1::Rule& rule = *result_.route.add_rules() = form.rule;
    ResolvedFilters filters;
    if (form.filters) filters = Resolve(*form.filters, *rule.mutable_actions(), invalid);
    Append(form.unresolved, findings_.unresolved);

    const RoutePolicies::Overlaid overlaid = policies_.ForRule(rule.name(), filters.policies, form);
    for (const BackendForm& backend : form.backends) {
      AddBackend(backend, overlaid.effective, *rule.add_backends(), invalid);
    }
    backends_.AddCalloutClusters(route_.object, overlaid.effective, findings_.unresolved);
    if (form.dynamic_backends) ReportClusterSettings(overlaid.effective, form.backend_chooser);

    if (!invalid.empty()) {
      rule.set_failure(invalid.front().message);
    } else if (!filters.missing.empty()) {
      rule.set_failure(filters.missing.back().message);
    } else {
      invalid = policies_.Apply(overlaid, std::move(filters.external_auth), rule);
    }
    if (!route_.invalid.empty()) rule.set_failure(route_.invalid.front().message);
    if (!route_.invalid.empty() || !invalid.empty()) findings_.invalid_rules.push_back(index);
    Append(invalid, findings_.invalid);

    if (!rule.failure().empty()) return CloseRule(rule);
    for (v1::Backend& backend : *rule.mutable_backends()) {
      if (backend.endpoints() == backend.cluster()) backend.clear_endpoints();
    }
    if (form.dynamic_backends) Append(*form.dynamic_backends, result_.dynamic_backends);
    if (form.preflight && rule.actions().has_cors()) AddPreflightRule(*form.preflight, rule);
  }

  void Finish() {
    for (const model::ObjectKey& used : backends_.used()) {
      result_.policies.push_back({used, placement_.parent.gateway});
    }
  }

 private:
  struct ResolvedFilters {
    std::span<const Policy* const> policies;
    std::vector<const SharedFilters*> external_auth;
    // A filter that is missing must not be skipped.
    Problems missing;
  };

  ResolvedFilters Resolve(const FilterRefs& refs, v1::Actions& actions, Problems& invalid) {
    for (const auto& [target, mirror] : refs.mirrors) {
      const auto* service = std::get_if<BackendRef>(&target);
      const std::string cluster =
          service != nullptr
              ? backends_.Resolve(*service, nullptr, findings_.unresolved).cluster
              : AddStaticCluster(std::get<StaticCluster>(target), nullptr, {}, result_.output);
      if (!cluster.empty()) (*actions.add_mirrors() = mirror).set_cluster(cluster);
    }
    ResolvedFilters resolved{.policies = refs.policies, .missing = refs.missing};
    for (const FilterRefs::ExternalAuth& auth : refs.external_auth) {
      AddExternalAuth(auth, resolved, invalid);
    }
    Append(resolved.missing, findings_.unresolved);
    return resolved;
  }

  void AddExternalAuth(const FilterRefs::ExternalAuth& auth, ResolvedFilters& resolved,
                       Problems& invalid) {
    Problems problems;
    const std::string cluster = backends_.Resolve(auth.service, nullptr, problems).cluster;
    // With a cluster, only some endpoints are left out.
    Append(problems, cluster.empty() ? resolved.missing : findings_.unresolved);
    if (cluster.empty()) return;
    const SharedFilters& shared =
        CalloutFilter(route_.object.key, auth.field, auth.filter, cluster, view_);
    if (Check(shared.status, auth.field, "the rule answers 500", invalid)) {
      resolved.external_auth.push_back(&shared);
    }
  }

  void AddBackend(const BackendForm& form, const policy::Effective& effective, v1::Backend& backend,
                  Problems& invalid) {
    backend = form.backend;
    ResolvedBackend resolved;
    if (const auto* ref = std::get_if<BackendRef>(&form.target)) {
      resolved = backends_.Resolve(*ref, &effective, findings_.unresolved);
      backend.set_cluster(resolved.cluster);
      if (resolved.affinity && CarriesRequests(route_.traffic)) {
        *backend.mutable_affinity() = *std::move(resolved.affinity);
      }
    } else if (const auto* cluster = std::get_if<StaticCluster>(&form.target)) {
      backend.set_cluster(
          AddStaticCluster(*cluster, placement_.virtual_gateway, effective, result_.output));
    }
    for (const v1::Resource& resource : result_.output.resources) {
      if (resource.has_cluster() && resource.name() == backend.cluster()) {
        backend.set_endpoints(resource.cluster().endpoints());
      }
    }
    bool usable = true;
    if (form.filters) {
      ResolvedFilters filters = Resolve(*form.filters, *backend.mutable_actions(), invalid);
      usable = filters.missing.empty() && AddFilters(std::move(filters), backend);
    }
    if (usable && resolved.picker) {
      // Last, so that it sees only requests that the other filters have let through.
      const SharedFilters& picker = PickerFilter(*resolved.picker, view_);
      usable = Check(picker.status, "spec", "the rule answers 500", invalid);
      if (usable) policies_.AddFilters({{&picker}}, *backend.mutable_filters());
    }
    if (usable && !backend.cluster().empty()) return;
    backend.clear_affinity();
    backend.clear_cluster();
    backend.clear_actions();
    backend.clear_filters();
  }

  bool AddFilters(ResolvedFilters filters, v1::Backend& backend) {
    const RoutePolicies::Overlaid overlaid = policies_.ForBackend(filters.policies);
    backends_.AddCalloutClusters(route_.object, overlaid.effective, findings_.unresolved);
    return policies_.Apply(overlaid, std::move(filters.external_auth), backend);
  }

  // The clusters that filters choose from are shared by all routes.
  void ReportClusterSettings(const policy::Effective& effective, std::string_view chooser) {
    for (const policy::Merged& setting : effective.settings) {
      if (policy::FindSetting(setting.name())->stage != policy::Stage::kCluster) continue;
      AddDistinct(
          {"NotApplicable",
           absl::StrCat("The ", setting.name(), " of ", setting.narrowest().source.ToString(),
                        " does not apply to the backends of ", chooser, ".")},
          findings_.degraded);
    }
  }

  void AddPreflightRule(const v1::Match& match, const v1::Rule& served) {
    v1::Rule& rule = *result_.route.add_rules();
    *rule.add_matches() = match;
    rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
    *rule.mutable_early_filters() = served.early_filters();
    *rule.mutable_actions()->mutable_cors() = served.actions().cors();
  }

  const RouteForm& route_;
  const Placement& placement_;
  View& view_;
  PlacedRoute& result_;
  Findings& findings_;
  BackendResolver backends_;
  RoutePolicies policies_;
};

}  // namespace

PlacedRoute LowerRules(const RouteForm& route, const Placement& placement, View& view) {
  PlacedRoute result{.findings = {.invalid = route.invalid}};
  const bool dedicated = placement.parent.dedicated && !route.dedicated_rules.empty();
  const std::vector<RuleForm>& rules = dedicated ? route.dedicated_rules : route.rules;
  RuleLowering lowering(route, placement, view, result);
  for (size_t i = 0; i < rules.size(); ++i) lowering.Add(rules[i], i);
  lowering.Finish();
  return result;
}

}  // namespace cuttle::translate
