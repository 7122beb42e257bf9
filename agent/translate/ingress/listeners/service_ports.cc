#include "agent/translate/ingress/listeners/service_ports.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/model/gateway_parameters.h"
#include "agent/model/static_config.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/policies/layers.h"
#include "agent/translate/ingress/common/service.h"
#include "agent/translate/ingress/listeners/client_settings.h"
#include "agent/translate/ingress/listeners/controller_route.h"
#include "agent/translate/ingress/listeners/listeners.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

// Each listener of an object is compared with each other one.
constexpr size_t kMaxServicePorts = 1024;
constexpr int64_t kDefaultStreamSeconds = 600;

// Which of the two ConfigMaps a derived object comes from.
struct Transport {
  explicit Transport(std::string_view object_name) : udp(object_name.starts_with("udp")) {}

  [[nodiscard]] std::string name() const { return udp ? "udp" : "tcp"; }
  [[nodiscard]] std::string protocol() const { return udp ? "UDP" : "TCP"; }
  [[nodiscard]] model::ObjectKey ConfigMap(View& view) const {
    const model::IngressConfig& config = view.config().ingress;
    const auto& named = udp ? config.udp_services : config.tcp_services;
    return {model::Kind::kConfigMap, named.ns, named.name};
  }

  bool udp;
};

struct PortEntry {
  int port = 0;
  model::ObjectKey service{model::Kind::kService};
  std::string service_port;
  bool expects_proxy_header = false;
  bool sends_proxy_header = false;
};

// An error is a clause.
absl::StatusOr<PortEntry> ParseEntry(Transport transport, const std::string& key,
                                     std::string_view value, View& view) {
  static const LazyRE2 kValue = {
      "([-a-z0-9]{1,63})/([-a-z0-9]{1,63}):([-a-z0-9]{1,63})"
      "(?::((?i)PROXY|))?(?::((?i)PROXY|))?"};
  PortEntry entry;
  if (!absl::SimpleAtoi(key, &entry.port) || entry.port < 1 || entry.port > UINT16_MAX ||
      key != absl::StrCat(entry.port)) {
    return absl::InvalidArgumentError("the key is not a port from 1 to 65535");
  }
  const model::IngressConfig& config = view.config().ingress;
  if (!transport.udp && (entry.port == config.http_port || entry.port == config.https_port)) {
    return absl::InvalidArgumentError("that port is for Ingresses");
  }
  std::string from_client;
  std::string to_backend;
  if (!RE2::FullMatch(absl::StripAsciiWhitespace(value), *kValue, &entry.service.ns,
                      &entry.service.name, &entry.service_port, &from_client, &to_backend)) {
    return absl::InvalidArgumentError("the value is not NAMESPACE/SERVICE:PORT[:PROXY[:PROXY]]");
  }
  // ingress-nginx passes over them for UDP.
  entry.expects_proxy_header = !transport.udp && !from_client.empty();
  entry.sends_proxy_header = !transport.udp && !to_backend.empty();
  return entry;
}

std::optional<int64_t> ReadStreamSeconds(const OptionReader& config) {
  constexpr std::string_view kName = "proxy-stream-timeout";
  static const LazyRE2 kTime = {R"(([1-9]\d{0,8})([smhd]?))"};
  if (!config.Has(kName)) return std::nullopt;
  int64_t count = 0;
  std::string unit;
  if (!RE2::FullMatch(config.Text(kName), *kTime, &count, &unit)) {
    config.BadValue(kName, "a time such as 600s or 2h");
    return std::nullopt;
  }
  return count * (unit == "d" ? 86'400 : unit == "h" ? 3600 : unit == "m" ? 60 : 1);
}

// It reports what is wrong at the port's key in `entries`.
v1::ClientSettings ClientsOf(Transport transport, const PortEntry& entry,
                             const OptionReader& entries, const OptionReader& config) {
  v1::ClientSettings clients;
  if (entry.expects_proxy_header) {
    for (const std::string& range : TrustedProxies(config, entries, absl::StrCat(entry.port))) {
      clients.add_proxy_protocol_from(range);
    }
  }
  // nginx ends a UDP session at its first response, so its default would keep ours far too long.
  if (const std::optional<int64_t> seconds = ReadStreamSeconds(config); seconds && transport.udp) {
    clients.mutable_idle_timeout()->set_seconds(*seconds);
  }
  return clients;
}

// Stands for the administrator, who names a Service and needs no grant for it. The Service is still
// its namespace's, so it may lead only where that namespace may.
model::Object NamerOf(const model::ObjectKey& service, View& view) {
  const model::Object* found = view.Get(service);
  return {.key = service, .origin = found != nullptr ? found->origin : model::Origin::kCluster};
}

// Whether clients can reach this port of the proxies, as far as we can know.
bool IsExposed(Transport transport, int number, View& view) {
  const Options& options = view.options();
  if (options.edge_service.empty()) return true;
  for (const std::string& name :
       {options.edge_service, model::UdpServiceName(options.edge_service)}) {
    const model::Object* service = view.Get({model::Kind::kService, options.own_namespace, name});
    if (service == nullptr) continue;
    for (const model::Port& port : service->as<model::Service>().ports) {
      if (port.number == number && port.protocol == transport.protocol()) return true;
    }
  }
  return false;
}

void SendProxyHeader(const model::Object& route, View& view, RuleForm& rule) {
  rule.layer = policy::EmptyLayer(route);
  policy::AddByField("backendConnection", model::Map({{"proxyProtocol", model::String("v1")}}),
                     rule.layer);
  LayerProblems none;
  ResolveLayer(route, view, rule.layer, none);
}

model::Object Derived(model::Kind kind, std::string name, model::StringMap entries) {
  return {
      .key = {kind, "", std::move(name)}, .generation = 1, .spec = model::Data{std::move(entries)}};
}

}  // namespace

