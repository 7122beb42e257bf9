#include "agent/translate/core/backends/topology.h"

#include <algorithm>
#include <map>
#include <string_view>

namespace cuttle::translate {
namespace {

// A tenant can label any Service as a gateway's, and must not make everyone's endpoints large.
constexpr size_t kMaxProxyNodes = 512;

// The EndpointSlices of the proxies' own Services give their zones, with no right to read Nodes.
void AddProxyNodes(View& view, v1::Endpoints& endpoints) {
  std::map<std::string_view, std::string_view> zones;
  const auto add = [&zones](View::Objects slices) {
    for (const model::ObjectPtr& slice : slices) {
      for (const model::Endpoint& pod : slice->as<model::EndpointSlice>().endpoints) {
        if (pod.node.empty() || pod.zone.empty() || zones.size() == kMaxProxyNodes) continue;
        zones.emplace(pod.node, pod.zone);
      }
    }
  };
  const Options& options = view.options();
  if (!options.edge_service.empty())
    add(view.SlicesOf({model::Kind::kService, options.own_namespace, options.edge_service}));
  add(view.SlicesOfProxies());
  for (const auto& [node, zone] : zones) {
    v1::NodeZone& known = *endpoints.add_proxy_nodes();
    known.set_node(node);
    known.set_zone(zone);
  }
}

}  // namespace

void AddTopology(const model::Service& service, std::span<const model::Endpoint* const> sources,
                 View& view, v1::Endpoints& endpoints) {
  const bool node_hints =
      std::ranges::none_of(sources, [](const auto* source) { return source->for_nodes.empty(); });
  const bool zone_hints =
      std::ranges::none_of(sources, [](const auto* source) { return source->for_zones.empty(); });
  bool any_zone = false;
  for (int i = 0; i < std::ssize(sources); ++i) {
    const model::Endpoint& source = *sources[i];
    v1::Endpoint& endpoint = *endpoints.mutable_endpoints(i);
    if (node_hints) {
      endpoint.mutable_for_nodes()->Assign(source.for_nodes.begin(), source.for_nodes.end());
    } else if (service.prefers_node && !source.node.empty()) {
      endpoint.add_for_nodes(source.node);
    }
    if (zone_hints) {
      endpoint.mutable_for_zones()->Assign(source.for_zones.begin(), source.for_zones.end());
    } else if (service.prefers_zone && !source.zone.empty()) {
      endpoint.add_for_zones(source.zone);
    }
    any_zone |= !endpoint.for_zones().empty();
  }
  if (any_zone) AddProxyNodes(view, endpoints);
}

}  // namespace cuttle::translate
