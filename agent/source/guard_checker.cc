#include "agent/source/guard_checker.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "agent/kube/catalog.h"
#include "common/backoff.h"
#include "common/url.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Progress = kube::Reflector::Progress;

constexpr int kPageSize = 500;
constexpr auto kListTimeout = 15s;
constexpr auto kReportedDelay = 3s;
// The API server lists about this many objects in the time that one more request would take.
constexpr int64_t kObjectsPerRequest = 10;

// One check, which has a part for each kind and namespace.
struct Pending {
  void FinishPart() {
    if (--parts == 0) done();
  }

  std::function<void()> done;
  std::atomic<size_t> parts;
};

// What a list showed of one namespace.
struct Listed {
  // A deletion leaves no revision in a list. But a watch that has passed `newest` has every listed
  // object, so it has also seen every deletion once it has no more than those.
  [[nodiscard]] bool IsReachedBy(uint64_t watch_revision, int64_t watch_objects) const {
    return watch_revision >= revision || (watch_revision >= newest && watch_objects == objects);
  }

  // Of the list itself, which a quiet watch reaches only with its next bookmark.
  uint64_t revision = 0;
  // Of its objects.
  uint64_t newest = 0;
  int64_t objects = 0;
};

struct Part {
  std::shared_ptr<Pending> check;
  // The watch must reach either. It may never reach the first after a restore of etcd, nor the last
  // while it lags behind constant writes.
  std::optional<Listed> first;
  std::optional<Listed> last;
};

struct Watch {
  // Empty while the kind is not watched.
  std::string api_version;
  uint64_t revision = 0;
  // Of the last list that was made for a check.
  uint64_t listed_revision = 0;
};

// By namespace, where "" is the whole cluster.
using Parts = std::map<std::string, std::vector<Part>>;

struct KindList {
  [[nodiscard]] Listed Of(const std::string& ns) const {
    const auto found = namespaces.find(ns);
    Listed listed = found == namespaces.end() ? Listed() : found->second;
    listed.revision = revision;
    return listed;
  }

  uint64_t revision = 0;
  std::map<std::string, Listed> namespaces;
};

absl::StatusOr<KindList> ListMetadata(const model::KindInfo& kind, const std::string& ns,
                                      const Watch& watch, kube::Connection& connection) {
  // One `kubectl apply` may hold a CRD, a policy of that kind and a route.
  if (watch.api_version.empty()) {
    // Of any other kind, nothing is being served that could have been deleted.
    if (!kind.guards) return KindList();
    ABSL_ASSIGN_OR_RETURN(const bool served, kube::Catalog::IsServedNow(kind, connection));
    if (served) return absl::UnavailableError("their CRD is new, and they are not watched yet");
    return KindList();
  }

  KindList listing;
  const auto note = [&listing](const model::Node& object) {
    for (const std::string& scope :
         std::set<std::string>{object["metadata"]["namespace"].text, ""}) {
      Listed& listed = listing.namespaces[scope];
      listed.newest = std::max(listed.newest, kube::RevisionOf(object));
      ++listed.objects;
    }
  };
  std::string token;
  do {
    const kube::Request request{
        .path = absl::StrCat(kube::CollectionPath(watch.api_version, ns, kind.plural), "?limit=",
                             kPageSize, token.empty() ? "" : "&continue=", PercentEncode(token)),
        .accept = kube::kMetadataList,
        .timeout = kListTimeout};
    ABSL_ASSIGN_OR_RETURN(const model::Node page, connection.List(request, note));
    // As after a restore of etcd. The watch's revision then says nothing until it has listed again.
    listing.revision = kube::RevisionOf(page);
    if (listing.revision < std::max<uint64_t>(watch.revision, 1)) {
      return absl::UnavailableError("the API server's list is older than our watch");
    }
    token = page["metadata"]["continue"].text;
  } while (!token.empty());
  return listing;
}

}  // namespace

class GuardChecker::KindChecker {
 public:
  KindChecker(kube::Cluster& cluster, model::Kind kind, bool cluster_wide)
      : kind_(model::InfoOf(kind)),
        cluster_wide_(cluster_wide),
        thread_([this, &cluster](const std::stop_token& stop) { Run(cluster, stop); }) {}

  void Add(const std::vector<std::string>& namespaces, const std::shared_ptr<Pending>& check) {
    const std::lock_guard lock(mutex_);
    check->parts += namespaces.size();
    for (const std::string& ns : namespaces) due_[ns].push_back({check});
    added_.notify_one();
  }

  void OnProgress(const std::string& ns, const Progress& progress) {
    const std::lock_guard lock(mutex_);
    watches_[ns].api_version = progress.api_version;
    watches_[ns].revision = progress.revision;
    for (const auto& [where, growth] : progress.growth) {
      if (!where.empty() && (objects_[where] += growth) == 0) objects_.erase(where);
      objects_[""] += growth;
    }
    FinishCaughtUp();
  }

