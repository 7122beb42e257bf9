#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "agent/model/contract.h"
#include "agent/model/decoders.h"

// Most fields of these kinds are other controllers' business. They are named here only so that a
// misspelt one stands out.
namespace cuttle::model {
namespace {

constexpr std::string_view kServiceLabel = "kubernetes.io/service-name";
constexpr std::string_view kManagerLabel = "endpointslice.kubernetes.io/managed-by";
constexpr std::string_view kSliceController = "endpointslice-controller.k8s.io";

Port DecodePort(const Field& field, const Field& number) {
  const Field name = field["name"];
  return {.name = name.node().text.empty() ? name.String() : name.String(Format::kDnsLabel),
          .number = number.PortNumber(),
          .protocol = field["protocol"].Enum({"TCP", "UDP", "SCTP"}, "TCP"),
          .app_protocol = field["appProtocol"].String(Format::kLabelKey)};
}

std::vector<Port> DecodeServicePorts(const Field& field) {
  std::vector<Port> ports;
  std::set<std::pair<int, std::string>> seen;
  const std::vector<Field> items = field.Items();
  for (const Field& item : items) {
    item.Members({"name", "protocol", "appProtocol", "port", "targetPort", "nodePort"});
    Port& port = ports.emplace_back(DecodePort(item, item.Required("port")));
    port.target = item["targetPort"].node().text;
    if (item["targetPort"].node().type != Node::Type::kString) item["targetPort"].Int(0, 65535);
    if (items.size() > 1 && port.name.empty()) {
      item["name"].Invalid("is required when a Service has several ports.");
    }
    if (!seen.emplace(port.number, port.protocol).second) {
      item.Invalid("has the number and protocol of an earlier port.");
    }
  }
  field.Distinct("name");
  return ports;
}

// Kubernetes defines only LoadBalancerPortsError. Providers' own conditions are told by their
// names.
bool ReportsError(const Node& condition) {
  const std::string type = absl::AsciiStrToLower(condition["type"].text);
  if (condition["status"].text == "True") {
    return type.ends_with("error") || type.ends_with("failed") || type.ends_with("degraded");
  }
  return condition["status"].text == "False" &&
         (type.ends_with("ready") || type.ends_with("satisfied"));
}

std::vector<ServiceError> DecodeErrors(const Node& status) {
  std::vector<ServiceError> errors;
  for (const Node& ingress : status["loadBalancer"]["ingress"].children) {
    for (const Node& port : ingress["ports"].children) {
      if (port["error"].text.empty()) continue;
      ServiceError error{absl::StrCat(port["error"].text, " for ", port["protocol"].text, " port ",
                                      port["port"].text),
                         static_cast<int>(port["port"].integer()), port["protocol"].text};
      if (std::ranges::count(errors, error) == 0) errors.push_back(std::move(error));
    }
  }
  const bool names_ports = !errors.empty();
  for (const Node& condition : status["conditions"].children) {
    const std::string& type = condition["type"].text;
    // That condition only sums up the ports' errors, and the other ports work.
    if (!ReportsError(condition) || (names_ports && type == "LoadBalancerPortsError")) continue;
    const std::string& message = condition["message"].text;
    errors.push_back(
        {absl::StrCat(type, "=", condition["status"].text, " (", condition["reason"].text,
                      message.empty() ? "" : ": ", message, ")")});
  }
  return errors;
}

void DecodeExposure(const Node& object, Service& service) {
  service.type = object["spec"]["type"].text;
  for (const Node& ip : object["spec"]["externalIPs"].children)
    service.external_ips.push_back(ip.text);
  service.min_tls_version = object["metadata"]["annotations"]["cuttle.dev/min-tls-version"].text;
  for (const Node& owner : object["metadata"]["ownerReferences"].children) {
    if (owner["controller"].is_true()) service.owner_uid = owner["uid"].text;
  }
  if (service.type != "LoadBalancer") {
    for (const Node& ip : object["spec"]["clusterIPs"].children) {
      if (ip.text == "None") continue;
      service.addresses.push_back({"IPAddress", ip.text, std::string(kClusterRoutability)});
    }
    return;
  }
  service.errors = DecodeErrors(object["status"]);
  for (const Node& ingress : object["status"]["loadBalancer"]["ingress"].children) {
    if (!ingress["ip"].text.empty()) service.addresses.push_back({"IPAddress", ingress["ip"].text});
    if (!ingress["hostname"].text.empty()) {
      service.addresses.push_back({"Hostname", ingress["hostname"].text});
    }
  }
}

std::string DecodeAddress(const Field& field, std::string_view type) {
  if (type == "FQDN") return field.String(Format::kDnsName);
  std::string text = field.String();
  const std::optional<std::string> address = CanonicalIp(text);
  const bool v6 = text.find(':') != std::string::npos;
  if (!address || (type == "IPv4" && v6) || (type == "IPv6" && !v6)) {
    field.Invalid(absl::StrCat(Quote(text), " is not an address of the type ", type, "."));
  }
  return address.value_or("");
}

std::vector<std::string> DecodeHints(const Field& field) {
  std::vector<std::string> names;
  for (const Field& item : field.Items(8)) names.push_back(item.Required("name").String());
  return names;
}

void DecodeEndpoint(const Field& field, std::string_view type, std::vector<Endpoint>& endpoints) {
  field.Members({"addresses", "conditions", "hostname", "targetRef", "deprecatedTopology",
                 "nodeName", "zone", "hints"});
  const Field conditions = field["conditions"];
  conditions.Members({"ready", "serving", "terminating"});
  const bool serving = conditions["serving"].Bool(true);
  Endpoint endpoint{.ready = conditions["ready"].Bool(true),
                    .draining = conditions["terminating"].Bool() && serving,
                    .node = field.node()["nodeName"].text,
                    .zone = field.node()["zone"].text,
                    .for_nodes = DecodeHints(field["hints"]["forNodes"]),
                    .for_zones = DecodeHints(field["hints"]["forZones"])};
  if (const Node& owner = field.node()["targetRef"]; !owner["name"].text.empty()) {
    endpoint.owner = absl::StrCat(owner["namespace"].text, "/", owner["name"].text);
  }
  for (const Field& item : field.Required("addresses").NonEmptyItems(100)) {
    endpoint.address = DecodeAddress(item, type);
    if (!endpoint.address.empty()) endpoints.push_back(endpoint);
  }
}

// No message may quote the value, which can be a private key.
void DecodeBase64(const Field& field, Data& data) {
  for (const Field& entry : field.Entries(Format::kDataKey)) {
    if (!absl::Base64Unescape(entry.String(), &data.entries[entry.node().key])) {
      entry.Invalid("is not base64. A Secret takes plain text under stringData.");
    }
  }
}

}  // namespace

Service DecodeService(const RawObject& raw) {
  raw.root.Members({"apiVersion", "kind", "metadata", "spec", "status"});
  const Field spec = raw.root.Required("spec");
  if (!spec.Members({"ports",
                     "selector",
                     "type",
                     "externalName",
                     "clusterIP",
                     "clusterIPs",
                     "externalIPs",
                     "sessionAffinity",
                     "sessionAffinityConfig",
                     "loadBalancerIP",
                     "loadBalancerClass",
                     "loadBalancerSourceRanges",
                     "allocateLoadBalancerNodePorts",
                     "externalTrafficPolicy",
                     "internalTrafficPolicy",
                     "healthCheckNodePort",
                     "publishNotReadyAddresses",
                     "ipFamilies",
                     "ipFamilyPolicy",
                     "trafficDistribution"})) {
    return {};
  }
  Service service{.ports = DecodeServicePorts(spec["ports"]),
                  .selects_pods = !spec.node()["selector"].children.empty() &&
                                  spec.node()["type"].text != "ExternalName"};
  for (const Node& item : spec.node()["clusterIPs"].children) {
    if (std::optional<std::string> ip = CanonicalIp(item.text)) service.cluster_ips.push_back(*ip);
  }
  if (spec["type"].Enum({"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"}) ==
      "ExternalName") {
    const Field name = spec.Required("externalName");
    const bool absolute = name.node().text.ends_with('.');
    service.external_name = name.String(absolute ? Format::kName : Format::kDnsName);
  } else if (service.ports.empty() && spec["clusterIP"].String() != "None") {
    spec["ports"].Invalid("is required.");
  }
  // Kubernetes has an implementation ignore a value that it does not know.
  const std::string distribution = spec["trafficDistribution"].String();
  service.prefers_node = distribution == "PreferSameNode";
  service.prefers_zone =
      service.prefers_node || distribution == "PreferSameZone" || distribution == "PreferClose";
  service.client_affinity = spec["sessionAffinity"].Enum({"None", "ClientIP"}) == "ClientIP";
  DecodeExposure(raw.root.node(), service);
  return service;
}

EndpointSlice DecodeEndpointSlice(const RawObject& raw) {
  const Field& object = raw.root;
  object.Members({"apiVersion", "kind", "metadata", "addressType", "endpoints", "ports"});
  const std::string type = object.Required("addressType").Enum({"IPv4", "IPv6", "FQDN"});
  const Node& metadata = object.node()["metadata"];
  EndpointSlice slice{.service = metadata["labels"][kServiceLabel].text,
                      .names = type == "FQDN",
                      .managed = metadata["labels"][kManagerLabel].text == kSliceController &&
                                 metadata["deletionTimestamp"].is_null() && type != "FQDN"};
  slice.of_proxies = slice.managed && !metadata["labels"][kProxiesLabel].is_null();
  for (const Field& item : object["ports"].Items()) {
    item.Members({"name", "protocol", "appProtocol", "port"});
    slice.ports.push_back(DecodePort(item, item["port"]));
  }
  object["ports"].Distinct("name");
  for (const Field& item : object["endpoints"].Items(1000)) {
    DecodeEndpoint(item, type, slice.endpoints);
  }
  return slice;
}

Namespace DecodeNamespace(const RawObject& raw) {
  raw.root.Members({"apiVersion", "kind", "metadata", "spec", "status"});
  const Node& metadata = raw.root.node()["metadata"];
  Namespace ns;
  for (const Node& label : metadata["labels"].children) ns.labels[label.key] = label.text;
  ns.labels[std::string(kNamespaceNameLabel)] = metadata["name"].text;
  return ns;
}

Data DecodeSecret(const RawObject& raw) {
  const Field& object = raw.root;
  object.Members({"apiVersion", "kind", "metadata", "type", "data", "stringData", "immutable"});
  Data data;
  DecodeBase64(object["data"], data);
  for (auto& [key, value] : object["stringData"].Strings(Format::kDataKey, Format::kAny)) {
    data.entries[key] = std::move(value);
  }
  if (object["type"].String() == "kubernetes.io/tls" &&
      !(data.entries.contains("tls.crt") && data.entries.contains("tls.key"))) {
    object["data"].Invalid("needs tls.crt and tls.key in a Secret of this type.");
  }
  return data;
}

Data DecodeConfigMap(const RawObject& raw) {
  raw.root.Members({"apiVersion", "kind", "metadata", "data", "binaryData", "immutable"});
  Data data{raw.root["data"].Strings(Format::kDataKey, Format::kAny)};
  DecodeBase64(raw.root["binaryData"], data);
  return data;
}

Data DecodeClusterTrustBundle(const RawObject& raw) {
  raw.root.Members({"apiVersion", "kind", "metadata", "spec"});
  const Field spec = raw.root.Required("spec");
  spec.Members({"signerName", "trustBundle"});
  return {{{"ca.crt", spec.Required("trustBundle").String()}}};
}

Pods DecodePod(const RawObject& raw) {
  const Node& metadata = raw.root.node()["metadata"];
  const std::optional<std::string> address = CanonicalIp(raw.status["podIP"].text);
  if (!address || raw.status["conditions"].Item("type", "Ready")["status"].text != "True")
    return {};
  Pod pod{.address = *address, .terminating = !metadata["deletionTimestamp"].is_null()};
  for (const Node& label : metadata["labels"].children) pod.labels[label.key] = label.text;
  return {{std::make_shared<const Pod>(std::move(pod))}};
}

Crd DecodeCrd(const RawObject& raw) {
  return {
      raw.root.node()["metadata"]["annotations"]["gateway.networking.k8s.io/bundle-version"].text};
}

}  // namespace cuttle::model
