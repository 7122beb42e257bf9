#include "agent/translate/ingress/emit/gateways.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/emit/settings.h"
#include "agent/translate/ingress/ingress.h"

namespace cuttle::translate::ingress {
namespace {

using model::List;
using model::Map;
using model::Node;
using model::String;

constexpr size_t kMaxListeners = 64;

Node Admitting(const std::set<std::string>& namespaces) {
  const Node requirement = Map({{"key", String(model::kNamespaceNameLabel)},
                                {"operator", String("In")},
                                {"values", model::StringList(namespaces)}});
  const Node selector = Map({{"matchExpressions", List({requirement})}});
  return Map({{"namespaces", Map({{"from", String("Selector")}, {"selector", selector}})}});
}

// The Secret that the host's `tls` entry names and that is yet to be issued, or was not seen.
std::vector<model::ObjectKey> AbsentCertificate(const model::IngressHost& host, View& view) {
  for (const auto& [ingress, index, listed] : host.certificates) {
    const model::ObjectKey secret{model::Kind::kSecret, ingress.ns,
                                  view.Get(ingress)->as<model::Ingress>().tls[index].secret};
    if (listed && !secret.name.empty() && view.Get(secret) == nullptr) return {secret};
  }
  return {};
}

Node TlsOptionsOf(const PlannedListener& listener) {
  Node options;
  if (listener.min_version == v1::ListenerTls::VERSION_1_3) {
    model::Set(options, "cuttle.dev/min-tls-version", String("1.3"));
  }
  for (const auto& [name, items] :
       {std::pair("cuttle.dev/alpn-protocols", &listener.alpn_protocols),
        std::pair("cuttle.dev/cipher-suites", &listener.cipher_suites)}) {
    if (!items->empty()) model::Set(options, name, String(absl::StrJoin(*items, ",")));
  }
  return options;
}

}  // namespace

void Gateways::AddHost(const model::ObjectPtr& host, const std::set<std::string>& namespaces,
                       const std::optional<model::ObjectKey>& client_ca, Parents& parents) {
  const std::string& hostname = host->key.name;
  std::optional<ListenerGroup> group = PlanHost(host, view_);
  std::vector<Shortfall> shortfalls;
  if (hostname.starts_with('*')) {
    shortfalls.push_back(
        {absl::StrCat(hostname, " also takes hosts with more than one label there.")});
  }
  size_t last = gateways_.size();
  for (PlannedListener& planned : group->listeners) {
    // A Gateway cannot ask for certificates without naming CAs.
    if (planned.client_auth != v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED && client_ca) {
      planned.client_cas = {*client_ca};
    }
    Node listener = Map({{"name", Node()},
                         {"protocol", String(planned.protocol_name)},
                         {"port", model::Integer(planned.port)}});
    if (!planned.hostname.empty()) model::Set(listener, "hostname", String(planned.hostname));
    if (planned.protocol != v1::Listener::PROTOCOL_HTTP) {
      Node tls = TlsOf(planned, host->as<model::IngressHost>(), shortfalls);
      if (tls.is_null()) continue;
      model::Set(listener, "tls", std::move(tls));
    }
    model::Set(listener, "allowedRoutes", Admitting(namespaces));

    Gateway& gateway = WithRoomFor(planned);
    last = &gateway - gateways_.data();
    std::string name = absl::StrCat(planned.name, "-", NameForHost(hostname));
    if (!gateway.listener_names.insert(name).second)
      absl::StrAppend(&name, "--", gateway.listeners.size());
    model::Set(listener, "name", String(name));
    gateway.listeners.push_back(std::move(listener));
    const bool passes_through = planned.protocol == v1::Listener::PROTOCOL_TLS;
    (passes_through ? parents.of_connections : parents.of_requests)
        .push_back(Map({{"namespace", String(options_.ns)},
                        {"name", String(gateway.name)},
                        {"sectionName", String(name)}}));
  }
  // Every host has a listener for HTTP.
  Append(shortfalls, gateways_.at(last).shortfalls);
}

Gateways::Gateway& Gateways::WithRoomFor(const PlannedListener& listener) {
  Node frontend = FrontendOf(listener);
  const auto [newest, first] = newest_.try_emplace(model::ToJson(frontend) + listener.clients);
  if (first || gateways_[newest->second].listeners.size() == kMaxListeners) {
    newest->second = gateways_.size();
    const std::string name =
        gateways_.empty() ? "ingress" : absl::StrCat("ingress-", gateways_.size() + 1);
    gateways_.push_back({name, std::move(frontend), listener.clients});
  }
  return gateways_[newest->second];
}

Node Gateways::FrontendOf(const PlannedListener& listener) const {
  if (listener.client_cas.empty()) return {};
  std::vector<Node> refs;
  for (const model::ObjectKey& ca : listener.client_cas) {
    Node& ref = refs.emplace_back(RefTo(ca, options_.ns));
    model::Set(ref, "group", String(""));
    model::Set(ref, "kind", String(model::InfoOf(ca.kind).name));
  }
  const bool required = listener.client_auth == v1::ListenerTls::CLIENT_AUTH_REQUIRED;
  const Node validation =
      Map({{"caCertificateRefs", List(std::move(refs))},
           {"mode", String(required ? "AllowValidOnly" : "AllowInsecureFallback")}});
  return Map({{"default", Map({{"validation", validation}})}});
}

Node Gateways::TlsOf(const PlannedListener& listener, const model::IngressHost& host,
                     std::vector<Shortfall>& shortfalls) const {
  if (!listener.terminates_tls) return Map({{"mode", String("Passthrough")}});
  std::vector<model::ObjectKey> certificates = AbsentCertificate(host, view_);
  if (certificates.empty()) certificates = listener.certificates;
  const std::string name =
      listener.hostname.empty() ? "A host that has no listener" : listener.hostname;
  if (certificates.empty()) {
    shortfalls.push_back({name +
                          " has no certificate, so it is not served over HTTPS. An Ingress gets "
                          "a self-signed one."});
    return {};
  }
  if (listener.only_1_2 || listener.prefer_client_ciphers) {
    shortfalls.push_back({name + " offers TLS 1.3 and prefers its own order of cipher suites."});
  }
  Node tls = Map({{"certificateRefs", List({RefTo(certificates.front(), options_.ns)})}});
  if (Node options = TlsOptionsOf(listener); !options.is_null())
    model::Set(tls, "options", options);
  return tls;
}

void Gateways::Finish(Documents& documents) && {
  for (Gateway& gateway : gateways_) {
    v1::ClientSettings clients;
    std::ignore = clients.ParseFromString(gateway.clients);
    if (const Node settings = TakeSetting("clients", clients); !settings.is_null()) {
      const Node target = Map({{"kind", String("Gateway")}, {"name", String(gateway.name)}});
      documents.Add(
          model::Kind::kTrafficPolicy, options_.ns, gateway.name + "-clients",
          Map({{"targetRefs", List({target})}, {"defaults", Map({{"clients", settings}})}}));
    }
    for (const std::string& field : FieldsLeftIn(clients)) {
      gateway.shortfalls.push_back({absl::StrCat("Its listeners go without ", field, ".")});
    }
    Node spec = Map({{"gatewayClassName", String(options_.gateway_class)},
                     {"listeners", List(std::move(gateway.listeners))}});
    if (!gateway.frontend.is_null()) model::Set(spec, "tls", Map({{"frontend", gateway.frontend}}));
    documents.Add(model::Kind::kGateway, options_.ns, gateway.name, std::move(spec),
                  gateway.shortfalls);
  }
}

}  // namespace cuttle::translate::ingress
