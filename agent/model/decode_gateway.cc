#include <algorithm>
#include <set>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "agent/model/decoders.h"
#include "agent/model/suggest.h"

namespace cuttle::model {
namespace {

StringMap DecodeOptions(const Field& field, Format keys) {
  StringMap options;
  for (const Field& entry : field.Entries(keys, 16)) {
    options[entry.node().key] = entry.Text(0, 4096);
  }
  return options;
}

void CheckRequirement(const Field& field) {
  field.Members({"key", "operator", "values"});
  field.Required("key").String();
  const std::vector<Field> values = field["values"].Items();
  for (const Field& value : values) value.String();
  const std::string op = field.Required("operator").String();
  const bool needs_values = op != "Exists" && op != "DoesNotExist";
  if (needs_values && op != "In" && op != "NotIn") {
    field["operator"].NotSupported("must be In, NotIn, Exists or DoesNotExist.");
  }
  if (needs_values == values.empty()) {
    field["values"].NotSupported("must be given for In and NotIn, and only for them.");
  }
}

AllowedNamespaces DecodeNamespaces(const Field& field, Field::Names choices,
                                   std::string_view fallback) {
  using From = AllowedNamespaces::From;
  field.Members({"from", "selector"});
  const Field selector = field["selector"];
  selector.Members({"matchLabels", "matchExpressions"});
  selector["matchLabels"].Strings(Format::kAny, Format::kAny);
  for (const Field& item : selector["matchExpressions"].Items()) CheckRequirement(item);
  AllowedNamespaces allowed{.from = From::kNone, .selector = ReadSelector(selector.node())};
  const std::string from = field["from"].Enum(choices, fallback);
  if (from == "Same") allowed.from = From::kSame;
  if (from == "All") allowed.from = From::kAll;
  // An empty selector selects everything, and a missing one nothing.
  if (from == "Selector" && selector.present()) allowed.from = From::kSelector;
  return allowed;
}

void DecodeListenerTls(const Field& tls, Listener& listener) {
  const std::string& protocol = listener.protocol;
  if (!tls.Members({"mode", "certificateRefs", "options"})) {
    if (protocol == "TLS" && !tls.present()) tls.Invalid("is required for a TLS listener.");
    return;
  }
  if (protocol == "HTTP" || protocol == "TCP" || protocol == "UDP") {
    tls.Invalid(absl::StrCat("is not allowed with the protocol ", protocol, "."));
  }
  listener.passthrough = tls["mode"].Enum({"Terminate", "Passthrough"}) == "Passthrough";
  if (listener.passthrough && protocol == "HTTPS") {
    tls["mode"].Unknown("must be Terminate for HTTPS. To pass TLS through, use the protocol TLS.");
  }
  for (const Field& item : tls["certificateRefs"].Items(64)) {
    listener.certificates.push_back(DecodeRef(item, "Secret").value_or(Ref()));
  }
  listener.tls_options = DecodeOptions(tls["options"], Format::kAny);
  if (!listener.passthrough && listener.certificates.empty() && listener.tls_options.empty()) {
    tls["certificateRefs"].Invalid("is required to terminate TLS.");
  }
}

Listener DecodeListener(const Field& field) {
  field.Members({"name", "hostname", "port", "protocol", "tls", "allowedRoutes", "filters"});
  Listener listener{.name = field.Required("name").String(Format::kDnsName),
                    .hostname = field["hostname"].String(Format::kWildcardName),
                    .port = field.Required("port").PortNumber(),
                    .protocol = field.Required("protocol").String(Format::kProtocol)};
  if (!listener.hostname.empty() && (listener.protocol == "TCP" || listener.protocol == "UDP")) {
    field["hostname"].Unknown("is not allowed with the protocols TCP and UDP.");
  }
  DecodeListenerTls(field["tls"], listener);
  listener.filters = DecodeListenerFilters(field["filters"]);
  if (field["filters"].present() && listener.protocol != "HTTP" && listener.protocol != "HTTPS") {
    field["filters"].Unknown("needs the protocol HTTP or HTTPS.");
  }

  const Field routes = field["allowedRoutes"];
  routes.Members({"namespaces", "kinds"});
  listener.namespaces = DecodeNamespaces(routes["namespaces"], {"All", "Selector", "Same"}, "Same");
  for (const Field& item : routes["kinds"].Items(8)) {
    item.Members({"group", "kind"});
    listener.kinds.push_back({.group = item["group"].String(Format::kGroup, kGatewayGroup),
                              .kind = item.Required("kind").String(Format::kKind)});
  }
  return listener;
}

std::vector<Listener> DecodeListeners(const Field& field) {
  std::vector<Listener> listeners;
  std::set<std::tuple<int, std::string, std::string>> seen;
  for (const Field& item : field.NonEmptyItems(64)) {
    const Listener& listener = listeners.emplace_back(DecodeListener(item));
    if (listener.port != 0 &&
        !seen.emplace(listener.port, listener.protocol, listener.hostname).second) {
      item.Invalid("has the port, protocol and hostname of an earlier listener.");
    }
  }
  field.Distinct("name");
  return listeners;
}

std::vector<RecordedClaim> ReadClaims(const Node& status) {
  std::vector<RecordedClaim> claims;
  for (const Node& listener : status["listeners"].children) {
    for (const Node& condition : listener["conditions"].children) {
      absl::Time since;
      if (condition["type"].text == kClaimedCondition &&
          absl::ParseTime(absl::RFC3339_full, condition["lastTransitionTime"].text, &since,
                          nullptr)) {
        claims.push_back(
            {listener["name"].text, condition["message"].text, absl::ToUnixSeconds(since)});
      }
    }
  }
  return claims;
}

std::vector<Address> DecodeAddresses(const Field& field) {
  std::vector<Address> addresses;
  for (const Field& item : field.Items(16)) {
    item.Members({"type", "value", "routability"});
    Address address{.type = item["type"].String(Format::kAddressType, "IPAddress"),
                    .routability = item["routability"].Text(0, 253)};
    const Field value = item["value"];
    const bool hostname = address.type == "Hostname";
    address.value = hostname ? value.String(Format::kWildcardName) : value.Text(0, 253);
    const bool ip = address.type == "IPAddress";
    if (ip && value.present() && !CanonicalIp(address.value)) {
      value.Invalid(absl::StrCat(Quote(address.value), " is not an IP address."));
    }
    if ((ip || hostname) && value.present() &&
        std::ranges::find(addresses, address) != addresses.end()) {
      value.Invalid(absl::StrCat(Quote(address.value), " is in this list twice."));
    }
    addresses.push_back(std::move(address));
  }
  return addresses;
}

ClientValidation DecodeClientValidation(const Field& tls) {
  tls.Members({"validation"});
  const Field field = tls["validation"];
  field.Members({"caCertificateRefs", "mode"});
  ClientValidation validation;
  for (const Field& item : field.Required("caCertificateRefs").NonEmptyItems(16)) {
    validation.cas.push_back(DecodeRef(item).value_or(Ref()));
  }
  validation.insecure_fallback =
      field["mode"].Enum({"AllowValidOnly", "AllowInsecureFallback"}) == "AllowInsecureFallback";
  return validation;
}

void DecodeGatewayTls(const Field& tls, Gateway& gateway) {
  tls.Members({"backend", "frontend"});
  tls["backend"].Members({"clientCertificateRef"});
  gateway.client_certificate = DecodeRef(tls["backend"]["clientCertificateRef"], "Secret");

  const Field frontend = tls["frontend"];
  frontend.Members({"default", "perPort"});
  gateway.default_validation = DecodeClientValidation(frontend.Required("default"));
  for (const Field& item : frontend["perPort"].Items(64)) {
    item.Members({"port", "tls"});
    gateway.port_validations.push_back(DecodeClientValidation(item.Required("tls")));
    gateway.port_validations.back().port = item.Required("port").PortNumber();
  }
  frontend["perPort"].Distinct("port");
}

}  // namespace

GatewayClass DecodeGatewayClass(const RawObject& raw) {
  const Field& spec = raw.spec;
  spec.Members({"controllerName", "parametersRef", "description"});
  spec["description"].Text(0, 64);
  return {.controller = spec.Required("controllerName").String(Format::kController),
          .parameters = DecodeRef(spec["parametersRef"])};
}

Gateway DecodeGateway(const RawObject& raw) {
  const Field& spec = raw.spec;
  spec.Members({"gatewayClassName", "listeners", "addresses", "infrastructure", "allowedListeners",
                "tls", "defaultScope"});
  Gateway gateway{.class_name = spec.Required("gatewayClassName").String(Format::kName),
                  .listeners = DecodeListeners(spec.Required("listeners")),
                  .addresses = DecodeAddresses(spec["addresses"]),
                  .recorded_claims = ReadClaims(raw.status)};

  const Field infrastructure = spec["infrastructure"];
  infrastructure.Members({"labels", "annotations", "parametersRef"});
  if (!infrastructure["labels"].Strings(Format::kLabelKey, Format::kLabelValue, 8).empty()) {
    gateway.infrastructure_fields.emplace_back("spec.infrastructure.labels");
  }
  if (!DecodeOptions(infrastructure["annotations"], Format::kLabelKey).empty()) {
    gateway.infrastructure_fields.emplace_back("spec.infrastructure.annotations");
  }
  gateway.parameters = DecodeLocalRef(infrastructure["parametersRef"]);

  spec["allowedListeners"].Members({"namespaces"});
  gateway.listener_sets = DecodeNamespaces(spec["allowedListeners"]["namespaces"],
                                           {"All", "Selector", "Same", "None"}, "None");
  DecodeGatewayTls(spec["tls"], gateway);
  gateway.is_default = spec["defaultScope"].Enum({"All", "None"}) == "All";
  return gateway;
}

ListenerSet DecodeListenerSet(const RawObject& raw) {
  raw.spec.Members({"parentRef", "listeners"});
  return {
      .parent = DecodeRef(raw.spec.Required("parentRef"), "Gateway", kGatewayGroup).value_or(Ref()),
      .listeners = DecodeListeners(raw.spec.Required("listeners")),
      .recorded_claims = ReadClaims(raw.status)};
}

GatewayParameters DecodeGatewayParameters(const RawObject& raw) {
  GatewayParameters parameters{.isolation = raw.spec.node()["isolation"].text};
  for (const Node& member : raw.spec.node().children) {
    if (member.key != "isolation" && !member.is_null())
      parameters.dedicated_fields.push_back(member.key);
  }
  return parameters;
}

ReferenceGrant DecodeReferenceGrant(const RawObject& raw) {
  raw.spec.Members({"from", "to"});
  ReferenceGrant grant;
  for (const Field& item : raw.spec.Required("from").NonEmptyItems(16)) {
    item.Members({"group", "kind", "namespace"});
    grant.from.push_back({.group = item.Required("group").String(Format::kGroup),
                          .kind = item.Required("kind").String(Format::kKind),
                          .ns = item.Required("namespace").String(Format::kDnsLabel)});
  }
  for (const Field& item : raw.spec.Required("to").NonEmptyItems(16)) {
    item.Members({"group", "kind", "name"});
    grant.to.push_back({.group = item.Required("group").String(Format::kGroup),
                        .kind = item.Required("kind").String(Format::kKind),
                        .name = item["name"].String(Format::kName)});
  }
  return grant;
}

TrafficPolicy DecodeTrafficPolicy(const RawObject& raw) {
  const Field& spec = raw.spec;
  TrafficPolicy policy{.defaults = spec.node()["defaults"],
                       .overrides = spec.node()["overrides"],
                       .recorded_ancestors = ReadAncestors(raw.status)};
  // A misspelt key makes the policy invalid, and it must still close what it was meant to guard.
  constexpr std::string_view kTargets = "targetRefs";
  for (const Node& member : spec.node().children) {
    if (member.key != kTargets && Suggest(member.key, {&kTargets, 1}).empty()) continue;
    const Field targets = spec[member.key];
    if (member.type == Node::Type::kMap) policy.targets.push_back(ReadPolicyTarget(targets));
    if (member.type != Node::Type::kList) continue;
    for (const Field& target : targets.Items()) policy.targets.push_back(ReadPolicyTarget(target));
  }
  return policy;
}

}  // namespace cuttle::model
