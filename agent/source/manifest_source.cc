#include "agent/source/manifest_source.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/model/object.h"
#include "agent/source/folder_watch.h"
#include "agent/source/manifest_files.h"
#include "common/file.h"

namespace cuttle::source {
namespace {

using Clock = std::chrono::steady_clock;
using model::ObjectKey;

// For the mounts that inotify says nothing about.
constexpr std::chrono::milliseconds kRescanInterval(5000);
constexpr size_t kMaxFaultsLogged = 20;

struct File {
  // Of the content that was last read, good or not.
  std::optional<FileStamp> stamp;
  // The last good content.
  std::vector<model::ObjectPtr> objects;
  std::optional<Clock::time_point> missing_since;
  // It has never been good, and may hold what protects the routes of other files.
  bool may_guard = false;
};

// It goes by the text, since a file with a fault may have no objects to look at.
bool MayGuard(const ListedFile& listed) {
  if (std::cmp_greater(listed.stamp.size, model::kMaxFileBytes)) return true;
  absl::StatusOr<std::string> text = ReadFile(listed.path);
  if (!text.ok()) return true;
  std::erase(*text, '\0');  // UTF-16.
  absl::AsciiStrToLower(&*text);
  return absl::StrContains(*text, "trafficpolicy") || absl::StrContains(*text, "octopuspolicy") ||
         absl::StrContains(*text, "octopusgateway");
}

}  // namespace

class ManifestSource::Watcher {
 public:
  Watcher(std::vector<std::string> paths, std::unique_ptr<FolderWatch> watch, EventSink& sink,
          std::chrono::milliseconds grace)
      : paths_(std::move(paths)), watch_(std::move(watch)), sink_(sink), grace_(grace) {
    std::chrono::milliseconds wait = Scan();
    // A file that is being written should not be missing from the first snapshot.
    for (const auto deadline = Clock::now() + kRescanInterval;
         unsettled_ && Clock::now() < deadline && watch_->Wait(wait);) {
      wait = Scan();
    }
    SyncUnlessUnguarded();
    thread_ = std::thread([this, wait]() mutable {
      pthread_setname_np(pthread_self(), "manifests");
      while (watch_->Wait(wait)) {
        wait = Scan();
        SyncUnlessUnguarded();
      }
    });
  }

  std::vector<std::string> Refused() const {
    const std::lock_guard lock(refused_mutex_);
    return {refused_.begin(), refused_.end()};
  }

  ~Watcher() {
    watch_->Interrupt();
    thread_.join();
  }

 private:
  // Later on, a policy that is refused leaves things as they were. At the start it would leave its
  // routes open.
  void SyncUnlessUnguarded() {
    if (synced_ || std::ranges::any_of(files_, [](const auto& f) { return f.second.may_guard; }))
      return;
    synced_ = true;
    sink_.Synced(model::Origin::kFile);
  }

  // Posts all that has changed as one batch, and returns how long the next scan can wait.
  std::chrono::milliseconds Scan() {
    const Listing listing = ListManifests(
        paths_, [this](const auto& folder, const auto& name) { watch_->Add(folder, name); });
    watch_->Prune();
    written_.merge(watch_->TakeWritten());
    std::set<std::string> written = std::exchange(written_, {});
    LogUnreadable(listing.unreadable);

    unsettled_ = false;
    std::set<std::string_view> present;
    for (const ListedFile& listed : listing.files) {
      if (watch_->BeingWritten(listed.real_path)) {
        written_.insert(listed.real_path);
        unsettled_ = true;
      } else if (listed.stamp.size == 0) {
        continue;
      } else if (files_[listed.path].stamp != listed.stamp || written.contains(listed.real_path)) {
        Load(listed);
      }
      present.insert(listed.path);
    }
    const bool waiting = DropMissing(present);
    PostChanges();
    return waiting ? std::min(grace_, kRescanInterval) : kRescanInterval;
  }

  void Load(const ListedFile& listed) {
    model::ManifestFile content = ReadManifests(listed.path);
    watch_->Poll();
    written_.merge(watch_->TakeWritten());
    std::error_code error;
    const bool gone = !std::filesystem::exists(listed.path, error) && !error;
    const bool emptied = std::filesystem::file_size(listed.path, error) == 0;
    if (written_.contains(listed.real_path) || gone || emptied) {
      // What was read may be half of it.
      unsettled_ = true;
      return;
    }

    NoteRefusal(listed.path, !content.faults.empty());
    File& file = files_[listed.path];
    file.stamp = listed.stamp;
    file.may_guard =
        !synced_ && !content.faults.empty() && file.objects.empty() && MayGuard(listed);
    if (!content.faults.empty()) {
      for (size_t i = 0; i < std::min(content.faults.size(), kMaxFaultsLogged); ++i) {
        LOG(ERROR) << content.faults[i].ToString();
      }
      LOG(ERROR) << listed.path << ": refused for " << content.faults.size() << " fault(s). "
                 << (file.objects.empty() ? "Nothing in it is served"
                                          : "Its last good content is still served");
      LOG_IF(ERROR, file.may_guard) << listed.path
                                    << " may hold a policy that protects routes, so nothing at all "
                                       "is served until it is repaired or removed";
      return;
    }
    std::vector<model::ObjectPtr> objects;
    objects.reserve(content.manifests.size());
    for (model::Manifest& manifest : content.manifests)
      objects.push_back(std::move(manifest.object));
    LOG(INFO) << "loaded " << objects.size() << " object(s) from " << listed.path;
    Replace(listed.path, file, std::move(objects));
  }

