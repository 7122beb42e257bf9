#include "agent/source/config_file.h"

#include <arpa/inet.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/document.h"
#include "common/backoff.h"
#include "common/file.h"

namespace cuttle::source {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using model::Node;

// The files are small and seldom change, and reading them sees through any way of replacing them.
constexpr auto kPollInterval = 500ms;
constexpr absl::Duration kMaxDuration = absl::Hours(24);

bool IsLabel(std::string_view text) {
  const auto fits = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-';
  };
  return !text.empty() && text.size() <= 63 && std::ranges::all_of(text, fits) &&
         text.front() != '-' && text.back() != '-';
}

bool IsName(std::string_view text) {
  const std::vector<std::string_view> labels = absl::StrSplit(text, '.');
  return text.size() <= 253 && std::ranges::all_of(labels, IsLabel);
}

bool IsHost(std::string_view text) {
  in6_addr address{};
  return IsName(text) || inet_pton(AF_INET6, std::string(text).c_str(), &address) == 1;
}

// What a string must be, and how to say so.
struct Form {
  bool (*fits)(std::string_view);
  std::string_view description;
};

constexpr Form kAnyText = {[](std::string_view) { return true; }, "a string"};
constexpr Form kNamespace = {IsLabel, "a namespace: lower-case letters, digits and '-'"};
constexpr Form kObjectName = {IsName, "an object's name: lower-case letters, digits, '-' and '.'"};
constexpr Form kHost = {IsHost, "an IP address or a lower-case host name"};

// Reads one file into the result.
class Parser {
 public:
  Parser(std::string file, ParsedConfig& result) : file_(std::move(file)), result_(result) {}

  void Parse(const absl::StatusOr<std::string>& text) {
    if (!text.ok()) return Fail(0, text.status().message());
    if (file_.ends_with(".toml")) return Fail(0, "TOML is not supported. Use YAML or JSON.");
    const absl::StatusOr<std::vector<Node>> documents = model::ParseDocuments(*text);
    if (!documents.ok()) {
      const std::pair<std::string_view, std::string_view> parts =
          absl::StrSplit(documents.status().message(), absl::MaxSplits(": ", 1));
      int line = 0;
      return absl::SimpleAtoi(parts.first, &line) ? Fail(line, parts.second)
                                                  : Fail(0, documents.status().message());
    }
    if (documents->empty()) return;
    const Node& root = documents->front();
    if (root.Find("apiVersion") != nullptr && root.Find("kind") != nullptr) {
      return Fail(root.line, "this is a manifest, not a config file. Pass it with --manifests.");
    }
    if (documents->size() > 1) return Fail((*documents)[1].line, "a config file is one document");
    if (!IsMap(root)) return;
    for (const Node& section : root.children) ParseSection(section);
  }

 private:
  void ParseSection(const Node& section) {
    field_ = section.key;
    const bool is_gateway = section.key == "gateway";
    if (!is_gateway && section.key != "kubernetes") return Ignore(section);
    if (section.is_null() || !IsMap(section)) return;
    for (const Node& value : section.children) {
      field_ = absl::StrCat(section.key, ".", value.key);
      if (value.is_null()) continue;
      is_gateway ? ParseGateway(value) : ParseKubernetes(value);
    }
  }

  void ParseGateway(const Node& value) {
    v1::Settings& settings = result_.config.settings;
    if (value.key == "pre_stop_delay") return Read(value, *settings.mutable_pre_stop_delay());
    if (value.key == "shutdown_timeout") return Read(value, *settings.mutable_shutdown_timeout());
    if (value.key != "max_connections") return Ignore(value);
    if (value.type != Node::Type::kInteger || value.integer() < 0 || value.integer() > INT32_MAX) {
      return Fail(value.line, "must be a whole number, or 0 for as many as descriptors allow");
    }
    settings.set_max_connections(value.integer());
  }

  void ParseKubernetes(const Node& value) {
    KubernetesConfig& config = result_.config.kubernetes;
    const std::string& key = value.key;
    if (key == "enabled") return Read(value, config.enabled);
    if (key == "context") return Read(value, kAnyText, config.context);
    if (key == "gateway_class") return Read(value, kObjectName, config.gateway_class);
    if (key == "watch_namespaces") return Read(value, kNamespace, config.watch_namespaces);
    if (key == "leader_election") return Read(value, config.leader_election);
    if (key == "lease_namespace") return Read(value, kNamespace, config.lease_namespace);
    if (key == "terminate_tls") return Read(value, config.terminate_tls);
    if (key == "allow_external_names") return Read(value, config.allow_external_names);
    if (key == "status_addresses") return Read(value, kHost, config.status_addresses);
    Ignore(value);
  }

  void Read(const Node& value, bool& out) {
    if (value.type != Node::Type::kBool) return Fail(value.line, "must be true or false");
    out = value.is_true();
  }

  void Read(const Node& value, const Form& form, std::string& out) {
    if (value.type != Node::Type::kString || !form.fits(value.text)) {
      return Fail(value.line, absl::StrCat("must be ", form.description));
    }
    out = value.text;
  }

