#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/kube/catalog.h"
#include "agent/kube/config.h"
#include "agent/kube/connection.h"
#include "agent/kube/elector.h"
#include "agent/model/static_config.h"
#include "agent/publish/dedicated_port.h"
#include "agent/publish/relay.h"
#include "agent/source/cluster_source.h"
#include "agent/source/event.h"
#include "agent/source/foreign_policies.h"
#include "agent/source/guard_checker.h"
#include "agent/source/pod_source.h"
#include "agent/source/reference_source.h"
#include "agent/status/events.h"
#include "agent/status/recorder.h"
#include "agent/status/writer.h"
#include "agent/store/changes.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::server {

// All of the agent that talks to the API server, wired together. The sink and the publisher must
// outlive it.
class Controller {
 public:
  struct Options {
    std::string own_namespace;
    // These two are the flags, and may be empty.
    std::string edge_service;
    std::string dedicated_discovery;
  };

  Controller(kube::Config cluster, model::KubernetesConfig config, Options options,
             source::EventSink& sink, publish::Publisher& publisher);

  // Begins to watch. The sink's answers may come from now on.
  absl::Status Start();

  // Any thread may call these.
  void OnResources(const store::ResourceChanges& changes) { recorder_.OnResources(changes); }
  void OnStatuses(const store::StatusChanges& changes);
  void OnReferences(store::ReferenceChanges changes);
  void OnCheck(source::GuardCheck check) { checker_.Check(std::move(check)); }
  // What keeps changes in the cluster from reaching us or being served, and what we ignore there.
  [[nodiscard]] std::vector<v1::Problem> Problems() const;
  [[nodiscard]] bool leading() const { return !elector_ || elector_->leading(); }
  [[nodiscard]] const source::ClusterSource& source() const { return *source_; }

 private:
  const model::KubernetesConfig config_;
  const Options options_;
  source::EventSink& sink_;
  publish::Publisher& publisher_;
  kube::Cluster cluster_;
  kube::Catalog catalog_;
  // Null if it is not asked for. It comes first, as the Lease tells the others its address.
  absl::StatusOr<std::unique_ptr<publish::DedicatedPort>> dedicated_;
  // Outlives the writers, so that the Lease is given up after the last write.
  std::optional<kube::Elector> elector_;
  status::Writer writer_;
  status::EventWriter events_;
  status::Recorder recorder_;
  source::ReferenceSource references_;
  source::PodSource pods_;
  source::GuardChecker checker_;
  source::ForeignPolicies foreign_policies_;
  std::optional<source::ClusterSource> source_;
  std::optional<publish::Relay> relay_;
};

// This pod's or machine's first address of each family, or else loopback.
std::vector<std::string> HostAddresses();

}  // namespace cuttle::server
