#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/model/static_config.h"
#include "agent/source/event.h"
#include "agent/translate/core/options.h"
#include "common/daemon.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::server {

inline constexpr const char* kDefaultConsole = "127.0.0.1:9906";

// A running agent: its sources, reconciler, publisher and ports, and the embedded proxy if there is
// one. It belongs to the main thread.
class Agent {
 public:
  struct Options {
    std::vector<std::string> config_paths;
    std::vector<std::string> manifest_paths;
    std::vector<std::string> manifest_excludes;
    std::string kubeconfig;
    bool embedded_proxy = true;
    std::vector<std::string> filter_dirs;
    // If there are any, they replace the config files' classes of Ingresses.
    std::vector<std::string> ingress_classes;
    // These three beat the config files, unless they are unset.
    std::optional<int> workers;
    std::string log_level;
    std::string log_format;
    // Empty: no discovery service.
    std::string tls_dir;
    std::string admin = "127.0.0.1:9901";
    // Empty: /metrics asks for no token.
    std::string metrics_token_file;
    std::string inspect = "127.0.0.1:9902";
    // "off" for none. Empty: kDefaultConsole, if that is free.
    std::string console;
    std::string discovery = "127.0.0.1:9903";
    // Empty: no Gateway can be dedicated.
    std::string dedicated_discovery;
    // In our own namespace. Empty: clients reach the shared proxies directly.
    std::string edge_service;
    // How long /startupz still fails after the first snapshot.
    int startup_seconds = 0;
    // How many agents the supervisor has run before this one.
    int restarts = 0;

    // What the config files start from.
    model::StaticConfig defaults;
    // Served as if they were in a manifest file.
    std::vector<source::Event> objects;
    // Where Gateways that name no address listen. Empty: everywhere.
    std::vector<std::string> bind_addresses;
  };

  static absl::StatusOr<std::unique_ptr<Agent>> Start(Options options);
  ~Agent();

  // Answers from the first snapshot of the files in `options`. It opens no port and no cluster.
  static absl::StatusOr<v1::Explanation> ExplainOffline(Options options,
                                                        const v1::ExplainRequest& request);

  // Fails readiness, and returns when the proxy that depends on us has had its time to finish.
  // `replaced` is as for Daemon::drain.
  void Drain(bool replaced);

  // Valid for as long as this agent.
  Daemon AsDaemon();

  // What /readyz says.
  [[nodiscard]] bool ready() const;

 private:
  struct Parts;

  Agent();

  std::unique_ptr<Parts> parts_;
};

translate::Options TranslationOptions(const model::KubernetesConfig& config,
                                      std::vector<std::string> filter_dirs);

}  // namespace cuttle::server
