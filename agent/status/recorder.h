#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/kube/connection.h"
#include "agent/record/record.h"
#include "agent/store/changes.h"

namespace cuttle::status {

// Writes the Ingress record (see agent/record), from a thread of its own. Changes that come during
// a write, or soon after it, share the next one. An agent that has served no Ingress makes no
// request. A replica that does not lead keeps track all the same.
//
// Any thread may call any method, and none waits for the API server. The cluster must outlive it.
class Recorder {
 public:
  Recorder(kube::Cluster& cluster, model::ObjectKey key, std::function<bool()> may_write);

  // The resources of a batch come before its statuses.
  void OnResources(const store::ResourceChanges& changes);
  void OnStatuses(const store::StatusChanges& changes);

  [[nodiscard]] const model::ObjectKey& key() const { return key_; }
  // Why the record lacks something, as sentences for users. Empty if it does not.
  [[nodiscard]] std::string fault() const;

 private:
  struct Owner {
    // Its namespace is empty if the host is not a tenant's, or is not served.
    static Owner Of(const model::Status& host);

    bool operator==(const Owner&) const = default;

    std::string ns;
    // The namespace on record, if the translation knew of it and chose another.
    std::string replaces;
  };

  // By hostname.
  using Owners = std::map<std::string, Owner>;

  void Run(const std::stop_token& stop);
  // Returns how many hosts did not fit.
  absl::StatusOr<size_t> Write(const Owners& owners, const std::set<record::Port>& ports,
                               kube::Connection& connection) const;

  kube::Cluster& cluster_;
  const model::ObjectKey key_;
  const std::function<bool()> may_write_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Owners owners_;
  // By the listener's name.
  absl::flat_hash_map<std::string, std::vector<record::Port>> ports_;
  // Statuses set it, so the first snapshot's ports are never written without its hosts.
  bool in_use_ = false;
  bool dirty_ = false;
  std::string fault_;
  std::jthread thread_;
};

}  // namespace cuttle::status
