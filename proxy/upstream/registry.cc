#include "proxy/upstream/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proxy/http/target.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

absl::Status CheckCluster(const v1::Cluster& cluster) {
  if (cluster.proxy_protocol_version() > 2) {
    return absl::InvalidArgumentError("this proxy does not know its PROXY version");
  }
  if (const std::string& value = cluster.connection_header();
      !value.empty() && value != "close" && value != "keep-alive") {
    return absl::InvalidArgumentError("its Connection header must be close or keep-alive");
  }
  const std::string& path = cluster.health_check().path();
  if ((!path.empty() && !path.starts_with('/')) || !http::IsValidQuery(path) ||
      !http::HostOf(cluster.health_check().host())) {
    return absl::InvalidArgumentError(
        "its health check needs a valid host, and a path that starts with '/'");
  }
  return absl::OkStatus();
}

// Null unless the cluster has a breaker of this scope.
const v1::CircuitBreaker* BreakerOf(const v1::Cluster& cluster, bool per_endpoint) {
  const v1::CircuitBreaker& breaker = cluster.circuit_breaker();
  const bool on = breaker.max_requests() > 0 || breaker.failure_ratio() > 0;
  return on && breaker.per_endpoint() == per_endpoint ? &breaker : nullptr;
}

// What an endpoint's statistics and breaker depend on.
std::string EndpointRulesOf(const v1::Cluster& cluster) {
  const v1::CircuitBreaker* const breaker = BreakerOf(cluster, /*per_endpoint=*/true);
  return absl::StrCat(cluster.ejection().SerializeAsString(), "|",
                      breaker ? breaker->SerializeAsString() : "");
}

// Clusters with equal keys can share their hosts. Each has its own breakers.
std::string MembersKeyOf(const std::string& name, const Settings& settings) {
  v1::Cluster cluster = settings.cluster;
  const bool own = BreakerOf(cluster, /*per_endpoint=*/true) != nullptr;
  cluster.clear_balancing();
  cluster.clear_retry_budget();
  cluster.clear_connection_header();
  cluster.set_alias(own ? name : "");
  if (!own) cluster.clear_circuit_breaker();
  return absl::StrCat(cluster.SerializeAsString(), "|",
                      settings.tls ? settings.tls->fingerprint() : "");
}

// The first address that this machine has a route to, else the first. For a DNS name, the port.
absl::StatusOr<io::Address> ChooseAddress(const v1::Endpoint& endpoint) {
  if (endpoint.port() == 0 || endpoint.port() > UINT16_MAX ||
      endpoint.addresses().empty() == endpoint.dns_name().empty()) {
    return absl::InvalidArgumentError(
        "an endpoint needs a port from 1 to 65535, and either addresses or a DNS name");
  }
  std::vector<io::Address> addresses;
  for (const std::string& text : endpoint.addresses()) {
    const std::optional<io::Address> address = io::Address::ParseIp(text, endpoint.port());
    if (!address)
      return absl::InvalidArgumentError(absl::StrCat("'", text, "' is not an IP address"));
    addresses.push_back(*address);
  }
  if (addresses.empty()) return io::Address().WithPort(endpoint.port());
  if (addresses.size() == 1) return addresses[0];
  const auto reachable = std::ranges::find_if(addresses, io::HasRoute);
  return reachable == addresses.end() ? addresses[0] : *reachable;
}

}  // namespace

Registry::Registry(io::EventLoop& loop, int workers, std::function<void()> on_dns_change)
    : loop_(loop),
      workers_(workers),
      names_(loop, [this, notify = std::move(on_dns_change)](const std::string& endpoints) {
        EndpointSet& set = endpoint_sets_.at(endpoints);
        set.revision = ++last_revision_;
        changed_.insert(set.clusters.begin(), set.clusters.end());
        notify();
      }) {}

std::shared_ptr<Cluster> Registry::Find(const std::string& name) {
  return clusters_.FindOrMake(name, workers_);
}

// --- Clusters ----------------------------------------------------------------------------------

