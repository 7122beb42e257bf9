#include "agent/migrate/forecast.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/migrate/assessment.h"
#include "common/url.h"
#include "filters/transform/dry_run.h"
#include "proxy/explain/router.h"

namespace cuttle::migrate {
namespace {

using filters::transform::DryRun;

Forecast::Backend DescribeCluster(const v1::Cluster& cluster, const Estate& estate) {
  const v1::Source& source = cluster.source();
  const auto service =
      estate.objects.find({model::Kind::kService, source.namespace_(), source.name()});
  if (source.kind() != "Service" || service == estate.objects.end()) return {};
  // The name of its endpoints has the port, after the Service's.
  const std::string_view endpoints = cluster.endpoints();
  const std::string_view rest = endpoints.substr(endpoints.find(':') + 1);
  const std::string number(rest.substr(0, rest.find('/')));
  std::vector<std::string> names = {number};
  for (const model::Port& port : service->second->as<model::Service>().ports) {
    if (absl::StrCat(port.number) != number) continue;
    names.insert(names.end(), {port.name, port.target});
    // Only a stand-in's number is made up.
    if (estate.unseen.contains(service->first) && !port.name.empty()) names = {port.name};
  }
  Forecast::Backend backend{absl::StrCat(service->first.ToString(), ":", names.front())};
  for (const std::string& name : names) {
    backend.upstreams.push_back(absl::StrCat(source.namespace_(), "-", source.name(), "-", name));
  }
  return backend;
}

DryRun::Request ForTransform(const LogEntry& entry, const std::string& scheme,
                             const std::string& host, const std::string& path) {
  const size_t mark = entry.target.find('?');
  return {.method = entry.method,
          .scheme = scheme,
          .authority = host,
          .path = path,
          .query = mark == std::string::npos ? "" : entry.target.substr(mark + 1),
          .client_address = entry.client_address,
          .headers = entry.headers};
}

}  // namespace

Forecaster::Forecaster(const Rehearsal& rehearsal, const Estate& estate) : estate_(estate) {
  for (const store::ResourcePtr& packed : rehearsal.resources()) {
    resources_.push_back(packed->Unpack());
  }
  std::vector<const v1::Resource*> all;
  for (const v1::Resource& resource : resources_) {
    all.push_back(&resource);
    if (resource.has_filter()) filters_[resource.name()] = &resource.filter();
    if (resource.has_cluster()) {
      clusters_[resource.name()] = DescribeCluster(resource.cluster(), estate);
    }
  }
  router_ = std::make_unique<explain::Router>(all);
}

Forecaster::~Forecaster() = default;

Forecast Forecaster::Follow(const LogEntry& request, const std::string& scheme,
                            const std::string& host) const {
  std::vector<std::string> headers = {"Host: " + host};
  for (const auto& [name, value] : request.headers)
    headers.push_back(absl::StrCat(name, ": ", value));
  // The Host header may have the port of a load balancer in front.
  const std::string origin = absl::StrCat(scheme, "://", HostOf(host).value_or(""));
  std::optional<DryRun> transform;
  std::string target = request.target;
  // DryRun ends a cycle with 500.
  while (true) {
    const auto question =
        explain::Question::Parse(origin + target, request.method, headers, request.client_address);
    if (!question.ok()) return {.status = 400, .cause = "malformed_request"};
    const auto [answer, path, route, rule] = router_->Route(*question);
    Forecast forecast{.status = answer.status, .cause = std::string(answer.cause)};
    if (rule == nullptr) return forecast;
    const v1::Source& source = route->route().source();
    if (!source.namespace_().empty()) {
      forecast.source = absl::StrCat(source.kind(), " ", source.namespace_(), "/", source.name());
    }
    forecast.unseen = UnseenIn(rule->failure(), estate_).has_value();
    for (const std::string& name : rule->guards()) {
      forecast.guarded |= filters_.at(name)->id() != "transform";
    }
    bool again = false;
    for (const std::string& name : rule->early_filters()) {
      const v1::Filter& filter = *filters_.at(name);
      if (filter.id() != "transform") continue;
      if (!transform) transform.emplace(ForTransform(request, scheme, host, path));
      const DryRun::Result result = transform->Run(filter.config()).value_or(DryRun::Result{500});
      if (result.status != 0) {
        forecast.status = result.status;
        forecast.cause.clear();
        return forecast;
      }
      again = result.reroute;
      if (!again) continue;
      target = absl::StrCat(result.path, result.query.empty() ? "" : "?", result.query);
      break;
    }
    if (again) continue;
    if (forecast.status == 0) AddBackends(*rule, forecast);
    return forecast;
  }
}

void Forecaster::AddBackends(const v1::Rule& rule, Forecast& forecast) const {
  bool resolved = false;
  for (const v1::Backend& backend : rule.backends()) {
    const auto found = clusters_.find(backend.cluster());
    if (found == clusters_.end()) continue;
    resolved = true;
    if (!found->second.upstreams.empty()) forecast.backends.push_back(found->second);
  }
  if (!forecast.backends.empty()) return;
  forecast.status = resolved ? 503 : 500;
  forecast.cause = resolved ? "no_endpoint" : "no_backend";
}

}  // namespace cuttle::migrate
