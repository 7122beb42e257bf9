#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/model/decode.h"

// Finding and reading manifest files. Any thread may call these.
namespace cuttle::source {

// As a path, standard input. It is read once.
inline constexpr std::string_view kStandardInput = "-";

// Differs when a file has been written or replaced.
struct FileStamp {
  bool operator==(const FileStamp&) const = default;

  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t changed_ns = 0;
};

struct ListedFile {
  // As the user would write it.
  std::string path;
  // With symbolic links followed.
  std::string real_path;
  FileStamp stamp;
};

struct Listing {
  // In the order of the paths, and within a folder by name. Each file is listed once.
  std::vector<ListedFile> files;
  // Paths that were given and do not exist.
  std::vector<std::string> missing;
  // Paths that could not be looked at or into.
  std::vector<model::Fault> unreadable;
  // The `templates` folders of Helm charts, whose files are not manifests until they are rendered.
  std::vector<std::string> chart_templates;
  // How many files and folders were left out by a pattern.
  int excluded = 0;
};

// Told of each folder before it is relied on: for one entry, or with an empty name for all.
using FolderObserver =
    std::function<void(const std::filesystem::path& folder, const std::string& name)>;

// A file stands for itself. A folder stands for the .yaml, .yml and .json files in and below it,
// apart from names that begin with a dot.
//
// `excludes` are shell patterns, whose `*` also matches a slash. One leaves out a file or folder if
// it matches the path as it is written, or the path's last names below the given folder.
Listing ListManifests(const std::vector<std::string>& paths,
                      const std::vector<std::string>& excludes = {},
                      const FolderObserver& observer = {});

// The content of a listed file.
absl::StatusOr<std::string> ReadManifestText(const std::string& path);

// Not being able to read the file is one more fault.
model::ManifestFile DecodeManifestText(const absl::StatusOr<std::string>& text,
                                       const std::string& path);
// Both steps.
model::ManifestFile ReadManifests(const std::string& path);

}  // namespace cuttle::source
