#include "proxy/server/reporter.h"

#include <utility>
#include <vector>

#include "absl/strings/str_split.h"

namespace cuttle::proxy {
namespace {

// A report reads every route's meter. Spacing reports by their number keeps that under half a
// percent of a core.
io::Duration IntervalFor(size_t routes) { return std::chrono::seconds(2 * (1 + (routes / 4000))); }

// Of each list, so that a report fits into one message.
constexpr int kMaxEntries = 5000;

void AddUnwell(const std::string& cluster, const upstream::Config& config, io::Time now,
               v1::Report& report) {
  using Unwell = v1::Report::Unwell;
  const auto add = [&](const std::string& address, Unwell::State state) {
    if (report.unwell_size() == kMaxEntries) return;
    Unwell& unwell = *report.add_unwell();
    unwell.set_cluster(cluster);
    unwell.set_address(address);
    unwell.set_state(state);
  };
  if (config.settings.breaker && !config.settings.breaker->Admits(now))
    add("", Unwell::STATE_BREAKER_OPEN);
  for (const upstream::Host& host : config.set->hosts()) {
    if (host.healthy && !*host.healthy) {
      add(host.address.ToString(), Unwell::STATE_FAILS_CHECK);
    } else if (host.breaker && !host.breaker->Admits(now)) {
      add(host.address.ToString(), Unwell::STATE_BREAKER_OPEN);
    } else if (host.stats->ejected(now)) {
      add(host.address.ToString(), Unwell::STATE_EJECTED);
    }
  }
}

}  // namespace

Reporter::Reporter(io::EventLoop& loop, const telemetry::Metrics& metrics,
                   const upstream::Registry& clusters, std::function<void(v1::ProxyMessage)> send)
    : loop_(loop),
      metrics_(metrics),
      clusters_(clusters),
      send_(std::move(send)),
      timer_(loop, [this] { Send(); }) {}

void Reporter::SetWanted(bool wanted) {
  if (!wanted) {
    timer_.Cancel();
    last_totals_.clear();
  } else if (!timer_.pending()) {
    // The first report counts from now.
    Take();
    timer_.SetIn(IntervalFor(metrics_.meter_count()));
  }
}

v1::Report Reporter::Take() {
  v1::Report report;
  const io::Time now = loop_.now();
  report.set_milliseconds((now - std::exchange(last_time_, now)) / std::chrono::milliseconds(1));
  auto before = std::exchange(last_totals_, {});
  for (const std::shared_ptr<const telemetry::RouteMeter>& meter : metrics_.UsedMeters()) {
    Totals& totals = last_totals_[meter];
    meter->ForEach([&](const telemetry::Series& series) {
      for (const telemetry::Counter& counter : series.requests) totals.requests += counter.value();
      totals.errors += series.requests.back().value();
    });
    const Totals& last = before[meter];
    if (totals.requests == last.requests || report.traffic_size() == kMaxEntries) continue;
    const std::vector<std::string> parts = absl::StrSplit(meter->route(), absl::MaxSplits('/', 2));
    if (parts.size() != 3) continue;
    v1::Report::Traffic& traffic = *report.add_traffic();
    traffic.mutable_route()->set_kind(parts[0]);
    traffic.mutable_route()->set_namespace_(parts[1]);
    traffic.mutable_route()->set_name(parts[2]);
    traffic.set_requests(totals.requests - last.requests);
    traffic.set_errors(totals.errors - last.errors);
  }
  clusters_.ForEach([&](const std::string& name, const upstream::Config& config) {
    AddUnwell(name, config, now, report);
  });
  return report;
}

void Reporter::Send() {
  timer_.SetIn(IntervalFor(metrics_.meter_count()));
  v1::ProxyMessage message;
  const v1::Report& report = *message.mutable_report() = Take();
  const bool empty = report.traffic().empty() && report.unwell().empty();
  // Only the first of several empty reports is sent.
  if (!std::exchange(last_was_empty_, empty) || !empty) send_(std::move(message));
}

}  // namespace cuttle::proxy
