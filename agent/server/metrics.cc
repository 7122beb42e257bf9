#include "agent/server/metrics.h"

#include <string>
#include <utility>

#include "prometheus/metric_family.h"

namespace cuttle::server {
namespace {

prometheus::MetricFamily Gauge(std::string name, std::string help,
                               std::vector<prometheus::ClientMetric> samples) {
  return {std::move(name), std::move(help), prometheus::MetricType::Gauge, std::move(samples)};
}

prometheus::ClientMetric Sample(double value) { return {.gauge = {value}}; }

}  // namespace

std::vector<prometheus::MetricFamily> Metrics::Collect() const {
  std::vector<prometheus::MetricFamily> families = {
      Gauge("cuttle_agent_snapshot_version", "The newest version that this agent has published.",
            {Sample(static_cast<double>(publisher_.version()))}),
      Gauge("cuttle_agent_proxies", "Proxies connected to this agent, an embedded one included.",
            {Sample(publisher_.proxies())}),
      {"cuttle_agent_restarts_total",
       "Times that --supervise has started the agent again.",
       prometheus::MetricType::Counter,
       {{.counter = {static_cast<double>(restarts_)}}}},
  };
  if (controller_ == nullptr) return families;

  families.push_back(Gauge("cuttle_kubernetes_leader", "1 while this replica may write status.",
                           {Sample(controller_->leading() ? 1 : 0)}));
  std::vector<prometheus::ClientMetric> ages;
  for (const auto& [kind, silence] : controller_->source().Silences()) {
    ages.push_back(Sample(silence.count()));
    ages.back().label = {{"kind", std::string(model::InfoOf(kind).name)}};
  }
  families.push_back(Gauge("cuttle_kubernetes_last_contact_age_seconds",
                           "Time since the quietest watch of a kind heard from the API server.",
                           std::move(ages)));
  return families;
}

}  // namespace cuttle::server
