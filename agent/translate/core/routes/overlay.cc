#include "agent/translate/core/routes/overlay.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/traffic.h"
#include "agent/translate/core/policies/callouts.h"
#include "agent/translate/core/policies/layers.h"
#include "agent/translate/core/trust.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate {
namespace {

using policy::Layer;
using policy::Stage;
using Use = PolicyUse::Type;

bool IsIn(const std::vector<const Policy*>& level, const Layer& layer) {
  return std::ranges::any_of(
      level, [&](const Policy* policy) { return policy->layers.front().source == layer.source; });
}

// Whether the layer's source has a status that explains the layer's faults. Otherwise the route's
// must.
bool ReportsOwnFaults(const Layer& layer) {
  const model::Stage stage = model::StageOf(layer.source.kind);
  return stage == model::Stage::kPolicies || stage == model::Stage::kListeners;
}

// A tenant can read all that its dedicated proxies are sent, so they must not be sent the config
// file's secrets.
void CheckConfigSecrets(const Parent& parent, View& view, Chain& chain) {
  if (!parent.dedicated || IsTrusted(parent.gateway.ns, view)) return;
  const auto is_secret = [&](const ResourcePtr& resource) {
    const v1::Source& source = resource->filter().source();
    if (source.kind() != "ConfigFile") return false;
    return !resource->filter().credentials().empty() ||
           std::ranges::any_of(view.config().plugins, [&](const model::Plugin& plugin) {
             return plugin.has_variable &&
                    source.name() == absl::StrCat("plugins[", plugin.name, "]");
           });
  };
  for (const auto* links : {&chain.early, &chain.late}) {
    for (const Chain::Link& link : *links) {
      const auto found = std::ranges::find_if(link.filters->resources, is_secret);
      if (found == link.filters->resources.end()) continue;
      chain.faults.push_back({nullptr, "spec",
                              absl::PermissionDeniedError(absl::Substitute(
                                  "the config file's $0 holds secrets, and the dedicated $1 is not "
                                  "in one of kubernetes.trusted_namespaces",
                                  (*found)->filter().source().name(), parent.gateway.ToString()))});
    }
  }
}

// The layer at fault if a merged setting is refused. A tenant's addition must not put the fault on
// its Gateway's baseline, even if it overrides that.
const Layer& LayerAtFault(const policy::Merged& setting, const model::Object& route) {
  policy::Merged own = setting;
  std::erase_if(own.parts, [&](const auto& part) { return part.layer->source.ns != route.key.ns; });
  return (own.parts.empty() ? setting : own).narrowest();
}

void RecordConfig(std::string_view field, std::string_view key, v1::Rule& rule) {
  v1::Provenance& provenance = *rule.add_provenance();
  provenance.set_field(field);
  SetConfigSource(key, *provenance.mutable_source());
}

}  // namespace

RoutePolicies::RoutePolicies(const RouteForm& route, const Placement& placement, View& view,
                             PlacedRoute& result)
    : form_(route), route_(route.object), placement_(placement), view_(view), result_(result) {
  levels_.push_back(Attached(placement.parent.gateway, ""));
  if (const ParentListener* listener = placement.listener) {
    if (listener->owner != placement.parent.gateway)
      levels_.push_back(Attached(listener->owner, ""));
    levels_.push_back(Attached(listener->owner, listener->name));
  }
  if (route.only_trusted_policies) {
    for (Level& level : levels_) {
      std::erase_if(level, [&](const Policy* policy) {
        const Layer& layer = policy->layers.front();
        return layer.from_cluster && !IsTrusted(layer.source.ns, view);
      });
    }
  }
  levels_.push_back(Attached(route_.key, ""));
  if (placement.virtual_gateway != nullptr) {
    gateway_layers_ = view.LayersOf(*placement.virtual_gateway);
    LayerProblems reported_by_the_gateway;
    ResolveLayer(*placement.virtual_gateway, view, gateway_layers_.front(),
                 reported_by_the_gateway);
  }
}

RoutePolicies::Level RoutePolicies::Attached(const model::ObjectKey& target,
                                             std::string_view section) {
  Level level = view_.PoliciesOn(target);
  std::erase_if(level, [&](const Policy* policy) {
    return std::ranges::none_of(policy->targets, [&](const policy::Target& candidate) {
      return candidate.key == target && candidate.section == section;
    });
  });
  return level;
}

