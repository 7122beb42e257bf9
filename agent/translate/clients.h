#pragma once

#include <string>
#include <vector>

#include "agent/model/static_config.h"
#include "agent/translate/gateway.h"
#include "agent/translate/listeners.h"
#include "agent/translate/view.h"
#include "cuttle/v1/listener.pb.h"

// Whom listeners believe, and how patient they are: the `clients` of TrafficPolicies.
namespace cuttle::translate {

struct ListenerClients {
  bool operator==(const ListenerClients&) const = default;

  // A v1::ClientSettings, serialized so that it compares.
  std::string settings;
  // It asked for what only the owner of its socket may decide.
  bool guest = false;
};

// What its policies ask for a Gateway's or a ListenerSet's listeners.
struct ClientPlan {
  bool operator==(const ClientPlan&) const = default;

  // The group is the administrator's.
  bool trusted = false;
  // One for each listener.
  std::vector<ListenerClients> listeners;
};

ClientPlan PlanClients(const ListenerGroup& group, View& view);

struct SocketUser {
  const ListenerGroup* group;
  const Merged* merged;
  ClientPlan plan;
};

// A connection is read before anyone knows which listener it is for, and a tenant must not make
// another's port believe a forged address. So a socket belongs to one namespace: the
// administrator's if that has a listener there, or else that of the oldest Gateway. The listeners
// of others get its PROXY protocol and its timeouts. On the edge's socket, where the config file's
// routes are, they decide nothing at all.
void ShareSockets(const model::GatewayConfig& edge, std::vector<SocketUser>& users);

// `clients` has one for each of the result's parent's listeners.
void SetClients(const std::vector<ListenerClients>& clients, GroupResult& result);

}  // namespace cuttle::translate
