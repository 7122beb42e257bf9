#include "agent/server/agent.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "agent/console/console.h"
#include "agent/inspect/inspector.h"
#include "agent/inspect/service.h"
#include "agent/publish/embedded.h"
#include "agent/publish/publisher.h"
#include "agent/publish/server.h"
#include "agent/reconcile/reconciler.h"
#include "agent/server/controller.h"
#include "agent/server/metrics.h"
#include "agent/source/config_source.h"
#include "agent/source/manifest_files.h"
#include "agent/source/manifest_source.h"
#include "common/logging.h"
#include "proxy/server/admin.h"
#include "proxy/server/proxy.h"

namespace cuttle::server {
namespace {

using namespace std::chrono_literals;

// As in the Settings message.
constexpr auto kDefaultPreStopDelay = 5s;

// Moves a part that has started into its place, or says which flag it failed on.
template <typename T>
absl::Status Keep(std::string_view flag, absl::StatusOr<T> started, T& place) {
  if (!started.ok()) {
    return {started.status().code(), absl::StrCat(flag, ": ", started.status().message())};
  }
  place = *std::move(started);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<source::ConfigSource>> LoadConfig(const Agent::Options& options) {
  const auto set_up_log = [level = options.log_level,
                           format = options.log_format](const model::StaticConfig& config) {
    const model::ObservabilityConfig& wanted = config.observability;
    CHECK_OK(SetLogLevel(level.empty() ? wanted.log_level : level));
    SetJsonLogs(format.empty() ? wanted.json_logs : format == "json");
  };
  set_up_log(options.defaults);
  return source::ConfigSource::Load({.paths = options.config_paths,
                                     .defaults = options.defaults,
                                     .filter_dirs = options.filter_dirs,
                                     .before_logging = set_up_log});
}

absl::Status CheckInputsCanBeReread(const Agent::Options& options) {
  const bool piped = std::ranges::any_of(options.config_paths, source::IsReadOnce) ||
                     std::ranges::count(options.manifest_paths, source::kStandardInput) > 0;
  if (!piped || !handover::Pending()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "cannot take over: the old process has used up a pipe or standard input. Use files");
}

// The old process still serves the last good content of such a file, and this one has none.
absl::Status CheckNoFileIsRefused(const source::ManifestSource* manifests) {
  if (manifests == nullptr || !handover::Pending()) return absl::OkStatus();
  const std::vector<source::ManifestSource::Refusal> refused = manifests->Refused();
  if (refused.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("cannot take over: ", refused.front().path, " has a fault"));
}

}  // namespace

// Each member is declared after those that it uses. The exception is the reconciler, which calls
// nearly all of them, and so is stopped before any is destroyed.
struct Agent::Parts {
  ~Parts() {
    if (reconciler) reconciler->Stop();
  }

  absl::Status Start(Options options);
  void StartCore(const Options& options, const std::string& own_namespace, bool has_cluster);
  absl::Status StartServers(const Options& options);
  absl::Status StartConsole(const std::string& wanted);
  absl::Status StartFiles(Options& options);
  absl::Status StartAdmin(const Options& options);
  [[nodiscard]] std::vector<v1::Problem> InputProblems() const;

  [[nodiscard]] bool started() const { return proxy ? proxy->started() : publisher->version() > 0; }
  [[nodiscard]] bool ready() const { return (proxy ? proxy->ready() : started()) && !draining; }

  std::atomic<bool> draining = false;
  std::atomic<model::ConfigPtr> current_config;

