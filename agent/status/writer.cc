#include "agent/status/writer.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/model/compose.h"
#include "agent/status/intervals.h"
#include "agent/status/merge.h"
#include "common/backoff.h"
#include "common/url.h"

namespace cuttle::status {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using model::Node;
using model::ObjectKey;

// A write mostly waits for etcd.
constexpr int kThreads = 4;
constexpr int kMaxConflicts = 3;
constexpr int kMaxPromptWrites = 3;

}  // namespace

std::shared_ptr<const Writer::Live> Writer::Live::Of(model::Kind kind, const Node& object) {
  const Node& metadata = object["metadata"];
  std::string status = model::ToJson(object["status"]);
  status.shrink_to_fit();
  // The items of a built-in kind's list do not say it.
  std::string api_version = object["apiVersion"].text;
  if (api_version.empty()) api_version = model::ApiVersion(model::InfoOf(kind));
  return std::make_shared<const Live>(std::move(api_version), metadata["uid"].text,
                                      metadata["resourceVersion"].text,
                                      metadata["generation"].integer(), std::move(status));
}

Writer::Writer(kube::Cluster& cluster, std::function<bool()> may_write)
    : cluster_(cluster), may_write_(std::move(may_write)) {
  for (int i = 0; i < kThreads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Run(stop); });
  }
}

void Writer::Observe(const ObjectKey& key, const Node* object) {
  std::shared_ptr<const Live> live = object != nullptr ? Live::Of(key.kind, *object) : nullptr;
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[key];
  // The echo of our own write. An older CRD may have dropped a field of it, and always will.
  if (live && entry.live && live->resource_version == entry.live->resource_version &&
      live->api_version == entry.live->api_version) {
    return;
  }
  entry.live = std::move(live);
  Review(key);
}

void Writer::Update(const std::vector<model::StatusPtr>& changed,
                    const std::vector<ObjectKey>& removed) {
  const std::lock_guard lock(mutex_);
  for (const ObjectKey& key : removed) {
    entries_[key].desired = nullptr;
    Review(key);
  }
  for (const model::StatusPtr& status : changed) {
    if (!model::InfoOf(status->key.kind).has_status()) continue;
    Entry& entry = entries_[status->key];
    entry.writes = 0;
    entry.desired = status->origin == model::Origin::kCluster ? status : nullptr;
    Review(status->key);
  }
}

void Writer::Review(const ObjectKey& key) {
  const Entry& entry = entries_.at(key);
  if (entry.live && entry.desired) {
    (entry.writes < kMaxPromptWrites ? due_ : deferred_).insert(key);
    changed_.notify_one();
    return;
  }
  due_.erase(key);
  deferred_.erase(key);
  if (!entry.live && !entry.desired) entries_.erase(key);
}

void Writer::Run(const std::stop_token& stop) {
  kube::Connection connection(cluster_, stop);
  Backoff backoff(200ms, 5s);
  while (const std::optional<ObjectKey> key = Take(stop)) {
    const absl::Status status = Process(*key, connection);
    if (!absl::IsUnavailable(status)) {
      backoff.Reset();
    } else if (!stop.stop_requested()) {
      LOG_EVERY_N_SEC(WARNING, 30)
          << "cannot write status, and will keep trying: " << status.message();
      SleepFor(backoff.Next(), stop);
    }
  }
}

std::optional<ObjectKey> Writer::Take(const std::stop_token& stop) {
  const auto is_free = [this](const ObjectKey& key) { return !busy_.contains(key); };
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (Clock::now() >= retry_at_) {
      due_.merge(std::exchange(deferred_, {}));
      retry_at_ = Clock::now() + kRetryInterval;
    }
    const Clock::time_point deadline = may_write_() ? retry_at_ : Clock::now() + kStandbyInterval;
    if (!changed_.wait_until(lock, stop, deadline,
                             [&] { return may_write_() && std::ranges::any_of(due_, is_free); })) {
      continue;
    }
    auto next = std::find_if(due_.upper_bound(last_taken_), due_.end(), is_free);
    if (next == due_.end()) next = std::ranges::find_if(due_, is_free);
    last_taken_ = *next;
    busy_.insert(due_.extract(next));
    return last_taken_;
  }
  return std::nullopt;
}

absl::Status Writer::Process(const ObjectKey& key, kube::Connection& connection) {
  std::unique_lock lock(mutex_);
  const Entry before = entries_.contains(key) ? entries_.at(key) : Entry();
  absl::StatusOr<std::shared_ptr<const Live>> after = nullptr;
  if (before.live && before.desired) {
    lock.unlock();
    after = Write(*before.desired, before.live, connection);
    lock.lock();
  }
  busy_.erase(key);
  const auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.live || !found->second.desired) {
    return after.status();
  }

  Entry& entry = found->second;
  const absl::Status& status = after.status();
  if (status.ok()) {
    if (*after && entry.desired == before.desired) ++entry.writes;
    // If the watch has spoken meanwhile, it may know of something later still.
    if (*after && entry.live == before.live) entry.live = *after;
  } else if (absl::IsUnavailable(status) || absl::IsCancelled(status)) {
    due_.insert(key);
  } else if (!absl::IsNotFound(status)) {
    LOG_IF(WARNING, status != entry.last_failure && !absl::IsAborted(status))
        << "cannot write the status of " << key.ToString() << ": " << status.message();
    // What the server finds invalid will stay so until the object or its status changes.
    if (!absl::IsInvalidArgument(status)) deferred_.insert(key);
  }
  entry.last_failure = status;
  return status;
}

absl::StatusOr<std::shared_ptr<const Writer::Live>> Writer::Write(
    const model::Status& desired, std::shared_ptr<const Live> live,
    kube::Connection& connection) const {
  const ObjectKey& key = desired.key;
  const std::string path =
      absl::StrCat(kube::CollectionPath(live->api_version, key.ns, model::InfoOf(key.kind).plural),
                   "/", PercentEncode(key.name));

  for (int conflicts = 0;; ++conflicts) {
    // The reconciler and the watch will catch up with each other, and bring us back.
    if (live->uid != desired.uid || live->generation != desired.generation) return nullptr;
    const std::optional<Node> fields =
        Merge(desired, model::ParseJson(live->status).value_or(Node()), absl::Now());
    if (!fields) return nullptr;
    if (!may_write_()) return absl::CancelledError("no longer the leader");

    // The resource version makes the patch fail if the lists that it replaces have changed.
    const Node patch = model::Map(
        {{"metadata", model::Map({{"resourceVersion", model::String(live->resource_version)}})},
         {"status", *fields}});
    absl::StatusOr<Node> object = connection.Call({.method = "PATCH",
                                                   .path = path + "/status",
                                                   .body = model::ToJson(patch),
                                                   .timeout = kRequestTimeout});
    if (object.ok()) return Live::Of(key.kind, *object);
    if (!absl::IsAborted(object.status()) || conflicts == kMaxConflicts) return object.status();

    object = connection.Call({.path = path, .timeout = kRequestTimeout});
    if (!object.ok()) return object.status();
    live = Live::Of(key.kind, *object);
  }
}

}  // namespace cuttle::status
