#include "agent/source/manifest_source.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "agent/model/object.h"
#include "agent/source/folder_watch.h"
#include "agent/source/manifest_files.h"
#include "agent/source/other_gateways.h"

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
  // The content that was last read has a fault.
  bool refused = false;
  bool holds_back = false;
};

// Whether going on without a refused file could leave a route of another file, or of the cluster,
// without its guard.
bool HoldsBack(const model::ManifestFile& refused, const std::vector<model::ObjectPtr>& last_good,
               const IngressClasses& classes) {
  if (refused.unparsed || refused.unidentified) return true;
  std::map<ObjectKey, const model::Object*> served;
  for (const model::ObjectPtr& object : last_good) served[object->key] = object.get();
  // `now` is null for an object with a fault.
  const auto is_missed = [&](const ObjectKey& key, const model::Object* now) {
    // Only those of our classes are refused. Any annotation may be a guard.
    const bool is_ingress =
        key.kind == model::Kind::kIngress && (now == nullptr || !classes.IsOthers(*now));
    if (!is_ingress && !model::InfoOf(key.kind).is_custom()) return false;
    const auto old = served.find(key);
    if (old == served.end()) return true;
    return (is_ingress || model::IsGuardKind(key.kind)) && (now == nullptr || *now != *old->second);
  };
  return std::ranges::any_of(refused.refused,
                             [&](const ObjectKey& key) { return is_missed(key, nullptr); }) ||
         std::ranges::any_of(refused.manifests, [&](const model::Manifest& manifest) {
           return is_missed(manifest.object->key, manifest.object.get());
         });
}

// Whether `path` is `other`, or is below it.
bool IsWithin(const std::string& path, const std::string& other) {
  return path == other || path.starts_with(other.ends_with('/') ? other : other + "/");
}

}  // namespace

class ManifestSource::Watcher {
 public:
  Watcher(Options options, std::unique_ptr<FolderWatch> watch, EventSink& sink)
      : options_(std::move(options)),
        watch_(std::move(watch)),
        sink_(sink),
        classes_(options_.ingress_classes),
        configured_classes_(classes_),
        others_(options_.gateway_class, classes_) {
    std::chrono::milliseconds wait = Scan();
    // A file that is being written should not be missing from the first snapshot.
    for (const auto deadline = Clock::now() + kRescanInterval;
         unsettled_ && Clock::now() < deadline && watch_->Wait(wait);) {
      wait = Scan();
    }
    SyncIfComplete();
    thread_ = std::thread([this, wait]() mutable {
      pthread_setname_np(pthread_self(), "manifests");
      while (true) {
        const bool interrupted = !watch_->Wait(wait);
        if (stopping_) return;
        if (interrupted) ForgetStamps();
        wait = Scan();
        SyncIfComplete();
      }
    });
  }

  std::vector<Refusal> Refused() const {
    const std::lock_guard lock(refused_mutex_);
    return refused_;
  }

  void Reload() { watch_->Interrupt(); }

  void SetIngressClasses(const IngressClasses& classes) {
    const std::lock_guard lock(classes_mutex_);
    if (std::exchange(configured_classes_, classes) != classes) watch_->Interrupt();
  }

  ~Watcher() {
    stopping_ = true;
    watch_->Interrupt();
    thread_.join();
  }

 private:
  void ForgetStamps() {
    for (auto& [path, file] : files_) {
      if (path != kStandardInput) file.stamp.reset();
    }
  }

  void SyncIfComplete() {
    if (!holding_back_.empty() || std::exchange(synced_, true)) return;
    sink_.Synced(model::Origin::kFile);
  }

  // Posts all that has changed as one batch, and returns how long the next scan can wait.
  std::chrono::milliseconds Scan() {
    bool waiting = ReadChanges();
    // The classes decide whose faults refuse a file.
    if (UpdateClasses()) {
      ForgetStamps();
      waiting = ReadChanges();
    }
    NoteRefusals();
    // Before the changes, which may be the routes that must wait.
    if (!holding_back_.empty() && std::exchange(synced_, false)) sink_.FilesIncomplete();
    PostChanges();
    if (std::exchange(others_changed_, false)) LogIgnoredPolicies();
    return waiting ? std::min(options_.grace, kRescanInterval) : kRescanInterval;
  }

