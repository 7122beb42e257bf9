#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "agent/migrate/access_log.h"
#include "agent/migrate/estate.h"
#include "agent/migrate/rehearsal.h"

namespace cuttle::explain {
class Router;
}

namespace cuttle::migrate {

// What would become of one request.
struct Forecast {
  struct Backend {
    // "Service shop/web:80".
    std::string description;
    // All that ingress-nginx might call it, since an Ingress can name a port in three ways.
    std::vector<std::string> upstreams;
  };

  // Zero if it is forwarded, or if no request is read.
  int status = 0;
  // The proxy's word for a failure.
  std::string cause;
  std::vector<Backend> backends;
  // Whose rule it gets. Empty if none.
  std::string source;
  // The rule has a guard, which might refuse it.
  bool guarded = false;
  // The rule is closed only for want of an object that we have not seen.
  bool unseen = false;
};

// Takes requests through a rehearsal's snapshot, and sends nothing. Of the filters it runs only
// `transform`, since the others need what no log has. For one thread.
class Forecaster {
 public:
  // `estate` must outlive it.
  Forecaster(const Rehearsal& rehearsal, const Estate& estate);
  ~Forecaster();

  [[nodiscard]] Forecast Follow(const LogEntry& request, const std::string& scheme,
                                const std::string& host) const;

 private:
  void AddBackends(const v1::Rule& rule, Forecast& forecast) const;

  const Estate& estate_;
  std::vector<v1::Resource> resources_;
  absl::flat_hash_map<std::string_view, const v1::Filter*> filters_;
  absl::flat_hash_map<std::string_view, Forecast::Backend> clusters_;
  std::unique_ptr<explain::Router> router_;
};

}  // namespace cuttle::migrate
