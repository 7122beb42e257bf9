#include <set>

#include "agent/source/config_sections.h"
#include "re2/re2.h"

namespace cuttle::source {
namespace {

void ReadNamed(const Key& key, model::IngressConfig::Named& out) {
  static const LazyRE2 kNamed = {"([a-z0-9][-a-z0-9]*)/([a-z0-9][-.a-z0-9]*)"};
  if (std::string text; key.Read(text) && !RE2::FullMatch(text, *kNamed, &out.ns, &out.name)) {
    key.Fail("must be NAMESPACE/NAME.");
  }
}

model::IngressConfig::SharedHost ReadSharedHost(const Key& key) {
  static const LazyRE2 kHost = {R"([*_]|(\*\.)?[a-z0-9][-.a-z0-9]*)"};
  model::IngressConfig::SharedHost shared;
  if (const Key host = key.Required("host");
      host.Read(shared.host) && !RE2::FullMatch(shared.host, *kHost)) {
    host.Fail(R"(must be a hostname in lower case, a wildcard, "_" or "*".)");
  }
  std::set<std::string> names;
  for (const Key& item : key.Required("namespaces").Items()) {
    std::string name = item.node().text;
    if (name == "*" || item.Read(name, Form::kNamespace)) names.insert(std::move(name));
  }
  shared.namespaces.assign(names.begin(), names.end());
  return shared;
}

}  // namespace

void ReadIngress(const Key& kubernetes, model::IngressConfig& config) {
  kubernetes["ingress_classes"].ReadSet(config.classes, Form::kObjectName);
  const Key key = kubernetes["ingress"];
  key["watch_without_class"].Read(config.watch_without_class);
  key["http_port"].Read(config.http_port, 1, 65535);
  key["https_port"].Read(config.https_port, 1, 65535);
  if (config.http_port == config.https_port) key["https_port"].Fail("must differ from http_port.");
  for (const Key& item : key["shared_hosts"].Items()) {
    config.shared_hosts.push_back(ReadSharedHost(item));
  }
  key["waive"].ReadSet(config.waive, Form::kNonEmpty);
  key["publish_status"].Read(config.publish_status);
  key["ssl_passthrough"].Read(config.ssl_passthrough);
  ReadNamed(key.Optional("config_map"), config.config_map);
  ReadNamed(key.Optional("tcp_services"), config.tcp_services);
  ReadNamed(key.Optional("udp_services"), config.udp_services);
  ReadNamed(key.Optional("default_certificate"), config.default_certificate);
  ReadNamed(key.Optional("default_backend"), config.default_backend);
}

}  // namespace cuttle::source
