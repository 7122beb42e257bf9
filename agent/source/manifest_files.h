#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "agent/model/decode.h"

// Finding and reading manifest files. Any thread may call these.
namespace cuttle::source {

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
};

// Told of each folder before it is relied on: for one entry, or with an empty name for all.
using FolderObserver =
    std::function<void(const std::filesystem::path& folder, const std::string& name)>;

// A file stands for itself. A folder stands for the .yaml, .yml and .json files in and below it,
// apart from names that begin with a dot.
Listing ListManifests(const std::vector<std::string>& paths, const FolderObserver& observer = {});

// Not being able to read the file is one more fault.
model::ManifestFile ReadManifests(const std::string& path);

}  // namespace cuttle::source
