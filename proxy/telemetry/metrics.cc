#include "proxy/telemetry/metrics.h"

#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "prometheus/text_serializer.h"
#include "proxy/telemetry/filter_metrics.h"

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

void AddTo(ClientMetric::Histogram& histogram, const Durations& durations) {
  histogram.bucket.resize(durations.buckets.size());
  uint64_t count = 0;
  for (size_t i = 0; i < durations.buckets.size(); ++i) {
    histogram.bucket[i].cumulative_count += count += durations.buckets[i].value();
    histogram.bucket[i].upper_bound = i < kDurationMicroseconds.size()
                                          ? static_cast<double>(kDurationMicroseconds[i]) / 1e6
                                          : std::numeric_limits<double>::infinity();
  }
  histogram.sample_count += count;
  histogram.sample_sum += static_cast<double>(durations.total_microseconds.value()) / 1e6;
}

template <typename Parts, typename CounterOf>
int64_t SumOf(const Parts& parts, CounterOf counter_of) {
  int64_t total = 0;
  for (const auto& part : parts) total += std::invoke(counter_of, part).value();
  return total;
}

}  // namespace

std::shared_ptr<RouteMeter> Metrics::MeterFor(const std::string& name, const std::string& route,
                                              size_t shape) {
  const std::scoped_lock lock(meters_mutex_);
  Meter& known = meters_[name];
  if (!known.meter || known.shape != shape || known.meter->route() != route) {
    known = {shape, std::make_shared<RouteMeter>(route, workers_.size())};
  }
  return known.meter;
}

void Metrics::RemoveMeter(const std::string& name) {
  const std::scoped_lock lock(meters_mutex_);
  meters_.erase(name);
}

std::vector<std::shared_ptr<const RouteMeter>> Metrics::UsedMeters() const {
  std::vector<std::shared_ptr<const RouteMeter>> used;
  const std::scoped_lock lock(meters_mutex_);
  for (const auto& [name, known] : meters_) {
    bool any = false;
    known.meter->ForEach([&](const Series&) { any = true; });
    if (any) used.push_back(known.meter);
  }
  return used;
}

size_t Metrics::meter_count() const {
  const std::scoped_lock lock(meters_mutex_);
  return meters_.size();
}

void Metrics::SetCertificateExpiry(const std::string& secret, std::optional<int64_t> not_after) {
  const std::scoped_lock lock(expiries_mutex_);
  if (not_after) {
    expiries_[secret] = *not_after;
  } else {
    expiries_.erase(secret);
  }
}

template <typename CounterOf>
int64_t Metrics::Sum(CounterOf counter_of) const {
  return SumOf(workers_, counter_of);
}

ClientMetric::Histogram Metrics::AllDurations() const {
  ClientMetric::Histogram histogram;
  for (const Stats& stats : workers_) AddTo(histogram, stats.durations);
  return histogram;
}

MetricFamily Metrics::CollectRoutes(
    int family, std::span<const std::shared_ptr<const RouteMeter>> meters) const {
  enum Index : uint8_t { kRequests, kReceived, kSent, kDurations };
  MetricFamily result = std::array<MetricFamily, kRouteFamilies>{{
      {"cuttle_route_requests_total", "Finished requests of a route, by class of status.",
       MetricType::Counter},
      {"cuttle_route_request_bytes_total", "Bytes of the bodies of a route's finished requests.",
       MetricType::Counter},
      {"cuttle_route_response_bytes_total", "Bytes of the bodies of a route's finished responses.",
       MetricType::Counter},
      {"cuttle_route_request_duration_seconds",
       "From the head of a route's request to the end of its response.", MetricType::Histogram},
  }}[family];
  if (family == kDurations && !route_histograms_) return result;

  std::map<std::array<std::string_view, 3>, std::vector<const Series*>> by_labels;
  for (const std::shared_ptr<const RouteMeter>& meter : meters) {
    meter->ForEach([&](const Series& series) {
      by_labels[{series.gateway.text, meter->route(), series.backend.text}].push_back(&series);
    });
  }
  for (const auto& [names, parts] : by_labels) {
    std::vector<ClientMetric::Label> labels = {{"gateway", std::string(names[0])},
                                               {"route", std::string(names[1])},
                                               {"backend", std::string(names[2])}};
    if (family == kDurations) {
      result.metric.push_back({.label = std::move(labels)});
      for (const Series* series : parts) AddTo(result.metric.back().histogram, series->durations);
    } else if (family == kRequests) {
      labels.push_back({"code"});
      for (int i = 0; i < Series::kClasses; ++i) {
        const int64_t count =
            SumOf(parts, [=](const Series* s) -> auto& { return s->requests[i]; });
        labels.back().value = i == 0 ? "0" : std::to_string(i) + "xx";
        if (count > 0) AddSample(result, count, labels);
      }
    } else {
      const auto bytes = family == kReceived ? &Series::request_bytes : &Series::response_bytes;
      AddSample(result, SumOf(parts, bytes), std::move(labels));
    }
  }
  return result;
}

std::vector<MetricFamily> Metrics::PublicFamilies() const {
  std::vector<MetricFamily> families = {
      {"octopus_requests_total", "Finished requests.", MetricType::Counter},
      {"octopus_active_connections", "Requests in flight.", MetricType::Gauge},
      {"octopus_requests_duration_seconds", "From a request's head to the end of its response.",
       MetricType::Histogram}};
  ClientMetric::Histogram durations = AllDurations();
  std::erase_if(durations.bucket, [](const ClientMetric::Bucket& bucket) {
    return bucket.upper_bound < 0.005 ||
           (bucket.upper_bound > 10 && std::isfinite(bucket.upper_bound));
  });
  AddSample(families[0], static_cast<int64_t>(durations.sample_count));
  AddSample(families[1], Sum(&Stats::requests_in_flight));
  families[2].metric.emplace_back().histogram = std::move(durations);
  return families;
}

