#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/model/decode.h"
#include "agent/model/static_config.h"

// The files given with -c. docs/reference/config-file.md describes their keys.
namespace cuttle::source {

// What some files held at one moment, by path.
using FileContents = std::vector<std::pair<std::string, absl::StatusOr<std::string>>>;

// Reads a file that the config names. With `follow`, a change to it is a change to the config.
using FileReader = std::function<absl::StatusOr<std::string>(const std::string& path, bool follow)>;

struct ParsedConfig {
  // Of no use if there are faults.
  model::StaticConfig config;
  // Each in the order of the files and their lines.
  std::vector<model::Fault> faults;
  std::vector<model::Fault> warnings;
};

// The files that `paths` stand for: a folder for its config files, in name order.
FileContents ReadConfigFiles(const std::vector<std::string>& paths, const FileReader& read_file);

// Lays each file over those before it, and the first over `defaults`.
ParsedConfig ParseConfig(const FileContents& files, const model::StaticConfig& defaults,
                         const FileReader& read_file);

}  // namespace cuttle::source
