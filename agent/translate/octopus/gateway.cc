#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "agent/model/gateway_parameters.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/parent.h"
#include "agent/translate/core/policies/attach.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/octopus/octopus.h"
#include "agent/translate/octopus/rules.h"

namespace cuttle::translate::octopus {
namespace {

// The hosts are a condition of the match. As hostnames they would put it above every route that
// has none.
v1::Match HostsMatch(const std::vector<std::string>& hostnames) {
  v1::Match match = PreflightMatch({});
  if (hostnames.empty()) return match;
  const auto pattern = [](std::string* out, const std::string& hostname) {
    *out += absl::StrReplaceAll(hostname, {{"*", ".+"}, {".", "\\."}});
  };
  v1::ValueMatch& host = *match.add_headers();
  host.set_name("host");
  host.set_regex(absl::StrCat("(?i:", absl::StrJoin(hostnames, "|", pattern), ")(:\\d+)?"));
  return match;
}

void AddPreflightRoute(const model::Object& gateway, const policy::Layer& layer, View& view,
                       Output& output) {
  const policy::Layer* const layers[] = {&layer};
  policy::Effective effective = policy::Overlay(layers);
  std::erase_if(effective.settings, [](const policy::Merged& s) { return s.name() != "cors"; });
  if (effective.settings.empty()) return;

  v1::Route route;
  const bool dedicated = gateway.as<model::OctopusGateway>().dedicated;
  const Parent* parent = view.FindParent(dedicated ? gateway.key : EdgeKey());
  if (parent == nullptr || (!dedicated && !MayUseEdge(gateway, view))) return;
  for (const ParentListener& listener : parent->listeners) {
    if (listener.published &&
        (dedicated || IsTrusted(gateway, view) ||
         Allows(listener.namespaces, listener.owner.ns, gateway.key.ns, view))) {
      route.add_attachments()->set_listener(listener.resource);
    }
  }
  if (route.attachments().empty()) return;

  policy::SetSource(gateway.key, *route.mutable_source());
  route.set_origin(v1::Route::ORIGIN_OCTOPUS_ROUTE);
  route.set_priority(std::numeric_limits<int32_t>::min());
  route.set_created(gateway.created);
  v1::Rule& rule = *route.add_rules();
  *rule.add_matches() = HostsMatch(gateway.as<model::OctopusGateway>().hostnames);
  rule.set_builtin(v1::Rule::BUILTIN_NOT_FOUND);
  policy::ApplyToRule(effective, rule);
  *output.Add(absl::StrCat("OctopusGateway/", gateway.key.Path(), "/preflights")).mutable_route() =
      std::move(route);
}

}  // namespace

std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& gateway, View& view) {
  const auto& spec = gateway->as<model::OctopusGateway>();
  if (!spec.dedicated || !view.options().dedicated_gateways) return std::nullopt;
  // Its unsupported fields are reported with its defaults.
  const Exposure exposure = Expose(*gateway, {.always_dedicated = true}, view);
  return ListenerGroup{.object = gateway,
                       .gateway = gateway->key,
                       .origin = v1::Route::ORIGIN_OCTOPUS_ROUTE,
                       .trusted = IsTrusted(*gateway, view),
                       .listeners = {{.name = "http",
                                      .port = model::DedicatedPort(spec),
                                      .protocol_name = "HTTP",
                                      .protocol = v1::Listener::PROTOCOL_HTTP}},
                       .settings = {.exposure = exposure},
                       .addresses = exposure.addresses};
}

VirtualGatewayResult TranslateVirtualGateway(const model::Object& gateway, View& view) {
  VirtualGatewayResult result{.status = gateway.EmptyStatus()};
  std::vector<policy::Layer> layers = GatewayLayers(gateway);
  LayerProblems problems{.invalid = UnsupportedIn(gateway, "", kInvalid, "Its routes answer 500.")};
  ResolveLayer(gateway, view, layers.front(), problems);
  CheckFilters(layers, view, problems.invalid, problems.invalid);
  if (problems.invalid.empty()) AddPreflightRoute(gateway, layers.front(), view, result.output);

  result.status.conditions = {Verdict(kAccepted, problems.invalid)};
  const auto& spec = gateway.as<model::OctopusGateway>();
  Problems degraded;
  if (spec.farp_binding) {
    degraded.push_back({"Unsupported",
                        "spec.farpBinding: FARP is not supported, so no route is discovered for "
                        "this gateway. Write its routes as OctopusRoutes."});
  }
  if (spec.dedicated && !view.options().dedicated_gateways) {
    degraded.push_back({"NoOperator",
                        "spec.isolation: dedicated needs the operator, so its OctopusRoutes are "
                        "not served. Install the operator, or use shared."});
  }
  AddIfAny(kDegraded, degraded, result.status.conditions);
  return result;
}

model::Status DedicatedStatus(model::Status defaults, const model::Status& group) {
  defaults.conditions.push_back(
      *std::ranges::find(group.conditions, kProgrammed, &model::Condition::type));
  defaults.addresses = group.addresses;
  return defaults;
}

}  // namespace cuttle::translate::octopus
