#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/json.h"
#include "filters/auth/cache.h"
#include "filters/auth/readings.h"
#include "filters/auth/service.h"
#include "filters/authorization/subject.h"
#include "filters/common/config_reader.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::authorization {

// What the config says of the route, for the services' policies.
struct RouteFacts {
  explicit RouteFacts(const ConfigReader& in);

  std::string upstream;
  json::Node metadata = json::Map({});
};

// OPA or an AuthZEN service, with its cache of decisions. Any thread may use it.
class PolicyService {
 public:
  enum class Kind { kOpa, kAuthZen };
  enum class Outcome { kAllowed, kDenied, kFailed, kPending };

  PolicyService(sdk::Config config, const ConfigReader& in, Kind kind);

  [[nodiscard]] std::string_view name() const { return kind_ == Kind::kOpa ? "OPA" : "AuthZEN"; }

  // After kPending, give the call's result and `key` to Conclude.
  Outcome Ask(sdk::Exchange x, Subject& subject, auth::Reading reading, const RouteFacts& route,
              uint64_t tag, auth::Digest& key) const;
  [[nodiscard]] Outcome Conclude(const sdk::CallResult& result, const auth::Digest& key) const;

 private:
  [[nodiscard]] json::Node Request(sdk::Exchange x, auth::Reading reading) const;
  json::Node OpaInput(sdk::Exchange x, Subject& subject, auth::Reading reading,
                      const RouteFacts& route) const;
  json::Node Evaluation(sdk::Exchange x, Subject& subject, auth::Reading reading,
                        const RouteFacts& route) const;

  Kind kind_;
  std::string url_;
  std::string authorization_;
  // Unset for all.
  std::optional<std::vector<std::string>> request_headers_;
  std::chrono::milliseconds timeout_;
  bool fail_open_;
  std::string subject_type_;
  std::string resource_type_;
  auth::Cache<bool> cache_;
  auth::ServiceHealth health_;
};

}  // namespace cuttle::filters::authorization
