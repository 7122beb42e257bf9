#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "agent/kube/catalog.h"
#include "agent/kube/connection.h"
#include "agent/model/document.h"
#include "agent/model/kind.h"

namespace cuttle::kube {

// The Accept headers for an object and a list of which only the metadata is wanted.
inline constexpr std::string_view kMetadata =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
inline constexpr std::string_view kMetadataList =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

// The resource version of an object or a list, which rises with each write to its kind. Zero if it
// is not a number.
uint64_t RevisionOf(const model::Node& object);

// Follows one kind, in one namespace or in all, from a thread of its own: it lists, watches from
// there, and lists again when the server can no longer say what was missed. A kind that is not
// served counts as empty until it is. The cluster and the catalog must outlive it.
class Reflector {
 public:
  // How far it has come.
  struct Progress {
    // Empty while the kind is not served.
    std::string api_version;
    // Every change up to this resource version has been reported.
    uint64_t revision = 0;
    // By namespace, how much the number of objects has changed since the last report.
    std::map<std::string, int> growth;
  };

  struct Options {
    const model::KindInfo& kind;
    // Empty: all.
    std::string ns;
    // As the API server takes them. An object that ceases to match counts as deleted.
    std::string label_selector;
    std::string field_selector;
    // Report only changes, with only their metadata, and remember nothing. Whatever the caller
    // holds may then be stale each time `on_list` is called.
    bool changes_only = false;

    // These run on the reflector's thread. `object` is null for a deletion.
    std::function<void(const model::ObjectKey& key, const model::Node* object)> on_change;
    // After each attempt to list, and after the changes that it found.
    std::function<void(const absl::Status& status)> on_list;
    // After each complete list and each event. It may be unset.
    std::function<void(const Progress& progress)> on_progress;
  };

  Reflector(Cluster& cluster, Catalog& catalog, Options options);

  // Since the API server last answered or sent anything. Any thread may call it.
  [[nodiscard]] std::chrono::steady_clock::duration silence() const;

  // Says that the kind's CRD has changed. The API server keeps open watches on the old schema for
  // a second, and they would deliver new objects without their new fields, for good. So the
  // next event is left to a new watch. Any thread may call it.
  void OnSchemaChange();

 private:
  void Run(const std::stop_token& stop);
  absl::Status List(Connection& connection);
  absl::Status ListPages(Connection& connection);
  absl::Status CheckVersionIsKnown(Connection& connection) const;
  absl::Status Watch(Connection& connection);
  absl::Status OnEvent(std::string_view line);
  void Note(const model::Node& object);
  void ReportProgress();
  void Report(const absl::Status& status);
  [[nodiscard]] std::string Subject() const;
  // With the beginning of a query.
  [[nodiscard]] std::string Path() const;

  struct Known {
    std::string resource_version;
    bool listed = false;
  };

  Cluster& cluster_;
  Catalog& catalog_;
  const Options options_;
  const model::KindInfo& kind_;

  // Empty while the kind is not served.
  std::string api_version_;
  // Where to resume watching. Empty: a list is needed.
  std::string resource_version_;
  absl::flat_hash_map<model::ObjectKey, Known> known_;
  std::map<std::string, int> growth_;
  bool said_missing_ = false;
  absl::Status last_failure_;
  std::atomic<std::chrono::steady_clock::time_point> last_contact_;
  // A watch that began before this may have an old schema.
  std::atomic<std::chrono::steady_clock::time_point> schema_settled_;
  std::jthread thread_;
};

}  // namespace cuttle::kube