  // Returns whether a file is still within its grace period.
  bool DropMissing(const std::set<std::string_view>& present) {
    const Clock::time_point now = Clock::now();
    bool waiting = false;
    for (auto entry = files_.begin(); entry != files_.end();) {
      auto& [path, file] = *entry;
      // An error never means "absent".
      const bool hidden = std::ranges::any_of(unreadable_, [&](const std::string& other) {
        return path == other || path.starts_with(other.ends_with('/') ? other : other + "/");
      });
      if (hidden || present.contains(path)) {
        file.missing_since.reset();
      } else if (now - file.missing_since.value_or(now) < grace_) {
        file.missing_since = file.missing_since.value_or(now);
        waiting = true;
      } else {
        LOG(INFO) << path << " is gone or empty, and so are its objects";
        NoteRefusal(path, false);
        Replace(path, file, {});
        entry = files_.erase(entry);
        continue;
      }
      ++entry;
    }
    return waiting;
  }

  void NoteRefusal(const std::string& path, bool refused) {
    const std::lock_guard lock(refused_mutex_);
    refused_.erase(path);
    if (refused) refused_.insert(path);
  }

  void Replace(const std::string& path, File& file, std::vector<model::ObjectPtr> objects) {
    for (const model::ObjectPtr& object : file.objects) {
      Touch(object->key).erase(path);
    }
    for (model::ObjectPtr& object : objects) {
      auto& definitions = Touch(object->key);
      // An object that is the same stays the same, and is not posted again.
      if (const model::ObjectPtr& old = posted_.at(object->key); old && *old == *object)
        object = old;
      definitions[path] = object;
      if (definitions.size() > 1) {
        LOG(WARNING) << object->key.ToString() << " is defined in both "
                     << definitions.begin()->first << ", which is served, and "
                     << definitions.rbegin()->first;
      }
    }
    file.objects = std::move(objects);
  }

  std::map<std::string, model::ObjectPtr>& Touch(const ObjectKey& key) {
    auto& definitions = definitions_[key];
    posted_.try_emplace(key, definitions.empty() ? nullptr : definitions.begin()->second);
    return definitions;
  }

  void PostChanges() {
    std::vector<Event> events;
    for (const auto& [key, old] : std::exchange(posted_, {})) {
      const auto definitions = definitions_.find(key);
      model::ObjectPtr object;
      if (definitions->second.empty()) {
        definitions_.erase(definitions);
      } else {
        object = definitions->second.begin()->second;
      }
      if (object != old) events.push_back({key, std::move(object)});
    }
    if (!events.empty()) sink_.Post(model::Origin::kFile, std::move(events));
  }

  void LogUnreadable(const std::vector<model::Fault>& faults) {
    const std::set<std::string> old = std::exchange(unreadable_, {});
    for (const model::Fault& fault : faults) {
      if (!old.contains(fault.file)) LOG(ERROR) << fault.ToString();
      unreadable_.insert(fault.file);
    }
  }

  std::vector<std::string> paths_;
  std::unique_ptr<FolderWatch> watch_;
  EventSink& sink_;
  std::chrono::milliseconds grace_;

  std::map<std::string, File> files_;
  std::set<std::string> unreadable_;
  // Real paths to read again, whatever their stamps say.
  std::set<std::string> written_;
  // The last scan passed over a file that was changing.
  bool unsettled_ = false;
  bool synced_ = false;
  // By path. The first is the one that is served.
  absl::flat_hash_map<ObjectKey, std::map<std::string, model::ObjectPtr>> definitions_;
  // For the keys that this scan touched, what the sink has.
  absl::flat_hash_map<ObjectKey, model::ObjectPtr> posted_;

  mutable std::mutex refused_mutex_;
  std::set<std::string> refused_;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<ManifestSource>> ManifestSource::Start(
    std::vector<std::string> paths, EventSink& sink, std::chrono::milliseconds grace) {
  for (const std::string& path : paths) {
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", path));
    if (!is_directory(status) && !is_regular_file(status)) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, " cannot be watched: it is neither a file nor a folder"));
    }
  }
  absl::StatusOr<std::unique_ptr<FolderWatch>> watch = FolderWatch::Create();
  if (!watch.ok()) return watch.status();
  return std::unique_ptr<ManifestSource>(new ManifestSource(
      std::make_unique<Watcher>(std::move(paths), *std::move(watch), sink, grace)));
}

ManifestSource::ManifestSource(std::unique_ptr<Watcher> watcher) : watcher_(std::move(watcher)) {}

ManifestSource::~ManifestSource() = default;

std::vector<std::string> ManifestSource::Refused() const { return watcher_->Refused(); }

}  // namespace cuttle::source
