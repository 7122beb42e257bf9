#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "agent/kube/catalog.h"
#include "agent/kube/connection.h"
#include "agent/kube/reflector.h"
#include "agent/model/document.h"
#include "agent/model/kind.h"
#include "agent/source/event.h"
#include "agent/source/guard_checker.h"

namespace cuttle::source {

// Posts the cluster's objects and their changes, but for the kinds that are read on demand. Each
// kind has a thread in each watched namespace. What it is given must outlive it.
class ClusterSource {
 public:
  struct Options {
    // Empty: all.
    std::vector<std::string> namespaces;
    std::string gateway_class;
    // If set, its Services and GatewayParameters are read even if it is not one of `namespaces`.
    std::string own_namespace;
    // Shown each object whose kind has a status, before the sink is. Null is a deletion.
    std::function<void(const model::ObjectKey&, const model::Node*)> on_status;
  };

  ClusterSource(kube::Cluster& cluster, kube::Catalog& catalog, EventSink& sink,
                GuardChecker& checker, Options options);
  ~ClusterSource();

  // For each kind, the longest that any of its watches has gone without a word from the API
  // server. Any thread may call it.
  [[nodiscard]] std::map<model::Kind, std::chrono::duration<double>> Silences() const;

  // The kinds that were listed once and are now refused to us, with the API server's words. Any
  // thread may call it.
  [[nodiscard]] std::map<model::Kind, std::string> Refusals() const;

 private:
  struct Watch;

  void OnChange(Watch& watch, const model::ObjectKey& key, const model::Node* object);
  void OnList(Watch& watch, const absl::Status& status);
  void OnCrdChange(const model::ObjectKey& crd);
  void DoWithout(model::Kind kind, const absl::Status& refusal);

  EventSink& sink_;
  const Options options_;
  std::atomic<size_t> unsynced_ = 0;
  mutable std::mutex refusals_mutex_;
  std::list<Watch> watches_;
  // Its thread uses `watches_`.
  std::unique_ptr<kube::Reflector> crds_;
};

}  // namespace cuttle::source
