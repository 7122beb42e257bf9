#pragma once

#include <compare>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "agent/kube/connection.h"
#include "agent/model/document.h"
#include "agent/model/status.h"

namespace cuttle::source {

// Finds other gateways' policies in the cluster that target what we serve, and logs a warning for
// each: we do not apply them. OtherGateways does the same for files.
//
// Nothing that is served depends on the answer, and most clusters have none of these kinds. So one
// thread polls those that are installed, where watches would take a thread for each kind and
// namespace. Any thread may call any method. The cluster must outlive it.
class ForeignPolicies {
 public:
  struct Finding {
    auto operator<=>(const Finding&) const = default;

    model::ObjectKey target;
    std::string message;
  };

  // Empty `namespaces` is all.
  ForeignPolicies(kube::Cluster& cluster, std::vector<std::string> namespaces);

  // An object as the cluster has it, as an annotation may attach a policy. Null: it was deleted.
  void Observe(const model::ObjectKey& key, const model::Node* object);

  // What we serve is what we have a status for.
  void OnStatuses(const std::vector<model::StatusPtr>& changed,
                  const std::vector<model::ObjectKey>& removed);

  // Those whose targets we serve.
  [[nodiscard]] std::vector<Finding> Findings() const;

 private:
  using FindingSet = std::set<Finding>;

  void Run(kube::Cluster& cluster, const std::stop_token& stop);
  void Poll(kube::Connection& connection);
  // These two need the lock.
  void Add(const Finding& finding);
  void Warn(const Finding& finding) const;

  const std::vector<std::string> namespaces_;
  // The polling thread's: what each kind's last good list in each namespace gave, and the kinds
  // that could not be listed.
  std::map<std::string, FindingSet> lists_;
  std::set<std::string> unreadable_;

  mutable std::mutex mutex_;
  FindingSet findings_;
  absl::flat_hash_set<model::StatusPtr, model::ByObjectKey, model::ByObjectKey> served_;
  std::jthread thread_;
};

}  // namespace cuttle::source
