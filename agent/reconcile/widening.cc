#include "agent/reconcile/widening.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "common/digest.h"

namespace cuttle::reconcile {
namespace {

using model::Kind;
using model::Object;

// For lists that a CRD keeps short.
template <typename List>
bool Includes(const List& all, const List& some) {
  return std::ranges::all_of(
      some, [&](const auto& item) { return std::ranges::find(all, item) != all.end(); });
}

// For a list in which none means any.
bool Covers(const std::vector<std::string>& before, const std::vector<std::string>& after) {
  return before.empty() || (!after.empty() && Includes(before, after));
}

// Whether a policy loses a setting, which may have moved to another policy.
bool DropsSetting(const Object& before, const Object& after) {
  if (const auto* now = after.if_is<model::OctopusPolicy>()) {
    const auto& old = before.as<model::OctopusPolicy>();
    return (!old.auth_provider.empty() && now->auth_provider.empty()) ||
           (!old.script_ref.empty() && now->script_ref.empty()) ||
           !Includes(now->plugins, old.plugins);
  }
  const auto* now = after.if_is<model::TrafficPolicy>();
  if (now == nullptr) return false;
  const auto drops = [](const model::Node& old, const model::Node& next) {
    return !Includes(old["disable"].children, next["disable"].children) ||
           std::ranges::any_of(old.children, [&](const model::Node& setting) {
             return setting.key != "disable" && next[setting.key].is_null();
           });
  };
  const auto& old = before.as<model::TrafficPolicy>();
  return drops(old.defaults, now->defaults) || drops(old.overrides, now->overrides);
}

bool KeepsGuards(const model::Rule& before, const model::Rule& after) {
  return std::ranges::all_of(before.filters, [&](const model::Filter& filter) {
    const bool guard = std::holds_alternative<model::ExternalAuth>(filter) ||
                       std::holds_alternative<model::Ref>(filter);
    return !guard || std::ranges::count(after.filters, filter) > 0;
  });
}

bool Widens(const model::Route& before, const model::Route& after) {
  // A policy may target a rule by its name.
  const auto was_there = [&](const model::Rule& rule) {
    return std::ranges::any_of(before.rules, [&](const model::Rule& old) {
      return old.name == rule.name && Includes(old.matches, rule.matches) && KeepsGuards(old, rule);
    });
  };
  return !Includes(before.parents, after.parents) ||
         (after.use_default_gateways && !before.use_default_gateways) ||
         !Covers(before.hostnames, after.hostnames) || !std::ranges::all_of(after.rules, was_there);
}

bool Widens(const model::PathRoute& before, const model::PathRoute& after) {
  const auto kept = [](const auto& old, const auto& now) { return old.empty() || old == now; };
  return before.path != after.path || before.methods != after.methods ||
         before.priority != after.priority || (after.skip_auth && !before.skip_auth) ||
         !kept(before.auth_provider, after.auth_provider) ||
         !kept(before.require_roles, after.require_roles) ||
         !kept(before.require_scopes, after.require_scopes) ||
         !kept(before.authz_rule, after.authz_rule);
}

bool Widens(const model::OctopusRoute& before, const model::OctopusRoute& after) {
  return Widens(before.route, after.route) || before.parents != after.parents ||
         before.convention != after.convention || !Includes(after.plugins, before.plugins) ||
         (!before.script_ref.empty() && before.script_ref != after.script_ref);
}

bool Widens(const model::AllowedNamespaces& before, const model::AllowedNamespaces& after) {
  using From = model::AllowedNamespaces::From;
  return before != after && before.from != From::kAll && after.from != From::kNone;
}

bool Widens(const std::vector<model::Listener>& before, const std::vector<model::Listener>& after) {
  return !std::ranges::all_of(after, [&](const model::Listener& now) {
    const auto old = std::ranges::find(before, now.name, &model::Listener::name);
    return old != before.end() && old->hostname == now.hostname && old->port == now.port &&
           old->protocol == now.protocol && old->kinds == now.kinds &&
           Includes(now.filters, old->filters) && !Widens(old->namespaces, now.namespaces);
  });
}

bool DropsFilter(const std::vector<model::Listener>& before,
                 const std::vector<model::Listener>& after) {
  return std::ranges::any_of(after, [&](const model::Listener& now) {
    const auto old = std::ranges::find(before, now.name, &model::Listener::name);
    return old != before.end() && !Includes(now.filters, old->filters);
  });
}

std::vector<model::ClientValidation> ValidationsOf(const model::Gateway& gateway) {
  std::vector<model::ClientValidation> all = gateway.port_validations;
  if (!gateway.default_validation.cas.empty()) all.push_back(gateway.default_validation);
  return all;
}

bool Widens(const model::Gateway& before, const model::Gateway& after) {
  return before.class_name != after.class_name || before.addresses != after.addresses ||
         before.parameters != after.parameters || (after.is_default && !before.is_default) ||
         Widens(before.listeners, after.listeners) ||
         Widens(before.listener_sets, after.listener_sets) ||
         ValidationsOf(after).size() < ValidationsOf(before).size();
}

// Routes may name it as their parent, and it may be what authenticates them.
bool WidensVirtualGateway(const Object* before, const Object* after) {
  if (after == nullptr) return true;
  const auto& now = after->as<model::OctopusGateway>();
  if (before == nullptr) return now.auth_provider.empty();
  const auto& old = before->as<model::OctopusGateway>();
  return old.hostnames != now.hostnames || old.dedicated != now.dedicated || old.port != now.port ||
         (!old.auth_provider.empty() && now.auth_provider.empty());
}

// For two versions of one object.
bool EditWidens(const Object& before, const Object& after) {
  if (const auto* route = after.if_is<model::Route>()) {
    return Widens(before.as<model::Route>(), *route);
  }
  if (const auto* route = after.if_is<model::OctopusRoute>()) {
    return Widens(before.as<model::OctopusRoute>(), *route);
  }
  if (const auto* gateway = after.if_is<model::Gateway>()) {
    return Widens(before.as<model::Gateway>(), *gateway);
  }
  if (const auto* set = after.if_is<model::ListenerSet>()) {
    const auto& old = before.as<model::ListenerSet>();
    return old.parent != set->parent || Widens(old.listeners, set->listeners);
  }
  if (const auto* grant = after.if_is<model::ReferenceGrant>()) {
    const auto& old = before.as<model::ReferenceGrant>();
    return !Includes(old.from, grant->from) || !Includes(old.to, grant->to);
  }
  if (const auto* ns = after.if_is<model::Namespace>()) {
    return !std::ranges::includes(before.as<model::Namespace>().labels, ns->labels);
  }
  return before.spec != after.spec;
}

}  // namespace

bool Widens(const Object* before, const Object* after) {
  if (before == nullptr && after == nullptr) return false;
  const Kind kind = (after != nullptr ? after : before)->key.kind;
  if (model::StageOf(kind) == model::Stage::kPolicies || kind == Kind::kBackendTlsPolicy) {
    return !Includes(model::PolicyTargetsOf(after), model::PolicyTargetsOf(before)) ||
           (before != nullptr && after != nullptr && DropsSetting(*before, *after));
  }
  if (kind == Kind::kOctopusGateway) return WidensVirtualGateway(before, after);
  if (after == nullptr && GuardsHosts(before)) return true;
  if (!model::AttachesRoutes(kind) || after == nullptr) return false;
  // A new namespace has no routes yet.
  if (kind == Kind::kNamespace && before == nullptr) return false;
  // What we could not honour was not served.
  return before == nullptr || !Includes(after->unsupported, before->unsupported) ||
         EditWidens(*before, *after);
}

bool Widens(const model::StaticConfig& before, const model::StaticConfig& after) {
  model::IngressConfig ingress = after.ingress;
  ingress.publish_status = before.ingress.publish_status;
  if (ingress != before.ingress) return true;
  std::multimap<std::string_view, const model::PathRoute*> by_path;
  for (const model::StaticRoute& old : before.routes) by_path.emplace(old.route.path, &old.route);
  return std::ranges::any_of(after.routes, [&](const model::StaticRoute& now) {
    const auto [first, last] = by_path.equal_range(now.route.path);
    return std::all_of(first, last,
                       [&](const auto& old) { return Widens(*old.second, now.route); });
  });
}

bool AddsBackend(const Object* before, const Object* after) {
  if (before == nullptr || after == nullptr) return false;
  if (const auto* route = after->if_is<model::OctopusRoute>()) {
    return route->route.upstream != before->as<model::OctopusRoute>().route.upstream;
  }
  if (after->if_is<model::Route>() == nullptr) return false;
  const auto backends = [](const Object& route) {
    std::vector<model::Ref> targets;
    for (const model::Rule& rule : route.as<model::Route>().rules) {
      for (const model::Backend& backend : rule.backends) targets.push_back(backend.target);
    }
    return targets;
  };
  return !Includes(backends(*before), backends(*after));
}

bool GuardsHosts(const Object* object) {
  constexpr std::string_view kHostGuards[] = {"auth-tls-secret", "proxy-ssl-secret",
                                              "server-snippet", "ssl-passthrough"};
  const auto* ingress = object == nullptr ? nullptr : object->if_is<model::Ingress>();
  return ingress != nullptr && std::ranges::any_of(kHostGuards, [ingress](std::string_view name) {
           return !ingress->Annotation(name).empty();
         });
}

bool LiftsGuard(const Object* before, const Object* after) {
  if (GuardsHosts(before)) return Widens(before, after);
  if (before == nullptr || !model::IsGuardKind(before->key.kind)) return false;
  if (const auto* gateway = before->if_is<model::Gateway>()) {
    if (after == nullptr) return false;
    const auto& now = after->as<model::Gateway>();
    return !Includes(ValidationsOf(now), ValidationsOf(*gateway)) ||
           DropsFilter(gateway->listeners, now.listeners);
  }
  if (const auto* set = before->if_is<model::ListenerSet>()) {
    return after != nullptr &&
           DropsFilter(set->listeners, after->as<model::ListenerSet>().listeners);
  }
  return Widens(before, after);
}

std::vector<Place> PlacesOf(const Object* object) {
  if (object == nullptr) return {};
  const auto place = [object](std::string_view hostname, std::string_view path) {
    return Sha256(absl::StrCat(object->key.ns, " ", hostname, " ", path));
  };
  if (const auto* route = object->if_is<model::OctopusRoute>())
    return {place("", route->route.path)};
  std::vector<Place> places;
  if (const auto* ingress = object->if_is<model::Ingress>()) {
    if (ingress->default_backend) places.push_back(place("", ""));
    for (const model::IngressRule& rule : ingress->rules) {
      const std::string_view hostname =
          rule.host == model::kDefaultHost ? std::string_view() : rule.host;
      for (const model::IngressPath& path : rule.paths)
        places.push_back(place(hostname, path.path));
    }
  }
  const auto* route = object->if_is<model::Route>();
  if (route == nullptr) return places;
  std::vector<std::string> hostnames = route->hostnames;
  if (hostnames.empty()) hostnames.emplace_back();
  for (const std::string& hostname : hostnames) {
    for (const model::Rule& rule : route->rules) {
      if (rule.matches.empty()) places.push_back(place(hostname, ""));
      for (const model::Match& match : rule.matches) places.push_back(place(hostname, match.path));
    }
  }
  return places;
}

}  // namespace cuttle::reconcile