RoutePolicies::Overlaid RoutePolicies::ForRule(std::string_view name,
                                               std::span<const Policy* const> extensions,
                                               const RuleForm& own) {
  std::vector<Level> levels = levels_;
  if (!name.empty()) levels.push_back(Attached(route_.key, name));
  levels.emplace_back(extensions.begin(), extensions.end());
  Overlaid overlaid = Merge(levels, &own);
  overlaid.rule = own.layer.part;
  return overlaid;
}

RoutePolicies::Overlaid RoutePolicies::ForBackend(std::span<const Policy* const> extensions) {
  return Merge({Level(extensions.begin(), extensions.end())}, nullptr);
}

// The widest override is the strongest layer, and the widest default the weakest.
RoutePolicies::Overlaid RoutePolicies::Merge(const std::vector<Level>& levels,
                                             const RuleForm* own) {
  std::vector<const Layer*> layers;
  const auto add = [&](const Level& level, bool overrides) {
    for (const Policy* policy : level) {
      for (const Layer& layer : policy->layers) {
        if (layer.overrides != overrides || std::ranges::count(layers, &layer) > 0) continue;
        layers.push_back(&layer);
        RecordUse(layer, Use::kApplied, "");
      }
    }
  };
  for (const Level& level : levels) add(level, /*overrides=*/true);
  if (own != nullptr) layers.push_back(&own->layer);
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) add(*level, false);
  if (own != nullptr && !gateway_layers_.empty()) layers.push_back(&gateway_layers_.front());
  if (own != nullptr) {
    for (const Layer& layer : own->inherited) layers.push_back(&layer);
  }

  const auto depth = [&](const Layer& layer) {
    return std::ranges::find_if(levels, [&](const Level& level) { return IsIn(level, layer); });
  };
  Overlaid overlaid{.effective = policy::Overlay(layers)};
  for (const policy::Loss& loss : overlaid.effective.losses) {
    // A default is meant to give way to what is closer to the route.
    if (!loss.winner->overrides || loss.winner->source == loss.loser->source ||
        depth(*loss.winner) > depth(*loss.loser)) {
      continue;
    }
    RecordUse(*loss.loser, Use::kOverridden,
              absl::Substitute("$0: $1 overrides it.", policy::PathOf(*loss.loser, loss.field),
                               loss.winner->source.ToString()));
  }
  for (const Layer* layer : layers) {
    if (layer->broken) overlaid.broken = layer;
  }
  for (const policy::Merged& setting : overlaid.effective.settings) {
    if (overlaid.broken == nullptr && CarriesRequests(form_.traffic) &&
        setting.name() != "clients") {
      overlaid.broken = setting.FindBroken();
    }
  }
  if (overlaid.broken != nullptr || !CarriesRequests(form_.traffic)) return overlaid;
  if (std::optional<RefusedIssuer> refused = CheckMergedIssuer(overlaid.effective, view_)) {
    overlaid.broken = refused->layer;
    RecordUse(*refused->layer, Use::kInvalid, std::move(refused->problem.message));
  }
  return overlaid;
}

Problems RoutePolicies::Apply(const Overlaid& overlaid,
                              std::vector<const SharedFilters*> external_auth, v1::Rule& rule) {
  Problems own;
  if (overlaid.broken != nullptr) {
    rule.set_failure(ReportFault(*overlaid.broken));
    return own;
  }
  const policy::Effective& effective = overlaid.effective;
  if (!CarriesRequests(form_.traffic)) {
    ApplyToStream(effective, rule);
    return own;
  }

  if (const policy::Merged* connection = effective.Find("backendConnection")) {
    for (const policy::Merged::Part& part : connection->parts) {
      if (IsIn(levels_.front(), *part.layer) ||
          std::ranges::count(part.fields, "proxyProtocol", &policy::Field::name) == 0) {
        continue;
      }
      RecordUse(
          *part.layer, Use::kDegraded,
          absl::StrCat(policy::PathOf(*part.layer, "backendConnection.proxyProtocol"),
                       ": it is for TLSRoutes and TCPRoutes, so other routes go without it."));
    }
  }

  Chain chain =
      BuildChain({form_, effective, std::move(external_auth), placement_.virtual_gateway}, view_);
  CheckConfigSecrets(placement_.parent, view_, chain);
  std::string failure;
  for (Chain::Fault fault : chain.faults) {
    if (const policy::Merged* setting = effective.Find(fault.field)) {
      fault.layer = &LayerAtFault(*setting, route_);
    }
    failure = ReportFault(fault, own);
  }
  if (chain.faults.size() == 1 && chain.reply != nullptr && chain.reply->status.ok()) {
    CloseRule(rule);
    AddFilters({{chain.reply}}, *rule.mutable_filters());
  } else if (!failure.empty()) {
    rule.set_failure(std::move(failure));
  } else {
    AddFilters(chain.early, *rule.mutable_early_filters());
    AddFilters(chain.late, *rule.mutable_filters());
    policy::ApplyToRule(effective, rule);
    ApplyConfigDefaults(effective, rule);
    FinishAffinity(overlaid, rule, own);
  }
  return own;
}