std::vector<model::Object> DeriveServicePorts(View& view) {
  using enum model::Kind;
  std::vector<model::Object> objects;
  for (const Transport transport : {Transport("tcp"), Transport("udp")}) {
    const model::ObjectKey key = transport.ConfigMap(view);
    if (key.name.empty()) continue;
    const model::Object* source = view.Fetch(key);
    if (source == nullptr || source->as<model::Data>().entries.size() > kMaxServicePorts) {
      objects.push_back(Derived(kControllerRoute, transport.name(), {}));
      continue;
    }
    model::StringMap sound;
    for (const auto& [port, value] : source->as<model::Data>().entries) {
      const std::string name = absl::StrCat(transport.name(), "-", port);
      objects.push_back(Derived(kControllerRoute, name, {{port, value}}));
      if (ParseEntry(transport, port, value, view).ok()) sound.emplace(port, value);
    }
    if (!sound.empty()) objects.push_back(Derived(kServicePorts, transport.name(), sound));
  }
  return objects;
}

std::optional<ListenerGroup> PlanServicePorts(const model::ObjectPtr& object, View& view) {
  const Transport transport(object->key.name);
  ListenerGroup group{.object = object,
                      .gateway = object->key,
                      .origin = v1::Route::ORIGIN_INGRESS,
                      .trusted = true,
                      .settings = {.bind_addresses = view.options().bind_addresses}};
  for (const auto& [port, value] : object->as<model::Data>().entries) {
    const absl::StatusOr<PortEntry> entry = ParseEntry(transport, port, value, view);
    if (!entry.ok()) continue;
    std::vector<Note> reported_by_its_route;
    const OptionReader config = ReadControllerConfig(view, reported_by_its_route);
    const OptionReader entries(object.get(), view, reported_by_its_route);
    group.listeners.push_back(
        {.name = port,
         .port = entry->port,
         .protocol_name = transport.protocol(),
         .protocol = transport.udp ? v1::Listener::PROTOCOL_UDP : v1::Listener::PROTOCOL_TCP,
         .clients = ClientsOf(transport, *entry, entries, config).SerializeAsString()});
  }
  return group;
}

RouteResult TranslateServicePortRoute(const model::Object& route, View& view) {
  const Transport transport(route.key.name);
  // Messages name the ConfigMap, which has the entry.
  const model::Object source{.key = transport.ConfigMap(view), .spec = route.spec};
  std::vector<Note> notes;
  const OptionReader entries(&source, view, notes);
  if (entries.all().empty()) {
    const std::string cause =
        absl::StrCat("it is missing, cannot be read or has over ", kMaxServicePorts, " entries");
    const Referrer from{source, "data", "none of its ports is opened"};
    entries.Report(from.Fail(kInvalid, cause, "Create or correct it."), /*closes=*/false);
    return {.status = StatusWith(route, notes)};
  }
  const auto& [port, value] = *entries.all().begin();
  const absl::StatusOr<PortEntry> entry = ParseEntry(transport, port, value, view);
  if (!entry.ok()) entries.Ignored(port, entry.status().message(), "Correct or remove it.");
  const Parent* parent = view.FindParent({model::Kind::kServicePorts, "", transport.name()});
  if (!entry.ok() || parent == nullptr) return {.status = StatusWith(route, notes)};
  const auto listener = std::ranges::find(parent->listeners, port, &ParentListener::name);
  if (listener == parent->listeners.end()) return {.status = StatusWith(route, notes)};

  const OptionReader config = ReadControllerConfig(view, notes);
  ClientsOf(transport, *entry, entries, config);
  if (config.Has("bind-address")) {
    config.NotUnderstood("bind-address", "it is not supported", "Remove it.");
  }
  if (!listener->published) {
    entries.Ignored(port, "another listener has that port", "Choose another port.");
  } else if (!IsExposed(transport, entry->port, view)) {
    const std::string cause =
        absl::StrCat("Service ", view.options().edge_service, " does not have that port yet");
    entries.Report(
        entries.From(port, "no traffic arrives")
            .Fail(kPending, cause, "The operator adds it; without one, add it yourself."),
        /*closes=*/false);
  }

  const model::Object namer = NamerOf(entry->service, view);
  const Referrer from{namer, absl::StrCat("In ", source.key.ToString(), ", data.", port),
                      "its traffic is refused"};
  RouteForm form{.object = route, .traffic = transport.udp ? Traffic::kUdp : Traffic::kTcp};
  RuleForm& rule = form.rules.emplace_back();
  rule.backends.push_back(ServiceBackend(from, entry->service, entry->service_port, view,
                                         rule.unresolved, transport.protocol()));
  if (!transport.udp) {
    rule.rule.mutable_timeouts()->mutable_idle()->set_seconds(
        ReadStreamSeconds(config).value_or(kDefaultStreamSeconds));
  }
  if (entry->sends_proxy_header) SendProxyHeader(route, view, rule);
  for (const Note& note : notes) {
    if (note.closes) rule.invalid.push_back(note.problem);
  }
  return LowerControllerRoute(std::move(form), *parent, {&*listener}, notes, view);
}

}  // namespace cuttle::translate::ingress
