// Which of a rule's backends an exchange takes, and which endpoint it prefers there.

#include "proxy/exchange/exchange.h"
#include "proxy/upstream/hash.h"

namespace cuttle::exchange {
namespace {

upstream::Balancer* BalancerOf(const routing::Backend& backend, upstream::Context& context) {
  return backend.cluster ? backend.cluster->BalancerFor(context).get() : nullptr;
}

const routing::Backend* OrFallback(const routing::Backend* chosen, const routing::Rule& rule,
                                   upstream::Context& context) {
  const auto has_endpoints = [&](const routing::Backend& backend) {
    const upstream::Balancer* const balancer = BalancerOf(backend, context);
    return balancer != nullptr && !balancer->empty();
  };
  if (chosen == nullptr || has_endpoints(*chosen)) return chosen;
  for (const routing::Backend& backend : rule.backends) {
    if (backend.fallback && has_endpoints(backend)) return &backend;
  }
  return chosen;
}

}  // namespace

// A session, or a login on a connection, stays with its endpoint whatever the weights have become.
const routing::Backend* Exchange::ChooseBackend(const routing::Rule& rule) {
  const http::Headers& headers = request_->head.headers;
  token_ = rule.affinity ? ReadAffinity(*rule.affinity, headers) : AffinityToken();
  if (!peer_.private_pools.empty()) {
    for (const routing::Backend& backend : rule.backends) {
      const upstream::Balancer* const balancer = BalancerOf(backend, worker_.upstream);
      if (balancer != nullptr &&
          peer_.private_pools.FindHost(route_.client_address(), *balancer) != 0) {
        return &backend;
      }
    }
  }
  if (token_.host != 0 || rule.backends_have_affinity) {
    for (const routing::Backend& backend : rule.backends) {
      const AffinityToken token =
          backend.affinity ? ReadAffinity(*backend.affinity, headers) : token_;
      if (token.host == 0 || !backend.cluster ||
          !backend.cluster->HasUsable(worker_.upstream, token.host)) {
        continue;
      }
      token_ = token;
      return &backend;
    }
  }
  const routing::Backend* const chosen = rule.PickBackend(worker_.upstream.Random());
  return rule.backends.size() > 1 ? OrFallback(chosen, rule, worker_.upstream) : chosen;
}

void Exchange::SteerCall(upstream::Cluster& cluster) {
  preferred_host_ = token_.host;
  const routing::Affinity* const affinity = route_.affinity();
  const bool rebalances = affinity != nullptr && affinity->rebalance;
  if (!rebalances && !chain_) return;
  const upstream::Balancer* const balancer = cluster.BalancerFor(worker_.upstream).get();
  if (balancer == nullptr) return;

  if (rebalances) {
    if (token_.key == 0 && !balancer->FindUsable(token_.host)) {
      token_.key = worker_.upstream.Random() | 1;
    }
    if (token_.key != 0) preferred_host_ = balancer->HostFor(token_.key);
  }
  if (const std::string& attribute = balancer->settings().hash_attribute;
      chain_ && !attribute.empty()) {
    if (const auto key = chain_->Attribute(attribute)) call_->HashBy(upstream::StableHash(*key));
  }
}

void Exchange::RenewToken(const routing::Affinity& affinity, http::Headers& response) {
  if (affinity.read_only) return;
  const uint64_t host = call_->host_id();
  const bool failed_over = host != preferred_host_;
  if (token_.host != 0 && failed_over && affinity.keep_after_failure && call_->attempts() > 1) {
    return;
  }
  // The key would lead back to the endpoint that has failed.
  const AffinityToken token{host, failed_over ? 0 : token_.key};
  if (token.host == token_.host && token.key == token_.key) return;
  WriteAffinity(affinity, token, peer_.tls != nullptr, *request_, response);
}

}  // namespace cuttle::exchange