bool RoutePolicies::Apply(const Overlaid& overlaid, std::vector<const SharedFilters*> external_auth,
                          v1::Backend& backend) {
  if (overlaid.broken != nullptr) {
    ReportFault(*overlaid.broken);
    return false;
  }
  const Chain chain = FiltersOnly(overlaid, std::move(external_auth), /*partial=*/false);
  Problems own;
  for (const Chain::Fault& fault : chain.faults) ReportFault(fault, own);
  if (chain.faults.empty()) AddFilters(chain.late, *backend.mutable_filters());
  return chain.faults.empty();
}

Chain RoutePolicies::FiltersOnly(const Overlaid& overlaid,
                                 std::vector<const SharedFilters*> external_auth, bool partial) {
  Chain chain = BuildChain(
      {form_, overlaid.effective, std::move(external_auth), nullptr, /*backend=*/true, partial},
      view_);
  CheckConfigSecrets(placement_.parent, view_, chain);
  for (const policy::Merged& setting : overlaid.effective.settings) {
    if (policy::FindSetting(setting.name())->stage < Stage::kRule) continue;
    chain.faults.push_back(
        {&setting.narrowest(), setting.name(),
         absl::InvalidArgumentError(partial ? "a listener takes only filters"
                                            : "a backendRef takes only filters")});
  }
  return chain;
}

// A cookie's attributes may come from several policies, and must fit together.
void RoutePolicies::FinishAffinity(const Overlaid& overlaid, v1::Rule& rule, Problems& own) {
  const policy::Merged* setting = overlaid.effective.Find("cookieAffinity");
  if (setting == nullptr) return;
  v1::Affinity& affinity = *rule.mutable_affinity();
  if (affinity.has_cookie() && affinity.cookie().empty()) {
    affinity.set_cookie(DefaultCookieName(route_.key, overlaid.rule));
  }
  if (absl::Status status = routing::ValidateAffinity(affinity); !status.ok()) {
    rule.set_failure(
        ReportFault({&LayerAtFault(*setting, route_), setting->name(), std::move(status)}, own));
  }
}

// Filters run only on requests, so a TLS, TCP or UDP route cannot have them. It silently skips
// those of its Gateway's policies, except for `ipRules`. With `ipRules`, or with a guard on this
// very listener or route, it refuses its traffic.
void RoutePolicies::ApplyToStream(const policy::Effective& effective, v1::Rule& rule) {
  policy::Effective usable;
  for (const policy::Merged& setting : effective.settings) {
    const policy::SettingInfo& info = *policy::FindSetting(setting.name());
    if (info.stage > Stage::kRule || info.name == "timeouts") {
      usable.settings.push_back(setting);
      continue;
    }
    const Layer& layer = LayerAtFault(setting, route_);
    const bool baseline = IsIn(levels_.front(), layer);
    if (baseline && info.name != "ipRules") continue;
    RecordUse(layer, info.guard && !baseline ? Use::kInvalid : Use::kDegraded,
              absl::Substitute(
                  "$0: it is for HTTP and gRPC, so $1s $2.", policy::PathOf(layer, setting.name()),
                  model::InfoOf(route_.key.kind).name,
                  info.guard ? "refuse their traffic. Disable it for them" : "go without it"));
    if (info.guard) rule.set_failure(ReportFault(layer));
  }
  policy::ApplyToRule(usable, rule);
}

