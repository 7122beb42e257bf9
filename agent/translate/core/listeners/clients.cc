#include "agent/translate/core/listeners/clients.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "agent/policy/apply.h"
#include "agent/policy/schema.h"
#include "agent/policy/targets.h"
#include "agent/translate/core/listeners/edge.h"
#include "agent/translate/core/listeners/sockets.h"
#include "agent/translate/core/policies/layers.h"
#include "agent/translate/core/trust.h"

namespace cuttle::translate {
namespace {

using policy::Layer;

// Those with `clients`, of the policies at one place, oldest first.
std::vector<Layer> LayersAt(const policy::Target& target, View& view) {
  std::vector<Layer> layers;
  for (const model::ObjectPtr& object : view.PolicyObjectsOn(target.key)) {
    if (!object->unsupported.empty() ||
        std::ranges::count(policy::TargetsOf(*object), target) == 0) {
      continue;
    }
    for (Layer& layer : view.LayersOf(*object)) {
      std::erase_if(layer.settings, [](const policy::Setting& s) { return s.name != "clients"; });
      Problems reported_by_the_policy;
      CheckClients(layer, reported_by_the_policy);
      if (!layer.settings.empty()) layers.push_back(std::move(layer));
    }
  }
  return layers;
}

v1::ClientSettings ParseClients(const std::string& serialized) {
  v1::ClientSettings settings;
  CHECK(settings.ParseFromString(serialized));
  return settings;
}

// Leaves the settings that are one listener's in `settings`, and returns those of the socket.
v1::ClientSettings TakeSocketPart(v1::ClientSettings& settings) {
  v1::ClientSettings own;
  for (const policy::FieldInfo& field : policy::FindSetting("clients")->fields) {
    if (!field.definition["perListener"].is_true()) continue;
    v1::ClientSettings::GetReflection()->SwapFields(
        &settings, &own, {v1::ClientSettings::descriptor()->FindFieldByCamelcaseName(field.to)});
  }
  return std::exchange(settings, std::move(own));
}

std::string SocketPartOf(const std::string& serialized) {
  v1::ClientSettings settings = ParseClients(serialized);
  return TakeSocketPart(settings).SerializeAsString();
}

// Replaces what a listener asks of its socket.
void ReplaceSocketPart(const std::string& socket_part, ListenerClients& clients) {
  v1::ClientSettings settings = ParseClients(clients.settings);
  const std::string asked = TakeSocketPart(settings).SerializeAsString();
  clients.overruled = !asked.empty() && asked != socket_part;
  settings.MergeFrom(ParseClients(socket_part));
  clients.settings = settings.SerializeAsString();
}

std::string SettingsOf(const std::vector<const Layer*>& layers) {
  v1::ClientSettings settings;
  policy::ApplyToListener(policy::Overlay(layers), settings);
  return settings.SerializeAsString();
}

// One listener on a socket.
struct SocketMember {
  [[nodiscard]] const ListenerGroup& group() const { return *user->group; }
  [[nodiscard]] const PlannedListener& listener() const { return group().listeners[index]; }
  [[nodiscard]] const GatewaySettings& place() const { return user->merged->settings; }
  [[nodiscard]] const std::string& ns() const { return group().ns(); }
  [[nodiscard]] ListenerClients& clients() const { return user->plan.listeners[index]; }
  [[nodiscard]] const std::string& authorized() const { return user->plan.authorized[index]; }

  [[nodiscard]] bool runs_proxies() const {
    const bool dedicated = !user->merged->settings.exposure.dedicated_to.empty();
    return group().trusted || (dedicated && ns() == group().gateway.ns);
  }

