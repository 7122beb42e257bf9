#include <algorithm>
#include <utility>

#include "agent/model/compose.h"
#include "agent/policy/settings.h"
#include "agent/translate/octopus/octopus.h"

namespace cuttle::translate::octopus {
namespace {

using model::Map;
using model::String;
using policy::AddWhole;
using policy::Layer;

Layer NewLayer(const model::Object& source, std::string_view field, bool overrides = false) {
  Layer layer = policy::EmptyLayer(source, field, overrides);
  layer.broken = !source.unsupported.empty();
  return layer;
}

void AddGuards(const std::string& provider, const std::optional<model::RateLimit>& limit,
               Layer& layer) {
  if (!provider.empty()) AddWhole("authProvider", Map({{"name", String(provider)}}), layer);
  if (limit) {
    AddWhole("rateLimit",
             Map({{"requests", model::Integer(limit->requests)},
                  {"window", model::Time(limit->window)},
                  {"algorithm", String("fixedWindow")}}),
             layer);
  }
}

void AddPlugins(const std::vector<std::string>& plugins, const std::string& script, Layer& layer) {
  if (!plugins.empty()) AddWhole("plugins", Map({{"names", model::StringList(plugins)}}), layer);
  if (!script.empty()) AddWhole("scriptRef", Map({{"name", String(script)}}), layer);
}

}  // namespace

std::vector<Layer> GatewayLayers(const model::Object& object) {
  const auto& gateway = object.as<model::OctopusGateway>();
  Layer layer = NewLayer(object, "spec.defaultPolicy");
  AddGuards(gateway.auth_provider, gateway.rate_limit, layer);
  if (gateway.timeout) {
    policy::AddByField("timeouts", Map({{"responseHead", model::Time(*gateway.timeout)}}), layer);
  }
  if (const std::optional<model::Cors>& cors = gateway.cors) {
    // With both, any site could read what a user is logged in to.
    const bool credentials =
        cors->allow_credentials && std::ranges::count(cors->allow_origins, "*") == 0;
    AddWhole("cors",
             Map({{"allowOrigins", model::StringList(cors->allow_origins)},
                  {"allowMethods", model::StringList(cors->allow_methods)},
                  {"allowHeaders", model::StringList(cors->allow_headers)},
                  {"allowCredentials", model::Bool(credentials)},
                  {"maxAge", model::Integer(cors->max_age)}}),
             layer);
  }
  return {std::move(layer)};
}

std::vector<Layer> PolicyLayers(const model::Object& object) {
  const auto& spec = object.as<model::OctopusPolicy>();
  Layer layer = NewLayer(object, "spec", spec.overrides);
  AddGuards(spec.auth_provider, spec.rate_limit, layer);
  AddPlugins(spec.plugins, spec.script_ref, layer);
  return {std::move(layer)};
}

Layer RouteLayer(const model::Object& object) {
  const auto& spec = object.as<model::OctopusRoute>();
  Layer layer = NewLayer(object, "spec");
  AddGuards(spec.route.skip_auth ? "" : spec.route.auth_provider, spec.route.rate_limit, layer);
  AddPlugins(spec.plugins, spec.script_ref, layer);
  policy::AddRelocate(spec.route, layer);
  if (spec.route.skip_auth) {
    policy::Disable("authentication", layer);
    policy::Disable("authorization", layer);
  }
  return layer;
}

}  // namespace cuttle::translate::octopus
