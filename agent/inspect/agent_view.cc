#include "agent/inspect/agent_view.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "agent/inspect/conditions.h"
#include "agent/inspect/describe.h"
#include "common/url.h"

namespace cuttle::inspect {
namespace {

using Unwell = v1::Report::Unwell;

// A proxy is behind for a moment after every change.
constexpr int64_t kStaleSeconds = 3;
constexpr int kMaxEndpoints = 20;

v1::Problem ProxyProblem(std::string_view name, std::string_view reason, std::string_view message) {
  v1::Problem problem;
  problem.mutable_object()->set_kind("Proxy");
  problem.mutable_object()->set_name(name);
  problem.set_reason(reason);
  problem.set_message(message);
  return problem;
}

}  // namespace

AgentView::AgentView(Published published, const Monitor& monitor)
    : published_(std::move(published)),
      statuses_(monitor.journal().Statuses()),
      reports_(monitor.Reports()) {
  index_.reserve(published_.resources.size());
  resources_.reserve(published_.resources.size());
  for (const store::ResourcePtr& packed : published_.resources) {
    const v1::Resource& resource = resources_.emplace_back(packed->Unpack());
    index_[packed->key()] = &resource;
    if (resource.has_listener()) listeners_.push_back(&resource);
    if (resource.has_route()) routes_.push_back(&resource);
    if (resource.has_settings()) settings_ = &resource.settings();
  }
  std::ranges::sort(listeners_, {}, &v1::Resource::name);
  for (const ObjectStatusPtr& subject : statuses_) {
    statuses_by_name_[NameOf(SourceOf(subject->status.key))] = subject.get();
  }
  for (const ProxyReport& latest : reports_) {
    for (const Unwell& unwell : latest.report->unwell()) {
      unhealthy_[unwell.cluster()].push_back({&latest, &unwell});
    }
  }
}

const v1::Resource* AgentView::Find(v1::ResourceKind kind, std::string_view name) const {
  const auto found = index_.find({kind, name});
  return found == index_.end() ? nullptr : found->second;
}

const ObjectStatus* AgentView::FindStatus(const v1::Source& source) const {
  const auto found = statuses_by_name_.find(NameOf(source));
  return found == statuses_by_name_.end() ? nullptr : found->second;
}

v1::Source AgentView::GatewayOf(const v1::Source& owner) const {
  if (owner.kind() == model::InfoOf(model::Kind::kIngressHost).name) {
    v1::Source all;
    all.set_kind("Ingresses");
    return all;
  }
  const ObjectStatus* subject = owner.kind() == "ListenerSet" ? FindStatus(owner) : nullptr;
  if (subject == nullptr || subject->object == nullptr) return owner;
  const auto parent = subject->object->as<model::ListenerSet>().parent.Resolve(owner.namespace_());
  return parent ? SourceOf(*parent) : owner;
}

v1::ListenerSummary AgentView::Summarize(const v1::Resource& listener) const {
  const v1::Listener& spec = listener.listener();
  v1::ListenerSummary summary;
  *summary.mutable_source() = spec.source();
  *summary.mutable_gateway() = GatewayOf(spec.source());
  summary.set_name(listener.name().substr(listener.name().rfind('/') + 1));
  summary.set_protocol(
      absl::StripPrefix(v1::Listener::Protocol_Name(spec.protocol()), "PROTOCOL_"));
  summary.set_port(spec.port());
  summary.set_hostname(spec.hostname());
  summary.set_dedicated_to(spec.dedicated_to());
  return summary;
}

v1::BackendSummary AgentView::Summarize(const std::string& cluster,
                                        const std::string* dedicated_to) const {
  v1::BackendSummary summary;
  const v1::Resource* resource = Find(v1::RESOURCE_KIND_CLUSTER, cluster);
  if (resource == nullptr) return summary;
  *summary.mutable_source() = resource->cluster().source();
  summary.set_cluster(cluster);

  std::map<std::string, v1::BackendSummary::Endpoint> unwell;
  if (const auto found = unhealthy_.find(cluster); found != unhealthy_.end()) {
    for (const auto& [latest, complaint] : found->second) {
      if (dedicated_to != nullptr && latest->dedicated_to != *dedicated_to) continue;
      if (complaint->address().empty()) {
        summary.set_breaker_open(true);
        continue;
      }
      v1::BackendSummary::Endpoint& endpoint = unwell[complaint->address()];
      endpoint.set_address(complaint->address());
      endpoint.set_state(complaint->state());
      endpoint.set_proxies(endpoint.proxies() + 1);
    }
  }
  for (const auto& [address, endpoint] : unwell | std::views::take(kMaxEndpoints)) {
    *summary.add_endpoints() = endpoint;
  }

  const v1::Resource* all = Find(v1::RESOURCE_KIND_ENDPOINTS, resource->cluster().endpoints());
  if (all == nullptr) return summary;
  summary.set_endpoint_count(all->endpoints().endpoints_size());
  for (const v1::Endpoint& endpoint : all->endpoints().endpoints()) {
    if (!unwell.empty() && std::ranges::any_of(endpoint.addresses(), [&](const std::string& ip) {
          return unwell.contains(JoinHostPort(ip, endpoint.port()));
        })) {
      continue;
    }
    // Only the proxies know a name's addresses. Any that they have set aside may be one.
    const auto may_be_its = [&endpoint](const auto& entry) {
      return entry.first.ends_with(absl::StrCat(":", endpoint.port()));
    };
    if (endpoint.addresses().empty() && std::ranges::any_of(unwell, may_be_its)) continue;
    summary.set_healthy_count(summary.healthy_count() + 1);
    if (summary.endpoints_size() == kMaxEndpoints) continue;
    summary.add_endpoints()->set_address(
        JoinHostPort(endpoint.addresses().empty() ? endpoint.dns_name() : endpoint.addresses(0),
                     endpoint.port()));
  }
  return summary;
}

int AgentView::CountProxies(std::string_view dedicated_to) const {
  return std::ranges::count(published_.proxies.proxies(), dedicated_to,
                            &v1::ProxyState::dedicated_to);
}

std::vector<v1::Problem> AgentView::ProblemsOf(const ObjectStatus& subject) const {
  // While its proxy is connected the wait is short, or else that proxy is reported as stale.
  const auto is_deserted = [&,
                            name = NameOf(SourceOf(subject.status.key))](const v1::Resource* one) {
    return NameOf(one->listener().source()) == name &&
           CountProxies(one->listener().dedicated_to()) == 0;
  };
  const auto waits = [](const model::Condition& condition) {
    return condition.state == model::Condition::State::kUnknown;
  };
  return ProblemsIn(subject.status, published_.live &&
                                        std::ranges::any_of(subject.status.conditions, waits) &&
                                        std::ranges::any_of(listeners_, is_deserted));
}

std::vector<v1::Problem> AgentView::ProxyProblems(const std::string* dedicated_to) const {
  std::vector<v1::Problem> problems;
  const auto is_shared = [](const v1::Resource* one) {
    return one->listener().dedicated_to().empty();
  };
  if (published_.live && (dedicated_to == nullptr || dedicated_to->empty()) &&
      CountProxies("") == 0 && std::ranges::any_of(listeners_, is_shared)) {
    problems.push_back(ProxyProblem("", "NoProxy",
                                    "No proxy is connected, so none follows changes. Start "
                                    "cuttle-proxy, or see its log for why it cannot dial."));
  }
  for (const v1::ProxyState& proxy : published_.proxies.proxies()) {
    if (dedicated_to != nullptr && proxy.dedicated_to() != *dedicated_to) continue;
    if (proxy.lag().seconds() >= kStaleSeconds) {
      problems.push_back(ProxyProblem(
          proxy.name(), "Stale",
          absl::Substitute("It serves version $0 and not $1, and has left an update unacknowledged "
                           "for $2 s. See its log, or restart it.",
                           proxy.applied_version(), version(), proxy.lag().seconds())));
    }
    for (const v1::ResourceFailure& failure : proxy.failures()) {
      const bool degraded = failure.reason() == v1::ResourceFailure::REASON_DEGRADED;
      problems.push_back(ProxyProblem(proxy.name(), degraded ? "Degraded" : "ResourceFailed",
                                      absl::StrCat(failure.key().name(), ": ", failure.message())));
    }
  }
  return problems;
}

v1::Problem ProblemOf(const v1::BackendSummary& backend) {
  v1::Problem problem;
  const auto unwell = std::ranges::count_if(
      backend.endpoints(), [](const auto& endpoint) { return endpoint.proxies() > 0; });
  if (backend.endpoint_count() == 0) {
    problem.set_reason("NoReadyEndpoints");
    problem.set_message(
        "It has no ready endpoints. Check that its selector finds pods, and that they are ready.");
  } else if (backend.breaker_open()) {
    problem.set_reason("BreakerOpen");
    problem.set_message("Too many requests to it have failed, so its circuit breaker is open.");
  } else if (unwell > 0) {
    problem.set_reason("UnhealthyEndpoints");
    problem.set_message(absl::StrCat(
        "Proxies have set aside ",
        Count(std::max<size_t>(unwell, backend.endpoint_count() - backend.healthy_count()),
              "endpoint"),
        " of it, such as ", backend.endpoints(0).address(), "."));
  } else {
    return problem;
  }
  *problem.mutable_object() = backend.source();
  return problem;
}

}  // namespace cuttle::inspect