  SocketUser* user;
  size_t index;
};

// The listener for every host, if all others are its namespace's or were let in by its namespace's
// Gateway. Otherwise null.
const SocketMember* FindSoleOwner(const std::vector<SocketMember>& members) {
  const auto owner = std::ranges::find_if(members, [](const SocketMember& member) {
    return member.listener().hostname.empty() && !member.group().implicit;
  });
  if (owner == members.end()) return nullptr;
  const model::ObjectKey& gateway = owner->group().gateway;
  const bool sole = std::ranges::all_of(members, [&](const SocketMember& member) {
    return member.ns() == owner->ns() ||
           (owner->ns() == gateway.ns && member.group().gateway == gateway);
  });
  return sole ? &*owner : nullptr;
}

// What an implicit listener asks of its socket, with what a Gateway's has been given laid over it.
std::string OverlaySocketPart(const std::string& implicit, const std::string& given) {
  v1::ClientSettings settings = ParseClients(SocketPartOf(implicit));
  const v1::ClientSettings stronger = ParseClients(given);
  if (stronger.has_head_timeout()) settings.clear_head_timeout();
  if (stronger.has_idle_timeout()) settings.clear_idle_timeout();
  settings.MergeFrom(stronger);
  return settings.SerializeAsString();
}

// `members` are in the order of precedence.
void ShareSocket(const std::vector<SocketMember>& members) {
  if (const SocketMember* owner = FindSoleOwner(members)) {
    const std::string owners = SocketPartOf(owner->clients().settings);
    for (const SocketMember& member : members) {
      if (member.ns() != owner->ns()) ReplaceSocketPart(owners, member.clients());
    }
    return;
  }
  std::string first;
  for (const SocketMember& member : members) {
    if (first.empty() && !member.group().implicit) first = SocketPartOf(member.authorized());
  }
  for (const SocketMember& member : members) {
    // Any tenant's Ingress brings a listener for every host, whose settings then are the socket's.
    // That must not turn off the PROXY protocol for a Gateway.
    const std::string part = member.group().implicit ? OverlaySocketPart(member.authorized(), first)
                             : member.runs_proxies() ? SocketPartOf(member.authorized())
                                                     : first;
    ReplaceSocketPart(part, member.clients());
  }
}

// The UDP listeners that are served, by their proxies and port.
using UdpListeners = std::multimap<std::pair<std::string_view, int>, SocketMember>;

void SettleHttp3(const model::GatewayConfig& edge, const UdpListeners& udp_listeners,
                 const SocketMember& member) {
  ListenerClients& clients = member.clients();
  if (clients.settings.empty()) return;
  v1::ClientSettings settings = ParseClients(clients.settings);
  if (!settings.http3()) return;
  clients.wants_http3 = member.listener().protocol == v1::Listener::PROTOCOL_HTTPS;
  if (clients.wants_http3) {
    const std::string& dedicated_to = member.place().exposure.dedicated_to;
    const int port = member.listener().port;
    std::vector<std::string> addresses = member.place().bind_addresses;
    if (dedicated_to.empty() && IsEdgeSocket(edge, port, addresses)) addresses = {edge.listen->ip};
    const auto [first, last] = udp_listeners.equal_range({dedicated_to, port});
    const auto rival = std::find_if(first, last, [&](const auto& entry) {
      return AddressesOverlap(addresses, entry.second.place().bind_addresses);
    });
    if (rival == last) return;
    clients.udp_rival = absl::StrCat("listener ", rival->second.listener().name, " of ",
                                     rival->second.group().object->key.ToString());
  }
  settings.clear_http3();
  clients.settings = settings.SerializeAsString();
}

}  // namespace

ClientPlan PlanClients(const ListenerGroup& group, View& view) {
  const model::ObjectKey& owner = group.object->key;
  const bool dedicated = !group.settings.exposure.dedicated_to.empty();
  const auto is_authorized = [&](const Layer* layer) {
    return !layer->from_cluster || IsTrusted(layer->source.ns, view) ||
           (dedicated && layer->source.ns == group.gateway.ns);
  };
  ClientPlan plan;
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    if (model::InfoOf(owner.kind).derived) {
      plan.listeners.push_back({group.listeners[i].clients});
      plan.authorized.push_back(group.listeners[i].clients);
      continue;
    }
    const std::vector<Layer> levels[] = {
        LayersAt({group.gateway, ""}, view),
        owner != group.gateway ? LayersAt({owner, ""}, view) : std::vector<Layer>(),
        LayersAt({owner, group.listeners[i].name}, view)};
    std::vector<const Layer*> layers;
    for (const std::vector<Layer>& level : levels) {
      for (const Layer& layer : level) {
        if (layer.overrides) layers.push_back(&layer);
      }
    }
    for (auto level = std::rbegin(levels); level != std::rend(levels); ++level) {
      for (const Layer& layer : *level) {
        if (!layer.overrides) layers.push_back(&layer);
      }
    }
    plan.listeners.push_back({SettingsOf(layers)});
    std::erase_if(layers, std::not_fn(is_authorized));
    plan.authorized.push_back(SettingsOf(layers));
  }
  return plan;
}

void ShareSockets(const model::GatewayConfig& edge, std::vector<SocketUser>& users) {
  std::vector<SocketUser*> order;
  order.reserve(users.size());
  for (SocketUser& user : users) order.push_back(&user);
  std::ranges::sort(order, [](const SocketUser* a, const SocketUser* b) {
    const auto rank = [](const SocketUser* u) {
      return std::pair(!u->group->trusted, !u->group->is_gateway());
    };
    return rank(a) != rank(b) ? rank(a) < rank(b)
                              : model::Precedes(*a->group->object, *b->group->object);
  });

  std::map<std::tuple<std::string, int, bool, std::vector<std::string>>, std::vector<SocketMember>>
      sockets;
  UdpListeners udp_listeners;
  for (SocketUser* user : order) {
    const ListenerGroup& group = *user->group;
    const GatewaySettings& place = user->merged->settings;
    const std::string& dedicated_to = place.exposure.dedicated_to;
    for (size_t i = 0; i < group.listeners.size(); ++i) {
      const SocketMember member{user, i};
      const int port = group.listeners[i].port;
      const bool udp = group.listeners[i].protocol == v1::Listener::PROTOCOL_UDP;
      if (!user->merged->included || !user->merged->listeners[i].claims) {
        member.clients() = {};
      } else if (dedicated_to.empty() && !udp && IsEdgeSocket(edge, port, place.bind_addresses)) {
        member.clients() = {member.authorized(), member.clients().settings != member.authorized()};
      } else {
        sockets[{dedicated_to, port, udp, place.bind_addresses}].push_back(member);
        if (udp && member.listener().usable()) udp_listeners.insert({{dedicated_to, port}, member});
      }
    }
  }
  for (const auto& [socket, members] : sockets) ShareSocket(members);
  for (SocketUser& user : users) {
    for (size_t i = 0; i < user.group->listeners.size(); ++i) {
      SettleHttp3(edge, udp_listeners, {&user, i});
    }
  }
}

void SetClients(const std::vector<ListenerClients>& clients, GroupResult& result) {
  for (size_t i = 0; i < clients.size(); ++i) {
    ParentListener& listener = result.parent.listeners[i];
    listener.clients_overruled = clients[i].overruled;
    for (v1::Resource& resource : result.output.resources) {
      if (resource.name() != listener.resource || clients[i].settings.empty()) continue;
      *resource.mutable_listener()->mutable_clients() = ParseClients(clients[i].settings);
    }
  }
}

}  // namespace cuttle::translate
