#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/kube/catalog.h"
#include "agent/kube/config.h"
#include "agent/kube/connection.h"
#include "agent/kube/elector.h"
#include "agent/model/static_config.h"
#include "agent/source/cluster_source.h"
#include "agent/source/event.h"
#include "agent/source/reference_source.h"
#include "agent/status/writer.h"
#include "agent/store/changes.h"

namespace cuttle::cli {

// All of the agent that talks to the API server, wired together. The sink must outlive it.
class Controller {
 public:
  Controller(kube::Config cluster, model::KubernetesConfig config, source::EventSink& sink);

  // Begins to watch. The sink's answers may come from now on.
  void Start();

  // Any thread may call these.
  void OnStatuses(store::StatusChanges changes);
  void OnReferences(const store::ReferenceChanges& changes);
  [[nodiscard]] bool leading() const { return !elector_ || elector_->leading(); }
  [[nodiscard]] const source::ClusterSource& source() const { return *source_; }

 private:
  const model::KubernetesConfig config_;
  source::EventSink& sink_;
  kube::Cluster cluster_;
  kube::Catalog catalog_;
  // Outlives the writer, so that the Lease is given up after the last write.
  std::optional<kube::Elector> elector_;
  status::Writer writer_;
  source::ReferenceSource references_;
  std::optional<source::ClusterSource> source_;
};

// This pod's or machine's first address of each family, or else loopback.
std::vector<std::string> HostAddresses();

}  // namespace cuttle::cli
