#include <chrono>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/model/object.h"
#include "agent/source/config_sections.h"
#include "common/ip.h"
#include "common/url.h"
#include "cuttle/v1/route.pb.h"
#include "proxy/routing/validate.h"
#include "proxy/tls/validate.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;

void ReadListen(const Key& key, std::optional<model::ListenConfig>& out) {
  if (!key.present()) return;
  const auto [written, port] = HostPort::Split(key.node().text).value_or(HostPort());
  const std::string_view host = Unbracketed(written);
  const std::optional<std::string> ip = model::CanonicalIp(host.empty() ? "::" : host);
  if (port == 0 || !ip || (host != written) != absl::StrContains(host, ':')) {
    key.Fail("must be an IP address and a port, such as 0.0.0.0:8080 or \"[::]:8080\".");
    return;
  }
  out = {*ip, port};
}

model::TlsConfig ReadTls(const Key& key) {
  model::TlsConfig config;
  bool follow = true;
  key["enable_cert_reload"].Read(follow);
  // A bound that is always kept: the files are read more often than once a second.
  int64_t interval = 0;
  key["reload_interval_secs"].Read(interval, 1);

  const bool has_certificates = key.Required("cert_file").ReadFile(config.certificates, follow);
  if (key.Required("key_file").ReadFile(config.private_key, follow) && has_certificates) {
    const absl::Status pair =
        tls::ValidateKeyPair(config.certificates, config.private_key).status();
    if (!pair.ok())
      key.Fail(absl::StrCat("cert_file and key_file cannot be used: ", pair.message()));
  }
  ReadCaFile(key["client_ca_file"], config.client_cas, follow);
  key["require_client_cert"].Read(config.require_client_certificate);
  if (config.require_client_certificate && !key["client_ca_file"].present()) {
    key["require_client_cert"].Fail("needs a client_ca_file to check the certificates with.");
  }

  const Key version = key["min_tls_version"];
  double number = 1.2;
  if (version.Read(number) && number != 1.2 && number != 1.3) version.Fail("must be 1.2 or 1.3.");
  config.only_tls13 = number == 1.3;
  return config;
}

// A path that the proxy answers itself.
void ReadOwnPath(const Key& key, std::string& out) {
  if (!key.Read(out, Form::kPath)) return;
  v1::Match match;
  match.set_exact_path(out);
  if (const absl::Status status = routing::ValidateMatch(match); !status.ok())
    key.Fail(status.message());
}

void ReadProbes(const Key& key, model::ProbesConfig& probes) {
  key["enabled"].Read(probes.enabled);
  ReadOwnPath(key["liveness_path"], probes.liveness_path);
  ReadOwnPath(key["readiness_path"], probes.readiness_path);
  ReadOwnPath(key["startup_path"], probes.startup_path);
  if (bool wait = true; key["require_discovery_sync"].Read(wait) && !wait) {
    key["require_discovery_sync"].Ignore("readiness always waits for the first whole config.");
  }
}

