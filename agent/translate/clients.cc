#include "agent/translate/clients.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/log/check.h"
#include "agent/policy/apply.h"
#include "agent/policy/settings.h"
#include "agent/translate/layers.h"
#include "agent/translate/policies.h"
#include "agent/translate/trust.h"

namespace cuttle::translate {
namespace {

using policy::Layer;

// Those with `clients`, of the policies at one place, oldest first.
std::vector<Layer> LayersAt(const Policy::Target& target, View& view) {
  std::vector<Layer> layers;
  for (const model::ObjectPtr& object : view.PolicyObjectsOn(target.key)) {
    if (!object->unsupported.empty() || std::ranges::count(TargetsOf(*object), target) == 0)
      continue;
    for (Layer& layer : policy::LayersOf(*object)) {
      std::erase_if(layer.settings, [](const policy::Setting& s) { return s.name != "clients"; });
      Problems reported_by_the_policy;
      CheckClients(layer, reported_by_the_policy);
      if (!layer.settings.empty()) layers.push_back(std::move(layer));
    }
  }
  return layers;
}

v1::ClientSettings Parse(const std::string& serialized) {
  v1::ClientSettings settings;
  CHECK(settings.ParseFromString(serialized));
  return settings;
}

// Leaves the settings that are one listener's in `settings`, and returns those of the socket.
v1::ClientSettings TakeSocketPart(v1::ClientSettings& settings) {
  v1::ClientSettings own;
  own.mutable_forwarded_headers_from()->Swap(settings.mutable_forwarded_headers_from());
  own.set_reject_encoded_slashes(settings.reject_encoded_slashes());
  settings.clear_reject_encoded_slashes();
  return std::exchange(settings, std::move(own));
}

void Defer(const std::string& owners, bool on_edge, ListenerClients& guest) {
  v1::ClientSettings host = Parse(owners);
  v1::ClientSettings own = Parse(guest.settings);
  const v1::ClientSettings socket = on_edge ? host : TakeSocketPart(host);
  const std::string asked =
      (on_edge ? std::exchange(own, {}) : TakeSocketPart(own)).SerializeAsString();
  guest.guest = !asked.empty() && asked != socket.SerializeAsString();
  own.MergeFrom(socket);
  guest.settings = own.SerializeAsString();
}

}  // namespace

ClientPlan PlanClients(const ListenerGroup& group, View& view) {
  const model::ObjectKey& owner = group.object->key;
  ClientPlan plan{.trusted = IsTrusted(*group.object, view)};
  for (size_t i = 0; i < group.listeners.size(); ++i) {
    const std::vector<Layer> levels[] = {
        LayersAt({group.gateway, ""}, view),
        owner != group.gateway ? LayersAt({owner, ""}, view) : std::vector<Layer>(),
        LayersAt({owner, group.specs()[i].name}, view)};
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
    v1::ClientSettings settings;
    policy::ApplyToListener(policy::Overlay(layers), settings);
    plan.listeners.push_back({settings.SerializeAsString()});
  }
  return plan;
}

void ShareSockets(const model::GatewayConfig& edge, std::vector<SocketUser>& users) {
  std::vector<SocketUser*> order;
  order.reserve(users.size());
  for (SocketUser& user : users) order.push_back(&user);
  std::ranges::sort(order, [](const SocketUser* a, const SocketUser* b) {
    const auto rank = [](const SocketUser* u) {
      return std::pair(!u->plan.trusted, !u->group->is_gateway());
    };
    return rank(a) != rank(b) ? rank(a) < rank(b)
                              : model::Precedes(*a->group->object, *b->group->object);
  });

  struct Owner {
    std::string_view ns;
    std::string settings;
  };
  std::map<std::tuple<std::string, int, bool, std::vector<std::string>>, Owner> owners;
  for (SocketUser* user : order) {
    const ListenerGroup& group = *user->group;
    for (size_t i = 0; user->merged->included && i < group.listeners.size(); ++i) {
      if (user->merged->listeners[i].conflict) continue;
      const int port = group.specs()[i].port;
      const bool udp = group.listeners[i].protocol == v1::Listener::PROTOCOL_UDP;
      const GatewaySettings& place = user->merged->settings;
      const std::string& fleet = place.exposure.dedicated_to;
      const bool on_edge = fleet.empty() && !udp && edge.listen && edge.listen->port == port;
      ListenerClients& clients = user->plan.listeners[i];
      const Owner first =
          on_edge && !user->plan.trusted ? Owner() : Owner{group.object->key.ns, clients.settings};
      const Owner& owner =
          owners.try_emplace({fleet, port, udp, place.bind_addresses}, first).first->second;
      if (!user->plan.trusted && owner.ns != group.object->key.ns)
        Defer(owner.settings, on_edge, clients);
    }
  }
}

void SetClients(const std::vector<ListenerClients>& clients, GroupResult& result) {
  for (size_t i = 0; i < clients.size(); ++i) {
    ParentListener& listener = result.parent.listeners[i];
    listener.guest = clients[i].guest;
    for (v1::Resource& resource : result.output.resources) {
      if (resource.name() != listener.resource || clients[i].settings.empty()) continue;
      *resource.mutable_listener()->mutable_clients() = Parse(clients[i].settings);
    }
  }
}

}  // namespace cuttle::translate
