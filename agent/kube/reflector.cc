#include "agent/kube/reflector.h"

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/backoff.h"
#include "common/url.h"

namespace cuttle::kube {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using model::Node;

constexpr int kPageSize = 500;
// Between looks at a kind that is not served, or that we may not read.
constexpr auto kPollInterval = 5s;
// A quiet watch looks like a dead connection, except that the server ends it on time.
constexpr auto kMinWatchTime = 20s;
constexpr auto kWatchGrace = 5s;
constexpr auto kCheckTimeout = 15s;
// We may hear of a CRD's change before the part of the API server that serves its kind does.
constexpr auto kSchemaDelay = 500ms;

model::ObjectKey KeyOf(model::Kind kind, const Node& object) {
  return {kind, object["metadata"]["namespace"].text, object["metadata"]["name"].text};
}

const std::string& VersionOf(const Node& object) {
  return object["metadata"]["resourceVersion"].text;
}

uint64_t ToRevision(std::string_view version) {
  uint64_t revision = 0;
  return absl::SimpleAtoi(version, &revision) ? revision : 0;
}

}  // namespace

uint64_t RevisionOf(const Node& object) { return ToRevision(VersionOf(object)); }

Reflector::Reflector(Cluster& cluster, Catalog& catalog, Options options)
    : cluster_(cluster),
      catalog_(catalog),
      options_(std::move(options)),
      kind_(options_.kind),
      last_contact_(Clock::now()),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Clock::duration Reflector::silence() const { return Clock::now() - last_contact_.load(); }

void Reflector::OnSchemaChange() { schema_settled_ = Clock::now() + kSchemaDelay; }

void Reflector::Run(const std::stop_token& stop) {
  Connection connection(cluster_, stop);
  Backoff backoff(200ms, 5s);
  bool interrupted = false;
  for (Backoff::Duration wait = 0ms; SleepFor(wait, stop);) {
    absl::Status status;
    if (resource_version_.empty()) {
      status = List(connection);
      if (stop.stop_requested()) return;
      options_.on_list(status);
      interrupted = false;
    }
    bool lasted = false;
    if (!resource_version_.empty()) {
      if (interrupted) status = CheckVersionIsKnown(connection);
      const Clock::time_point began = Clock::now();
      if (status.ok()) status = Watch(connection);
      if (stop.stop_requested()) return;
      interrupted = absl::IsUnavailable(status);
      if (!status.ok() && !interrupted) resource_version_.clear();
      lasted = Clock::now() - began > 1s;
    }
    Report(status);

    if (lasted) backoff.Reset();
    if (absl::IsPermissionDenied(status) || (status.ok() && api_version_.empty())) {
      last_contact_ = Clock::now();
      wait = Jitter(kPollInterval);
    } else {
      wait = status.ok() && lasted ? 0ms : backoff.Next();
    }
  }
}

absl::Status Reflector::List(Connection& connection) {
  ABSL_ASSIGN_OR_RETURN(const std::string api_version, catalog_.FindVersion(kind_, connection));
  const bool same_version = std::exchange(api_version_, api_version) == api_version;
  for (auto& [key, known] : known_) {
    known.listed = false;
    if (!same_version) known.resource_version.clear();
  }

  if (api_version_.empty()) {
    LOG_IF(WARNING, !std::exchange(said_missing_, true) && !kind_.optional)
        << "doing without " << Subject() << ": the cluster serves none of "
        << absl::StrJoin(kind_.versions, ", ")
        << ". They are picked up once their CRD is installed.";
  } else {
    ABSL_RETURN_IF_ERROR(ListPages(connection));
    const bool is_best = api_version_.ends_with(kind_.versions.front());
    LOG_IF(INFO, std::exchange(said_missing_, false) || (!same_version && !is_best))
        << "reading " << Subject() << " as " << api_version_;
  }

  // What a complete list lacks was deleted while we were not looking.
  absl::erase_if(known_, [this](const auto& entry) {
    if (entry.second.listed) return false;
    --growth_[entry.first.ns];
    options_.on_change(entry.first, nullptr);
    return true;
  });
  ReportProgress();
  return absl::OkStatus();
}

absl::Status Reflector::ListPages(Connection& connection) {
  for (std::string token;;) {
    Request request{.path = absl::StrCat(Path(), "limit=", options_.changes_only ? 1 : kPageSize,
                                         token.empty() ? "" : "&continue=", PercentEncode(token))};
    if (options_.changes_only) request.accept = kMetadataList;
    // With resourceVersion=0 it would be quicker, and of any age: a restart could undo a policy.
    ABSL_ASSIGN_OR_RETURN(const Node page, connection.List(request, [this](const Node& object) {
      last_contact_ = Clock::now();
      if (!options_.changes_only) Note(object);
    }));
    if (!page["kind"].text.ends_with("List") || VersionOf(page).empty()) {
      return absl::InternalError("the answer is not a list");
    }
    last_contact_ = Clock::now();

    token = page["metadata"]["continue"].text;
    if (token.empty() || options_.changes_only) {
      resource_version_ = VersionOf(page);
      return absl::OkStatus();
    }
  }
}

