#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/inspect/journal.h"
#include "agent/inspect/monitor.h"
#include "agent/store/changes.h"
#include "cuttle/v1/inspect.pb.h"

namespace cuttle::inspect {

// What the publisher holds at one moment.
struct Published {
  std::vector<store::ResourcePtr> resources;
  // With the epoch and the version.
  v1::ListProxiesResponse proxies;
  // False if the agent only read files for this one question, and serves nothing.
  bool live = true;
  // Why the snapshot may not be what its sources now hold.
  std::vector<v1::Problem> input_problems;
};

// The snapshot, statuses and proxy reports at one moment, indexed for one call of Inspect. Its
// resources still hold their secrets. It belongs to the thread that asks.
class AgentView {
 public:
  using Resources = std::vector<const v1::Resource*>;

  AgentView(Published published, const Monitor& monitor);

  [[nodiscard]] uint64_t version() const { return published_.proxies.version(); }
  [[nodiscard]] const Published& published() const { return published_; }
  // Those of published(), unpacked and in the same order.
  [[nodiscard]] const std::vector<v1::Resource>& resources() const { return resources_; }
  [[nodiscard]] const std::vector<ObjectStatusPtr>& statuses() const { return statuses_; }
  [[nodiscard]] const std::vector<ProxyReport>& reports() const { return reports_; }
  [[nodiscard]] const v1::Settings& settings() const { return *settings_; }
  // By name.
  [[nodiscard]] const Resources& listeners() const { return listeners_; }
  [[nodiscard]] const Resources& routes() const { return routes_; }

  // These give null for what is absent.
  [[nodiscard]] const v1::Resource* Find(v1::ResourceKind kind, std::string_view name) const;
  [[nodiscard]] const ObjectStatus* FindStatus(const v1::Source& source) const;

  // A ListenerSet's Gateway, one "Ingresses" for all of their hosts, and otherwise the source.
  [[nodiscard]] v1::Source GatewayOf(const v1::Source& owner) const;
  [[nodiscard]] v1::ListenerSummary Summarize(const v1::Resource& listener) const;
  // As the proxies of one slice see it, or with null as any does.
  [[nodiscard]] v1::BackendSummary Summarize(const std::string& cluster,
                                             const std::string* dedicated_to) const;

  [[nodiscard]] int CountProxies(std::string_view dedicated_to) const;
  [[nodiscard]] std::vector<v1::Problem> ProblemsOf(const ObjectStatus& subject) const;
  // Of the proxies of one slice, or with null of all.
  [[nodiscard]] std::vector<v1::Problem> ProxyProblems(const std::string* dedicated_to) const;

 private:
  struct HealthReport {
    const ProxyReport* latest;
    const v1::Report::Unwell* unwell;
  };

  Published published_;
  std::vector<v1::Resource> resources_;
  std::vector<ObjectStatusPtr> statuses_;
  std::vector<ProxyReport> reports_;

  const v1::Settings* settings_ = &v1::Settings::default_instance();
  Resources listeners_;
  Resources routes_;
  absl::flat_hash_map<std::pair<v1::ResourceKind, std::string_view>, const v1::Resource*> index_;
  absl::flat_hash_map<std::string, const ObjectStatus*> statuses_by_name_;
  // By cluster.
  absl::flat_hash_map<std::string_view, std::vector<HealthReport>> unhealthy_;
};

// What is wrong with a backend's endpoints. Its message is empty if nothing is.
v1::Problem ProblemOf(const v1::BackendSummary& backend);

}  // namespace cuttle::inspect
