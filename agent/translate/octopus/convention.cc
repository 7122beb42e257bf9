#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/model/compose.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/backends/resource_refs.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/octopus/octopus.h"
#include "agent/translate/octopus/rules.h"

namespace cuttle::translate::octopus {
namespace {

using model::Integer;
using model::Map;
using model::Node;
using model::String;

// The namespaces of the system are closed to conventions, unless the config file opens them.
bool IsOpenToConventions(std::string_view ns, View& view) {
  if (!ns.starts_with("kube-") && ns != "cuttle-system" && ns != view.options().own_namespace) {
    return true;
  }
  return std::ranges::any_of(
      view.config().trust.convention_system_namespaces, [&](std::string_view allowed) {
        return absl::ConsumeSuffix(&allowed, "*") ? ns.starts_with(allowed) : ns == allowed;
      });
}

std::string_view FindScript(const model::Object& route, const model::Convention& convention,
                            View& view, Problems& unresolved) {
  if (!convention.script.empty() || !convention.script_ref) return convention.script;
  const model::ScriptRef& ref = *convention.script_ref;
  const model::ObjectKey key{model::Kind::kConfigMap, ref.ns.empty() ? route.key.ns : ref.ns,
                             ref.name};
  const Referrer from{route, "spec.convention.scriptRef", "only the layout is used"};
  if (std::optional<Problem> problem = CheckGrant(from, key, view)) {
    unresolved.push_back(*std::move(problem));
  } else if (const model::Object* object = view.Fetch(key); object == nullptr) {
    unresolved.push_back(Missing(from, key, "InvalidRef", view));
  } else if (const std::string_view script = EntryOf(*object, ref.key); script.empty()) {
    unresolved.push_back(from.Fail("InvalidRef",
                                   absl::StrCat(key.ToString(), " has nothing under ", ref.key),
                                   "Put the script there, or correct the key."));
  } else {
    return script;
  }
  return "";
}

void SetUnlessEmpty(Node& map, std::string_view key, const std::string& text) {
  if (!text.empty()) model::Set(map, key, String(text));
}

Node ConventionConfig(const model::PathRoute& route, const model::Convention& convention,
                      View& view) {
  Node config =
      Map({{"baseDomain", String(convention.base_domain)},
           {"layout", model::StringList(convention.layout)},
           {"port", Integer(convention.port)},
           {"backendStrategy", String(convention.endpoint_slices ? "EndpointSlice" : "ServiceDNS")},
           {"pathMode", String(route.passthrough ? "passthrough" : "strip")},
           {"allowedSystemNamespaces",
            model::StringList(view.config().trust.convention_system_namespaces)}});
  if (const std::string& own = view.options().own_namespace; !own.empty()) {
    model::Set(config, "systemNamespaces", model::List({model::String(own)}));
  }
  SetUnlessEmpty(config, "defaultService", convention.default_service);
  SetUnlessEmpty(config, "stripPrefix", policy::Rooted(route.strip_prefix));
  SetUnlessEmpty(config, "addPrefix", policy::Rooted(route.add_prefix));

  std::vector<Node> rules;
  for (const model::ConventionRule& rule : convention.rules) {
    Node& entry = rules.emplace_back(Map({{"pathPrefix", String(rule.path_prefix)},
                                          {"stripPrefix", model::Bool(rule.strip_prefix)}}));
    SetUnlessEmpty(entry, "addPrefix", policy::Rooted(rule.add_prefix));
    SetUnlessEmpty(entry, "serviceOverride", rule.service);
    if (rule.port != 0) model::Set(entry, "portOverride", Integer(rule.port));
  }
  model::Set(config, "routeRules", model::List(std::move(rules)));
  return config;
}

// The filter comes last, so that a refused request learns nothing about Services. Guards must know
// the path that it will send, so a second instance tells them that beforehand.
void AddPreview(const Node& config, const model::PathRoute& route,
                const model::Convention& convention, policy::Layer& layer) {
  const bool strips = !route.strip_prefix.empty() ||
                      std::ranges::any_of(convention.rules, &model::ConventionRule::strip_prefix);
  const bool adds = !route.add_prefix.empty() ||
                    std::ranges::any_of(convention.rules,
                                        [](const auto& rule) { return !rule.add_prefix.empty(); });
  if (route.passthrough || !(strips || adds)) return;
  Node preview = Map({{"previewOnly", model::Bool(true)}, {"routeRules", config["routeRules"]}});
  SetUnlessEmpty(preview, "stripPrefix", config["stripPrefix"].text);
  SetUnlessEmpty(preview, "addPrefix", config["addPrefix"].text);
  policy::AddWhole("convention.preview", std::move(preview), layer);
}

// A tenant's convention reaches its own namespace, and the Services that are granted to it.
std::vector<std::string> AllowedServices(const model::Object& route,
                                         const model::Convention& convention, View& view,
                                         Problems& degraded) {
  std::vector<std::string> allowed = GrantedServices(route.key, view);
  if (allowed.empty() && std::ranges::count(convention.layout, "namespace") > 0) {
    degraded.push_back(
        Referrer{route, "spec.convention", "the hosts of other namespaces get 404"}.Fail(
            "RefNotPermitted", "no ReferenceGrant lets it reach a Service",
            HowToGrant(route.key, "each namespace that it serves") +
                " Or ask the administrator to list this one in kubernetes.trusted_namespaces."));
  }
  allowed.push_back(route.key.ns + "/*");
  return allowed;
}

// DNS would follow these Services to where their own namespaces may not go. `allowed` is empty if
// the convention may name any.
std::vector<std::string> DeniedServices(const model::Object& route,
                                        const std::vector<std::string>& allowed, View& view,
                                        Problems& degraded) {
  const std::set<std::string_view> listed(allowed.begin(), allowed.end());
  std::set<model::ObjectKey> services;
  for (const model::ObjectPtr& object : view.IndirectBackends()) {
    const auto* slice = object->if_is<model::EndpointSlice>();
    const model::ObjectKey key{model::Kind::kService, object->key.ns,
                               slice != nullptr ? slice->service : object->key.name};
    if (IsOpenToConventions(key.ns, view) && !IsTrusted(key.ns, view) &&
        (allowed.empty() || listed.contains(key.Path()) || listed.contains(key.ns + "/*"))) {
      services.insert(key);
    }
  }
  std::vector<std::string> denied;
  for (const model::ObjectKey& service : services) {
    std::optional<Problem> problem =
        CheckService({route, "spec.convention", "its hosts get 404"}, service, view);
    if (!problem) continue;
    denied.push_back(service.Path());
    degraded.push_back(*std::move(problem));
  }
  return denied;
}

void LimitServices(const model::Object& route, const model::Convention& convention, View& view,
                   Node& config, Problems& degraded) {
  std::vector<std::string> allowed;
  if (!IsTrusted(route, view)) {
    allowed = AllowedServices(route, convention, view, degraded);
    model::Set(config, "allowedServices", model::StringList(allowed));
  }
  // The endpoints that proxies are given have been checked already.
  if (convention.endpoint_slices) return;
  const std::vector<std::string> denied = DeniedServices(route, allowed, view, degraded);
  if (!denied.empty()) model::Set(config, "deniedServices", model::StringList(denied));
}

std::vector<ServicePattern> PodsNeededBy(const model::Convention& convention, bool scripted) {
  if (!convention.endpoint_slices) return {};
  if (scripted) return {ServicePattern()};
  const bool from_host = std::ranges::count(convention.layout, "service") > 0;
  const std::string usual = from_host ? "" : convention.default_service;
  std::vector<ServicePattern> patterns;
  const auto add = [&](const std::string& service, int port) {
    if (from_host || !service.empty()) patterns.push_back({service, port});
  };
  add(usual, convention.port);
  for (const model::ConventionRule& rule : convention.rules) {
    add(rule.service.empty() ? usual : rule.service, rule.port == 0 ? convention.port : rule.port);
  }
  return patterns;
}

}  // namespace

void AddConvention(const model::Object& route, bool dedicated, View& view, RuleForm& rule) {
  const auto& spec = route.as<model::OctopusRoute>();
  model::Convention convention = *spec.convention;
  // Its tenant would be sent the pods of every namespace.
  if (dedicated && std::exchange(convention.endpoint_slices, false)) {
    rule.degraded.push_back({"Unsupported",
                             "spec.convention.backendStrategy: a dedicated gateway knows no pods "
                             "that no route names, so ServiceDNS is used. Choose that."});
  }
  const std::string_view script = FindScript(route, convention, view, rule.unresolved);
  if (!script.empty()) {
    policy::AddWhole("convention.script",
                     Map({{"mode", String("host")},
                          {"name", String(route.key.Path())},
                          {"script", String(script)}}),
                     rule.layer);
  }
  Node config = ConventionConfig(spec.route, convention, view);
  AddPreview(config, spec.route, convention, rule.layer);
  LimitServices(route, convention, view, config, rule.degraded);
  policy::AddWhole("convention", std::move(config), rule.layer);
  rule.rule.set_filter_names_backend(true);
  rule.dynamic_backends = PodsNeededBy(convention, !script.empty());
  rule.backend_chooser = "a convention";
}

std::vector<v1::Resource> TranslateAliases(const model::ObjectKey& service,
                                           const std::vector<ServicePattern>& patterns,
                                           View& view) {
  std::vector<v1::Resource> resources;
  const model::Object* object = view.Get(service);
  if (object == nullptr || !IsOpenToConventions(service.ns, view)) return resources;
  const auto& spec = object->as<model::Service>();
  if (!spec.external_name.empty()) return resources;
  for (const model::Port& port : spec.ports) {
    const auto fits = [&](const ServicePattern& pattern) {
      return (pattern.name.empty() || pattern.name == service.name) &&
             (pattern.port == 0 || pattern.port == port.number);
    };
    if (port.protocol != "TCP" || std::ranges::none_of(patterns, fits)) continue;
    const ResourceRef ref{service, ResourceRef::Type::kTcpEndpoints, port.number};
    resources.push_back(*TranslateResourceRef(ref, view));

    v1::Resource& resource = resources.emplace_back();
    resource.set_name(ref.ResourceName() + "/convention");
    v1::Cluster& cluster = *resource.mutable_cluster();
    ConfigureCluster({}, cluster);
    policy::SetSource(service, *cluster.mutable_source());
    cluster.set_endpoints(ref.ResourceName());
    if (spec.client_affinity)
      cluster.mutable_balancing()->set_policy(v1::Balancing::POLICY_IP_HASH);
    cluster.set_alias(absl::StrCat(service.name, ".", service.ns, ".svc:", port.number));
    if (port.app_protocol == "kubernetes.io/h2c") cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
  }
  return resources;
}

}  // namespace cuttle::translate::octopus
