#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/translate/core/listeners/exposure.h"
#include "cuttle/v1/listener.pb.h"
#include "cuttle/v1/route.pb.h"

// The listener form: what a front end makes of an object's listeners, whatever other objects ask
// for. merge.h then settles their conflicts, lower.h gives the resources and status.h the status.
namespace cuttle::translate {

struct PlannedListener {
  bool operator==(const PlannedListener&) const = default;

  std::string name;
  std::string hostname;
  int port = 0;
  // As it was written, for messages.
  std::string protocol_name;
  // Unspecified if we do not support it, or if it cannot have its port.
  v1::Listener::Protocol protocol = v1::Listener::PROTOCOL_UNSPECIFIED;
  // What it asks for, as ListenerStatus::claim would record it. Empty if nobody could contest that.
  std::string claim;
  // The routes that it admits.
  std::vector<model::Kind> kinds;
  model::AllowedNamespaces namespaces;
  // Why it is not accepted.
  Problems refused;
  Problems unresolved;
  // Requests pass them before they are routed: see routes/pre_routing.h.
  bool has_filters = false;

  bool terminates_tls = false;
  // Those that could be loaded.
  std::vector<model::ObjectKey> certificates;
  std::vector<std::string> certificate_names;
  std::vector<model::ObjectKey> client_cas;
  v1::ListenerTls::ClientAuth client_auth = v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED;
  v1::ListenerTls::Version min_version = v1::ListenerTls::VERSION_UNSPECIFIED;
  std::vector<std::string> alpn_protocols;
  std::vector<std::string> cipher_suites;
  // As in v1::Listener and v1::ListenerTls.
  bool single_label = false;
  bool prefer_client_ciphers = false;
  bool self_signed = false;
  bool shares_connections = false;
  bool only_1_2 = false;
  // A v1::ClientSettings that the administrator gives it, serialized. It replaces policies'.
  std::string clients;
  // For the routes on it to report.
  std::vector<Note> notes;

  [[nodiscard]] bool usable() const {
    return refused.empty() && (!terminates_tls || !certificates.empty() || self_signed);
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

// What matters of listeners that routes ask for by their hostnames, with no gateway.
struct ImplicitListeners {
  bool operator==(const ImplicitListeners&) const = default;

  // The namespace that has them, and its labels if those are known.
  std::string owner;
  std::optional<model::StringMap> owner_labels;
  // The owners of wider implicit listeners that it may take hosts from. "*" stands for any.
  std::vector<std::string> shared_with;
  // They get only what all other listeners leave, and keep no host from any.
  bool fallback = false;
};

// The listeners of a gateway, or those that another object adds to it, as a ListenerSet does.
struct ListenerGroup {
  bool operator==(const ListenerGroup&) const = default;

  [[nodiscard]] bool is_gateway() const { return object->key == gateway; }
  [[nodiscard]] const std::string& ns() const {
    return implicit ? implicit->owner : object->key.ns;
  }

  model::ObjectPtr object;
  // Its own key, or its parent's.
  model::ObjectKey gateway;
  // Of the routes that answer 500 for its refused listeners.
  v1::Route::Origin origin = v1::Route::ORIGIN_UNSPECIFIED;
  // Both it and its Gateway are the administrator's.
  bool trusted = false;
  // Why none of it is accepted.
  Problems refused;
  // None if its gateway does not allow it.
  std::vector<PlannedListener> listeners;
  // What its status says that it has been given. None for an object from a file.
  std::vector<model::RecordedClaim> recorded_claims;
  std::optional<ImplicitListeners> implicit;

  // The rest is for a Gateway, but for the exposure.
  GatewaySettings settings;
  // Whose implicit listeners may take hosts from its own, as ListenerSets may.
  model::AllowedNamespaces allowed_listeners = {.from = model::AllowedNamespaces::From::kNone};
  std::vector<model::Address> addresses;
  // With any, it is not served.
  Problems unusable_addresses;
  // Each address that it asks for and does not get, whether it is served or not.
  Problems unassigned_addresses;
  // Its class, parameters and addresses are in order, so we know which sockets it is meant for.
  bool sockets_known = true;
  Problems unresolved;
  // To add to its status.
  std::vector<model::Condition> conditions;
};

}  // namespace cuttle::translate
