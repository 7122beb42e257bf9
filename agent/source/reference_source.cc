#include "agent/source/reference_source.h"

#include <algorithm>
#include <chrono>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/decode.h"
#include "common/backoff.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// No event tells us that a permission was granted, or that a fault has passed.
constexpr auto kRetryInterval = 5s;
constexpr int kMaxFaults = 4;

// A reference is a tenant's text, and becomes part of a URL.
bool CanExist(std::string_view name) {
  return !name.empty() && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == ':';
         });
}

}  // namespace

ReferenceSource::ReferenceSource(kube::Cluster& cluster, kube::Catalog& catalog, EventSink& sink,
                                 std::vector<std::string> namespaces, model::ObjectKey record)
    : cluster_(cluster),
      catalog_(catalog),
      sink_(sink),
      namespaces_(std::move(namespaces)),
      record_(std::move(record)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void ReferenceSource::Update(const std::vector<model::ObjectKey>& added,
                             const std::vector<model::ObjectKey>& removed) {
  const std::lock_guard lock(mutex_);
  for (const model::ObjectKey& key : removed) {
    wanted_.erase(key);
    due_.erase(key);
  }
  for (const model::ObjectKey& key : added) {
    wanted_[key] = {.id = ++last_id_};
    due_.insert(key);
  }
  changed_.notify_one();
}

void ReferenceSource::Run(const std::stop_token& stop) {
  kube::Connection connection(cluster_, stop);
  Backoff backoff(200ms, 5s);
  std::set<model::ObjectKey> failed;
  Clock::time_point retry_at = Clock::now();
  model::ObjectKey key;

  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    if (Clock::now() >= retry_at) {
      for (const model::ObjectKey& again : std::exchange(failed, {})) {
        if (wanted_.contains(again)) due_.insert(again);
      }
      retry_at = Clock::now() + kRetryInterval;
    }
    if (!changed_.wait_until(lock, stop, retry_at, [this] { return !due_.empty(); })) continue;
    // Going round in turn, a key that changes all the time cannot starve the others.
    const auto next = due_.upper_bound(key);
    key = due_.extract(next != due_.end() ? next : due_.begin()).value();
    const uint64_t id = wanted_.at(key).id;
    lock.unlock();

    const absl::Status status = Fetch(key, id, connection);
    if (status.ok() || stop.stop_requested()) {
      backoff.Reset();
      continue;
    }
    // Only the GatewayClass's status depends on a CRD, and says this itself.
    LOG_IF_EVERY_N_SEC(WARNING, key.kind != model::Kind::kCrd, 30)
        << "cannot read " << key.ToString() << ", and will keep trying: " << status.message();
    if (absl::IsUnavailable(status)) {
      Refetch(key);
      SleepFor(backoff.Next(), stop);
    } else {
      failed.insert(key);
    }
  }
}

absl::Status ReferenceSource::Fetch(const model::ObjectKey& key, uint64_t id,
                                    kube::Connection& connection) {
  Event event{.key = key};
  const model::KindInfo& kind = model::InfoOf(key.kind);
  const auto without_object = [&](std::string refusal) {
    event.refusal = refusal;
    Answer(id, std::move(refusal), std::move(event));
    return absl::OkStatus();
  };
  if (kind.namespaced && !namespaces_.empty() && std::ranges::count(namespaces_, key.ns) == 0 &&
      key != record_) {
    return without_object(
        absl::StrCat("namespace ", key.ns, " is not in kubernetes.watch_namespaces"));
  }
  if (kind.namespaced && !CanExist(key.ns)) return without_object("");

  EnsureWatch(key.kind, namespaces_.empty() ? "" : key.ns);
  const absl::StatusOr<std::string> api_version = catalog_.FindVersion(kind, connection);
  if (!api_version.ok()) {
    OnFailure(key, id, api_version.status());
    return api_version.status();
  }
  if (api_version->empty()) return without_object(std::string(model::kKindNotServed));
  if (!CanExist(key.name)) return without_object("");

  kube::Request request{
      .path = absl::StrCat(kube::CollectionPath(*api_version, key.ns, kind.plural), "/", key.name),
      .timeout = 15s};
  // A CRD's schema is large, and we want only an annotation.
  if (key.kind == model::Kind::kCrd) request.accept = kube::kMetadata;
  const absl::StatusOr<model::Node> object = connection.Call(request);
  if (object.ok()) {
    event.object = model::Decode(key.kind, *object);
    Answer(id, (*object)["metadata"]["resourceVersion"].text, std::move(event));
  } else if (absl::IsNotFound(object.status())) {
    return without_object("");
  } else {
    OnFailure(key, id, object.status());
  }
  return object.status();
}

