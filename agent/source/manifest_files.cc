#include "agent/source/manifest_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/file.h"

namespace cuttle::source {
namespace {

namespace fs = std::filesystem;

// As many as Linux follows.
constexpr int kMaxLinks = 40;

bool IsManifestName(const fs::path& name) {
  const std::string extension = absl::AsciiStrToLower(name.extension().native());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

class Lister {
 public:
  explicit Lister(const FolderObserver& observer) : observer_(observer) {}

  void AddRoot(const std::string& path) {
    std::error_code error;
    Add(path, Follow(fs::current_path(error), path), /*given=*/true);
  }

  Listing Finish() && { return std::move(listing_); }

 private:
  // Resolves `path` a step at a time, because a change to any step changes what it means: that is
  // how a ConfigMap's mount is updated.
  fs::path Follow(fs::path at, const fs::path& path) {
    int links = 0;
    return Follow(std::move(at), path, links);
  }

  // `links` counts all on the way, and not the depth: a link can name itself more than once.
  fs::path Follow(fs::path at, const fs::path& path, int& links) {
    for (const fs::path& step : path) {
      if (step.empty() || step == ".") continue;
      if (step.is_absolute() || step == "..") {
        at = step.is_absolute() ? step : at.parent_path();
        continue;
      }
      if (observer_) observer_(at, step);
      std::error_code not_a_link;
      const fs::path target = fs::read_symlink(at / step, not_a_link);
      at = not_a_link || ++links > kMaxLinks ? at / step : Follow(at, target, links);
    }
    return at;
  }

  void Add(const fs::path& path, const fs::path& real_path, bool given) {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) {
      if (errno != ENOENT && errno != ENOTDIR) {
        Unreadable(path, {errno, std::generic_category()});
      } else if (given) {
        listing_.missing.push_back(path);
      }
      return;
    }
    const bool folder = S_ISDIR(info.st_mode);
    if (!folder && !given && !(S_ISREG(info.st_mode) && IsManifestName(path))) return;
    if (!seen_.emplace(info.st_dev, info.st_ino).second) return;
    if (folder) {
      AddFolder(path, real_path);
    } else {
      const int64_t changed = info.st_ctim.tv_sec * int64_t{1'000'000'000} + info.st_ctim.tv_nsec;
      listing_.files.push_back(
          {path, real_path, {info.st_dev, info.st_ino, info.st_size, changed}});
    }
  }

  void AddFolder(const fs::path& path, const fs::path& real_path) {
    if (observer_) observer_(real_path, "");
    std::set<fs::path> names;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      names.insert(entry->path().filename());
    }
    if (error) Unreadable(path, error);
    for (const fs::path& name : names) {
      if (name.native().starts_with('.')) continue;
      std::error_code not_a_link;
      const fs::path target = fs::read_symlink(real_path / name, not_a_link);
      Add(path / name, not_a_link ? real_path / name : Follow(real_path, target), /*given=*/false);
    }
  }

  void Unreadable(const fs::path& path, std::error_code error) {
    listing_.unreadable.push_back(
        {.file = path, .message = absl::StrCat("cannot be read: ", error.message(), ".")});
  }

  const FolderObserver& observer_;
  std::set<std::pair<uint64_t, uint64_t>> seen_;
  Listing listing_;
};

}  // namespace

Listing ListManifests(const std::vector<std::string>& paths, const FolderObserver& observer) {
  Lister lister(observer);
  for (const std::string& path : paths) lister.AddRoot(path);
  return std::move(lister).Finish();
}

model::ManifestFile ReadManifests(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (text.ok()) return model::DecodeManifests(*text, path);
  return {.faults = {{.file = path, .message = std::string(text.status().message())}}};
}

}  // namespace cuttle::source