  // Whether a watch may still bring an object that came and went before the last list, so that its
  // guard may have been lifted since.
  bool MayBringDeleted() const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(watches_, [](const auto& entry) {
      return entry.second.revision < entry.second.listed_revision;
    });
  }

  std::optional<std::string> Delay() const {
    const std::lock_guard lock(mutex_);
    return DelayLocked();
  }

 private:
  std::optional<std::string> DelayLocked() const {
    if (!waiting_since_ || Clock::now() - *waiting_since_ < kReportedDelay) return std::nullopt;
    return failure_.ok() ? "their watch or their list is slow" : std::string(failure_.message());
  }

  void Run(kube::Cluster& cluster, const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "guard-check");
    kube::Connection connection(cluster, stop);
    Backoff backoff(200ms, 2s);
    Clock::time_point retry_at;
    const auto has_work = [this] { return !due_.empty(); };
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      if (waiting_.empty()) {
        waiting_since_.reset();
        failure_ = absl::OkStatus();
        added_.wait(lock, stop, has_work);
        backoff.Reset();
        retry_at = Clock::now() + backoff.Next();
      } else {
        added_.wait_until(lock, stop, retry_at, has_work);
      }
      Parts parts = std::exchange(due_, {});
      // Also those that only wait for the watch, whose revision may never come after a restore.
      if (Clock::now() >= retry_at) {
        Append(std::exchange(waiting_, {}), parts);
        retry_at = Clock::now() + backoff.Next();
      }
      if (!waiting_since_) waiting_since_ = Clock::now();
      ListFor(parts, connection, lock);
      Append(std::move(parts), waiting_);
      FinishCaughtUp();
      if (const std::optional<std::string> delay = DelayLocked(); delay && !waiting_.empty()) {
        LOG_EVERY_N_SEC(WARNING, 30) << "new routes and removals of policies wait until all "
                                     << kind_.plural << " are known: " << *delay;
      }
    }
  }

  // Gives each part what to wait for, unless its list fails.
  void ListFor(Parts& parts, kube::Connection& connection, std::unique_lock<std::mutex>& lock) {
    const bool at_once =
        cluster_wide_ && parts.size() > 1 &&
        (parts.contains("") || ObjectsIn("") <= (std::ssize(parts) - 1) * kObjectsPerRequest);
    std::optional<absl::StatusOr<KindList>> listing;
    for (auto& [ns, waiting] : parts) {
      if (!listing || !at_once) {
        const Watch watch = WatchOf(ns);
        lock.unlock();
        listing = ListMetadata(kind_, at_once ? "" : ns, watch, connection);
        lock.lock();
      }
      if (!listing->ok()) {
        failure_ = listing->status();
        continue;
      }
      WatchOf(ns).listed_revision = (*listing)->revision;
      for (Part& part : waiting) (part.first ? part.last : part.first) = (*listing)->Of(ns);
    }
  }

  void FinishCaughtUp() {
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
      const auto reached = [&](const std::optional<Listed>& listed) {
        return listed &&
               listed->IsReachedBy(WatchOf(entry->first).revision, ObjectsIn(entry->first));
      };
      std::erase_if(entry->second, [&](const Part& part) {
        const bool finished = reached(part.first) || reached(part.last);
        if (finished) part.check->FinishPart();
        return finished;
      });
      entry = entry->second.empty() ? waiting_.erase(entry) : std::next(entry);
    }
  }

  static void Append(Parts from, Parts& to) {
    for (auto& [ns, parts] : from) std::ranges::move(parts, std::back_inserter(to[ns]));
  }

  Watch& WatchOf(const std::string& ns) { return watches_[cluster_wide_ ? "" : ns]; }

  int64_t ObjectsIn(const std::string& ns) const {
    const auto found = objects_.find(ns);
    return found == objects_.end() ? 0 : found->second;
  }

  const model::KindInfo& kind_;
  const bool cluster_wide_;

  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::map<std::string, Watch> watches_;
  // How many the watches have, by namespace and in all.
  std::map<std::string, int64_t> objects_;
  // Not yet listed for.
  Parts due_;
  // For the watch, or for another try.
  Parts waiting_;
  // Since when there has always been a part that was not finished, and the last error since then.
  std::optional<Clock::time_point> waiting_since_;
  absl::Status failure_;
  std::jthread thread_;
};

GuardChecker::GuardChecker(kube::Cluster& cluster, std::vector<std::string> namespaces)
    : namespaces_(std::move(namespaces)) {
  for (const model::KindInfo& info : model::AllKinds()) {
    if (!info.guards && !model::AttachesRoutes(info.kind)) continue;
    kinds_[info.kind] =
        std::make_unique<KindChecker>(cluster, info.kind, namespaces_.empty() || !info.namespaced);
  }
}

GuardChecker::~GuardChecker() = default;

void GuardChecker::Check(GuardCheck check) {
  const CheckScope& scope = check.scope;
  const std::vector<std::string> everywhere = {""};
  std::vector<std::string> namespaces(scope.namespaces.begin(), scope.namespaces.end());
  if (namespaces.empty()) {
    namespaces = namespaces_.empty() ? everywhere : namespaces_;
  } else if (!namespaces_.empty()) {
    std::erase_if(namespaces, [this](const std::string& ns) {
      return std::ranges::count(namespaces_, ns) == 0;
    });
  }
  // The first part is this loop, so that the check cannot end before all others are added.
  const auto pending = std::make_shared<Pending>(std::move(check.done), 1);
  for (const auto& [kind, checker] : kinds_) {
    if (model::IsGuardKind(kind) || scope.routes_too ||
        (scope.changed.contains(kind) && checker->MayBringDeleted())) {
      checker->Add(model::InfoOf(kind).namespaced ? namespaces : everywhere, pending);
    }
  }
  pending->FinishPart();
}

void GuardChecker::OnProgress(model::Kind kind, const std::string& ns, const Progress& progress) {
  if (const auto found = kinds_.find(kind); found != kinds_.end()) {
    found->second->OnProgress(ns, progress);
  }
}

std::map<model::Kind, std::string> GuardChecker::Delays() const {
  std::map<model::Kind, std::string> delays;
  for (const auto& [kind, checker] : kinds_) {
    if (std::optional<std::string> delay = checker->Delay()) delays[kind] = *std::move(delay);
  }
  return delays;
}

}  // namespace cuttle::source
