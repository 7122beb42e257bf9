#include "agent/translate/core/listeners/edge.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/policy/apply.h"

namespace cuttle::translate {
namespace {

constexpr std::string_view kListener = "ConfigFile/gateway.listen";
constexpr std::string_view kKeyPair = "ConfigFile/gateway.tls";
constexpr std::string_view kClientCas = "ConfigFile/gateway.tls/ca";

enum class Overlap : uint8_t { kNone, kSame, kPartial };

bool IsAny(const std::string& ip) { return ip == "0.0.0.0" || ip == "::"; }

// How a TCP listener's socket overlaps with the edge's. One that asks for every address gets the
// edge's, or the administrator's routes would be served more widely than the file says.
template <typename Addresses>
Overlap Compare(const model::GatewayConfig& edge, int port, const Addresses& addresses) {
  if (!edge.listen || edge.listen->port != port) return Overlap::kNone;
  const std::string& ip = edge.listen->ip;
  const bool named = std::ranges::find(addresses, ip) != addresses.end();
  if (addresses.empty() || std::ranges::any_of(addresses, IsAny) ||
      (named && addresses.size() == 1)) {
    return Overlap::kSame;
  }
  return named || IsAny(ip) ? Overlap::kPartial : Overlap::kNone;
}

// The edge's routes are served on a joined listener too, so its TLS rules must be as strict as the
// edge's.
void ApplyTls(const model::GatewayConfig& edge, bool any_host, v1::ListenerTls& tls) {
  if (any_host) {
    tls.clear_certificates();
    tls.add_certificates(kKeyPair);
  }
  if (!edge.tls->client_cas.empty()) {
    tls.add_client_cas(kClientCas);
    tls.set_client_auth(edge.tls->require_client_certificate
                            ? v1::ListenerTls::CLIENT_AUTH_REQUIRED
                            : v1::ListenerTls::CLIENT_AUTH_OPTIONAL);
  }
  if (edge.tls->only_tls13) tls.set_min_version(v1::ListenerTls::VERSION_1_3);
  tls.set_host_must_match_sni(edge.enforce_sni_check.value &&
                              (any_host || edge.enforce_sni_check.written));
}

void AddSecrets(const model::TlsConfig& tls, Output& output) {
  v1::Secret& pair = *output.Add(kKeyPair).mutable_secret();
  pair.set_certificates(tls.certificates);
  pair.set_private_key(tls.private_key);
  if (!tls.client_cas.empty()) {
    output.Add(kClientCas).mutable_secret()->set_certificates(tls.client_cas);
  }
}

ParentListener AddListener(const model::GatewayConfig& edge, Output& output) {
  v1::Listener& listener = *output.Add(kListener).mutable_listener();
  SetConfigSource("gateway.listen", *listener.mutable_source());
  listener.add_addresses(edge.listen->ip);
  listener.set_port(edge.listen->port);
  listener.set_protocol(edge.tls ? v1::Listener::PROTOCOL_HTTPS : v1::Listener::PROTOCOL_HTTP);
  if (edge.tls) ApplyTls(edge, /*any_host=*/true, *listener.mutable_tls());
  return {.owner = EdgeKey(),
          .name = "gateway.listen",
          .resource = std::string(kListener),
          .published = true,
          .port = edge.listen->port,
          .terminates_tls = edge.tls.has_value(),
          .namespaces = {.from = model::AllowedNamespaces::From::kAll}};
}

using Builtins = std::vector<std::pair<std::string, v1::Rule::Builtin>>;

void AddBuiltins(std::string_view name, int32_t priority, const Builtins& builtins,
                 const std::string& listener, Output& output) {
  if (builtins.empty()) return;
  v1::Route& route = *output.Add(absl::StrCat("ConfigFile/", name)).mutable_route();
  SetConfigSource(name, *route.mutable_source());
  route.set_origin(v1::Route::ORIGIN_CONFIG_FILE);
  route.set_priority(priority);
  route.add_attachments()->set_listener(listener);
  for (const auto& [path, builtin] : builtins) {
    v1::Rule& rule = *route.add_rules();
    rule.set_builtin(builtin);
    for (const char* method : {"GET", "HEAD"}) {
      v1::Match& match = *rule.add_matches();
      match.set_exact_path(path);
      match.set_method(method);
    }
  }
}

// The kubelet must reach the probes whatever is routed. Paths that an application may well have
// for itself are answered only if no route wants them.
void AddProbes(const model::StaticConfig& config, const std::string& listener, Output& output) {
  Builtins reserved;
  Builtins fallback;
  if (const model::ProbesConfig& probes = config.gateway.probes; probes.enabled) {
    reserved = {{probes.liveness_path, v1::Rule::BUILTIN_LIVENESS},
                {probes.readiness_path, v1::Rule::BUILTIN_READINESS},
                {probes.startup_path, v1::Rule::BUILTIN_STARTUP}};
    fallback = {{"/health", v1::Rule::BUILTIN_READINESS},
                {"/healthz", v1::Rule::BUILTIN_READINESS}};
  }
  if (config.observability.metrics_enabled) {
    fallback.emplace_back(config.observability.metrics_path, v1::Rule::BUILTIN_METRICS);
    if (const std::string& prefix = config.gateway.internal_route_prefix; !prefix.empty()) {
      reserved.emplace_back(absl::StrCat("/", prefix, "metrics"), v1::Rule::BUILTIN_METRICS);
    }
  }
  AddBuiltins("reserved-paths", std::numeric_limits<int32_t>::max(), reserved, listener, output);
  AddBuiltins("fallback-paths", std::numeric_limits<int32_t>::min(), fallback, listener, output);
}

void SetTelemetry(const model::ObservabilityConfig& config, v1::Settings& settings) {
  settings.set_omit_route_histograms(!config.route_histograms);
  if (config.access_log) {
    settings.mutable_access_log()->set_format(
        config.json_access_log ? v1::AccessLog::FORMAT_UNSPECIFIED : v1::AccessLog::FORMAT_TEXT);
  }
  if (!config.tracing) return;
  v1::Tracing& tracing = *settings.mutable_tracing();
  tracing.set_endpoint(config.tracing->endpoint);
  if (config.tracing->over_http) tracing.set_protocol(v1::Tracing::PROTOCOL_HTTP);
  tracing.set_sample_ratio(config.tracing->sample_ratio);
  tracing.set_service_name(config.tracing->service_name);
}

void AddSettings(const model::StaticConfig& config, Output& output) {
  const model::GatewayConfig& gateway = config.gateway;
  v1::Settings settings;
  if (gateway.pre_stop_delay) {
    policy::SetDuration(*gateway.pre_stop_delay, *settings.mutable_pre_stop_delay());
  }
  if (gateway.shutdown_timeout) {
    policy::SetDuration(*gateway.shutdown_timeout, *settings.mutable_shutdown_timeout());
  }
  settings.set_max_connections(gateway.max_connections);
  settings.set_max_memory(gateway.max_memory);
  const model::AuthConfig defaults;
  for (const auto header : {&model::AuthConfig::principal_header, &model::AuthConfig::roles_header,
                            &model::AuthConfig::scopes_header}) {
    if (config.auth.*header != defaults.*header) settings.add_identity_headers(config.auth.*header);
  }
  SetTelemetry(config.observability, settings);
  for (const std::string& cidr : config.admin.allowed_networks) settings.add_metrics_clients(cidr);
  if (settings.ByteSizeLong() > 0) *output.Add("settings").mutable_settings() = settings;
}

}  // namespace

bool IsEdgeSocket(const model::GatewayConfig& edge, int port,
                  const std::vector<std::string>& addresses) {
  return Compare(edge, port, addresses) == Overlap::kSame;
}

std::optional<Problem> FindEdgeClash(const model::GatewayConfig& edge, const ListenerGroup& group,
                                     size_t index, v1::Listener::Protocol protocol,
                                     const std::vector<std::string>& addresses) {
  const PlannedListener& plan = group.listeners[index];
  if (protocol == v1::Listener::PROTOCOL_UDP) return std::nullopt;
  const auto clash = [&](std::string_view reason, std::string_view cause,
                         std::string_view fix = "Change the port.") {
    return Problem{std::string(reason),
                   absl::Substitute("spec.listeners[$0]: the config file's gateway.listen has port "
                                    "$1 $2, so this one is not served. $3",
                                    index, plan.port, cause, fix)};
  };
  const Overlap overlap = Compare(edge, plan.port, addresses);
  if (overlap == Overlap::kNone) return std::nullopt;
  if (overlap == Overlap::kPartial) {
    return clash("ListenerConflict", "on some of the same addresses");
  }
  // It would get the edge's routes for its hosts, without the policies of the other listeners.
  if (!group.trusted) {
    return clash("ListenerConflict", "and only the administrator's listeners may join it",
                 absl::StrCat("Change the port, or ask the administrator to add ", group.ns(),
                              " to kubernetes.trusted_namespaces."));
  }
  if (!edge.tls) {
    if (protocol == v1::Listener::PROTOCOL_HTTP) return std::nullopt;
    return clash("ProtocolConflict", "for HTTP");
  }
  if (protocol == v1::Listener::PROTOCOL_TLS && !plan.hostname.empty()) return std::nullopt;
  if (protocol != v1::Listener::PROTOCOL_HTTPS) return clash("ProtocolConflict", "for HTTPS");
  if (plan.client_auth != v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED &&
      (plan.hostname.empty() || !edge.tls->client_cas.empty())) {
    return clash("ListenerConflict", "with its own rules for client certificates");
  }
  return std::nullopt;
}

std::vector<ParentListener> JoinEdge(const model::GatewayConfig& edge, GroupResult& result) {
  std::vector<ParentListener> joined;
  for (v1::Resource& resource : result.output.resources) {
    if (!resource.has_listener() || !resource.listener().dedicated_to().empty()) continue;
    v1::Listener& listener = *resource.mutable_listener();
    if (listener.protocol() == v1::Listener::PROTOCOL_UDP ||
        Compare(edge, static_cast<int>(listener.port()), listener.addresses()) != Overlap::kSame) {
      continue;
    }
    listener.clear_addresses();
    listener.add_addresses(edge.listen->ip);
    if (listener.protocol() == v1::Listener::PROTOCOL_TLS) continue;
    ParentListener& parent =
        *std::ranges::find(result.parent.listeners, resource.name(), &ParentListener::resource);
    if (edge.tls) {
      const bool any_host = listener.hostname().empty();
      // A broken one gets the edge's certificate, so only the lack of routes keeps it closed.
      if (any_host && listener.tls().certificates().empty()) parent.published = false;
      ApplyTls(edge, any_host, *listener.mutable_tls());
    }
    joined.push_back(parent);
  }
  return joined;
}

EdgeResult TranslateEdge(const model::StaticConfig& config, std::vector<ParentListener> joined) {
  EdgeResult result;
  AddSettings(config, result.output);
  const model::GatewayConfig& edge = config.gateway;
  if (!edge.listen) return result;

  if (edge.tls) AddSecrets(*edge.tls, result.output);
  // A socket has one listener for every host. If a Gateway brings it, that stands for the edge's.
  auto any_host = std::ranges::find(joined, "", &ParentListener::hostname);
  if (any_host == joined.end()) {
    any_host = joined.insert(joined.begin(), AddListener(edge, result.output));
  }
  AddProbes(config, any_host->resource, result.output);
  result.parent = Parent{.gateway = EdgeKey(), .listeners = std::move(joined)};
  return result;
}

}  // namespace cuttle::translate
