#include "filters/forward_auth/decision_cache.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "filters/variables/config.h"

namespace cuttle::filters::forward_auth {
namespace {

constexpr size_t kMaxLifetimes = 64;

}  // namespace

DecisionCache::DecisionCache(const ConfigReader& in)
    : cache_(in, std::chrono::seconds(0)), key_(variables::ReadText(in, "cacheKey")) {
  for (const ConfigReader& item : variables::ReadList(in, "cacheStatuses", kMaxLifetimes)) {
    item.Require("ttl");
    lifetimes_.emplace_back(static_cast<int>(item.Int("status", 0, 200, 599)),
                            item.Duration("ttl", {}, {}, std::chrono::hours(24)));
  }
}

auth::Digest DecisionCache::KeyOf(sdk::Exchange x, variables::Scope& scope,
                                  const Question& question, size_t reading) const {
  if (!key_.empty()) {
    // Rules share the filter, but what opens one says nothing of another.
    return auth::DigestOf({x.Get(CUTTLE_HOST), x.Get(CUTTLE_ROUTE), x.Get(CUTTLE_RULE),
                           absl::StrCat(reading), scope.Expand(key_)});
  }
  std::vector<std::string_view> parts = {question.method, question.url, question.timeless_body};
  for (const auto& [name, value] : question.headers) parts.insert(parts.end(), {name, value});
  return auth::DigestOf(parts);
}

void DecisionCache::Offer(const auth::Digest& key, const DecisionPtr& decision) const {
  // A cookie is for one client.
  if (!decision->response_headers.empty()) return;
  if (lifetimes_.empty()) {
    if (decision->allowed) cache_.Insert(key, decision, decision->bytes());
    return;
  }
  const auto first = std::ranges::find_if(lifetimes_, [&](const Lifetime& lifetime) {
    return lifetime.status == 0 || lifetime.status == decision->answer_status;
  });
  if (first == lifetimes_.end()) return;
  using Seconds = auth::Cache<DecisionPtr>::Seconds;
  cache_.Insert(key, decision, decision->bytes(),
                std::min(Seconds(first->ttl), Seconds(decision->max_age)));
}

}  // namespace cuttle::filters::forward_auth
