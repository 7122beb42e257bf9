#include "proxy/upstream/balancer.h"

#include <algorithm>
#include <tuple>

#include "proxy/http/target.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {

Lease::Lease(std::shared_ptr<Balancer> balancer, uint32_t index)
    : balancer_(std::move(balancer)), index_(index), pool_(balancer_->PoolOf(index)) {
  ++pool_.load;
  ++balancer_->leases_;
  // If another worker has taken the last place since the pick, this request goes uncounted.
  if (host().breaker)
    std::ignore = permit_.Acquire(host().breaker, balancer_->context_.loop().now());
}

Lease::~Lease() {
  --pool_.load;
  --balancer_->leases_;
}

void Lease::Succeeded(int status) {
  host().record->Succeeded();
  if (host().breaker) permit_.Report(status < 500, balancer_->context_.loop().now());
}

void Lease::Failed() {
  Context& context = balancer_->context_;
  permit_.Report(false, context.loop().now());
  if (host().record->Failed(settings().cluster.ejection(), context.loop().now()))
    context.stats().ejections.Add();
}

Balancer::Balancer(Context& context, std::shared_ptr<const Config> config)
    : context_(context), config_(std::move(config)), locals_(config_->hosts.size()) {
  // Otherwise every worker would start on the same host after every change.
  if (!locals_.empty()) turn_ = context_.Random() % locals_.size();
}

Pool& Balancer::PoolOf(uint32_t index) {
  std::shared_ptr<Pool>& pool = locals_[index].pool;
  if (!pool)
    pool = context_.PoolFor(config_->hosts[index].address, settings().http2(), settings().tls);
  return *pool;
}

bool Balancer::TakeRetry() {
  if (retries_ >= std::max<uint32_t>(leases_ / 5, 3)) return false;
  ++retries_;
  return true;
}

bool Balancer::Filter::Allows(const Host& host) const {
  return (!host.healthy || host.healthy->load(std::memory_order_relaxed)) &&
         (ejected_too || !host.record->ejected(now)) && std::ranges::count(tried, host.id) == 0 &&
         (!host.breaker || host.breaker->Admits(now));
}

bool Balancer::AnyBreakerOpen() const {
  return std::ranges::any_of(config_->hosts, [this](const Host& host) {
    return host.breaker && !host.breaker->Admits(context_.loop().now());
  });
}

std::optional<uint32_t> Balancer::FindUsable(uint64_t id) const {
  const auto host = std::ranges::lower_bound(config_->hosts, id, {}, &Host::id);
  const Filter filter{.now = context_.loop().now()};
  if (host == config_->hosts.end() || host->id != id || !filter.Allows(*host)) return std::nullopt;
  return host - config_->hosts.begin();
}

std::optional<uint32_t> Balancer::Pick(const Query& query) {
  if (locals_.empty()) return std::nullopt;
  if (query.preferred != 0 && std::ranges::count(query.tried, query.preferred) == 0) {
    if (const std::optional<uint32_t> index = FindUsable(query.preferred)) return index;
  }
  Filter filter{.tried = query.tried, .now = context_.loop().now()};
  if (const std::optional<uint32_t> index = Pick(query, filter)) return index;
  filter.ejected_too = true;
  return Pick(query, filter);
}

std::optional<uint32_t> Balancer::Pick(const Query& query, const Filter& filter) {
  switch (settings().cluster.balancing().policy()) {
    case v1::Balancing::POLICY_WEIGHTED_ROUND_ROBIN:
      return PickByWeight(filter);
    case v1::Balancing::POLICY_LEAST_CONNECTIONS:
      return PickLeastLoaded(filter);
    case v1::Balancing::POLICY_RANDOM:
      return PickAtRandom(filter);
    case v1::Balancing::POLICY_IP_HASH:
    case v1::Balancing::POLICY_CONSISTENT_HASH:
      if (const std::optional<uint64_t> hash = HashOf(query)) return PickByHash(*hash, filter);
      break;
    default:
      break;
  }
  return PickInTurn(filter);
}

std::optional<uint32_t> Balancer::PickInTurn(const Filter& filter) {
  for (size_t step = 0; step < locals_.size(); ++step) {
    if (++turn_ == locals_.size()) turn_ = 0;
    if (filter.Allows(config_->hosts[turn_])) return turn_;
  }
  return std::nullopt;
}

std::optional<uint32_t> Balancer::PickAtRandom(const Filter& filter) {
  // Drawing again keeps an unusable host's share from all falling to its neighbour.
  for (int draw = 0; draw < 8; ++draw) {
    const uint32_t index = context_.Random() % locals_.size();
    if (filter.Allows(config_->hosts[index])) return index;
  }
  return PickInTurn(filter);
}

// Smooth weighted round-robin, as in nginx.
std::optional<uint32_t> Balancer::PickByWeight(const Filter& filter) {
  std::optional<uint32_t> best;
  int64_t total = 0;
  for (size_t step = 0; step < locals_.size(); ++step) {
    const uint32_t index = (turn_ + step) % locals_.size();
    const Host& host = config_->hosts[index];
    if (!filter.Allows(host)) continue;
    locals_[index].current_weight += host.weight;
    total += host.weight;
    if (!best || locals_[index].current_weight > locals_[*best].current_weight) best = index;
  }
  if (best) locals_[*best].current_weight -= total;
  return best;
}

// Ties are broken round-robin, and the search stops at the first idle host.
std::optional<uint32_t> Balancer::PickLeastLoaded(const Filter& filter) {
  std::optional<uint32_t> least;
  for (size_t step = 1; step <= locals_.size(); ++step) {
    const uint32_t index = (turn_ + step) % locals_.size();
    if (!filter.Allows(config_->hosts[index])) continue;
    if (!least || PoolOf(index).load < PoolOf(*least).load) least = index;
    if (PoolOf(*least).load == 0) break;
  }
  turn_ = least.value_or(turn_);
  return least;
}

std::optional<uint64_t> Balancer::HashOf(const Query& query) const {
  const v1::Balancing& by = settings().cluster.balancing();
  if (by.policy() == v1::Balancing::POLICY_IP_HASH || query.request == nullptr) {
    return StableHash(query.client.WithPort(0));
  }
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

std::optional<uint32_t> Balancer::PickByHash(uint64_t hash, const Filter& filter) const {
  const std::vector<Config::Point>& ring = config_->ring;
  const size_t start =
      std::ranges::lower_bound(ring, hash, {}, &Config::Point::position) - ring.begin();
  for (size_t step = 0; step < ring.size(); ++step) {
    const uint32_t index = ring[(start + step) % ring.size()].host;
    if (filter.Allows(config_->hosts[index])) return index;
    // The ring is long, so do not walk all of it to learn that no host will do.
    if (step == 0 && std::ranges::none_of(config_->hosts,
                                          [&](const Host& host) { return filter.Allows(host); })) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace cuttle::upstream
