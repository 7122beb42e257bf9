#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/model/contract.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/gateway_api/addresses.h"
#include "agent/translate/gateway_api/gateway_api.h"
#include "agent/translate/gateway_api/tls_options.h"

namespace cuttle::translate::gateway_api {
namespace {

using model::Kind;

constexpr std::string_view kListenerPrefix = "spec.listeners[";

std::vector<Kind> KindsFor(v1::Listener::Protocol protocol) {
  switch (protocol) {
    case v1::Listener::PROTOCOL_HTTP:
    case v1::Listener::PROTOCOL_HTTPS:
      return {Kind::kHttpRoute, Kind::kGrpcRoute, Kind::kOctopusRoute};
    case v1::Listener::PROTOCOL_TLS:
      return {Kind::kTlsRoute};
    case v1::Listener::PROTOCOL_TCP:
      return {Kind::kTcpRoute};
    case v1::Listener::PROTOCOL_UDP:
      return {Kind::kUdpRoute};
    default:
      return {};
  }
}

void PlanKinds(const model::Listener& spec, const std::string& field, PlannedListener& plan) {
  const std::vector<Kind> possible = KindsFor(plan.protocol);
  if (spec.kinds.empty()) plan.kinds = possible;
  for (size_t i = 0; i < spec.kinds.size(); ++i) {
    const model::KindInfo* info = model::FindKind(spec.kinds[i].group, spec.kinds[i].kind);
    if (info == nullptr || std::ranges::find(possible, info->kind) == possible.end()) {
      plan.unresolved.push_back(
          {"InvalidRouteKinds",
           absl::Substitute("$0.allowedRoutes.kinds[$1]: the protocol $2 does not carry $3, so "
                            "none can attach. Remove it, or change the protocol.",
                            field, i, spec.protocol, spec.kinds[i].kind)});
    } else if (std::ranges::find(plan.kinds, info->kind) == plan.kinds.end()) {
      plan.kinds.push_back(info->kind);
    }
  }
}

void PlanTermination(const model::Object& owner, const model::Listener& spec,
                     const std::string& field, View& view, PlannedListener& plan) {
  if (spec.certificates.empty()) {
    plan.unresolved.push_back(
        {"InvalidCertificateRef",
         absl::StrCat(field,
                      ".tls.certificateRefs: there is no certificate, so handshakes fail. "
                      "Name a Secret here.")});
  }
  for (size_t i = 0; i < spec.certificates.size(); ++i) {
    const Referrer from{owner, absl::StrCat(field, ".tls.certificateRefs[", i, "]"),
                        "this certificate is not served"};
    if (std::optional<KeyPair> pair = ResolveKeyPair(
            from, spec.certificates[i], "InvalidCertificateRef", view, plan.unresolved)) {
      plan.certificates.push_back(std::move(pair->secret));
      std::ranges::move(pair->dns_names, std::back_inserter(plan.certificate_names));
    }
  }
}

void PlanClientValidation(const model::Object& gateway, int port, const std::string& listener_field,
                          View& view, PlannedListener& plan) {
  const auto& spec = gateway.as<model::Gateway>();
  const auto& overrides = spec.port_validations;
  const auto own = std::ranges::find(overrides, port, &model::ClientValidation::port);
  const model::ClientValidation& validation =
      own == overrides.end() ? spec.default_validation : *own;
  if (validation.cas.empty()) return;

  const std::string field = absl::StrCat(
      "spec.tls.frontend.",
      own == overrides.end() ? "default"
                             : absl::StrCat("perPort[", own - overrides.begin(), "].tls"),
      ".validation.caCertificateRefs");
  for (size_t i = 0; i < validation.cas.size(); ++i) {
    const Referrer from{gateway, absl::StrCat(field, "[", i, "]"), "it vouches for no client"};
    if (auto ca = ResolveCaBundle(from, validation.cas[i], "InvalidCACertificateKind", view,
                                  plan.unresolved)) {
      plan.client_cas.push_back(*std::move(ca));
    }
  }
  plan.client_auth = validation.insecure_fallback ? v1::ListenerTls::CLIENT_AUTH_OPTIONAL
                                                  : v1::ListenerTls::CLIENT_AUTH_REQUIRED;
  if (plan.client_cas.empty()) {
    plan.refused.push_back({"NoValidCACertificate",
                            absl::StrCat(listener_field,
                                         ": no CA for its clients can be used, so handshakes fail. "
                                         "Repair the Gateway's spec.tls.frontend.")});
  }
}

// Claims are compared as text, with those that other agents and earlier versions have written. The
// text has everything that decides which listeners this one competes with, so that a claim from one
// socket is not valid on another.
std::string ClaimOf(const model::Object& owner, const model::Object& gateway,
                    const model::Listener& spec, const Exposure& exposure) {
  const bool dedicated = !exposure.dedicated_to.empty();
  if (dedicated && &owner == &gateway) return "";
  const auto& parent = gateway.as<model::Gateway>();
  std::string claim = absl::Substitute("Has $0 port $1 for $2 on $3 proxies of the class $4",
                                       absl::AsciiStrToUpper(spec.protocol), spec.port,
                                       spec.hostname.empty() ? "every host" : spec.hostname,
                                       dedicated ? "dedicated" : "the shared", parent.class_name);
  for (const model::Address& address : parent.addresses) {
    absl::StrAppend(&claim, ", at ", address.value.empty() ? "any address" : address.value);
  }
  if (&owner != &gateway) absl::StrAppend(&claim, ", through ", gateway.key.ToString());
  return claim + ".";
}

PlannedListener PlanListener(const model::Object& owner, const model::Object& gateway,
                             const model::Listener& spec, size_t index, const Exposure& exposure,
                             View& view) {
  const std::string field = absl::StrCat(kListenerPrefix, index, "]");
  PlannedListener plan{.name = spec.name,
                       .hostname = spec.hostname,
                       .port = spec.port,
                       .protocol_name = spec.protocol,
                       .namespaces = spec.namespaces,
                       .has_filters = !spec.filters.empty()};
  // A protocol in the wrong case is refused, but the listener still keeps its port and hostname.
  const std::string protocol = absl::AsciiStrToUpper(spec.protocol);
  const bool known = v1::Listener::Protocol_Parse("PROTOCOL_" + protocol, &plan.protocol) &&
                     plan.protocol != v1::Listener::PROTOCOL_UNSPECIFIED;
  if (known) {
    plan.refused =
        UnsupportedIn(owner, field, "UnsupportedValue",
                      plan.protocol == v1::Listener::PROTOCOL_HTTP ? "The listener answers 500."
                                                                   : "The listener is not served.");
  }
  if (!known || protocol != spec.protocol) {
    plan.refused.push_back({"UnsupportedProtocol",
                            absl::Substitute("$0.protocol: $1 is not supported, so the listener is "
                                             "not served. Use HTTP, HTTPS, TLS, TCP or UDP.",
                                             field, spec.protocol)});
  }
  if (!known) return plan;
  // The proxy would take the port as soon as the agent restarted, and keep it from starting.
  if (exposure.dedicated_to.empty() && !exposure.service.empty() &&
      plan.protocol != v1::Listener::PROTOCOL_UDP && model::IsOwnPort(spec.port)) {
    plan.refused.push_back(
        {"PortUnavailable",
         absl::StrCat(
             field, ".port: ", spec.port,
             " is one of the edge pod's own, so the listener is not served. Choose another.")});
    plan.protocol = v1::Listener::PROTOCOL_UNSPECIFIED;
    return plan;
  }
  plan.claim = ClaimOf(owner, gateway, spec, exposure);
  const bool https = plan.protocol == v1::Listener::PROTOCOL_HTTPS;
  plan.terminates_tls = https || (plan.protocol == v1::Listener::PROTOCOL_TLS && !spec.passthrough);
  if (plan.terminates_tls) PlanTermination(owner, spec, field, view, plan);
  if (https) PlanClientValidation(gateway, spec.port, field, view, plan);
  PlanTlsOptions(spec, field, exposure, plan);
  PlanKinds(spec, field, plan);
  return plan;
}

void PlanGateway(const model::Object& gateway, View& view, ListenerGroup& group) {
  const auto& spec = gateway.as<model::Gateway>();
  const size_t unsupported_fields = group.refused.size();
  group.allowed_listeners = spec.listener_sets;
  const model::Object* gateway_class = view.Get({Kind::kGatewayClass, "", spec.class_name});
  if (gateway_class != nullptr && !CheckGatewayClass(*gateway_class).empty()) {
    group.refused.push_back({"InvalidParameters",
                             "spec.gatewayClassName: the class is not accepted, so the Gateway is "
                             "not served. The class's status says why."});
  }
  if (const Exposure& exposure = group.settings.exposure; exposure.dedicated_to.empty()) {
    Append(exposure.invalid_parameters, group.refused);
  }
  PlanAddresses(gateway, view.options(), group);
  group.sockets_known =
      group.refused.size() == unsupported_fields && group.unusable_addresses.empty();
  if (spec.client_certificate) {
    const Referrer from{gateway, "spec.tls.backend.clientCertificateRef",
                        "backends that use TLS are not reached"};
    std::optional<KeyPair> pair = ResolveKeyPair(
        from, *spec.client_certificate, "InvalidClientCertificateRef", view, group.unresolved);
    if (pair) group.settings.client_certificate = std::move(pair->secret);
    group.settings.client_certificate_broken = !pair;
  }
  if (spec.is_default) {
    model::Condition& condition = group.conditions.emplace_back(Healthy("DefaultGateway"));
    condition.message =
        group.trusted ? "It takes the routes with useDefaultGateways that its listeners admit."
                      : "It takes the routes with useDefaultGateways in its own namespace only, as "
                        "that is not one of kubernetes.trusted_namespaces.";
  }
  if (spec.default_validation.insecure_fallback ||
      std::ranges::any_of(spec.port_validations, &model::ClientValidation::insecure_fallback)) {
    group.conditions.push_back(
        Report("InsecureFrontendValidationMode", true,
               {{"ConfigurationChanged",
                 "spec.tls.frontend: AllowInsecureFallback lets in clients without a valid "
                 "certificate."}}));
  }
}

std::optional<std::vector<int>> OnlyUdpPorts(const model::Gateway& gateway) {
  if (!gateway.addresses.empty()) return std::nullopt;
  std::vector<int> ports;
  for (const model::Listener& listener : gateway.listeners) {
    if (listener.protocol != "UDP") return std::nullopt;
    ports.push_back(listener.port);
  }
  return ports;
}

// A class from a file is optional, and so is one that we may not list.
bool LacksClass(const model::Object& gateway, View& view) {
  const model::ObjectKey key{Kind::kGatewayClass, "", gateway.as<model::Gateway>().class_name};
  return view.Get(key) == nullptr && gateway.origin != model::Origin::kFile &&
         view.Refusal(key).empty();
}

bool IsOurs(const model::Object& gateway, View& view) {
  const model::ObjectKey key{Kind::kGatewayClass, "", gateway.as<model::Gateway>().class_name};
  if (key.name != view.options().gateway_class) return false;
  if (const model::Object* gateway_class = view.Get(key)) {
    return gateway_class->as<model::GatewayClass>().controller == model::kControllerName;
  }
  // Dedicated proxies outlast their class, as after `helm uninstall`. The agents may see it go
  // before they stop, and their last snapshot must not be an empty one.
  return !LacksClass(gateway, view) || FindDedicatedService(gateway, view) != nullptr;
}

}  // namespace

std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& object, View& view) {
  const auto* set = object->if_is<model::ListenerSet>();
  const model::Object* gateway = object.get();
  if (set != nullptr) {
    const auto parent = set->parent.Resolve(object->key.ns);
    gateway = parent && parent->kind == Kind::kGateway ? view.Get(*parent) : nullptr;
  }
  if (gateway == nullptr || !IsOurs(*gateway, view)) return std::nullopt;
  const auto& spec = gateway->as<model::Gateway>();
  const ExposureNeeds needs{.only_udp_ports = OnlyUdpPorts(spec),
                            .class_deleted = LacksClass(*gateway, view)};
  ListenerGroup group{
      .object = object,
      .gateway = gateway->key,
      .origin = v1::Route::ORIGIN_GATEWAY_API,
      .trusted = IsTrusted(*object, view) && IsTrusted(*gateway, view),
      .refused = UnsupportedOutside(*object, kListenerPrefix, "Invalid", "No listener is served."),
      .settings = {.exposure = Expose(*gateway, needs, view)}};
  if (object->origin == model::Origin::kCluster) {
    group.recorded_claims = set != nullptr ? set->recorded_claims : spec.recorded_claims;
  }

  if (set == nullptr) {
    PlanGateway(*gateway, view, group);
  } else if (!Allows(spec.listener_sets, gateway->key.ns, object->key.ns, view)) {
    group.refused = {{"NotAllowed",
                      absl::Substitute("spec.parentRef: $0 allows no ListenerSets from $1, so none "
                                       "of these listeners is served. Change its allowedListeners.",
                                       gateway->key.ToString(), object->key.ns)}};
    // Its Secrets are not even read.
    return group;
  }
  const std::vector<model::Listener>& specs = set != nullptr ? set->listeners : spec.listeners;
  for (size_t i = 0; i < specs.size(); ++i) {
    group.listeners.push_back(
        PlanListener(*object, *gateway, specs[i], i, group.settings.exposure, view));
  }
  return group;
}