std::string Metrics::PublicText() const {
  return prometheus::TextSerializer().Serialize(PublicFamilies());
}

std::vector<MetricFamily> Metrics::Collect() const {
  std::vector<MetricFamily> families = PublicFamilies();
  const auto add = [&](MetricType type, const char* name, const char* help) -> MetricFamily& {
    return families.emplace_back(name, help, type);
  };

  MetricFamily& requests = add(MetricType::Counter, "cuttle_http_requests_total",
                               "Finished requests, by status; 0 if the client left before one.");
  for (size_t code = 0; code < workers_[0].requests.size(); ++code) {
    const int64_t count = Sum([=](const Stats& stats) -> auto& { return stats.requests[code]; });
    if (count > 0) AddSample(requests, count, {{"code", std::to_string(code)}});
  }

  add(MetricType::Histogram, "cuttle_http_request_duration_seconds",
      "From a request's head to the end of its response.")
      .metric.emplace_back()
      .histogram = AllDurations();

  MetricFamily& causes = add(MetricType::Counter, "cuttle_http_local_replies_total",
                             "Errors that the proxy answered itself or cut a response short for.");
  for (size_t i = 0; i < http::kCauses.size(); ++i) {
    const int64_t count = Sum([=](const Stats& stats) -> auto& { return stats.causes[i]; });
    if (count > 0) AddSample(causes, count, {{"cause", std::string(http::kCauses[i].name)}});
  }

  MetricFamily& handshakes =
      add(MetricType::Counter, "cuttle_tls_handshakes_total", "TLS handshakes with clients.");
  AddSample(handshakes, Sum(&Stats::handshakes_full), {{"result", "full"}});
  AddSample(handshakes, Sum(&Stats::handshakes_resumed), {{"result", "resumed"}});
  AddSample(handshakes, Sum(&Stats::handshakes_failed), {{"result", "failed"}});
  MetricFamily& datagrams =
      add(MetricType::Counter, "cuttle_quic_unmatched_datagrams_total",
          "QUIC datagrams for no connection of the worker that read them, by what it did.");
  AddSample(datagrams, Sum(&Stats::quic_retries), {{"action", "retry"}});
  AddSample(datagrams, Sum(&Stats::quic_resets), {{"action", "reset"}});
  AddSample(datagrams, Sum(&Stats::quic_forwarded), {{"action", "forward"}});
  AddSample(datagrams, Sum(&Stats::quic_dropped), {{"action", "drop"}});

  MetricFamily actions{"cuttle_overload_actions_total",
                       "What the proxy did because a resource ran short.", MetricType::Counter};
  MetricFamily used{"cuttle_budget_used", "How much of a resource is in use.", MetricType::Gauge};
  MetricFamily limits{"cuttle_budget_limit", "How much of it may be.", MetricType::Gauge};
  for (size_t i = 0; i < kResourceNames.size(); ++i) {
    const ClientMetric::Label resource{"resource", std::string(kResourceNames[i])};
    // Processor time is budgeted for each request, and not for the process.
    if (static_cast<Resource>(i) != Resource::kCpu) {
      AddSample(used, Sum([=](const Stats& s) -> auto& { return s.budget_used[i]; }), {resource});
      AddSample(limits, Sum([=](const Stats& s) -> auto& { return s.budget_limit[i]; }),
                {resource});
    }
    for (size_t j = 0; j < kOverloadActionNames.size(); ++j) {
      const int64_t count = Sum([=](const Stats& s) -> auto& { return s.overload_actions[i][j]; });
      // rate() would miss the first refusals of a series that began with them.
      if (count > 0 || static_cast<OverloadAction>(j) == OverloadAction::kRefuse)
        AddSample(actions, count, {resource, {"action", std::string(kOverloadActionNames[j])}});
    }
  }
  families.insert(families.end(), {actions, used, limits});

  const auto gauge = [&](const char* name, const char* help, int64_t value) {
    AddSample(add(MetricType::Gauge, name, help), value);
  };
  gauge("cuttle_client_connections", "Open client connections.", Sum(&Stats::connections));
  gauge("cuttle_quic_connections", "Open QUIC connections.", Sum(&Stats::quic_connections));
  gauge("cuttle_udp_sessions", "Open UDP sessions.", Sum(&Stats::udp_sessions));
  gauge("cuttle_proxy_snapshot_version", "The version that every worker holds.",
        snapshot_version_.value());

  const auto counter = [&](const char* name, const char* help, Counter Stats::* member) {
    AddSample(add(MetricType::Counter, name, help), Sum(member));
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

  AddSample(add(MetricType::Counter, "cuttle_access_log_dropped_total",
                "Lines of the access log that were lost to a slow reader or a full disk."),
            access_log_.dropped());

  for (const FilterMetric* metric : FilterMetric::All()) {
    AddSample(add(metric->gauge ? MetricType::Gauge : MetricType::Counter, metric->name.c_str(),
                  metric->help.c_str()),
              metric->value());
  }

  MetricFamily& expiries = add(MetricType::Gauge, "cuttle_tls_certificate_expiry_timestamp_seconds",
                               "When a certificate that has its key here expires.");
  const std::scoped_lock lock(expiries_mutex_);
  for (const auto& [secret, not_after] : expiries_)
    AddSample(expiries, not_after, {{"secret", secret}});
  return families;
}

}  // namespace cuttle::telemetry
