#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/source/config_file.h"

namespace cuttle::source {

// Whether `path` gives its content only once, as the pipe of `-c <(...)` does.
bool IsReadOnce(const std::string& path);

// Holds the config that the agent started with, and reports changes to it, and to the files that
// it names, from a thread of its own. Broken files are logged, and change nothing.
class ConfigSource {
 public:
  using OnConfig = std::function<void(const model::ConfigPtr&)>;

  struct Options {
    std::vector<std::string> paths;
    // What the files start from.
    model::StaticConfig defaults;
    // Where the modules are that check its scripts and plugins.
    std::vector<std::string> filter_dirs;
    // Gets each good config before anything is logged about it, so that it can set up the log.
    std::function<void(const model::StaticConfig&)> before_logging;
  };

  // Logs what is wrong with the files, and fails if that is more than warnings.
  static absl::StatusOr<std::unique_ptr<ConfigSource>> Load(Options options);

  [[nodiscard]] const model::ConfigPtr& initial() const { return initial_; }

  // Whether the files are broken now. Any thread may ask.
  [[nodiscard]] bool refused() const { return refused_; }

  // Keys that take effect only at the start keep their first values in what `on_config` gets.
  void Watch(OnConfig on_config);

  // Has every file read again, also the certificates that are not followed. Any thread may call it.
  void Reload() { reload_ = true; }

 private:
  explicit ConfigSource(Options options) : options_(std::move(options)) {}

  void Run(const std::stop_token& stop, const OnConfig& on_config);
  absl::StatusOr<std::string> Read(const std::string& path, bool follow);
  FileContents ReadConfig();
  FileContents ReadNamed();
  // Null if the files are broken.
  std::shared_ptr<model::StaticConfig> ParseAndLog();
  void KeepStartUpKeys(model::StaticConfig& config) const;

  const Options options_;
  model::ConfigPtr initial_;
  // As they were last parsed: the config files, and those that they name and we follow.
  FileContents files_;
  FileContents named_;
  // Those that are read only once.
  std::map<std::string, std::string> pinned_;
  // The config files that were not empty in the last good config.
  std::set<std::string> filled_;
  // Each is warned of once, though its line may move.
  std::set<std::pair<std::string, std::string>> warned_;
  std::atomic<bool> refused_ = false;
  std::atomic<bool> reload_ = false;
  std::jthread thread_;
};

}  // namespace cuttle::source