bool MayBeForeign(const model::ObjectKey& parent, View& view) {
  const model::Object* object = view.Get(parent);
  if (object == nullptr) {
    const std::vector<std::string>& watched = view.options().watch_namespaces;
    return !watched.empty() && std::ranges::find(watched, parent.ns) == watched.end();
  }
  if (parent.kind == Kind::kListenerSet) {
    const auto gateway = object->as<model::ListenerSet>().parent.Resolve(parent.ns);
    return gateway && gateway->kind == Kind::kGateway && MayBeForeign(*gateway, view);
  }
  const std::string& name = object->as<model::Gateway>().class_name;
  if (name == view.options().gateway_class) return false;
  const model::Object* gateway_class = view.Get({Kind::kGatewayClass, "", name});
  return gateway_class == nullptr ||
         gateway_class->as<model::GatewayClass>().controller == model::kControllerName;
}

model::Status StatusBesideOthers(const model::Object& object,
                                 const std::vector<model::ParentRef>& recorded, View& view) {
  model::Status status = object.EmptyStatus();
  for (const model::ParentRef& ref : recorded) {
    if (ref.kind == "Gateway" && MayBeForeign({Kind::kGateway, ref.ns, ref.name}, view)) {
      status.foreign_parents.push_back(ref);
    }
  }
  return status;
}

}  // namespace cuttle::translate::gateway_api
