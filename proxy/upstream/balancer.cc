#include "proxy/upstream/balancer.h"

#include <algorithm>
#include <array>

#include "proxy/http/target.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

// A host is compared with this many others, which is the "power of two choices" made steadier.
constexpr size_t kPeers = 4;
// Bounds the hosts that one pick looks at.
constexpr size_t kMaxDraws = 16;

constexpr io::Duration kSlowStart = std::chrono::seconds(30);
constexpr float kLeastWarmth = 0.1F;

// No client has this address.
const io::Address& AnyClient() {
  static const io::Address kAnyone(std::array<uint8_t, 4>{}, 0);
  return kAnyone;
}

float WarmthAt(io::Duration age) {
  return std::clamp(std::chrono::duration<float>(age) / kSlowStart, kLeastWarmth, 1.0F);
}

// Slow start. It is relative to the oldest host, so hosts that are all new are not held back.
float WarmthOf(const Host& host, const HostSet::Tier& tier, io::Time now) {
  if (now - tier.newest >= kSlowStart) return 1;
  const float warmth = WarmthAt(now - host.stats->added()) / WarmthAt(now - tier.oldest);
  return warmth > 1 - kLeastWarmth ? 1 : warmth;
}

// The lower median of up to kPeers values, which `value_of` gives for places from `start` on,
// modulo `size`. Unlike the least, it does not let one odd host make all the others look bad.
template <typename T, typename ValueOf>
std::optional<T> MedianOfPeers(size_t size, uint64_t start, ValueOf value_of) {
  absl::InlinedVector<T, kPeers> values;
  for (size_t step = 0; step < std::min(size, kMaxDraws) && values.size() < kPeers; ++step) {
    if (const std::optional<T> value = value_of((start + step) % size)) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

}  // namespace

Balancer::Balancer(Context& context, std::shared_ptr<const Config> config)
    : context_(context),
      config_(std::move(config)),
      set_(*config_->set),
      hosts_(set_.hosts()),
      locals_(hosts_.size()) {
  for (const HostSet::Tier& tier : set_.tiers()) {
    // Otherwise every worker would start on the same host after every change.
    rotations_.push_back({&tier, static_cast<uint32_t>(context_.Random() % tier.members.size())});
  }
}

Pool& Balancer::PoolOf(uint32_t index) {
  std::shared_ptr<Pool>& pool = locals_[index].pool;
  if (!pool) pool = context_.PoolFor(hosts_[index].address, settings().http2(), settings().tls);
  return *pool;
}

bool Balancer::Chance(float probability) {
  constexpr uint32_t kSteps = 1 << 16;
  return probability >= 1 || static_cast<float>(context_.Random() % kSteps) < probability * kSteps;
}

bool Balancer::TakeRetry() {
  if (retries_ >= std::max<uint32_t>(leases_ / 5, 3)) return false;
  ++retries_;
  return true;
}

bool Balancer::Filter::Allows(const Host& host) const {
  return (!host.healthy || host.healthy->load(std::memory_order_relaxed)) &&
         (ejected_too || !host.stats->ejected(now, client)) &&
         std::ranges::count(tried, host.id) == 0 && (!host.breaker || host.breaker->Admits(now));
}

bool Balancer::AnyBreakerOpen() const {
  return std::ranges::any_of(hosts_, [this](const Host& host) {
    return host.breaker && !host.breaker->Admits(context_.loop().now());
  });
}

std::optional<uint32_t> Balancer::FindUsable(uint64_t id) const {
  return Find(id, {.client = AnyClient(), .now = context_.loop().now()});
}

uint64_t Balancer::HostFor(uint64_t key) const {
  const Filter filter{.client = AnyClient(), .now = context_.loop().now()};
  uint64_t best = 0;
  uint64_t best_score = 0;
  for (const Host& host : hosts_) {
    const uint64_t score = Mix(key ^ host.id);
    if (score < best_score || !filter.Allows(host)) continue;
    best = host.id;
    best_score = score;
  }
  return best;
}

std::optional<uint32_t> Balancer::Find(uint64_t id, const Filter& filter) const {
  const auto host = std::ranges::lower_bound(hosts_, id, {}, &Host::id);
  if (host == hosts_.end() || host->id != id || !filter.Allows(*host)) return std::nullopt;
  return host - hosts_.begin();
}

std::optional<uint32_t> Balancer::FindFirst(const Shortlist& shortlist, Filter filter) const {
  for (const uint64_t id : shortlist.hosts) {
    if (const std::optional<uint32_t> index = Find(id, filter)) return index;
  }
  // Ejected ones are the last resort.
  if (!shortlist.exclusive || std::exchange(filter.ejected_too, true)) return std::nullopt;
  return FindFirst(shortlist, filter);
}

std::optional<uint32_t> Balancer::Pick(const Query& query) {
  if (hosts_.empty()) return std::nullopt;
  Filter filter{.client = query.client, .tried = query.tried, .now = context_.loop().now()};
  if (query.shortlist != nullptr) {
    const std::optional<uint32_t> index = FindFirst(*query.shortlist, filter);
    if (index || query.shortlist->exclusive) return index;
  }
  if (query.preferred != 0) {
    if (const std::optional<uint32_t> index = Find(query.preferred, filter)) return index;
  }
  if (hosts_.size() == 1 && filter.Allows(hosts_[0])) return 0;
  if (const std::optional<uint32_t> index = Pick(query, filter)) return index;
  filter.ejected_too = true;
  return Pick(query, filter);
}

std::optional<uint32_t> Balancer::Pick(const Query& query, const Filter& filter) {
  if (config_->ring) {
    if (const std::optional<uint64_t> hash = HashOf(query)) return PickInSubset(*hash, filter);
  }
  size_t first = 0;
  while (first + 1 < rotations_.size() && SpillsOver(*rotations_[first].tier, filter)) ++first;
  for (size_t step = 0; step < rotations_.size(); ++step) {
    Rotation& rotation = rotations_[(first + step) % rotations_.size()];
    if (const std::optional<uint32_t> index = PickIn(rotation, filter)) return index;
  }
  return std::nullopt;
}

// A tier keeps all of its traffic while half of it is well, and below that keeps less in
// proportion.
bool Balancer::SpillsOver(const HostSet::Tier& tier, const Filter& filter) {
  // Only an answer from elsewhere can show that these errors are the tier's own.
  if (set_.SeveralFail(filter.client) && Chance(0.5F)) return true;
  const size_t count = std::min(tier.members.size(), kMaxDraws);
  const size_t start = context_.Random() % tier.members.size();
  const float half = static_cast<float>(count) / 2;
  float health = 0;
  for (size_t step = 0; step < count && health < half; ++step) {
    const Host& host = hosts_[tier.members[(start + step) % tier.members.size()]];
    if (filter.Allows(host)) health += host.stats->Health(filter.client);
  }
  return !Chance(health / half);
}

std::optional<uint32_t> Balancer::PickIn(Rotation& rotation, const Filter& filter) {
  switch (settings().cluster.balancing().policy()) {
    case v1::Balancing::POLICY_UNSPECIFIED:
      return PickAdaptively(rotation, filter);
    case v1::Balancing::POLICY_WEIGHTED_ROUND_ROBIN:
      return PickByWeight(rotation, filter);
    case v1::Balancing::POLICY_LEAST_CONNECTIONS:
      return PickLeastLoaded(rotation, filter);
    case v1::Balancing::POLICY_RANDOM:
      return PickAtRandom(rotation, filter);
    default:
      return PickInTurn(rotation, filter);
  }
}

// Hosts take turns, so equal ones get exactly equal shares. One that is busy loses its turn, and
// one that is failing, slow or new loses it by chance.
std::optional<uint32_t> Balancer::PickAdaptively(Rotation& rotation, const Filter& filter) {
  const HostSet::Tier& tier = *rotation.tier;
  std::optional<uint32_t> first;
  std::optional<uint32_t> best;
  float best_share = -1;
  for (size_t draw = 0; draw < kMaxDraws; ++draw) {
    // A turn that is lost goes to the next host. Drawn by weight, a heavy one would get it back.
    const bool by_weight = tier.weighted && draw == 0;
    const std::optional<uint32_t> index =
        by_weight ? PickByWeight(rotation, filter) : PickInTurn(rotation, filter);
    if (!index) break;
    if (draw > 0 && index == first) continue;
    if (draw == 0) first = index;
    const Host& host = hosts_[*index];
    const float share = IsBusy(*index, tier, filter)
                            ? 0
                            : host.stats->Health(filter.client) * WarmthOf(host, tier, filter.now);
    if (Chance(share)) return index;
    if (share <= best_share) continue;
    best = index;
    best_share = share;
  }
  return best;
}

// Whether it has more than twice as many requests waiting as its peers, for its weight. Requests
// that have their answer do not count, or a new host would get all until it had as many streams.
bool Balancer::IsBusy(uint32_t index, const HostSet::Tier& tier, const Filter& filter) {
  const uint32_t waiting = PoolOf(index).waiting;
  if (waiting < 2) return false;
  const auto load_of = [&](size_t place) -> std::optional<float> {
    const uint32_t peer = tier.members[place];
    const Host& host = hosts_[peer];
    // One that fails fast is idle for the wrong reason.
    if (peer == index || !filter.Allows(host) || host.stats->Health(filter.client) < 1)
      return std::nullopt;
    return static_cast<float>(PoolOf(peer).waiting + 1) / static_cast<float>(host.weight);
  };
  const std::optional<float> peers =
      MedianOfPeers<float>(tier.members.size(), context_.Random(), load_of);
  return peers &&
         static_cast<float>(waiting + 1) / static_cast<float>(hosts_[index].weight) > 2 * *peers;
}

io::Duration Balancer::LatencyOfPeers(uint32_t index) {
  const auto latency_of = [&](size_t peer) -> std::optional<io::Duration> {
    const io::Duration latency = hosts_[peer].stats->latency();
    if (peer == index || latency == io::Duration::zero()) return std::nullopt;
    return latency;
  };
  return MedianOfPeers<io::Duration>(hosts_.size(), context_.Random(), latency_of)
      .value_or(io::Duration::zero());
}

std::optional<uint32_t> Balancer::PickInTurn(Rotation& rotation, const Filter& filter) {
  const std::vector<uint32_t>& members = rotation.tier->members;
  for (size_t step = 0; step < members.size(); ++step) {
    if (++rotation.turn == members.size()) rotation.turn = 0;
    if (filter.Allows(hosts_[members[rotation.turn]])) return members[rotation.turn];
  }
  return std::nullopt;
}

std::optional<uint32_t> Balancer::PickAtRandom(Rotation& rotation, const Filter& filter) {
  const std::vector<uint32_t>& members = rotation.tier->members;
  // Drawing again keeps an unusable host's share from all falling to its neighbour.
  for (int draw = 0; draw < 8; ++draw) {
    const uint32_t index = members[context_.Random() % members.size()];
    if (filter.Allows(hosts_[index])) return index;
  }
  return PickInTurn(rotation, filter);
}

// Smooth weighted round-robin, as in nginx.
std::optional<uint32_t> Balancer::PickByWeight(Rotation& rotation, const Filter& filter) {
  const std::vector<uint32_t>& members = rotation.tier->members;
  std::optional<uint32_t> best;
  int64_t total = 0;
  for (size_t step = 0; step < members.size(); ++step) {
    const uint32_t index = members[(rotation.turn + step) % members.size()];
    const Host& host = hosts_[index];
    if (!filter.Allows(host)) continue;
    locals_[index].current_weight += host.weight;
    total += host.weight;
    if (!best || locals_[index].current_weight > locals_[*best].current_weight) best = index;
  }
  if (best) locals_[*best].current_weight -= total;
  return best;
}

// Ties are broken round-robin, and the search stops at the first idle host.
std::optional<uint32_t> Balancer::PickLeastLoaded(Rotation& rotation, const Filter& filter) {
  const std::vector<uint32_t>& members = rotation.tier->members;
  const uint32_t last = rotation.turn;
  std::optional<uint32_t> least;
  for (size_t step = 1; step <= members.size(); ++step) {
    const uint32_t place = (last + step) % members.size();
    const uint32_t index = members[place];
    if (!filter.Allows(hosts_[index]) || (least && PoolOf(index).load >= PoolOf(*least).load))
      continue;
    least = index;
    rotation.turn = place;
    if (PoolOf(index).load == 0) break;
  }
  return least;
}

std::optional<uint64_t> Balancer::HashOf(const Query& query) const {
  const v1::Balancing& by = settings().cluster.balancing();
  if (by.policy() == v1::Balancing::POLICY_IP_HASH || query.request == nullptr) {
    return StableHash(query.client.WithPort(0));
  }
  if (by.has_variable()) return query.variable_hash;
  http::Arena arena;
  for (const http::RequestHead* request : {query.request, query.before_withholding}) {
    if (request == nullptr) break;
    std::optional<std::string_view> key = request->path;
    if (by.has_header()) key = request->headers.Get(by.header());
    if (by.has_cookie()) key = http::FindCookie(request->headers, by.cookie());
    if (by.has_query()) key = http::FindParameter(request->query, by.query(), arena);
    if (key) return StableHash(*key);
  }
  return std::nullopt;
}

// A key's subset is its host on the ring, and those that follow that in the order of their ids.
std::optional<uint32_t> Balancer::PickInSubset(uint64_t hash, const Filter& filter) {
  const std::optional<uint32_t> first = PickByHash(hash, filter);
  const size_t size = std::min<size_t>(settings().cluster.balancing().subset_size(), hosts_.size());
  if (!first || size < 2) return first;
  const uint32_t index = (*first + (context_.Random() % size)) % hosts_.size();
  return filter.Allows(hosts_[index]) ? index : *first;
}

std::optional<uint32_t> Balancer::PickByHash(uint64_t hash, const Filter& filter) const {
  const std::vector<Ring::Point>& ring = config_->ring->points;
  const size_t start =
      std::ranges::lower_bound(ring, hash, {}, &Ring::Point::position) - ring.begin();
  for (size_t step = 0; step < ring.size(); ++step) {
    const uint32_t index = ring[(start + step) % ring.size()].host;
    if (filter.Allows(hosts_[index])) return index;
    // The ring is long, so do not walk all of it to learn that no host will do.
    if (step == 0 &&
        std::ranges::none_of(hosts_, [&](const Host& host) { return filter.Allows(host); })) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace cuttle::upstream
