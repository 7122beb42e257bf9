#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/policy/schema.h"

// Splits objects into the layers that are merged. Pure: references to
// Secrets and ConfigMaps stay as they were written.
namespace cuttle::policy {

// Without settings.
Layer EmptyLayer(const model::Object& source, bool overrides = false);

// Of a TrafficPolicy, an OctopusPolicy, an OctopusGateway or an OctopusRoute. An overriding one
// comes first.
std::vector<Layer> LayersOf(const model::Object& object);

// Adds a setting that is not merged with any other.
void AddWhole(std::string_view name, model::Node members, Layer& layer);

// Adds what undoes a rewrite in redirects and cookies, if `route` asks for either.
void AddRelocate(const model::PathRoute& route, Layer& layer);

// Octopus takes a prefix with or without its first slash. An empty one stays empty.
std::string Rooted(std::string_view prefix);

// Where a layer's source spells this setting, for a message: "spec.defaults.jwt".
std::string PathOf(const Layer& layer, std::string_view setting);

}  // namespace cuttle::policy
