#include "agent/source/manifest_files.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/model/object.h"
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

// Not by opening /dev/stdin, which fails for a socket. Parsing refuses what is over the limit.
absl::StatusOr<std::string> ReadStandardInput() {
  std::string text;
  std::array<char, 16384> buffer;
  while (text.size() <= model::kMaxFileBytes) {
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0) return absl::ErrnoToStatus(errno, "cannot read standard input");
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

// Without what people add out of habit, and what the way of matching implies anyway.
std::string Trimmed(std::string_view pattern) {
  while (absl::ConsumePrefix(&pattern, "./") || absl::ConsumePrefix(&pattern, "**/")) {
  }
  absl::ConsumeSuffix(&pattern, "/**");
  absl::ConsumeSuffix(&pattern, "/");
  return std::string(pattern);
}

class Lister {
 public:
  Lister(const std::vector<std::string>& excludes, const FolderObserver& observer)
      : observer_(observer) {
    std::ranges::transform(excludes, std::back_inserter(excludes_), Trimmed);
  }

  void AddRoot(const std::string& path) {
    if (path == kStandardInput) {
      if (seen_.emplace(0, 0).second) listing_.files.push_back({path, path});
      return;
    }
    std::error_code error;
    // The name of a given file counts, so that a pattern can thin out what the shell has expanded.
    const bool folder = fs::is_directory(path, error);
    below_root_ = folder ? (fs::path(path) / "").native().size() : path.rfind('/') + 1;
    if (!folder && Exclude(path)) return;
    Add(path, Follow(fs::current_path(error), path), /*given=*/true);
  }

  Listing Finish() && { return std::move(listing_); }

 private:
  // Returns whether a pattern matches, and then counts the path.
  bool Exclude(const std::string& path) {
    const auto matches = [&](size_t from) {
      return std::ranges::any_of(excludes_, [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), path.c_str() + from, 0) == 0;
      });
    };
    bool excluded = matches(path.starts_with("./") ? 2 : 0) || matches(below_root_);
    for (size_t slash = path.find('/', below_root_); !excluded && slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
      excluded = matches(slash + 1);
    }
    if (excluded) ++listing_.excluded;
    return excluded;
  }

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
      if (name.native().starts_with('.') || Exclude(path / name)) continue;
      if (name == "templates" && names.contains("Chart.yaml")) {
        listing_.chart_templates.push_back(path / name);
        continue;
      }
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
  std::vector<std::string> excludes_;
  // Where, in the paths under the current root, the part below it begins.
  size_t below_root_ = 0;
  std::set<std::pair<uint64_t, uint64_t>> seen_;
  Listing listing_;
};

}  // namespace

Listing ListManifests(const std::vector<std::string>& paths,
                      const std::vector<std::string>& excludes, const FolderObserver& observer) {
  Lister lister(excludes, observer);
  for (const std::string& path : paths) lister.AddRoot(path);
  return std::move(lister).Finish();
}

absl::StatusOr<std::string> ReadManifestText(const std::string& path) {
  if (path != kStandardInput) return ReadFile(path);
  static const auto* const kInput = new absl::StatusOr<std::string>(ReadStandardInput());
  return *kInput;
}

model::ManifestFile DecodeManifestText(const absl::StatusOr<std::string>& text,
                                       const std::string& path) {
  if (text.ok()) return model::DecodeManifests(*text, path);
  return {.faults = {{.file = path, .message = std::string(text.status().message())}},
          .unparsed = true};
}

model::ManifestFile ReadManifests(const std::string& path) {
  return DecodeManifestText(ReadManifestText(path), path);
}

}  // namespace cuttle::source
