#pragma once

#include <deque>
#include <vector>

#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::telemetry {

// Holds the workers' counts, and sums them on the scraping thread. Every label comes from a fixed
// set, never from a request's text.
class Metrics final : public prometheus::Collectable {
 public:
  explicit Metrics(int workers) : workers_(workers) {}

  Stats& worker(int index) { return workers_[index]; }
  Counter& snapshot_version() { return snapshot_version_; }

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  std::deque<Stats> workers_;
  Counter snapshot_version_;
};

}  // namespace cuttle::telemetry
