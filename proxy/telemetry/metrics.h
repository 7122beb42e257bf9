#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::telemetry {

// Holds the workers' counts, and sums them on the scraping thread. Every label comes from a fixed
// set or from the snapshot, never from a request's text.
class Metrics final : public prometheus::Collectable {
 public:
  explicit Metrics(int workers) : workers_(workers) {}

  Stats& worker(int index) { return workers_[index]; }
  Counter& snapshot_version() { return snapshot_version_; }

  // In seconds since the Unix epoch. With no value, the series goes.
  void SetCertificateExpiry(const std::string& secret, std::optional<int64_t> not_after);

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

  // The three unlabelled metrics that Octopus has, as Prometheus text.
  [[nodiscard]] std::string OctopusText() const;

 private:
  template <typename CounterOf>
  [[nodiscard]] int64_t Sum(CounterOf counter_of) const;
  [[nodiscard]] prometheus::ClientMetric::Histogram Durations() const;
  [[nodiscard]] std::vector<prometheus::MetricFamily> OctopusFamilies() const;

  std::deque<Stats> workers_;
  Counter snapshot_version_;
  mutable std::mutex expiries_mutex_;
  std::map<std::string, int64_t> expiries_;
};

}  // namespace cuttle::telemetry
