#include "proxy/upstream/config.h"

#include <algorithm>

#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

// With this many, shares differ by about a tenth.
constexpr uint64_t kPointsPerWeight = 128;
// Past this, weights are scaled down together.
constexpr uint64_t kMaxPoints = uint64_t{1} << 18;

}  // namespace

bool Record::Failed(const v1::Ejection& ejection, io::Time now) {
  // Requests that were in flight at the ejection say nothing new.
  if (ejection.disabled() || ejected(now)) return false;
  if (failures_.fetch_add(1, kRelaxed) + 1 != CountOr(ejection.consecutive_failures(), 5))
    return false;
  const uint32_t in_a_row = std::min<uint32_t>(ejections_.fetch_add(1, kRelaxed) + 1, 10);
  const io::Duration base = io::DurationOr(ejection.duration(), std::chrono::seconds(10));
  ejected_until_.store(now + (std::min<io::Duration>(base, std::chrono::days(1)) * in_a_row),
                       kRelaxed);
  failures_.store(0, kRelaxed);
  return true;
}

Config::Config(Settings settings, std::vector<Host> hosts)
    : settings(std::move(settings)), hosts(std::move(hosts)) {
  std::ranges::sort(this->hosts, {}, &Host::id);
  const v1::Balancing::Policy policy = this->settings.cluster.balancing().policy();
  if (policy != v1::Balancing::POLICY_IP_HASH && policy != v1::Balancing::POLICY_CONSISTENT_HASH)
    return;
  uint64_t wanted = 0;
  for (const Host& host : this->hosts) wanted += host.weight * kPointsPerWeight;
  const uint64_t scale = std::bit_ceil((wanted / kMaxPoints) + 1);
  for (uint32_t index = 0; index < this->hosts.size(); ++index) {
    const Host& host = this->hosts[index];
    const uint64_t points = std::max<uint64_t>(host.weight * kPointsPerWeight / scale, 1);
    for (uint64_t i = 0; i < points; ++i) ring.push_back({Mix(host.id + i), index});
  }
  std::ranges::sort(ring, {}, &Point::position);
}

}  // namespace cuttle::upstream
