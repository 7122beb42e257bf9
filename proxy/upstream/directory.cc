#include "proxy/upstream/directory.h"

#include <utility>

#include "absl/log/log.h"
#include "proxy/upstream/hash.h"
#include "proxy/upstream/renewal.h"

namespace cuttle::upstream {
namespace {

// An address that is older may belong to someone else by now.
constexpr io::Duration kLongestStaleness = std::chrono::seconds(30);

std::shared_ptr<const Config> ConfigOf(const Settings& settings, std::vector<Host> hosts) {
  return std::make_shared<const Config>(settings, std::make_shared<HostSet>(std::move(hosts)));
}

}  // namespace

Directory::Directory(Context& context)
    : context_(context),
      resolver_(context.loop()),
      nowhere_(std::make_shared<Cluster>(context.worker() + 1)) {
  nowhere_->Install(context_, ConfigOf({}, {}));
}

std::shared_ptr<Cluster> Directory::Find(const Target& target, Waiter& waiter) {
  const auto known = entries_.find(target);
  Entry* const entry = known != entries_.end() ? known->second.get() : Add(target);
  if (entry == nullptr) return nowhere_;

  const io::Time now = context_.loop().now();
  if (now >= entry->expires && !entry->asking && lookups_ < kMaxLookups) Ask(*entry);
  if (!entry->asking) {
    if (!entry->addresses.empty()) by_use_.PushBack(*entry);
    return entry->cluster;
  }
  if (!entry->addresses.empty() && now < entry->expires + kLongestStaleness) return entry->cluster;
  entry->waiters.PushBack(waiter);
  return nullptr;
}

Directory::Entry* Directory::Add(const Target& target) {
  const std::optional<io::Address> ip = io::Address::ParseIp(target.host);
  if (context_.stopped() || (!ip && lookups_ == kMaxLookups)) return nullptr;
  Settings settings;
  if (target.http2) settings.cluster.set_protocol(v1::Cluster::PROTOCOL_HTTP2);
  if (target.tls) {
    tls::ClientContext::Options options{.server_name = target.host};
    if (target.cas) options.cas = {*target.cas};
    const auto tls = tls::ClientContext::Create(options);
    if (!tls.ok()) {
      LOG_EVERY_N_SEC(WARNING, 30) << "cannot make a call-out: " << tls.status().message();
      return nullptr;
    }
    settings.tls = *tls;
  }
  if (entries_.size() == kMaxEntries) entries_.erase(Target(by_use_.front().target));

  Entry& entry = *(entries_[target] = std::make_unique<Entry>());
  entry.target = target;
  entry.settings = std::move(settings);
  ip ? Install(entry, {*ip}) : Ask(entry);
  return &entry;
}

void Directory::Ask(Entry& entry) {
  entry.asking = true;
  entry.Unlink();
  ++lookups_;
  resolver_.Resolve(entry.target.host, [this, target = entry.target](io::Resolver::Answer answer) {
    OnAnswer(target, std::move(answer));
  });
}

void Directory::OnAnswer(const Target& target, io::Resolver::Answer answer) {
  --lookups_;
  const auto found = entries_.find(target);
  if (found == entries_.end()) return;
  Entry& entry = *found->second;
  entry.asking = false;
  Renewal renewal = Renew(std::move(answer), entry.addresses);
  entry.expires = context_.loop().now() + renewal.ttl;
  Install(entry, std::move(renewal.addresses));

  // A waiter may look up other names, and so push this entry out.
  const std::shared_ptr<Cluster> cluster = entry.cluster;
  io::List<Waiter> waiters;
  while (!entry.waiters.empty()) waiters.PushBack(entry.waiters.front());
  while (!waiters.empty()) waiters.PopFront().OnFound(cluster);
}

void Directory::Install(Entry& entry, std::vector<io::Address> addresses) {
  const Target& target = entry.target;
  for (io::Address& address : addresses) address = address.WithPort(target.port);
  std::erase_if(addresses, [&](const io::Address& address) {
    return (target.refuse_local && address.is_local()) || !io::HasRoute(address);
  });
  // Names that lead nowhere go first, so a flood of them pushes out no good one.
  addresses.empty() ? by_use_.PushFront(entry) : by_use_.PushBack(entry);
  if (entry.cluster && addresses == entry.addresses) return;

  std::vector<Host> hosts;
  hosts.reserve(addresses.size());
  for (const io::Address& address : addresses) {
    hosts.push_back({address, StableHash(address), 1, std::make_shared<HostStats>()});
  }
  entry.addresses = std::move(addresses);
  if (!entry.cluster) entry.cluster = std::make_shared<Cluster>(context_.worker() + 1);
  entry.cluster->Install(context_, ConfigOf(entry.settings, std::move(hosts)));
}

std::shared_ptr<Cluster> Directory::FindAlias(std::string_view alias) const {
  const auto found = aliases_.find(alias);
  return found == aliases_.end() ? nowhere_ : found->second;
}

void Directory::Apply(const std::vector<Change>& changes,
                      const std::vector<std::string>& dns_servers) {
  for (const Change& change : changes) {
    change.cluster->Install(context_, change.config);
    if (change.replaced && FindAlias(change.replaced->settings.cluster.alias()) == change.cluster) {
      aliases_.erase(change.replaced->settings.cluster.alias());
    }
    if (change.config && !change.config->settings.cluster.alias().empty()) {
      aliases_[change.config->settings.cluster.alias()] = change.cluster;
    }
  }
  // The control thread has reported a list that is bad.
  if (dns_servers != dns_servers_) resolver_.SetServers(dns_servers_ = dns_servers).IgnoreError();
}

void Directory::Clear() {
  entries_.clear();
  aliases_.clear();
}

}  // namespace cuttle::upstream