void RoutePolicies::ApplyConfigDefaults(const policy::Effective& effective, v1::Rule& rule) {
  const model::StaticConfig& config = view_.config();
  const model::Setting<model::Duration>& timeout = config.gateway.request_timeout;
  const bool off = std::ranges::count(effective.off, "timeouts") > 0;
  // It must not cut short a longer limit that the route or a policy has given.
  const v1::Timeouts& given = rule.timeouts();
  if ((form_.implicit_defaults || timeout.written) && !off && !given.has_response_head() &&
      !given.has_request() && !given.has_attempt()) {
    policy::SetDuration(timeout.value, *rule.mutable_timeouts()->mutable_response_head());
    RecordConfig("timeouts.responseHead", "gateway.request_timeout", rule);
  }
  if (config.cors && effective.IsUnset("cors") && !rule.actions().has_cors()) {
    policy::SetCors(*config.cors, *rule.mutable_actions()->mutable_cors());
    RecordConfig("cors", "cors", rule);
  }
  if (form_.default_retry && effective.IsUnset("retry"))
    *rule.mutable_retry() = *form_.default_retry;
}

std::string RoutePolicies::ReportFault(const Layer& layer) {
  std::string message =
      absl::StrCat(layer.source.ToString(), " cannot be honoured, so ",
                   CarriesRequests(form_.traffic) ? "requests get 500" : "traffic is refused",
                   ". Its status says why.");
  if (ReportsOwnFaults(layer)) AddDistinct({"PolicyInvalid", message}, result_.findings.degraded);
  return message;
}

std::string RoutePolicies::ReportFault(const Chain::Fault& fault, Problems& own) {
  const Layer* layer = fault.layer;
  if (layer != nullptr && layer->source != route_.key && ReportsOwnFaults(*layer)) {
    const std::string field = policy::PathOf(*layer, fault.field);
    RecordUse(*layer, Use::kInvalid, Refused(field, fault.status, kRoutesAnswer500).message);
    return ReportFault(*layer);
  }
  Problem problem = Refused(layer != nullptr ? policy::PathOf(*layer, fault.field) : fault.field,
                            fault.status, "its requests get 500");
  std::string message = problem.message;
  if (layer == nullptr && !form_.owns_config_faults) {
    AddDistinct({"ConfigInvalid", message}, result_.findings.degraded);
  } else {
    own.push_back(std::move(problem));
  }
  return message;
}

void RoutePolicies::AddFilters(const std::vector<Chain::Link>& links,
                               google::protobuf::RepeatedPtrField<std::string>& names) {
  for (const Chain::Link& link : links) {
    for (const ResourcePtr& resource : link.filters->resources) {
      names.Add(std::string(resource->name()));
      result_.output.shared.push_back(resource);
      const FilterFailure* failure = view_.FailureOf(resource->name());
      if (failure == nullptr) continue;
      const std::string what = absl::Substitute(
          failure->refused ? "a proxy refuses the filter $0, so requests get 500 there: $1"
                           : "a proxy reports trouble with the filter $0: $1",
          resource->filter().id(), failure->message);
      AddDistinct({failure->refused ? "FilterInvalid" : "FilterDegraded", "spec: " + what},
                  result_.findings.degraded);
      if (link.setting == nullptr) continue;
      const Layer& layer = LayerAtFault(*link.setting, route_);
      RecordUse(layer, failure->refused ? Use::kInvalid : Use::kDegraded,
                absl::StrCat(policy::PathOf(layer, link.setting->name()), ": ", what));
    }
  }
}

void RoutePolicies::RecordUse(const Layer& layer, Use type, std::string message) {
  // Only policies have a status that routes add to.
  const model::Object* virtual_gateway = placement_.virtual_gateway;
  if (layer.source == route_.key || !ReportsOwnFaults(layer) ||
      (virtual_gateway != nullptr && layer.source == virtual_gateway->key)) {
    return;
  }
  const model::ObjectKey& gateway = placement_.parent.gateway;
  PolicyUse use{layer.source, gateway == EdgeKey() ? route_.key : gateway, type,
                std::move(message)};
  if (std::ranges::count(result_.policies, use) == 0) result_.policies.push_back(std::move(use));
}

void CloseRule(v1::Rule& rule) {
  for (v1::Backend& backend : *rule.mutable_backends()) {
    backend.set_endpoints(std::exchange(backend, {}).endpoints());
  }
  rule.clear_filter_names_backend();
  rule.clear_actions();
  rule.clear_affinity();
  rule.clear_early_filters();
  rule.clear_filters();
  rule.clear_provenance();
}

}  // namespace cuttle::translate
