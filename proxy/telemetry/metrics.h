#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "common/log_writer.h"
#include "prometheus/metric_family.h"
#include "proxy/telemetry/route_meter.h"
#include "proxy/telemetry/stats.h"

namespace cuttle::telemetry {

// Holds the workers' counts, and sums them on the scraping thread. Every label comes from a fixed
// set or from the snapshot, never from a request's text.
class Metrics {
 public:
  static constexpr int kRouteFamilies = 4;

  Metrics(int workers, const LogWriter& access_log) : workers_(workers), access_log_(access_log) {}

  Stats& worker(int index) { return workers_[index]; }
  Counter& snapshot_version() { return snapshot_version_; }

  // In seconds since the Unix epoch. With no value, the series goes.
  void SetCertificateExpiry(const std::string& secret, std::optional<int64_t> not_after);

  // The meter for the Route resource `name`. It is the last one for as long as `shape` stays the
  // same, and otherwise a new one, so that no series outlives its Gateway or its backend.
  std::shared_ptr<RouteMeter> MeterFor(const std::string& name, const std::string& route,
                                       size_t shape);
  void RemoveMeter(const std::string& name);
  // Those of the current routes that have had a request.
  [[nodiscard]] std::vector<std::shared_ptr<const RouteMeter>> UsedMeters() const;
  [[nodiscard]] size_t meter_count() const;
  void set_route_histograms(bool wanted) { route_histograms_ = wanted; }

  // All but the series of routes.
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const;
  // What some meters have of one of the kRouteFamilies.
  [[nodiscard]] prometheus::MetricFamily CollectRoutes(
      int family, std::span<const std::shared_ptr<const RouteMeter>> meters) const;

  // The three metrics without labels, which are safe to serve on a traffic port, as Prometheus
  // text.
  [[nodiscard]] std::string PublicText() const;

 private:
  struct Meter {
    size_t shape = 0;
    std::shared_ptr<RouteMeter> meter;
  };

  template <typename CounterOf>
  [[nodiscard]] int64_t Sum(CounterOf counter_of) const;
  [[nodiscard]] prometheus::ClientMetric::Histogram AllDurations() const;
  [[nodiscard]] std::vector<prometheus::MetricFamily> PublicFamilies() const;

  std::deque<Stats> workers_;
  const LogWriter& access_log_;
  Counter snapshot_version_;
  std::atomic<bool> route_histograms_ = true;
  mutable std::mutex meters_mutex_;
  absl::flat_hash_map<std::string, Meter> meters_;
  mutable std::mutex expiries_mutex_;
  std::map<std::string, int64_t> expiries_;
};

}  // namespace cuttle::telemetry
