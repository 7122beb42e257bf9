#include "agent/status/events.h"

#include <pthread.h>

#include <algorithm>
#include <string_view>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/model/compose.h"
#include "agent/status/intervals.h"
#include "agent/translate/core/problem.h"
#include "common/backoff.h"
#include "common/digest.h"
#include "common/text.h"

namespace cuttle::status {
namespace {

using namespace std::chrono_literals;
using model::Map;
using model::Node;
using model::ObjectKey;
using model::String;

constexpr size_t kMaxWarnings = 10;
// As in events.k8s.io.
constexpr size_t kMaxMessageBytes = 1024;
// One `kubectl apply` may create an object a moment before what it refers to.
constexpr auto kSettleTime = 1s;
// By default the API server keeps an Event for an hour after its last write.
constexpr auto kRenewInterval = 30min;
// An object's Events change this often in a row, and then once in each interval.
constexpr int kBurst = 10;
constexpr auto kRefillInterval = 1min;
// Between any two writes.
constexpr auto kPause = 20ms;
// Most failures are a missing right, and there may be thousands of objects.
constexpr auto kEventRetryInterval = 30s;

// A condition has the reason of its first line only.
std::string ReasonFor(const std::string& complaint, const model::Status& status) {
  for (const model::Condition& condition : status.conditions) {
    if (condition.message.starts_with(complaint) && !condition.reason.empty()) {
      return condition.reason;
    }
    if (!absl::StrContains(condition.message, complaint)) continue;
    if (condition.type == translate::kAccepted) return "NotAccepted";
    if (condition.type == translate::kResolvedRefs) return "UnresolvedRef";
    return condition.type.substr(condition.type.find('/') + 1);
  }
  return std::string(translate::kInvalid);
}

// Creates an Event, or counts it once more. `count` is zero if we have not written it before.
// Returns the new count.
absl::StatusOr<int64_t> Send(const ObjectKey& key, const std::string& uid, std::string_view type,
                             const Warning& text, int64_t count, kube::Connection& connection) {
  const model::KindInfo& kind = model::InfoOf(key.kind);
  const std::string collection =
      kube::CollectionPath("v1", key.ns.empty() ? "default" : key.ns, "events");
  const std::string_view prefix = std::string_view(key.name).substr(0, 200);
  const std::string name =
      absl::StrCat(prefix.substr(0, prefix.find_last_not_of(".-") + 1), ".",
                   HexDigest(absl::StrCat(uid, " ", text.reason, " ", text.message)).substr(0, 16));
  const Node now = String(absl::FormatTime("%FT%TZ", absl::Now(), absl::UTCTimeZone()));
  const auto patch = [&](const Node& fields) {
    return connection.Call({.method = "PATCH",
                            .path = absl::StrCat(collection, "/", name),
                            .body = model::ToJson(fields),
                            .timeout = kRequestTimeout});
  };

  absl::StatusOr<Node> event = absl::NotFoundError("it has not been written");
  if (count > 0) event = patch(Map({{"lastTimestamp", now}, {"count", model::Integer(count + 1)}}));
  if (absl::IsNotFound(event.status())) {
    const Node body = Map({
        {"metadata", Map({{"name", String(name)}})},
        {"involvedObject", Map({{"apiVersion", String(model::ApiVersion(kind))},
                                {"kind", String(kind.name)},
                                {"namespace", String(key.ns)},
                                {"name", String(key.name)},
                                {"uid", String(uid)}})},
        {"type", String(type)},
        {"reason", String(text.reason)},
        {"message", String(text.message)},
        {"source", Map({{"component", String("cuttle")}})},
        {"firstTimestamp", now},
        {"lastTimestamp", now},
        {"count", model::Integer(1)},
    });
    event = connection.Call({.method = "POST",
                             .path = collection,
                             .body = model::ToJson(body),
                             .timeout = kRequestTimeout});
  }
  // It is there from an earlier leader, or from the last time that this was wrong.
  if (absl::IsAborted(event.status())) event = patch(Map({{"lastTimestamp", now}}));
  if (!event.ok()) return event.status();
  return std::max<int64_t>((*event)["count"].integer(), 1);
}

}  // namespace

std::vector<Warning> WarningsOf(const model::Status& status) {
  const std::vector<std::string> complaints = translate::Complaints(status);
  std::vector<Warning> warnings;
  for (const std::string& complaint : complaints) {
    if (warnings.size() == kMaxWarnings - 1 && complaints.size() > kMaxWarnings) {
      warnings.push_back({"MoreProblems", "It has more problems. cuttle status lists them."});
      break;
    }
    warnings.push_back(
        {ReasonFor(complaint, status), std::string(Truncate(complaint, kMaxMessageBytes))});
  }
  return warnings;
}

EventWriter::EventWriter(kube::Cluster& cluster, std::function<bool()> may_write)
    : cluster_(cluster),
      may_write_(std::move(may_write)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void EventWriter::Report(const ObjectKey& key, const std::string& uid,
                         std::vector<Warning> warnings) {
  const std::lock_guard lock(mutex_);
  if (const auto old = entries_.find(key); old != entries_.end() && old->second.uid != uid) {
    Erase(key);
  }
  if (warnings.empty() && !entries_.contains(key)) return;
  Entry& entry = entries_[key];
  if (entry.warnings == warnings) return;
  entry.uid = uid;
  entry.warnings = std::move(warnings);
  Schedule(key, entry,
           std::max<Clock::time_point>(Clock::now() + kSettleTime,
                                       entry.rested_at - (kBurst - 1) * kRefillInterval));
}

void EventWriter::Forget(const ObjectKey& key) {
  const std::lock_guard lock(mutex_);
  Erase(key);
}

void EventWriter::Schedule(const ObjectKey& key, Entry& entry, Clock::time_point when) {
  if (entry.timer && *entry.timer <= when) return;
  if (entry.timer) timers_.erase({*entry.timer, key});
  entry.timer = when;
  timers_.emplace(when, key);
  changed_.notify_one();
}

void EventWriter::Erase(const ObjectKey& key) {
  const auto entry = entries_.extract(key);
  if (!entry) return;
  if (const auto& timer = entry.mapped().timer) timers_.erase({*timer, key});
  if (const auto due = due_.find(key.ns); due != due_.end()) {
    due->second.erase(key);
    if (due->second.empty()) due_.erase(due);
  }
}

void EventWriter::Run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "events");
  kube::Connection connection(cluster_, stop);
  while (const std::optional<ObjectKey> key = Take(stop)) Process(*key, connection, stop);
}

