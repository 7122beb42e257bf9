#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/decoders.h"
#include "re2/re2.h"

namespace cuttle::model {
namespace {

IngressBackend DecodeIngressBackend(const Field& field) {
  if (!field.Members({"service", "resource"})) return {};
  if (field["resource"].present()) {
    if (field["service"].present()) field.Invalid("must have a service or a resource, not both.");
    return {};
  }
  const Field service = field.Required("service");
  if (!service.Members({"name", "port"})) return {};
  IngressBackend backend{.service = service.Required("name").String(Format::kDnsLabel)};
  const Field port = service.Required("port");
  if (!port.Members({"name", "number"})) return backend;
  backend.port = port["name"].String();
  if (port["number"].node().integer() != 0 || backend.port.empty()) {
    if (!backend.port.empty()) port.Invalid("must have a name or a number, not both.");
    backend.port = absl::StrCat(port.Required("number").PortNumber());
  }
  return backend;
}

IngressPath DecodeIngressPath(const Field& field) {
  IngressPath path;
  if (!field.Members({"path", "pathType", "backend"})) return path;
  const std::string type =
      field.Required("pathType").Enum({"Exact", "Prefix", "ImplementationSpecific"});
  path.exact = type == "Exact";
  const std::string text = field["path"].String();
  if (!text.starts_with('/') && (!text.empty() || type != "ImplementationSpecific")) {
    field["path"].Invalid("must start with /.");
  }
  if (!text.empty()) path.path = text;
  path.backend = DecodeIngressBackend(field.Required("backend"));
  return path;
}

IngressRule DecodeIngressRule(const Field& field) {
  IngressRule rule{.host = std::string(kDefaultHost)};
  if (!field.Members({"host", "http"})) return rule;
  if (!field["host"].String().empty()) rule.host = field["host"].String(Format::kWildcardName);
  if (const Field http = field["http"]; http.Members({"paths"})) {
    for (const Field& item : http.Required("paths").NonEmptyItems(Field::kNoLimit)) {
      rule.paths.push_back(DecodeIngressPath(item));
    }
  }
  return rule;
}

IngressTls DecodeIngressTls(const Field& field) {
  IngressTls tls;
  if (!field.Members({"hosts", "secretName"})) return tls;
  for (const Field& host : field["hosts"].Items()) {
    tls.hosts.push_back(host.String(Format::kWildcardName));
  }
  tls.secret = field["secretName"].String();
  return tls;
}

std::vector<std::string> ReadAliases(std::string_view text) {
  static const LazyRE2 kHostname = {R"((\*\.)?[a-z0-9][-a-z0-9]*(\.[a-z0-9][-a-z0-9]*)*)"};
  std::set<std::string> aliases;
  for (const std::string_view item : absl::StrSplit(text, absl::ByAnyChar(", \t\n"))) {
    std::string alias = absl::AsciiStrToLower(item);
    if (aliases.size() < kMaxAliases && alias.size() <= 253 && RE2::FullMatch(alias, *kHostname)) {
      aliases.insert(std::move(alias));
    }
  }
  return {aliases.begin(), aliases.end()};
}

void IndexHosts(Ingress& ingress) {
  for (size_t i = 0; i < ingress.rules.size(); ++i) {
    ingress.hosts[ingress.rules[i].host].rules.push_back(i);
  }
  if (ingress.rules.empty()) ingress.hosts.try_emplace(std::string(kDefaultHost));
  for (size_t i = 0; i < ingress.tls.size(); ++i) {
    for (const std::string& host : ingress.tls[i].hosts) {
      if (const auto found = ingress.hosts.find(host); found != ingress.hosts.end()) {
        found->second.tls.push_back(i);
      }
    }
  }
}

}  // namespace

Ingress DecodeIngress(const RawObject& raw) {
  raw.root.Members({"apiVersion", "kind", "metadata", "spec", "status"});
  Ingress ingress;
  for (const Node& annotation : raw.root.node()["metadata"]["annotations"].children) {
    std::string_view name = annotation.key;
    if (name == "kubernetes.io/ingress.class") ingress.class_name = annotation.text;
    if (absl::ConsumePrefix(&name, kNginxAnnotationPrefix)) {
      ingress.annotations.emplace(name, annotation.text);
    }
  }
  const Field spec = raw.root.Required("spec");
  if (!spec.Members({"ingressClassName", "defaultBackend", "tls", "rules"})) return ingress;
  ingress.class_name = spec["ingressClassName"].String(Format::kDnsName, ingress.class_name);
  if (spec["defaultBackend"].present()) {
    ingress.default_backend = DecodeIngressBackend(spec["defaultBackend"]);
  }
  for (const Field& item : spec["tls"].Items()) ingress.tls.push_back(DecodeIngressTls(item));
  for (const Field& item : spec["rules"].Items()) ingress.rules.push_back(DecodeIngressRule(item));
  if (ingress.rules.empty() && !ingress.default_backend) {
    spec.Invalid("must have rules or a defaultBackend.");
  }
  IndexHosts(ingress);
  ingress.aliases = ReadAliases(ingress.Annotation("server-alias"));
  return ingress;
}

IngressClass DecodeIngressClass(const RawObject& raw) {
  const Node& annotations = raw.root.node()["metadata"]["annotations"];
  return {.is_default = annotations["ingressclass.kubernetes.io/is-default-class"].text == "true"};
}

NoSpec DecodeNothing(const RawObject& /*raw*/) { return {}; }

}  // namespace cuttle::model
