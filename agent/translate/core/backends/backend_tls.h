#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/core/view.h"

// TLS to a Service, which a BackendTLSPolicy asks of every route.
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

struct BackendTlsResult {
  bool operator==(const BackendTlsResult&) const = default;

  BackendTls tls;
  // Without entries: which Gateways get one is known only when routes have been translated.
  model::Status status;
  std::vector<model::Condition> conditions;
};

// The first policy for this port of the Service, or with an empty name for the Service as a whole.
// Null if there is none.
const model::Object* FindTlsPolicy(const model::ObjectKey& service, std::string_view port_name,
                                   View& view);

// A policy for a port name that the Service lacks, or null. It may be meant for any port.
const model::Object* FindStrayTlsPolicy(const model::Object& service, View& view);

}  // namespace cuttle::translate
