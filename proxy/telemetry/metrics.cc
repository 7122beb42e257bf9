#include "proxy/telemetry/metrics.h"

#include <functional>
#include <limits>
#include <string>

namespace cuttle::telemetry {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

void AddSample(MetricFamily& family, int64_t value, std::vector<ClientMetric::Label> labels = {}) {
  ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.counter.value = metric.gauge.value = static_cast<double>(value);
}

}  // namespace

void Metrics::SetCertificateExpiry(const std::string& secret, std::optional<int64_t> not_after) {
  const std::scoped_lock lock(expiries_mutex_);
  if (not_after) {
    expiries_[secret] = *not_after;
  } else {
    expiries_.erase(secret);
  }
}

std::vector<MetricFamily> Metrics::Collect() const {
  const auto sum = [this](auto counter_of) {
    int64_t total = 0;
    for (const Stats& stats : workers_) total += std::invoke(counter_of, stats).value();
    return total;
  };
  std::vector<MetricFamily> families;
  const auto add = [&](MetricType type, const char* name, const char* help) -> MetricFamily& {
    return families.emplace_back(name, help, type);
  };

  MetricFamily& requests = add(MetricType::Counter, "cuttle_http_requests_total",
                               "Finished requests, by status; 0 if the client left before one.");
  for (size_t code = 0; code < workers_[0].requests.size(); ++code) {
    const int64_t count = sum([=](const Stats& stats) -> auto& { return stats.requests[code]; });
    if (count > 0) AddSample(requests, count, {{"code", std::to_string(code)}});
  }

  ClientMetric::Histogram& histogram =
      add(MetricType::Histogram, "cuttle_http_request_duration_seconds",
          "From a request's head to the end of its response.")
          .metric.emplace_back()
          .histogram;
  for (size_t i = 0; i <= kDurationMicroseconds.size(); ++i) {
    histogram.sample_count += sum([=](const Stats& stats) -> auto& { return stats.durations[i]; });
    histogram.bucket.push_back(
        {histogram.sample_count, i < kDurationMicroseconds.size()
                                     ? static_cast<double>(kDurationMicroseconds[i]) / 1e6
                                     : std::numeric_limits<double>::infinity()});
  }
  histogram.sample_sum = static_cast<double>(sum(&Stats::total_microseconds)) / 1e6;

  MetricFamily& causes = add(MetricType::Counter, "cuttle_http_local_replies_total",
                             "Errors that the proxy answered itself or cut a response short for.");
  for (size_t i = 0; i < http::kCauses.size(); ++i) {
    const int64_t count = sum([=](const Stats& stats) -> auto& { return stats.causes[i]; });
    if (count > 0) AddSample(causes, count, {{"cause", std::string(http::kCauses[i].name)}});
  }

  MetricFamily& handshakes =
      add(MetricType::Counter, "cuttle_tls_handshakes_total", "TLS handshakes with clients.");
  AddSample(handshakes, sum(&Stats::handshakes_full), {{"result", "full"}});
  AddSample(handshakes, sum(&Stats::handshakes_resumed), {{"result", "resumed"}});
  AddSample(handshakes, sum(&Stats::handshakes_failed), {{"result", "failed"}});

  const auto gauge = [&](const char* name, const char* help, int64_t value) {
    AddSample(add(MetricType::Gauge, name, help), value);
  };
  gauge("cuttle_client_connections", "Open client connections.", sum(&Stats::connections));
  gauge("cuttle_udp_sessions", "Open UDP sessions.", sum(&Stats::udp_sessions));
  gauge("cuttle_proxy_snapshot_version", "The version that every worker holds.",
        snapshot_version_.value());

  const auto counter = [&](const char* name, const char* help, Counter Stats::* member) {
    AddSample(add(MetricType::Counter, name, help), sum(member));
  };
  counter("cuttle_client_connections_accepted_total", "Client connections accepted.",
          &Stats::connections_accepted);
  counter("cuttle_client_connections_shed_total", "Idle client connections closed to make room.",
          &Stats::connections_shed);
  counter("cuttle_backend_connections_opened_total", "Connections to backends begun.",
          &Stats::backend_connections_opened);
  counter("cuttle_backend_retries_total", "Attempts after a request's first.", &Stats::retries);
  counter("cuttle_backend_ejections_total", "Endpoints set aside after failures.",
          &Stats::ejections);
  counter("cuttle_mirrors_dropped_total", "Mirrored requests given up because the mirror was slow.",
          &Stats::mirrors_dropped);

  MetricFamily& expiries = add(MetricType::Gauge, "cuttle_tls_certificate_expiry_timestamp_seconds",
                               "When a certificate that has its key here expires.");
  const std::scoped_lock lock(expiries_mutex_);
  for (const auto& [secret, not_after] : expiries_)
    AddSample(expiries, not_after, {{"secret", secret}});
  return families;
}

}  // namespace cuttle::telemetry
