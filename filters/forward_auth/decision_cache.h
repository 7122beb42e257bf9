#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "filters/auth/cache.h"
#include "filters/common/config_reader.h"
#include "filters/forward_auth/decision.h"
#include "filters/forward_auth/question.h"
#include "filters/variables/scope.h"

namespace cuttle::filters::forward_auth {

using DecisionPtr = std::shared_ptr<const Decision>;

// Which answers are kept, under what key and for how long. Any thread may use it.
class DecisionCache {
 public:
  explicit DecisionCache(const ConfigReader& in);

  [[nodiscard]] bool enabled() const { return cache_.enabled(); }

  // `reading` counts the request's readings that came before the one that is asked about.
  [[nodiscard]] auth::Digest KeyOf(sdk::Exchange x, variables::Scope& scope,
                                   const Question& question, size_t reading) const;
  [[nodiscard]] std::optional<DecisionPtr> Find(const auth::Digest& key) const {
    return cache_.Find(key);
  }
  void Offer(const auth::Digest& key, const DecisionPtr& decision) const;

 private:
  struct Lifetime {
    int status;
    std::chrono::milliseconds ttl;
  };

  auth::Cache<DecisionPtr> cache_;
  // Empty: all of the question.
  variables::Text key_;
  // Empty: what allows a request is kept.
  std::vector<Lifetime> lifetimes_;
};

}  // namespace cuttle::filters::forward_auth
