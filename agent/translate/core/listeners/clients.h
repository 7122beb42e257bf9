#pragma once

#include <string>
#include <vector>

#include "agent/model/static_config.h"
#include "agent/translate/core/listeners/lower.h"

// The `clients` setting of policies: trusted proxies, the PROXY protocol, timeouts and HTTP/3.
namespace cuttle::translate {

struct ListenerClients {
  bool operator==(const ListenerClients&) const = default;

  // A v1::ClientSettings, serialized so that it compares.
  std::string settings;
  // It asked for a setting of the whole socket, which only the socket's owner may decide.
  bool overruled = false;
  // It is HTTPS, and asks for HTTP/3.
  bool wants_http3 = false;
  // If it cannot have that: the UDP listener that has its port, in words.
  std::string udp_rival;
};

// What its policies ask for a Gateway's or a ListenerSet's listeners.
struct ClientPlan {
  bool operator==(const ClientPlan&) const = default;

  // One for each listener.
  std::vector<ListenerClients> listeners;
  // The settings of each again, from only the policies of those who run its proxies: the
  // administrator, and the namespace of a dedicated Gateway.
  std::vector<std::string> authorized;
};

ClientPlan PlanClients(const ListenerGroup& group, View& view);

struct SocketUser {
  const ListenerGroup* group;
  const MergedGroup* merged;
  ClientPlan plan;
};

// A connection is read before anyone knows which listener it is for, so the PROXY protocol and the
// timeouts hold for a whole socket, and a tenant must not make another's port believe a forged
// address. Only those who run the proxies set them. The exception is a socket that no other tenant
// can join unasked, because a listener has all of its hosts. On the edge's socket, where the config
// file's routes are, a tenant's policy sets nothing at all.
//
// HTTP/3 is taken out of the settings of a listener that is not HTTPS, or whose port a UDP listener
// has. So no policy takes a port from a listener.
void ShareSockets(const model::GatewayConfig& edge, std::vector<SocketUser>& users);

// `clients` has one for each of the result's parent's listeners.
void SetClients(const std::vector<ListenerClients>& clients, GroupResult& result);

}  // namespace cuttle::translate