std::optional<ObjectKey> EventWriter::Take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    while (!timers_.empty() && timers_.begin()->first <= Clock::now()) {
      const ObjectKey key = timers_.extract(timers_.begin()).value().second;
      entries_.at(key).timer.reset();
      due_[key.ns].insert(key);
    }
    if (!due_.empty() && may_write_()) {
      auto next = due_.upper_bound(last_namespace_);
      if (next == due_.end()) next = due_.begin();
      last_namespace_ = next->first;
      ObjectKey key = next->second.extract(next->second.begin()).value();
      if (next->second.empty()) due_.erase(next);
      return key;
    }
    Clock::time_point deadline = Clock::now() + kRenewInterval;
    if (!timers_.empty()) deadline = timers_.begin()->first;
    if (!due_.empty()) deadline = Clock::now() + kStandbyInterval;
    changed_.wait_until(lock, stop, deadline,
                        [&] { return !timers_.empty() && timers_.begin()->first < deadline; });
  }
  return std::nullopt;
}

void EventWriter::Process(const ObjectKey& key, kube::Connection& connection,
                          const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!entries_.contains(key)) return;
  Entry copy = entries_.at(key);
  lock.unlock();
  const absl::Status status = Write(key, copy, connection, stop);
  LOG_IF_EVERY_N_SEC(WARNING, !status.ok() && !absl::IsCancelled(status), 300)
      << "cannot write an Event on " << key.ToString()
      << ", and will keep trying: " << status.message();

  lock.lock();
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second.uid != copy.uid) return;
  Entry& entry = found->second;
  const Clock::time_point now = Clock::now();
  if (entry.history.counts != copy.history.counts) {
    entry.rested_at = std::max(entry.rested_at, now) + kRefillInterval;
  }
  entry.history = std::move(copy.history);
  if (!status.ok()) {
    Schedule(key, entry, now + kEventRetryInterval);
  } else if (!entry.history.counts.empty()) {
    Schedule(key, entry, entry.history.renew_at);
  } else if (entry.warnings.empty()) {
    entry.rested_at > now ? Schedule(key, entry, entry.rested_at) : Erase(key);
  }
}

absl::Status EventWriter::Write(const ObjectKey& key, Entry& entry, kube::Connection& connection,
                                const std::stop_token& stop) const {
  const auto send = [&](std::string_view type, const Warning& text,
                        int64_t count) -> absl::StatusOr<int64_t> {
    if (!SleepFor(kPause, stop) || !may_write_()) return absl::CancelledError("not the leader");
    return Send(key, entry.uid, type, text, count, connection);
  };
  auto& [counts, renew_at] = entry.history;
  if (entry.warnings.empty() && !counts.empty()) {
    ABSL_RETURN_IF_ERROR(
        send("Normal", {"Recovered", "Its earlier warnings no longer apply."}, 0).status());
  }
  const bool renew = Clock::now() >= renew_at;
  for (const Warning& warning : entry.warnings) {
    const auto known = counts.find(warning);
    if (known != counts.end() && !renew) continue;
    ABSL_ASSIGN_OR_RETURN(const int64_t count,
                          send("Warning", warning, known == counts.end() ? 0 : known->second));
    counts[warning] = count;
  }
  std::erase_if(
      counts, [&](const auto& one) { return std::ranges::count(entry.warnings, one.first) == 0; });
  if (renew) renew_at = Clock::now() + kRenewInterval;
  return absl::OkStatus();
}

}  // namespace cuttle::status
