#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/view.h"

// BackendTLSPolicy.
namespace cuttle::translate {

// What routes see of a policy.
struct BackendTls {
  bool operator==(const BackendTls&) const = default;

  // If not, its backends are not reached at all.
  bool usable = false;
  std::string hostname;
  // Those that could be loaded. With none, the system's.
  std::vector<model::ObjectKey> cas;
  std::vector<std::string> dns_names;
  std::vector<std::string> uris;
};

struct PolicyResult {
  bool operator==(const PolicyResult&) const = default;

  BackendTls tls;
  // Without entries: which Gateways get one is known only when routes have been translated.
  model::Status status;
  std::vector<model::Condition> conditions;
};

PolicyResult TranslateBackendTlsPolicy(const model::Object& policy, View& view);

// `gateways` are those with a route to one of the policy's Services.
model::Status PolicyStatus(const PolicyResult& result,
                           const std::vector<model::ObjectKey>& gateways);

// The policy that governs a port of a Service: the first that names the port, or else the first for
// the whole Service. Null if there is none.
const model::Object* FindPolicy(const model::ObjectKey& service, std::string_view port_name,
                                View& view);

// A policy for a port name that the Service lacks, or null. It may be meant for any port.
const model::Object* FindStrayPolicy(const model::Object& service, View& view);

}  // namespace cuttle::translate
