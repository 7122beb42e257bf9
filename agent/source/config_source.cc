#include "agent/source/config_source.h"

#include <chrono>
#include <filesystem>

#include "absl/log/log.h"
#include "agent/policy/config_check.h"
#include "common/backoff.h"
#include "common/file.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;

// The files are small and seldom change, and reading them sees through any way of replacing them.
constexpr auto kPollInterval = 250ms;

}  // namespace

bool IsReadOnce(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_other(path, error);
}

absl::StatusOr<std::unique_ptr<ConfigSource>> ConfigSource::Load(Options options) {
  std::unique_ptr<ConfigSource> source(new ConfigSource(std::move(options)));
  source->files_ = source->ReadConfig();
  source->initial_ = source->ParseAndLog();
  if (!source->initial_) return absl::InvalidArgumentError("cannot start with a broken config");
  return source;
}

void ConfigSource::Watch(OnConfig on_config) {
  if (options_.paths.empty()) return;
  thread_ = std::jthread([this, on_config = std::move(on_config)](const std::stop_token& stop) {
    Run(stop, on_config);
  });
}

void ConfigSource::Run(const std::stop_token& stop, const OnConfig& on_config) {
  std::pair previous(files_, named_);
  while (SleepFor(kPollInterval, stop)) {
    const std::pair current(ReadConfig(), ReadNamed());
    // A file that reads the same twice is not one that is being written.
    if (std::exchange(previous, current) != current) continue;
    if (reload_.exchange(false)) {
      std::erase_if(pinned_, [](const auto& entry) { return !IsReadOnce(entry.first); });
    } else if (current.first == files_ && current.second == named_) {
      continue;
    }
    files_ = current.first;

    const std::shared_ptr<model::StaticConfig> config = ParseAndLog();
    refused_ = config == nullptr;
    if (!config) {
      LOG(ERROR) << "the last good config stays in force";
      continue;
    }
    KeepStartUpKeys(*config);
    on_config(config);
    LOG(INFO) << "reloaded the config";
  }
}

absl::StatusOr<std::string> ConfigSource::Read(const std::string& path, bool follow) {
  const bool once = !follow || IsReadOnce(path);
  if (const auto pinned = pinned_.find(path); once && pinned != pinned_.end())
    return pinned->second;
  absl::StatusOr<std::string> content = ReadFile(path);
  if (once && content.ok()) pinned_[path] = *content;
  return content;
}

FileContents ConfigSource::ReadConfig() {
  return ReadConfigFiles(options_.paths, std::bind_front(&ConfigSource::Read, this));
}

FileContents ConfigSource::ReadNamed() {
  FileContents contents;
  for (const auto& [path, old] : named_) contents.emplace_back(path, Read(path, /*follow=*/true));
  return contents;
}

std::shared_ptr<model::StaticConfig> ConfigSource::ParseAndLog() {
  named_.clear();
  ParsedConfig parsed =
      ParseConfig(files_, options_.defaults, [this](const std::string& path, bool follow) {
        absl::StatusOr<std::string> content = Read(path, follow);
        if (follow) named_.emplace_back(path, content);
        return content;
      });
  std::set<std::string> filled;
  for (const auto& [path, content] : files_) {
    if (!content.ok()) continue;
    if (!content->empty()) {
      filled.insert(path);
    } else if (filled_.contains(path)) {
      // As a redirection leaves it while its command runs, or has failed.
      parsed.faults.push_back(
          {.file = path, .message = "has become empty. If that is meant, write a comment in it."});
    }
  }
  if (files_.empty() && !filled_.empty()) {
    parsed.faults.push_back({.file = options_.paths[0], .message = "has no config file left."});
  }
  if (parsed.faults.empty())
    parsed.faults = policy::CheckConfig(parsed.config, options_.filter_dirs);
  if (parsed.faults.empty()) options_.before_logging(parsed.config);

  for (const model::Fault& warning : parsed.warnings) {
    LOG_IF(WARNING, warned_.emplace(warning.file, warning.field).second) << warning.ToString();
  }
  for (const model::Fault& fault : parsed.faults) LOG(ERROR) << fault.ToString();
  if (!parsed.faults.empty()) return nullptr;
  filled_ = std::move(filled);
  return std::make_shared<model::StaticConfig>(std::move(parsed.config));
}

void ConfigSource::KeepStartUpKeys(model::StaticConfig& config) const {
  const auto keep = [](std::string_view key, auto& value, const auto& first) {
    LOG_IF(WARNING, value != first)
        << "the change to " << key << " takes effect only after a restart";
    value = first;
  };
  keep("gateway.workers", config.gateway.workers, initial_->gateway.workers);
  model::KubernetesConfig& now = config.kubernetes;
  const model::KubernetesConfig& first = initial_->kubernetes;
  keep("kubernetes.enabled", now.enabled, first.enabled);
  keep("kubernetes.context", now.context, first.context);
  keep("kubernetes.gateway_class", now.gateway_class, first.gateway_class);
  keep("kubernetes.watch_namespaces", now.watch_namespaces, first.watch_namespaces);
  keep("kubernetes.leader_election", now.leader_election, first.leader_election);
  keep("kubernetes.lease_namespace", now.lease_namespace, first.lease_namespace);
  keep("kubernetes.terminate_tls", now.terminate_tls, first.terminate_tls);
  keep("kubernetes.allow_external_names", now.allow_external_names, first.allow_external_names);
  keep("kubernetes.status_addresses", now.status_addresses, first.status_addresses);
}

}  // namespace cuttle::source