  void Read(const Node& value, const Form& form, std::vector<std::string>& out) {
    if (value.type != Node::Type::kList) return Fail(value.line, "must be a list, such as [a, b]");
    std::set<std::string> items;
    for (const Node& child : value.children) {
      std::string item;
      Read(child, form, item);
      items.insert(std::move(item));
    }
    out.assign(items.begin(), items.end());
  }

  void Read(const Node& value, google::protobuf::Duration& out) {
    absl::StatusOr<absl::Duration> duration = ParseDuration(value.text);
    if (!duration.ok()) return Fail(value.line, duration.status().message());
    absl::Duration rest;
    out.set_seconds(absl::IDivDuration(*duration, absl::Seconds(1), &rest));
    out.set_nanos(static_cast<int32_t>(absl::ToInt64Nanoseconds(rest)));
  }

  bool IsMap(const Node& node) {
    if (node.type != Node::Type::kMap) Fail(node.line, "must be a map of keys to values");
    return node.type == Node::Type::kMap;
  }

  void Ignore(const Node& value) {
    result_.warnings.push_back({.file = file_,
                                .line = value.line,
                                .field = field_,
                                .message = "has no effect: Cuttle does not read this key"});
  }

  void Fail(int line, std::string_view message) {
    result_.faults.push_back(
        {.file = file_, .line = line, .field = field_, .message = std::string(message)});
  }

  const std::string file_;
  ParsedConfig& result_;
  std::string field_;
};

bool IsConfigFile(const fs::path& path) {
  const std::string extension = path.extension();
  return !path.filename().native().starts_with('.') &&
         (extension == ".yaml" || extension == ".yml" || extension == ".json" ||
          extension == ".toml");
}

}  // namespace

absl::StatusOr<absl::Duration> ParseDuration(std::string_view text) {
  absl::Duration duration;
  if (!absl::ParseDuration(absl::StrReplaceAll(text, {{" ", ""}}), &duration) ||
      duration < absl::ZeroDuration() || duration > kMaxDuration) {
    return absl::InvalidArgumentError("must be a duration of at most 24h, such as 250ms or 1m 30s");
  }
  return duration;
}

ConfigFiles ReadConfigFiles(const std::vector<std::string>& paths) {
  ConfigFiles files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      files.texts.emplace_back(path, ReadFile(path));
      continue;
    }
    std::set<fs::path> names;
    for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
      if (IsConfigFile(entry->path())) names.insert(entry->path());
    }
    if (error) files.texts.emplace_back(path, absl::UnavailableError(error.message()));
    for (const fs::path& name : names) files.texts.emplace_back(name, ReadFile(name));
  }
  return files;
}

ParsedConfig ParseConfig(const ConfigFiles& files, const Config& defaults) {
  ParsedConfig result{.config = defaults};
  for (const auto& [file, text] : files.texts) Parser(file, result).Parse(text);
  return result;
}

absl::StatusOr<std::unique_ptr<ConfigSource>> ConfigSource::Load(std::vector<std::string> paths,
                                                                 Config defaults) {
  std::unique_ptr<ConfigSource> source(new ConfigSource);
  source->paths_ = std::move(paths);
  source->defaults_ = std::move(defaults);
  source->files_ = ReadConfigFiles(source->paths_);
  ParsedConfig parsed = source->ParseAndLog();
  if (!parsed.faults.empty())
    return absl::InvalidArgumentError("cannot start with a broken config");
  source->initial_ = std::move(parsed.config);
  return source;
}

void ConfigSource::Watch(OnSettings on_settings) {
  if (paths_.empty()) return;
  thread_ = std::jthread([this, on_settings = std::move(on_settings)](const std::stop_token& stop) {
    Run(stop, on_settings);
  });
}

void ConfigSource::Run(const std::stop_token& stop, const OnSettings& on_settings) {
  ConfigFiles previous = files_;
  while (SleepFor(kPollInterval, stop)) {
    const ConfigFiles current = ReadConfigFiles(paths_);
    // A file that reads the same twice is not one that is being written.
    if (std::exchange(previous, current) != current || current == files_) continue;
    files_ = current;

    const ParsedConfig parsed = ParseAndLog();
    if (!parsed.faults.empty()) {
      LOG(ERROR) << "the last good config stays in force";
      continue;
    }
    LOG_IF(WARNING, parsed.config.kubernetes != initial_.kubernetes)
        << "the change to the config's kubernetes section takes effect only after a restart";
    on_settings(parsed.config.settings);
    LOG(INFO) << "reloaded the config";
  }
}

ParsedConfig ConfigSource::ParseAndLog() {
  ParsedConfig parsed = ParseConfig(files_, defaults_);
  for (const model::Fault& warning : parsed.warnings) {
    LOG_IF(WARNING, warned_.emplace(warning.file, warning.field).second) << warning.ToString();
  }
  for (const model::Fault& fault : parsed.faults) LOG(ERROR) << fault.ToString();
  return parsed;
}

}  // namespace cuttle::source