  // Returns whether they have changed.
  bool UpdateClasses() {
    std::unique_lock lock(classes_mutex_);
    IngressClasses classes = configured_classes_;
    lock.unlock();
    for (const std::string& name : classes.names()) {
      const auto found = definitions_.find({model::Kind::kIngressClass, "", name});
      if (found == definitions_.end() || found->second.empty()) continue;
      classes.NoteDefault(*found->second.begin()->second);
    }
    return std::exchange(classes_, classes) != classes;
  }

  // Returns whether a missing file is still within its grace period.
  bool ReadChanges() {
    const Listing listing =
        ListManifests(options_.paths, options_.excludes,
                      [this](const auto& folder, const auto& name) { watch_->Add(folder, name); });
    watch_->Prune();
    written_.merge(watch_->TakeWritten());
    std::set<std::string> written = std::exchange(written_, {});
    LogUnreadable(listing.unreadable);
    for (const std::string& folder : listing.chart_templates) {
      LOG_IF(WARNING, charts_.insert(folder).second)
          << folder << " is skipped: it holds a Helm chart's templates. Render them first.";
    }

    unsettled_ = false;
    std::set<std::string_view> present;
    for (const ListedFile& listed : listing.files) {
      if (watch_->BeingWritten(listed.real_path)) {
        written_.insert(listed.real_path);
        unsettled_ = true;
      } else if (listed.stamp.size == 0 && listed.path != kStandardInput) {
        continue;
      } else if (files_[listed.path].stamp != listed.stamp || written.contains(listed.real_path)) {
        Load(listed);
      }
      present.insert(listed.path);
    }
    return DropMissing(present);
  }

  bool ChangedWhileRead(const ListedFile& listed) {
    if (listed.path == kStandardInput) return false;
    watch_->Poll();
    written_.merge(watch_->TakeWritten());
    std::error_code error;
    const bool gone = !std::filesystem::exists(listed.path, error) && !error;
    const bool emptied = std::filesystem::file_size(listed.path, error) == 0;
    return written_.contains(listed.real_path) || gone || emptied;
  }

  void Load(const ListedFile& listed) {
    model::ManifestFile content = DecodeFor(classes_, ReadManifestText(listed.path), listed.path);
    if (ChangedWhileRead(listed)) {
      // What was read may be half of it.
      unsettled_ = true;
      return;
    }

    File& file = files_[listed.path];
    file.stamp = listed.stamp;
    file.refused = !content.faults.empty();
    file.holds_back = file.refused && HoldsBack(content, file.objects, classes_);
    if (file.refused) {
      for (size_t i = 0; i < std::min(content.faults.size(), kMaxFaultsLogged); ++i) {
        LOG(ERROR) << content.faults[i].ToString();
      }
      LOG(ERROR) << listed.path << ": refused for " << content.faults.size() << " fault(s). "
                 << (file.objects.empty() ? "Nothing in it is served"
                                          : "Its last good content is still served");
      return;
    }
    others_.Set(listed.path, content);
    others_changed_ = true;
    std::vector<model::ObjectPtr> objects;
    objects.reserve(content.manifests.size());
    for (model::Manifest& manifest : content.manifests)
      objects.push_back(std::move(manifest.object));
    int skipped = 0;
    for (const auto& [kind, count] : content.skipped) skipped += count;
    LOG(INFO) << "loaded " << objects.size() << " object(s) from " << listed.path
              << (skipped == 0 ? "" : absl::StrCat(", and skipped ", skipped, " of other kinds"));
    Replace(listed.path, file, std::move(objects));
  }

