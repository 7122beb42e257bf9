#include "proxy/upstream/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cuttle/v1/cluster.pb.h"
#include "proxy/upstream/compile.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {

Registry::Registry(io::EventLoop& loop, int workers, std::function<void()> on_dns_change)
    : loop_(loop),
      workers_(workers),
      names_(loop, [this, notify = std::move(on_dns_change)](const std::string& endpoints) {
        const auto& clusters = endpoint_sets_.at(endpoints).clusters;
        changed_.insert(clusters.begin(), clusters.end());
        notify();
      }) {}

std::shared_ptr<Cluster> Registry::Find(const std::string& name) {
  return clusters_.FindOrMake(name, workers_);
}

// --- Clusters ----------------------------------------------------------------------------------

absl::Status Registry::SetCluster(const std::string& name, const v1::Cluster& cluster,
                                  std::shared_ptr<const tls::ClientContext> tls) {
  RemoveCluster(name);
  absl::StatusOr<Settings> settings = CompileSettings(cluster, std::move(tls));
  if (!settings.ok()) return settings.status();
  absl::StatusOr<Probe::Options> check = CompileCheck(cluster.health_check(), *settings);
  if (!check.ok()) return check.status();

  Entry& entry = entries_[name];
  if (const auto& old = entry.config ? entry.config->settings.breaker : nullptr;
      old && settings->breaker && old->options() == settings->breaker->options()) {
    settings->breaker = old;
  }
  entry.check = nullptr;
  if (cluster.has_health_check()) {
    const bool speaks = check->kind != Probe::Options::Kind::kTcp;
    std::string key =
        absl::StrCat(cluster.health_check().SerializeAsString(), "|", speaks && check->http2, "|",
                     speaks && check->tls ? check->tls->fingerprint() : "");
    entry.check = std::make_unique<const Check>(*std::move(check), std::move(key));
  }
  entry.cluster = Find(name);
  entry.settings = std::make_shared<const Settings>(*std::move(settings));
  entry.endpoints = cluster.endpoints();
  endpoint_sets_[entry.endpoints].clusters.insert(name);
  changed_.insert(name);
  return absl::OkStatus();
}

void Registry::RemoveCluster(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end() || !found->second.settings) return;
  Entry& entry = found->second;
  entry.settings.reset();
  changed_.insert(name);
  EndpointSet& set = endpoint_sets_.at(entry.endpoints);
  set.clusters.erase(name);
  if (!set.present && set.clusters.empty()) endpoint_sets_.erase(entry.endpoints);
}

void Registry::RemoveAll() {
  for (const auto& [name, entry] : entries_) RemoveCluster(name);
}

// --- Endpoints ---------------------------------------------------------------------------------

absl::Status Registry::SetEndpoints(const std::string& name, const v1::Endpoints& endpoints) {
  absl::Status problem;
  EndpointSet next{.present = true, .refuse_local = endpoints.refuse_local()};
  for (const v1::Endpoint& endpoint : endpoints.endpoints()) {
    const absl::StatusOr<io::Address> address = ChooseAddress(endpoint);
    problem.Update(address.status());
    if (!address.ok()) continue;
    next.targets.push_back(
        {*address, endpoint.dns_name(), std::max<uint32_t>(endpoint.weight(), 1)});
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
  // A check that one cluster drops and another takes up must not start afresh.
  std::vector<std::vector<std::shared_ptr<Probe>>> old_probes;
  for (const std::string& name : std::exchange(changed_, {})) {
    Entry& entry = entries_.at(name);
    old_probes.push_back(std::exchange(entry.probes, {}));
    std::shared_ptr<const Config> config = Build(entry);
    if (config) entry.settings = {config, &config->settings};
    changes.push_back({entry.cluster, config, std::exchange(entry.config, config)});
    if (!entry.settings) entries_.erase(name);
  }
  return changes;
}

std::shared_ptr<const Config> Registry::Build(Entry& entry) {
  if (!entry.settings) return nullptr;
  const EndpointSet& set = endpoint_sets_.at(entry.endpoints);
  if (!set.present) return nullptr;

  // An ejection or an open breaker does not outlast the rules that it was made under.
  std::span<const Host> before;
  const Settings& settings = *entry.settings;
  if (entry.config && entry.config->settings.ejection == settings.ejection &&
      entry.config->settings.endpoint_breaker == settings.endpoint_breaker) {
    before = entry.config->hosts;
  }
  std::vector<Host> hosts;
  hosts.reserve(set.targets.size());
  for (const auto& [address, target] : AddressesOf(set)) {
    Host& host = hosts.emplace_back(address, StableHash(address), target->weight);
    const auto known = std::ranges::lower_bound(before, host.id, {}, &Host::id);
    if (known != before.end() && known->id == host.id) {
      host.record = known->record;
      host.breaker = known->breaker;
    } else {
      host.record = std::make_shared<Record>();
      if (settings.endpoint_breaker)
        host.breaker = std::make_shared<Breaker>(*settings.endpoint_breaker);
    }
    if (settings.endpoint_as_host) {
      host.authority = target->dns_name.empty()
                           ? address.ToString()
                           : absl::StrCat(target->dns_name, ":", address.port());
    }
    if (entry.check) host.healthy = entry.probes.emplace_back(ProbeFor(entry, address))->healthy();
  }
  return std::make_shared<const Config>(*entry.settings, std::move(hosts));
}

std::shared_ptr<Probe> Registry::ProbeFor(const Entry& entry, const io::Address& address) {
  return probes_.FindOrMake(absl::StrCat(address.ToString(), "|", entry.check->key), loop_, address,
                            entry.check->options);
}

}  // namespace cuttle::upstream
