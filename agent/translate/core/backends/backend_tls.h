#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// TLS to a backend, which a BackendTLSPolicy asks of every route.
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

// Loads the CAs of a validation that stands at `field`. It is usable if any of them can be.
BackendTls ResolveValidation(const model::Object& owner, const model::TlsValidation& validation,
                             std::string_view field, View& view, Problems& unresolved);

// The first policy for this port of a backend, or with an empty name for the backend as a whole.
// Null if there is none.
const model::Object* FindTlsPolicy(const model::ObjectKey& service, std::string_view port_name,
                                   View& view);

// A policy for a port name that the backend lacks, or null. It may be meant for any port.
const model::Object* FindStrayTlsPolicy(const model::Object& service, View& view);

}  // namespace cuttle::translate