  // Returns whether a file is still within its grace period.
  bool DropMissing(const std::set<std::string_view>& present) {
    const Clock::time_point now = Clock::now();
    bool waiting = false;
    for (auto entry = files_.begin(); entry != files_.end();) {
      auto& [path, file] = *entry;
      // An error never means "absent".
      const bool hidden = std::ranges::any_of(
          unreadable_, [&](const std::string& other) { return IsWithin(path, other); });
      if (hidden || present.contains(path)) {
        file.missing_since.reset();
      } else if (now - file.missing_since.value_or(now) < options_.grace) {
        file.missing_since = file.missing_since.value_or(now);
        waiting = true;
      } else {
        LOG(INFO) << path << " is gone or empty, and so are its objects";
        others_.Erase(path);
        others_changed_ = true;
        Replace(path, file, {});
        entry = files_.erase(entry);
        continue;
      }
      ++entry;
    }
    return waiting;
  }

  void NoteRefusals() {
    std::vector<Refusal> refused;
    for (const auto& [path, file] : files_) {
      if (file.refused) refused.push_back({path, file.holds_back});
    }
    for (const std::string& path : unreadable_) {
      const bool has_last_good = std::ranges::any_of(files_, [&](const auto& entry) {
        return IsWithin(entry.first, path) && !entry.second.objects.empty();
      });
      refused.push_back({path, !has_last_good});
    }

    const std::set<std::string> old = std::exchange(holding_back_, {});
    for (const auto& [path, holds_back] : refused) {
      if (!holds_back) continue;
      holding_back_.insert(path);
      LOG_IF(ERROR, !old.contains(path))
          << path << " may hold a policy that protects routes, so start-up and new routes wait. "
          << "Repair it, remove it, or leave it out with --exclude.";
    }
    const std::lock_guard lock(refused_mutex_);
    refused_ = std::move(refused);
  }

  void LogIgnoredPolicies() {
    const std::set<std::string> old = std::exchange(ignored_policies_, {});
    for (const model::Fault& fault : others_.IgnoredPolicies()) {
      const std::string& text = *ignored_policies_.insert(fault.ToString()).first;
      LOG_IF(WARNING, !old.contains(text)) << text;
    }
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

  const Options options_;
  std::unique_ptr<FolderWatch> watch_;
  EventSink& sink_;

  std::map<std::string, File> files_;
  std::set<std::string> unreadable_;
  // Real paths to read again, whatever their stamps say.
  std::set<std::string> written_;
  // The last scan passed over a file that was changing.
  bool unsettled_ = false;
  // The paths for which files are incomplete, and whether the sink takes them for synced.
  std::set<std::string> holding_back_;
  bool synced_ = false;
  // By path. The first is the one that is served.
  absl::flat_hash_map<ObjectKey, std::map<std::string, model::ObjectPtr>> definitions_;
  // For the keys that this scan touched, what the sink has.
  absl::flat_hash_map<ObjectKey, model::ObjectPtr> posted_;

  // With what the files say of the default class.
  IngressClasses classes_;
  std::mutex classes_mutex_;
  IngressClasses configured_classes_;

  OtherGateways others_;
  bool others_changed_ = false;
  // What has been warned of.
  std::set<std::string> ignored_policies_;
  std::set<std::string> charts_;

  mutable std::mutex refused_mutex_;
  std::vector<Refusal> refused_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<ManifestSource>> ManifestSource::Start(Options options,
                                                                      EventSink& sink) {
  for (const std::string& path : options.paths) {
    if (path == kStandardInput) continue;
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", path));
    if (!is_directory(status) && !is_regular_file(status)) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, " cannot be watched: it is neither a file nor a folder"));
    }
  }
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<FolderWatch> watch, FolderWatch::Create());
  return std::unique_ptr<ManifestSource>(
      new ManifestSource(std::make_unique<Watcher>(std::move(options), std::move(watch), sink)));
}

ManifestSource::ManifestSource(std::unique_ptr<Watcher> watcher) : watcher_(std::move(watcher)) {}

ManifestSource::~ManifestSource() = default;

void ManifestSource::Reload() { watcher_->Reload(); }

void ManifestSource::SetIngressClasses(const IngressClasses& classes) {
  watcher_->SetIngressClasses(classes);
}

std::vector<ManifestSource::Refusal> ManifestSource::Refused() const { return watcher_->Refused(); }

}  // namespace cuttle::source