void ReferenceSource::OnFailure(const model::ObjectKey& key, uint64_t id,
                                const absl::Status& fault) {
  const std::lock_guard lock(mutex_);
  const auto found = wanted_.find(key);
  if (found == wanted_.end() || found->second.id != id) return;
  Wanted& wanted = found->second;
  if (absl::IsUnavailable(fault)) return wanted.timer.OnOutage();

  const std::string refusal(fault.message());
  if (wanted.object == nullptr) {
    // One object that the server cannot deliver, as when it cannot decrypt it, must not hold up all
    // others.
    if (!wanted.posted && (absl::IsPermissionDenied(fault) || ++wanted.faults >= kMaxFaults)) {
      Post(wanted, "refused", {key, nullptr, refusal});
    }
    return;
  }
  // Only a 403 says that our right is gone. A server that fails costs only updates.
  if (!absl::IsPermissionDenied(fault)) return wanted.timer.OnOutage();
  if (key == record_) return;
  // It may have changed, and a key in it may have been revoked.
  LOG_IF(ERROR, wanted.refusal.empty() && key.kind != model::Kind::kCrd)
      << key.ToString() << " can no longer be read, so the guards that use it will close in "
      << RefusalTimer::kGrace.count() << " s: " << refusal;
  wanted.refusal = refusal;
  wanted.timer.OnRefusal(Clock::now());
  if (wanted.timer.expired()) Post(wanted, "expired", {key, wanted.object, refusal});
}

void ReferenceSource::Answer(uint64_t id, std::string summary, Event event) {
  const std::lock_guard lock(mutex_);
  const auto found = wanted_.find(event.key);
  if (found == wanted_.end() || found->second.id != id) return;
  Wanted& wanted = found->second;
  LOG_IF(INFO, !wanted.refusal.empty()) << event.key.ToString() << " can be read again";
  // The store has the same object, and no second copy is kept.
  if (wanted.posted == summary) event.object = wanted.object;
  wanted = {.id = id, .posted = std::move(wanted.posted), .object = event.object};
  Post(wanted, std::move(summary), std::move(event));
}

void ReferenceSource::Post(Wanted& wanted, std::string summary, Event event) {
  if (wanted.posted == summary) return;
  wanted.posted = std::move(summary);
  sink_.Post(model::Origin::kCluster, {std::move(event)});
}

std::vector<ReferenceSource::Lost> ReferenceSource::Losses() const {
  const std::lock_guard lock(mutex_);
  std::vector<Lost> losses;
  for (const auto& [key, wanted] : wanted_) {
    if (key.kind == model::Kind::kCrd) continue;
    if (!wanted.refusal.empty()) losses.push_back({key, wanted.refusal, wanted.timer.expired()});
  }
  return losses;
}

void ReferenceSource::EnsureWatch(model::Kind kind, const std::string& ns) {
  watches_.try_emplace(
      {kind, ns}, cluster_, catalog_,
      kube::Reflector::Options{
          .kind = model::InfoOf(kind),
          .ns = ns,
          .changes_only = true,
          .on_change = [this](const model::ObjectKey& key, const model::Node*) { Refetch(key); },
          // Being refused again and again is what paces the polling.
          .on_list =
              [this, kind, ns](const absl::Status& status) {
                if (status.ok() || absl::IsPermissionDenied(status)) RefetchAll(kind, ns);
              },
      });
}

void ReferenceSource::Refetch(const model::ObjectKey& key) {
  const std::lock_guard lock(mutex_);
  if (!wanted_.contains(key)) return;
  due_.insert(key);
  changed_.notify_one();
}

void ReferenceSource::RefetchAll(model::Kind kind, const std::string& ns) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, wanted] : wanted_) {
    if (key.kind == kind && (ns.empty() || key.ns == ns)) due_.insert(key);
  }
  changed_.notify_one();
}

}  // namespace cuttle::source
