#include "agent/translate/octopus/gateway.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/policies/policy.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/trust.h"
#include "re2/re2.h"

namespace cuttle::translate {
namespace {

const model::Object* FindExactly(const model::Object& route, const std::string& hostname,
                                 View& view) {
  if (!route.key.ns.empty()) {
    if (const View::Objects own = view.VirtualGatewaysFor(route.key.ns, hostname); !own.empty()) {
      return own.front().get();
    }
  }
  const model::Object* oldest = nullptr;
  const auto consider = [&](const std::string& ns) {
    const View::Objects found = view.VirtualGatewaysFor(ns, hostname);
    if (!found.empty() && (oldest == nullptr || model::Precedes(*found.front(), *oldest))) {
      oldest = found.front().get();
    }
  };
  consider("");
  if (!view.options().own_namespace.empty()) consider(view.options().own_namespace);
  for (const std::string& ns : view.config().trust.trusted_namespaces) consider(ns);
  return oldest;
}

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
  v1::Resource& resource = output.resources.emplace_back();
  resource.set_name(absl::StrCat("OctopusGateway/", gateway.key.Path(), "/preflights"));
  *resource.mutable_route() = std::move(route);
}

}  // namespace

const model::Object* FindVirtualGateway(const model::Object& route, const std::string& hostname,
                                        View& view) {
  if (!hostname.empty()) {
    if (const model::Object* found = FindExactly(route, hostname, view)) return found;
  }
  for (size_t dot = hostname.find('.', hostname.starts_with('*') ? 2 : 0); dot != std::string::npos;
       dot = hostname.find('.', dot + 1)) {
    if (const model::Object* found = FindExactly(route, "*" + hostname.substr(dot), view)) {
      return found;
    }
  }
  return FindExactly(route, "", view);
}

std::vector<policy::Layer> VirtualGatewayLayers(const model::Object& gateway, View& view) {
  std::vector<policy::Layer> layers = policy::LayersOf(gateway);
  LayerProblems reported_by_the_gateway;
  ResolveLayer(gateway, view, layers.front(), reported_by_the_gateway);
  return layers;
}

VirtualGatewayResult TranslateVirtualGateway(const model::Object& gateway, View& view) {
  VirtualGatewayResult result{.status = gateway.EmptyStatus()};
  std::vector<policy::Layer> layers = policy::LayersOf(gateway);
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

v1::Match PreflightMatch(const std::vector<std::string>& methods) {
  v1::Match match;
  match.set_method("OPTIONS");
  v1::ValueMatch& origin = *match.add_headers();
  origin.set_name("origin");
  origin.set_regex(".*");
  v1::ValueMatch& asked = *match.add_headers();
  asked.set_name("access-control-request-method");
  const auto quote = [](std::string* out, const std::string& m) { *out += RE2::QuoteMeta(m); };
  asked.set_regex(methods.empty() ? ".*" : absl::StrJoin(methods, "|", quote));
  return match;
}

}  // namespace cuttle::translate
