#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/translate/core/backends/backend_tls.h"

// What comes of translating a backend that is an object of its own, or a policy on backends.
namespace cuttle::translate {

// What routes see of such a backend.
struct BackendObject {
  // What its servers speak. kAny leaves that to the route.
  enum class Protocol : uint8_t { kAny, kHttp1, kHttp2 };

  bool operator==(const BackendObject&) const = default;

  // If not, it is not reached at all, and its status says why.
  bool usable = false;
  // Its servers: this host, or else the ready pods of its namespace that have these labels.
  std::string hostname;
  model::StringMap selector;
  // Each server is an endpoint on each of them.
  std::vector<int> ports;
  Protocol protocol = Protocol::kAny;
  // With it, no BackendTLSPolicy applies, and neither does the Gateway's client certificate.
  std::optional<BackendTls> tls;
  std::optional<model::ObjectKey> client_certificate;
  std::optional<model::SessionPersistence> session;
  std::optional<model::EndpointPicker> picker;

  // Only the rules of routes that carry requests may name it, with any port.
  bool is_pool = false;
  // Its pods cannot be known, so it has no endpoints.
  bool pods_unknown = false;
};

struct BackendResult {
  // Nothing for a policy that routes read as it is written.
  std::variant<std::monostate, BackendTls, BackendObject> form;
  // Without entries: which Gateways get one is known only when routes have been translated.
  model::Status status;
  std::vector<model::Condition> conditions;
};

// `gateways` are those with a route to the backend, or to one that the policy targets.
model::Status StatusPerGateway(const BackendResult& result,
                               const std::vector<model::ObjectKey>& gateways);

}  // namespace cuttle::translate
