#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "agent/model/decode.h"
#include "cuttle/v1/snapshot.pb.h"

// The files given with -c. docs/cli.md describes their keys.
namespace cuttle::source {

struct KubernetesConfig {
  bool operator==(const KubernetesConfig&) const = default;

  bool enabled = false;
  std::string context;
  std::string gateway_class = "octopus";
  // Sorted, without repeats. Empty: all.
  std::vector<std::string> watch_namespaces;
  bool leader_election = true;
  // Empty: the pod's, or the context's.
  std::string lease_namespace;
  bool terminate_tls = false;
  bool allow_external_names = false;
  std::vector<std::string> status_addresses;
};

struct Config {
  KubernetesConfig kubernetes;
  v1::Settings settings;
};

// What the files held at one moment.
struct ConfigFiles {
  bool operator==(const ConfigFiles&) const = default;

  std::vector<std::pair<std::string, absl::StatusOr<std::string>>> texts;
};

struct ParsedConfig {
  // Of no use if there are faults.
  Config config;
  std::vector<model::Fault> faults;
  // One for each key that has no effect.
  std::vector<model::Fault> warnings;
};

// A folder stands for its config files, in name order.
ConfigFiles ReadConfigFiles(const std::vector<std::string>& paths);

// A key in a later file replaces the same key in an earlier one, or in `defaults`.
ParsedConfig ParseConfig(const ConfigFiles& files, const Config& defaults);

// "250ms", "1h 30m".
absl::StatusOr<absl::Duration> ParseDuration(std::string_view text);

// Holds the config that the agent started with, and reports later changes to its settings from a
// thread of its own. Broken files are logged, and change nothing.
class ConfigSource {
 public:
  using OnSettings = std::function<void(const v1::Settings&)>;

  // Logs what is wrong with the files, and fails if that is more than warnings.
  static absl::StatusOr<std::unique_ptr<ConfigSource>> Load(std::vector<std::string> paths,
                                                            Config defaults);

  [[nodiscard]] const Config& initial() const { return initial_; }

  void Watch(OnSettings on_settings);

 private:
  ConfigSource() = default;

  void Run(const std::stop_token& stop, const OnSettings& on_settings);
  ParsedConfig ParseAndLog();

  std::vector<std::string> paths_;
  Config defaults_;
  Config initial_;
  ConfigFiles files_;
  // Each is warned of once, though its line may move.
  std::set<std::pair<std::string, std::string>> warned_;
  std::jthread thread_;
};

}  // namespace cuttle::source