// A server that comes back from a backup is behind us. It would accept a watch from our version and
// stay silent until it got there, but it refuses a list.
absl::Status Reflector::CheckVersionIsKnown(Connection& connection) const {
  return connection
      .Call({.path = absl::StrCat(CollectionPath(api_version_, options_.ns, kind_.plural),
                                  "?resourceVersionMatch=NotOlderThan&limit=1&resourceVersion=",
                                  PercentEncode(resource_version_)),
             .accept = kMetadataList,
             .timeout = kCheckTimeout})
      .status();
}

absl::Status Reflector::Watch(Connection& connection) {
  // Spread out, so that watches do not all end together.
  const auto time = std::chrono::ceil<std::chrono::seconds>(kMinWatchTime + Jitter(10s));
  Request request{.path = absl::StrCat(
                      Path(), "watch=true&allowWatchBookmarks=true&timeoutSeconds=", time.count(),
                      "&resourceVersion=", PercentEncode(resource_version_)),
                  .timeout = time + kWatchGrace};
  if (options_.changes_only) request.accept = kMetadata;
  const Clock::time_point began = Clock::now();
  bool outdated = false;
  const absl::Status status = connection.Stream(request, [&](std::string_view line) {
    outdated |= !line.empty() && began < schema_settled_.load();
    return outdated ? absl::CancelledError("the CRD has changed") : OnEvent(line);
  });
  return outdated ? absl::OkStatus() : status;
}

absl::Status Reflector::OnEvent(std::string_view line) {
  last_contact_ = Clock::now();
  if (line.empty()) {
    cluster_.outages.Up(Subject());
    LOG_IF(INFO, !last_failure_.ok()) << "watching " << Subject() << " again";
    last_failure_ = absl::OkStatus();
    return absl::OkStatus();
  }
  const Node event = model::ParseJson(line).value_or(Node());
  const std::string& type = event["type"].text;
  const Node& object = event["object"];
  if (type == "ERROR") return ApiError(object["code"].integer(), object);
  if (VersionOf(object).empty()) return absl::InternalError("the watch sent a malformed event");

  if (type == "ADDED" || type == "MODIFIED") {
    Note(object);
  } else if (type == "DELETED") {
    const model::ObjectKey key = KeyOf(kind_.kind, object);
    if (known_.erase(key) > 0) --growth_[key.ns];
    options_.on_change(key, nullptr);
  }
  // A bookmark is only this.
  resource_version_ = VersionOf(object);
  ReportProgress();
  return absl::OkStatus();
}

void Reflector::Note(const Node& object) {
  const model::ObjectKey key = KeyOf(kind_.kind, object);
  if (!options_.changes_only) {
    const auto [entry, added] = known_.try_emplace(key);
    if (added) ++growth_[key.ns];
    Known& known = entry->second;
    known.listed = true;
    if (std::exchange(known.resource_version, VersionOf(object)) == VersionOf(object)) return;
  }
  options_.on_change(key, &object);
}

void Reflector::ReportProgress() {
  const Progress progress{api_version_, ToRevision(resource_version_), std::exchange(growth_, {})};
  if (options_.on_progress) options_.on_progress(progress);
}

void Reflector::Report(const absl::Status& status) {
  if (absl::IsUnavailable(status)) return cluster_.outages.Down(Subject(), status.message());
  cluster_.outages.Up(Subject());
  if (absl::IsOutOfRange(status)) {
    VLOG(1) << "listing " << Subject() << " again: " << status.message();
  } else if (!status.ok() && status != last_failure_) {
    const bool expected = kind_.optional && absl::IsPermissionDenied(status);
    LOG(LEVEL(expected ? absl::LogSeverity::kInfo : absl::LogSeverity::kWarning))
        << "cannot watch " << Subject() << ", and will keep trying: " << status.message();
    last_failure_ = status;
  }
}

std::string Reflector::Subject() const {
  return absl::StrCat(kind_.plural, options_.ns.empty() ? "" : " in ", options_.ns);
}

std::string Reflector::Path() const {
  std::string path = CollectionPath(api_version_, options_.ns, kind_.plural) + "?";
  if (!options_.label_selector.empty()) {
    absl::StrAppend(&path, "labelSelector=", PercentEncode(options_.label_selector), "&");
  }
  if (!options_.field_selector.empty()) {
    absl::StrAppend(&path, "fieldSelector=", PercentEncode(options_.field_selector), "&");
  }
  return path;
}

}  // namespace cuttle::kube
