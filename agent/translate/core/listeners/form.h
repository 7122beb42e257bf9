#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/listeners/exposure.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"
#include "cuttle/v1/listener.pb.h"

// The first of three steps for a Gateway or a ListenerSet: what it asks for, whatever the others
// do. merge.h then settles their conflicts, and gateway.h gives the outcome.
namespace cuttle::translate {

struct PlannedListener {
  bool operator==(const PlannedListener&) const = default;

  // Unspecified if we do not support it, or if it cannot have its port.
  v1::Listener::Protocol protocol = v1::Listener::PROTOCOL_UNSPECIFIED;
  // What it asks for, as ListenerStatus::claim would record it. Empty if nobody could contest that.
  std::string claim;
  std::vector<model::Kind> kinds;
  // Why it is not accepted.
  Problems refused;
  Problems unresolved;

  bool terminates_tls = false;
  // Those that could be loaded.
  std::vector<model::ObjectKey> certificates;
  std::vector<std::string> certificate_names;
  std::vector<model::ObjectKey> client_cas;
  v1::ListenerTls::ClientAuth client_auth = v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED;
  v1::ListenerTls::Version min_version = v1::ListenerTls::VERSION_UNSPECIFIED;

  [[nodiscard]] bool usable() const {
    return refused.empty() && (!terminates_tls || !certificates.empty());
  }
};

// What a Gateway sets for its own listeners and those of its ListenerSets.
struct GatewaySettings {
  bool operator==(const GatewaySettings&) const = default;

  // Sorted. Empty: every address.
  std::vector<std::string> bind_addresses;
  // To present to backends.
  std::optional<model::ObjectKey> client_certificate;
  bool client_certificate_broken = false;
  Exposure exposure;
};

struct ListenerGroup {
  bool operator==(const ListenerGroup&) const = default;

  [[nodiscard]] bool is_gateway() const { return object->key.kind != model::Kind::kListenerSet; }
  [[nodiscard]] const std::vector<model::Listener>& specs() const;
  // None for an object from a file.
  [[nodiscard]] std::span<const model::RecordedClaim> recorded_claims() const;

  model::ObjectPtr object;
  // Its own key, or its parent's.
  model::ObjectKey gateway;
  // Both it and its Gateway are the administrator's.
  bool trusted = false;
  // Why none of it is accepted.
  Problems refused;
  // One for each of specs(), or none for a ListenerSet that is not allowed.
  std::vector<PlannedListener> listeners;

  // The rest is for a Gateway, but for the exposure.
  GatewaySettings settings;
  std::vector<model::Address> addresses;
  Problems unusable_addresses;
  // Its class, parameters and addresses are in order, so we know which sockets it is meant for.
  bool placed = true;
  Problems unresolved;
};

// For a Gateway, a ListenerSet or an OctopusGateway. Nothing if the object is not ours to serve, or
// has no listeners of its own.
std::optional<ListenerGroup> PlanListeners(const model::ObjectPtr& object, View& view);

}  // namespace cuttle::translate
