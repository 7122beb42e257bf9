#include "agent/inspect/monitor.h"

#include <utility>

#include "agent/inspect/conditions.h"
#include "prometheus/metric_family.h"

namespace cuttle::inspect {
namespace {

using Clock = std::chrono::steady_clock;
using prometheus::MetricType;

// Three reports' time, and a little. A proxy with many routes reports less often.
std::chrono::milliseconds LifeOf(const v1::Report& report) {
  const auto interval = std::clamp<uint64_t>(report.milliseconds(), 2'000, 120'000);
  return std::chrono::milliseconds((3 * interval) + 1000);
}

prometheus::Histogram::BucketBoundaries Buckets() {
  return {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30};
}

double Seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

Monitor::Monitor() : reconcile_seconds_(Buckets()), propagation_seconds_(Buckets()) {}

void Monitor::OnBatch(const reconcile::Batch& batch) {
  journal_.Record(batch);
  // A pass that only takes in an Ack would drown those that translate.
  if (!batch.edits.empty() || batch.config_changed) reconcile_seconds_.Observe(Seconds(batch.took));
}

void Monitor::OnMessage(uint64_t proxy, const std::string& dedicated_to,
                        const v1::ProxyMessage& message) {
  if (message.has_nack()) nacks_.Increment();
  std::shared_ptr<const v1::Report> report;
  if (message.has_report()) report = std::make_shared<const v1::Report>(message.report());

  const std::lock_guard lock(mutex_);
  Proxy& known = proxies_[proxy];
  if (message.has_ack()) OnAck(known, !dedicated_to.empty(), message.ack().version());
  if (report == nullptr) return;
  known.latest = {dedicated_to, std::move(report)};
  known.reported = Clock::now();
}

void Monitor::OnAck(Proxy& proxy, bool dedicated, uint64_t version) {
  if (version <= proxy.applied) return;
  const uint64_t base = std::exchange(proxy.applied, version);
  // What a proxy gets first may have been published long before it dialled.
  if (base == 0) return;
  // The versions that a dedicated proxy skips were not for it.
  for (const Journal::Time arrived : journal_.Arrivals(dedicated ? version - 1 : base, version)) {
    propagation_seconds_.Observe(Seconds(Clock::now() - arrived));
  }
}

void Monitor::OnDisconnect(uint64_t proxy) {
  const std::lock_guard lock(mutex_);
  proxies_.erase(proxy);
}

std::vector<ProxyReport> Monitor::Reports() const {
  std::vector<ProxyReport> reports;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, proxy] : proxies_) {
    if (proxy.latest.report != nullptr &&
        Clock::now() - proxy.reported < LifeOf(*proxy.latest.report)) {
      reports.push_back(proxy.latest);
    }
  }
  return reports;
}

std::vector<prometheus::MetricFamily> Monitor::Collect() const {
  std::map<model::Kind, double> faulty = {{model::Kind::kGateway, 0}, {model::Kind::kHttpRoute, 0}};
  for (const ObjectStatusPtr& subject : journal_.Statuses()) {
    if (HasFaults(subject->status)) ++faulty[subject->status.key.kind];
  }
  std::vector<prometheus::ClientMetric> counts;
  counts.reserve(faulty.size());
  for (const auto& [kind, count] : faulty) {
    counts.push_back(
        {.label = {{"kind", std::string(model::InfoOf(kind).name)}}, .gauge = {count}});
  }
  return {
      {"cuttle_agent_reconcile_duration_seconds",
       "Time to translate one batch of changed objects.",
       MetricType::Histogram,
       {reconcile_seconds_.Collect()}},
      {"cuttle_agent_propagation_duration_seconds",
       "From a change reaching the agent to a proxy's acknowledging its version.",
       MetricType::Histogram,
       {propagation_seconds_.Collect()}},
      {"cuttle_agent_nacks_total",
       "Updates that a proxy refused as a whole.",
       MetricType::Counter,
       {nacks_.Collect()}},
      {"cuttle_agent_faulty_objects", "Objects with a condition that calls for a fix.",
       MetricType::Gauge, std::move(counts)},
  };
}

}  // namespace cuttle::inspect
