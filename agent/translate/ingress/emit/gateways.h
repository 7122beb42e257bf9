#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/ingress/emit/documents.h"

namespace cuttle::translate::ingress {

// Puts the listeners of hosts on as few Gateways as their limits allow. Those are the
// administrator's, so that each can admit just the namespaces that had its host.
class Gateways {
 public:
  // For a host's routes of each kind.
  struct Parents {
    std::vector<model::Node> of_requests;
    std::vector<model::Node> of_connections;
  };

  // Both must outlive it.
  Gateways(const EmitOptions& options, View& view) : options_(options), view_(view) {}

  // `host` is an IngressHost, and `namespaces` those of its routes. `client_ca` is for a listener
  // that asks for certificates.
  void AddHost(const model::ObjectPtr& host, const std::set<std::string>& namespaces,
               const std::optional<model::ObjectKey>& client_ca, Parents& parents);

  // Adds the Gateways and their policies.
  void Finish(Documents& documents) &&;

 private:
  struct Gateway {
    std::string name;
    // Its `tls.frontend`, or null.
    model::Node frontend;
    // A serialized v1::ClientSettings.
    std::string clients;
    std::vector<model::Node> listeners;
    std::set<std::string> listener_names;
    std::vector<Shortfall> shortfalls;
  };

  Gateway& WithRoomFor(const PlannedListener& listener);
  [[nodiscard]] model::Node FrontendOf(const PlannedListener& listener) const;
  // Null if the listener cannot be had.
  model::Node TlsOf(const PlannedListener& listener, const model::IngressHost& host,
                    std::vector<Shortfall>& shortfalls) const;

  const EmitOptions& options_;
  View& view_;
  std::vector<Gateway> gateways_;
  // The last of those with the same `frontend` and `clients`.
  std::map<std::string, size_t> newest_;
};

}  // namespace cuttle::translate::ingress