absl::Status Registry::SetCluster(const std::string& name, const v1::Cluster& cluster,
                                  std::shared_ptr<const tls::ClientContext> tls) {
  RemoveCluster(name);
  if (absl::Status status = CheckCluster(cluster); !status.ok()) return status;

  Settings settings{
      .cluster = cluster, .tls = std::move(tls), .label = telemetry::Label::Of(cluster.source())};
  if (cluster.balancing().has_variable()) {
    settings.hash_attribute = absl::StrCat("var.", cluster.balancing().variable());
  }
  // The other members stand for these.
  settings.cluster.set_allocated_source(nullptr);
  settings.cluster.set_allocated_tls(nullptr);
  Entry& entry = entries_[name];
  if (const v1::CircuitBreaker* const options = BreakerOf(cluster, /*per_endpoint=*/false)) {
    const auto old = entry.config ? entry.config->settings.breaker : nullptr;
    const bool same = old && old->options().SerializeAsString() == options->SerializeAsString();
    settings.breaker = same ? old : std::make_shared<Breaker>(*options);
  }
  if (cluster.has_retry_budget()) {
    settings.retry_budget = std::make_shared<RetryBudget>(cluster.retry_budget());
  }
  entry.cluster = Find(name);
  entry.settings = std::make_shared<const Settings>(std::move(settings));
  endpoint_sets_[cluster.endpoints()].clusters.insert(name);
  changed_.insert(name);
  return absl::OkStatus();
}

void Registry::RemoveCluster(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end() || !found->second.settings) return;
  const std::string endpoints = std::exchange(found->second.settings, nullptr)->cluster.endpoints();
  changed_.insert(name);
  EndpointSet& set = endpoint_sets_.at(endpoints);
  set.clusters.erase(name);
  if (!set.present && set.clusters.empty()) endpoint_sets_.erase(endpoints);
}

void Registry::RemoveAll() {
  for (const auto& [name, entry] : entries_) RemoveCluster(name);
}

// --- Endpoints ---------------------------------------------------------------------------------

absl::Status Registry::SetEndpoints(const std::string& name, const v1::Endpoints& endpoints) {
  absl::Status problem;
  const Locality here = locality_.CompletedBy(name, endpoints);
  EndpointSet next{.present = true, .refuse_local = endpoints.refuse_local()};
  for (const v1::Endpoint& endpoint : endpoints.endpoints()) {
    const absl::StatusOr<io::Address> address = ChooseAddress(endpoint);
    problem.Update(address.status());
    if (!address.ok()) continue;
    next.targets.push_back({*address, endpoint.dns_name(), std::max<uint32_t>(endpoint.weight(), 1),
                            here.DistanceTo(endpoint)});
    if (!endpoint.dns_name().empty()) {
      next.dns_names.insert(endpoint.dns_name());
    } else if (next.refuse_local && address->is_local()) {
      problem.Update(absl::InvalidArgumentError(absl::StrCat(
          address->IpToString(), " is loopback or link-local, so it gets no traffic")));
    }
  }
  Replace(name, std::move(next));
  return problem;
}

void Registry::RemoveEndpoints(const std::string& name) { Replace(name, {}); }

void Registry::Replace(const std::string& name, EndpointSet next) {
  EndpointSet& set = endpoint_sets_[name];
  for (const std::string& dns_name : next.dns_names) names_.Watch(dns_name, name);
  for (const std::string& dns_name : set.dns_names) {
    if (!next.dns_names.contains(dns_name)) names_.Unwatch(dns_name, name);
  }
  next.clusters = std::move(set.clusters);
  next.revision = ++last_revision_;
  set = std::move(next);
  changed_.insert(set.clusters.begin(), set.clusters.end());
  if (!set.present && set.clusters.empty()) endpoint_sets_.erase(name);
}

std::map<io::Address, const Registry::Target*> Registry::AddressesOf(const EndpointSet& set) const {
  std::map<io::Address, const Target*> addresses;
  const auto add = [&](const io::Address& address, const Target& target) {
    if (!set.refuse_local || !address.is_local()) addresses.emplace(address, &target);
  };
  for (const Target& target : set.targets) {
    if (target.dns_name.empty()) {
      add(target.address, target);
      continue;
    }
    for (const io::Address& ip : names_.AddressesOf(target.dns_name)) {
      const io::Address address = ip.WithPort(target.address.port());
      if (io::HasRoute(address)) add(address, target);
    }
  }
  return addresses;
}