  inspect::Monitor monitor;
  std::optional<reconcile::Reconciler> reconciler;
  std::optional<publish::Publisher> publisher;
  std::unique_ptr<proxy::Proxy> proxy;
  std::optional<publish::EmbeddedStream> embedded;
  std::unique_ptr<publish::Server> discovery;
  std::unique_ptr<source::ManifestSource> manifests;
  std::optional<Controller> controller;
  std::optional<Metrics> metrics;
  std::unique_ptr<proxy::AdminServer> admin;
  std::unique_ptr<source::ConfigSource> config;
  // Until this is set, the inspector must keep away from the sources.
  std::atomic<bool> assembled = false;
  std::optional<inspect::Inspector> inspector;
  std::unique_ptr<publish::Server> inspect;
  std::unique_ptr<console::LoopbackServer> console;
};

absl::Status Agent::Parts::Start(Options options) {
  ABSL_RETURN_IF_ERROR(CheckInputsCanBeReread(options));
  const bool has_kubeconfig = !options.kubeconfig.empty();
  options.defaults.kubernetes.terminate_tls |= has_kubeconfig;
  ABSL_RETURN_IF_ERROR(Keep("--config", LoadConfig(options), config));
  const model::GatewayConfig& gateway = config->initial()->gateway;
  current_config = config->initial();
  LOG_IF(WARNING, !options.embedded_proxy && options.workers.value_or(gateway.workers) != 0)
      << "--workers and gateway.workers have no effect with --proxy external. Pass --workers to "
         "cuttle-proxy.";

  const model::KubernetesConfig& kubernetes = config->initial()->kubernetes;
  std::optional<kube::Config> cluster;
  if (kubernetes.enabled || has_kubeconfig) {
    ABSL_ASSIGN_OR_RETURN(cluster, kube::FindConfig(options.kubeconfig, kubernetes.context));
  } else if (!options.dedicated_discovery.empty() || !options.edge_service.empty()) {
    return absl::InvalidArgumentError(
        "--dedicated-discovery and --edge-service need a cluster. Pass --kubeconfig, or set "
        "kubernetes.enabled.");
  } else if (options.manifest_paths.empty() && options.objects.empty() && !gateway.listen) {
    LOG(WARNING) << "there is nothing to serve. Pass --manifests, or set gateway.listen or "
                    "kubernetes.enabled.";
  }

  // A kubeconfig's namespace is only where its user happens to work, and earns no trust.
  const std::string own_namespace =
      cluster && cluster->in_pod ? cluster->ns : translate::Options().own_namespace;
  StartCore(options, own_namespace, cluster.has_value());
  ABSL_RETURN_IF_ERROR(StartServers(options));
  // The reconciler is silent until its sources have synced, and by then it must find all in place.
  if (cluster) {
    controller.emplace(
        *std::move(cluster), kubernetes,
        Controller::Options{own_namespace, options.edge_service, options.dedicated_discovery},
        *reconciler, *publisher);
  }
  ABSL_RETURN_IF_ERROR(StartFiles(options));
  ABSL_RETURN_IF_ERROR(CheckNoFileIsRefused(manifests.get()));
  // Only now, so that a process that cannot take over has taken no traffic.
  if (proxy) embedded.emplace(*publisher, *proxy);
  ABSL_RETURN_IF_ERROR(controller ? controller->Start() : absl::OkStatus());
  ABSL_RETURN_IF_ERROR(StartAdmin(options));
  config->Watch([this, ingress_classes = options.ingress_classes](const model::ConfigPtr& changed) {
    current_config = changed;
    if (manifests) manifests->SetIngressClasses({ingress_classes, changed->ingress});
    reconciler->SetConfig(changed);
  });
  assembled = true;
  return absl::OkStatus();
}

void Agent::Parts::StartCore(const Options& options, const std::string& own_namespace,
                             bool has_cluster) {
  const model::KubernetesConfig& kubernetes = config->initial()->kubernetes;
  reconcile::Reconciler::Options core{
      .translation = TranslationOptions(kubernetes, options.filter_dirs),
      .cluster = has_cluster,
      .config = config->initial(),
      .on_batch = std::bind_front(&inspect::Monitor::OnBatch, &monitor),
      .on_resources =
          [this](auto changes) {
            if (controller) controller->OnResources(changes);
            publisher->Publish(std::move(changes));
          },
  };
  core.translation.bind_addresses = options.bind_addresses;
  core.translation.ingress_classes = options.ingress_classes;
  core.translation.own_namespace = own_namespace;
  core.translation.edge_service = options.edge_service;
  core.translation.dedicated_gateways = !options.dedicated_discovery.empty();
  if (core.cluster) {
    if (kubernetes.status_addresses.empty() && options.edge_service.empty()) {
      core.translation.status_addresses = HostAddresses();
    }
    core.on_statuses = [this](const auto& changes) { controller->OnStatuses(changes); };
    core.on_references = [this](const auto& changes) { controller->OnReferences(changes); };
    core.on_check = [this](auto check) { controller->OnCheck(std::move(check)); };
  }
  reconciler.emplace(std::move(core));
  publisher.emplace(publish::Publisher::Options{
      .on_ack = std::bind_front(&reconcile::Reconciler::Acknowledge, &*reconciler),
      .on_disconnect =
          [this](uint64_t stream) {
            reconciler->ForgetProxy(stream);
            monitor.OnDisconnect(stream);
          },
      .on_message = std::bind_front(&inspect::Monitor::OnMessage, &monitor),
  });
  inspector.emplace(*publisher, monitor, std::bind_front(&Parts::InputProblems, this));
}

absl::Status Agent::Parts::StartServers(const Options& options) {
  using publish::Server;
  ABSL_RETURN_IF_ERROR(Keep("--inspect", inspect::Serve(options.inspect, *inspector), inspect));
  LOG(INFO) << "inspect listening on " << inspect->address();
  ABSL_RETURN_IF_ERROR(StartConsole(options.console));

  if (!options.tls_dir.empty()) {
    ABSL_RETURN_IF_ERROR(
        Keep("discovery", Server::StartDiscovery(options.discovery, options.tls_dir, *publisher),
             discovery));
    LOG(INFO) << "discovery listening on " << discovery->address();
  }

  if (options.embedded_proxy) {
    const proxy::Proxy::Options chosen{
        .workers = options.workers.value_or(config->initial()->gateway.workers),
        .filter_dirs = options.filter_dirs,
        .needs_every_port = !config->initial()->kubernetes.enabled && options.kubeconfig.empty(),
    };
    ABSL_RETURN_IF_ERROR(Keep("the proxy", proxy::Proxy::Start(chosen), proxy));
  }
  return absl::OkStatus();
}

absl::Status Agent::Parts::StartConsole(const std::string& wanted) {
  if (wanted == "off") return absl::OkStatus();
  const std::string address = wanted.empty() ? kDefaultConsole : wanted;
  absl::Status status = Keep("--console", console::Serve(address, *inspector), console);
  if (status.ok()) {
    LOG(INFO) << "console listening on " << address.substr(0, address.rfind(':') + 1)
              << console->port();
  } else if (wanted.empty()) {
    // Nobody asked for it, so it must not keep a second agent on this machine from starting.
    LOG(INFO) << "going without a console. " << status.message();
    return absl::OkStatus();
  }
  return status;
}

absl::Status Agent::Parts::StartFiles(Options& options) {
  reconciler->Post(model::Origin::kFile, std::move(options.objects));
  if (options.manifest_paths.empty()) {
    reconciler->Synced(model::Origin::kFile);
    return absl::OkStatus();
  }
  return Keep("--manifests",
              source::ManifestSource::Start({options.manifest_paths,
                                             options.manifest_excludes,
                                             config->initial()->kubernetes.gateway_class,
                                             {options.ingress_classes, config->initial()->ingress}},
                                            *reconciler),
              manifests);
}

absl::Status Agent::Parts::StartAdmin(const Options& options) {
  metrics.emplace(*publisher, controller ? &*controller : nullptr, options.restarts);
  proxy::AdminServer::Options served{
      .address = options.admin,
      .started =
          [this, wait = std::chrono::seconds(options.startup_seconds),
           since = std::chrono::steady_clock::time_point::max()]() mutable {
            if (!started()) return false;
            const auto now = std::chrono::steady_clock::now();
            since = std::min(since, now);
            return now - since >= wait;
          },
      .ready = [this] { return ready(); },
      .metrics = {&*metrics, &monitor},
      .proxy = proxy.get(),
      .metrics_clients = [this] { return current_config.load()->admin.allowed_networks; },
      .metrics_token_file = options.metrics_token_file,
  };
  absl::Status status = Keep("--admin", proxy::AdminServer::Start(std::move(served)), admin);
  LOG_IF(INFO, status.ok()) << "admin listening on " << admin->address();
  return status;
}

std::vector<v1::Problem> Agent::Parts::InputProblems() const {
  std::vector<v1::Problem> problems;
  if (!assembled) return problems;
  const auto add = [&problems](std::string_view kind, std::string_view name,
                               std::string_view reason, std::string_view message) {
    v1::Problem& problem = problems.emplace_back();
    problem.mutable_object()->set_kind(kind);
    problem.mutable_object()->set_name(name);
    problem.set_reason(reason);
    problem.set_message(message);
  };
  constexpr std::string_view kRefused =
      "It has a fault, so only its last good content is served. The agent's log and cuttle "
      "validate say where.";
  constexpr std::string_view kHoldsBack =
      "It has a fault and may hold a policy that protects routes, so no new route is served. "
      "Repair it, remove it, or leave it out with --exclude. The agent's log and cuttle validate "
      "say where.";
  if (config->refused()) add("ConfigFile", "", "Refused", kRefused);
  if (manifests) {
    for (const auto& [path, holds_back] : manifests->Refused()) {
      add("File", path, "Refused", holds_back ? kHoldsBack : kRefused);
    }
  }
  if (controller) std::ranges::move(controller->Problems(), std::back_inserter(problems));
  return problems;
}

Agent::Agent() : parts_(std::make_unique<Parts>()) {}

Agent::~Agent() = default;

absl::StatusOr<std::unique_ptr<Agent>> Agent::Start(Options options) {
  std::unique_ptr<Agent> agent(new Agent);
  ABSL_RETURN_IF_ERROR(agent->parts_->Start(std::move(options)));
  return agent;
}

absl::StatusOr<v1::Explanation> Agent::ExplainOffline(Options options,
                                                      const v1::ExplainRequest& request) {
  // Only the lines that say why a file is refused.
  options.log_level = "error";
  options.log_format = "text";
  Parts parts;
  ABSL_ASSIGN_OR_RETURN(parts.config, LoadConfig(options));
  parts.StartCore(options, translate::Options().own_namespace, /*has_cluster=*/false);
  ABSL_RETURN_IF_ERROR(parts.StartFiles(options));
  while (!parts.started()) {
    // A running agent would wait for the file to be repaired.
    if (parts.manifests && std::ranges::any_of(parts.manifests->Refused(),
                                               &source::ManifestSource::Refusal::holds_back)) {
      return absl::FailedPreconditionError("an agent would serve nothing from these files");
    }
    std::this_thread::sleep_for(1ms);
  }
  // It validates filters, and the inspector is about to run one.
  parts.reconciler->Stop();
  return inspect::Inspector(*parts.publisher, parts.monitor, /*check_inputs=*/nullptr)
      .Explain(request);
}

Daemon Agent::AsDaemon() {
  Parts& parts = *parts_;
  Daemon daemon{
      .started = [&parts] { return parts.started(); },
      .ready = [&parts] { return parts.ready(); },
      .reload =
          [&parts] {
            parts.config->Reload();
            if (parts.manifests) parts.manifests->Reload();
          },
      .drain = std::bind_front(&Agent::Drain, this),
  };
  if (parts.proxy) {
    daemon.obstacle = [&parts] { return parts.proxy->obstacle(); };
    daemon.with_sockets = std::bind_front(&proxy::Proxy::WithSockets, parts.proxy.get());
  }
  return daemon;
}

void Agent::Drain(bool replaced) {
  parts_->draining = !replaced;
  if (parts_->proxy) {
    parts_->proxy->Drain(replaced);
  } else if (!replaced && parts_->publisher->proxies() > 0) {
    // A proxy in our pod got the same signal, and routes new requests for this long yet.
    std::this_thread::sleep_for(
        parts_->current_config.load()->gateway.pre_stop_delay.value_or(kDefaultPreStopDelay));
  }
}

bool Agent::ready() const { return parts_->ready(); }

translate::Options TranslationOptions(const model::KubernetesConfig& config,
                                      std::vector<std::string> filter_dirs) {
  return {
      .gateway_class = config.gateway_class,
      .terminate_tls = config.terminate_tls,
      .allow_external_names = config.allow_external_names,
      .watch_namespaces = config.watch_namespaces,
      .status_addresses = config.status_addresses,
      .filter_dirs = std::move(filter_dirs),
  };
}

}  // namespace cuttle::server