void ReadCompression(const Key& key, model::CompressionConfig& compression) {
  key["enabled"].Read(compression.enabled);
  if (int level = 0; key["level"].Read(level, 0, 22)) {
    compression.level = std::clamp(level, 1, 9);
    if (level != compression.level) {
      key["level"].Warn(
          absl::StrCat("levels run from 1 to 9, so this is ", compression.level, "."));
    }
  }
  key["min_size"].Read(compression.min_size, 0, INT32_MAX);
  if (!key["algorithms"].present()) return;
  std::vector<std::string>& names = compression.algorithms;
  names.clear();
  for (const Key& item : key["algorithms"].Items()) {
    std::string name;
    if (!item.ChooseWord(name, {"br", "brotli", "zstd", "gzip"})) continue;
    if (name == "brotli") name = "br";
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  if (names.empty()) compression.enabled = false;
}

void ReadSecurityHeaders(const Key& key, model::SecurityHeadersConfig& headers) {
  key["enabled"].Read(headers.enabled);
  const auto read = [&](std::string_view name, std::string& out) {
    // Here alone null means something: no such header.
    if (key.node().Find(name) != nullptr) out.clear();
    key[name].Read(out, Form::kHeaderValue);
  };
  read("hsts", headers.hsts);
  read("csp", headers.csp);
  read("frame_options", headers.frame_options);
  read("content_type_options", headers.content_type_options);
  read("xss_protection", headers.xss_protection);
  read("referrer_policy", headers.referrer_policy);
  read("permissions_policy", headers.permissions_policy);
}

void ReadGateway(const Key& key, model::GatewayConfig& gateway) {
  ReadListen(key["listen"], gateway.listen);
  if (const Key tls = key["tls"]; tls.present()) {
    gateway.tls = ReadTls(tls);
    if (!key["listen"].present()) tls.Ignore("there is no gateway.listen.");
  }
  key["workers"].Read(gateway.workers, 0, 1024);
  key["max_connections"].Read(gateway.max_connections, 0);
  key["max_memory"].Read(gateway.max_memory, int64_t{16} << 20, int64_t{1} << 50);
  key["pre_stop_delay"].Read(gateway.pre_stop_delay, 0ms);
  key["shutdown_timeout"].Read(gateway.shutdown_timeout, 0ms);
  gateway.request_timeout.written = key["request_timeout"].Read(gateway.request_timeout.value);
  gateway.max_body_size.written =
      key["max_body_size"].Read(gateway.max_body_size.value, 1, int64_t{1} << 50);
  gateway.enforce_sni_check.written =
      key["enforce_sni_check"].Read(gateway.enforce_sni_check.value);

  const Key prefix = key["internal_route_prefix"];
  if (prefix.Read(gateway.internal_route_prefix)) {
    std::string& text = gateway.internal_route_prefix;
    text = std::string(absl::StripPrefix(text, "/"));
    const auto fits = [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("-_/~", c); };
    if (!std::ranges::all_of(text, fits)) prefix.Fail("may hold only letters, digits and -_/~");
  }
  ReadProbes(key["probes"], gateway.probes);
  gateway.compression.written = key["compression"].present();
  ReadCompression(key["compression"], gateway.compression.value);
  ReadSecurityHeaders(key["security_headers"], gateway.security_headers);
}

void ReadKubernetes(const Key& key, model::KubernetesConfig& config, model::TrustConfig& trust) {
  key["enabled"].Read(config.enabled);
  key["context"].Read(config.context);
  key["gateway_class"].Read(config.gateway_class, Form::kObjectName);
  key["watch_namespaces"].ReadSet(config.watch_namespaces, Form::kNamespace);
  key["leader_election"].Read(config.leader_election);
  key.Optional("lease_namespace").Read(config.lease_namespace, Form::kNamespace);
  key["terminate_tls"].Read(config.terminate_tls);
  key["allow_external_names"].Read(config.allow_external_names);
  key["status_addresses"].ReadSet(config.status_addresses, Form::kHost);
  for (std::string& address : config.status_addresses) absl::AsciiStrToLower(&address);

  if (const Key edge = key["edge_namespaces"]; edge.present()) {
    std::set<std::string> names;
    for (const Key& item : edge.Items()) {
      std::string name = item.node().text;
      if (name == "*" || item.Read(name, Form::kNamespace)) names.insert(std::move(name));
    }
    trust.edge_namespaces.emplace(names.begin(), names.end());
  }
  key["trusted_namespaces"].ReadSet(trust.trusted_namespaces, Form::kNamespace);
  key["convention_system_namespaces"].ReadSet(trust.convention_system_namespaces, Form::kNamespace);

  key.Optional("dedicated_gateway_image")
      .Ignore(
          "cuttle operator deploys dedicated gateways, with the image that the Installation "
          "names.");
  // Passing over it would serve every route on what was meant for one gateway's.
  if (const Key only = key["serve_only_gateway"]; !only.node().text.empty()) {
    only.Fail(
        "is not supported: a dedicated gateway needs no config file. Set isolation: dedicated on "
        "the OctopusGateway, and install cuttle operator.");
  }
}

std::optional<model::TracingConfig> ReadTracing(const Key& key) {
  model::TracingConfig tracing;
  key["protocol"].Choose(tracing.over_http, {{"grpc", false}, {"http", true}});
  tracing.endpoint = tracing.over_http ? "http://localhost:4318" : "http://localhost:4317";
  if (key.Optional("endpoint").present()) {
    key.Optional("endpoint").Read(tracing.endpoint, Form::kUrl);
    key.Optional("jaeger_endpoint").Ignore("endpoint comes first.");
  } else {
    key.Optional("jaeger_endpoint").Read(tracing.endpoint, Form::kUrl);
  }
  if (double& ratio = tracing.sample_ratio;
      key["sample_ratio"].Read(ratio) && (ratio < 0 || ratio > 1)) {
    key["sample_ratio"].Fail("must be from 0 to 1.");
  }
  key["service_name"].Read(tracing.service_name, Form::kNonEmpty);
  bool enabled = false;
  key["enabled"].Read(enabled);
  return enabled ? std::optional(tracing) : std::nullopt;
}

void ReadObservability(const Key& key, model::ObservabilityConfig& config) {
  const Key logging = key["logging"];
  logging["level"].Choose<std::string>(config.log_level, {{"trace", "debug"},
                                                          {"debug", "debug"},
                                                          {"info", "info"},
                                                          {"warn", "warn"},
                                                          {"warning", "warn"},
                                                          {"error", "error"}});
  logging["format"].Choose(config.json_logs, {{"text", false}, {"json", true}});

  if (const Key endpoint = key["metrics"]["endpoint"]; endpoint.node().text.starts_with('/')) {
    ReadOwnPath(endpoint, config.metrics_path);
    config.metrics_enabled = true;
  } else {
    endpoint.Ignore("it is not a path. For metrics on a port of their own, pass --admin.");
  }
  key["metrics"]["enabled"].Read(config.metrics_enabled);
  key["metrics"]["route_histograms"].Read(config.route_histograms);
  key["access_log"]["enabled"].Read(config.access_log);
  key["access_log"]["format"].Choose(config.json_access_log, {{"text", false}, {"json", true}});
  config.tracing = ReadTracing(key["tracing"]);
}

void ReadAdmin(const Key& key, model::AdminConfig& admin) {
  key["auth_provider"].Ignore(
      "there is no admin API to log in to. The --admin port only has probes and metrics, which "
      "admin.allowed_ips can restrict.");
  for (const Key& item : key["allowed_ips"].Items()) {
    if (const std::optional<IpRange> range = IpRange::Parse(item.node().text)) {
      std::ranges::move(range->ToCidrs(), std::back_inserter(admin.allowed_networks));
    } else {
      item.Fail("must be an IP address, a CIDR block or a range FROM-TO.");
    }
  }
}

}  // namespace

void ReadCaFile(const Key& key, std::string& out, bool follow) {
  if (!key.ReadFile(out, follow)) return;
  if (const absl::Status status = tls::ValidateCaBundle(out); !status.ok()) {
    key.Fail(absl::StrCat("the file cannot be used: ", status.message()));
  }
}

void ReadProcessSections(const Key& root, model::StaticConfig& config) {
  ReadGateway(root["gateway"], config.gateway);
  ReadKubernetes(root["kubernetes"], config.kubernetes, config.trust);
  ReadIngress(root["kubernetes"], config.ingress);
  ReadObservability(root["observability"], config.observability);
  ReadAdmin(root["admin"], config.admin);

  root["farp"].Ignore(
      "FARP and its discovery are not supported. Name the backends in upstreams, or use Kubernetes "
      "Services.");
  root["graphql"].Ignore(
      "there is no GraphQL gateway. GraphQL requests are routed like any other.");
  root["grpc"].Ignore("gRPC needs no settings. A GRPCRoute routes by service and method.");
  root["middleware"].Ignore("use auth, cors, plugins and the rate_limit of routes.");
  root["route_groups"].Ignore("write each route under routes.");
}

}  // namespace cuttle::source