// --- Configs -----------------------------------------------------------------------------------

std::vector<Change> Registry::TakeChanges() {
  std::vector<Change> changes;
  for (const std::string& name : std::exchange(changed_, {})) {
    Entry& entry = entries_.at(name);
    dropped_.push_back(std::exchange(entry.members, nullptr));
    std::shared_ptr<const Config> config = Build(name, entry);
    if (config) entry.settings = {config, &config->settings};
    changes.push_back({entry.cluster, config, std::exchange(entry.config, config)});
    if (!entry.settings) entries_.erase(name);
  }
  dropped_.clear();
  return changes;
}

std::shared_ptr<const Config> Registry::Build(const std::string& name, Entry& entry) {
  if (!entry.settings) return nullptr;
  const v1::Cluster& cluster = entry.settings->cluster;
  const EndpointSet& set = endpoint_sets_.at(cluster.endpoints());
  if (!set.present) return nullptr;

  entry.members = members_.FindOrMake(MembersKeyOf(name, *entry.settings));
  Members& members = *entry.members;
  if (members.revision != set.revision) {
    std::shared_ptr<const HostSet> before = members.set;
    // An ejection or an open breaker does not outlast the rules that it was made under.
    if (!before && entry.config &&
        EndpointRulesOf(entry.config->settings.cluster) == EndpointRulesOf(cluster)) {
      before = entry.config->set;
    }
    dropped_.push_back(std::make_shared<Members>(members));
    members = MakeMembers(*entry.settings, set, before ? before->hosts() : std::span<const Host>());
  }
  const v1::Balancing::Policy policy = cluster.balancing().policy();
  if (policy != v1::Balancing::POLICY_IP_HASH && policy != v1::Balancing::POLICY_CONSISTENT_HASH)
    return std::make_shared<const Config>(*entry.settings, members.set);
  const std::vector<Host>& hosts = members.set->hosts();
  if (!members.ring) members.ring = rings_.FindOrMake(Ring::KeyOf(hosts), hosts);
  return std::make_shared<const Config>(*entry.settings, members.set, members.ring);
}

Registry::Members Registry::MakeMembers(const Settings& settings, const EndpointSet& set,
                                        std::span<const Host> before) {
  const v1::Cluster& cluster = settings.cluster;
  Members members{.revision = set.revision};
  std::vector<Host> hosts;
  hosts.reserve(set.targets.size());
  for (const auto& [address, target] : AddressesOf(set)) {
    Host& host = hosts.emplace_back(address, StableHash(address), target->weight);
    host.distance = target->distance;
    const auto known = std::ranges::lower_bound(before, host.id, {}, &Host::id);
    if (known != before.end() && known->id == host.id) {
      host.stats = known->stats;
      host.breaker = known->breaker;
    } else {
      host.stats = std::make_shared<HostStats>(loop_.now());
      if (const v1::CircuitBreaker* const options = BreakerOf(cluster, /*per_endpoint=*/true)) {
        host.breaker = std::make_shared<Breaker>(*options);
      }
    }
    if (cluster.endpoint_as_host()) {
      host.authority = target->dns_name.empty()
                           ? address.ToString()
                           : absl::StrCat(target->dns_name, ":", address.port());
    }
    if (cluster.has_health_check()) {
      host.healthy = members.probes.emplace_back(ProbeFor(settings, address))->healthy();
    }
  }
  members.set = std::make_shared<HostSet>(std::move(hosts));
  return members;
}

std::shared_ptr<Probe> Registry::ProbeFor(const Settings& settings, const io::Address& address) {
  const v1::HealthCheck& check = settings.cluster.health_check();
  std::string key = absl::StrCat(address.ToString(), "|", check.SerializeAsString());
  if (check.protocol() != v1::HealthCheck::PROTOCOL_UNSPECIFIED) {
    absl::StrAppend(&key, "|", settings.http2(), "|",
                    settings.tls ? settings.tls->fingerprint() : "");
  }
  return probes_.FindOrMake(key, loop_, address, settings);
}

}  // namespace cuttle::upstream
