#include "proxy/upstream/host_set.h"

#include <algorithm>
#include <utility>

#include "proxy/upstream/hash.h"

namespace cuttle::upstream {

HostSet::HostSet(std::vector<Host> hosts) : hosts_(std::move(hosts)) {
  std::ranges::sort(hosts_, {}, &Host::id);
  for (const Distance distance : {Distance::kSameNode, Distance::kSameZone, Distance::kElsewhere}) {
    Tier tier;
    for (uint32_t index = 0; index < hosts_.size(); ++index) {
      const Host& host = hosts_[index];
      if (host.distance != distance) continue;
      tier.members.push_back(index);
      tier.weighted |= host.weight != hosts_[tier.members[0]].weight;
      tier.oldest = std::min(tier.oldest, host.stats->added());
      tier.newest = std::max(tier.newest, host.stats->added());
    }
    if (!tier.members.empty()) tiers_.push_back(std::move(tier));
  }
}

bool HostSet::NoteError(uint32_t index, const io::Address& client) const {
  const uint32_t before = failing_.load(kRelaxed);
  const bool own = before == kNone || before == index;
  failing_.store(own ? index : kSeveral, kRelaxed);
  const uint64_t id = ClientId(client);
  const bool one_client = before == kNone || failing_for_.load(kRelaxed) == id;
  failing_for_.store(one_client ? id : kSeveralClients, kRelaxed);
  return own;
}

bool HostSet::SeveralFail(const io::Address& client) const {
  if (failing_.load(kRelaxed) != kSeveral) return false;
  const uint64_t id = failing_for_.load(kRelaxed);
  return id == kSeveralClients || id == ClientId(client);
}

bool HostSet::MayEject(io::Time now, const io::Address& client) const {
  const auto ejected = std::ranges::count_if(
      hosts_, [&](const Host& host) { return host.stats->ejected(now, client); });
  return hosts_.size() > 1 && ejected < std::max<ptrdiff_t>(std::ssize(hosts_) / 3, 1);
}

}  // namespace cuttle::upstream
