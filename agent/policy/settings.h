#pragma once

#include <string>
#include <string_view>

#include "agent/model/object.h"
#include "agent/policy/overlay.h"
#include "agent/policy/schema.h"

// Builds the layers that are merged, for the front ends. Pure: references to Secrets and ConfigMaps
// stay as they were written.
namespace cuttle::policy {

// Without settings. `field` is a literal: see Layer::field.
Layer EmptyLayer(const model::Object& source, std::string_view field = "spec",
                 bool overrides = false);

// Adds a map of settings as the schema has them, and its `disable`.
void AddSettings(const model::Node& values, Layer& layer);

// Adds a setting whose fields are merged one by one.
void AddByField(std::string_view name, const model::Node& members, Layer& layer);

// Hides the setting of weaker layers. "authentication" stands for all of its kinds.
void Disable(std::string_view name, Layer& layer);

// Adds a setting that is not merged with any other.
void AddWhole(std::string_view name, model::Node members, Layer& layer);

// Adds what undoes a rewrite in redirects and cookies, if `route` asks for either.
void AddRelocate(const model::PathRoute& route, Layer& layer);

// Whether the setting is a filter whose `service` names the Service that its call-outs go to.
bool CallsService(std::string_view setting);

// Octopus takes a prefix with or without its first slash. An empty one stays empty.
std::string Rooted(std::string_view prefix);

// Where a layer's source spells this setting, for a message: "spec.defaults.jwt".
std::string PathOf(const Layer& layer, std::string_view setting);

}  // namespace cuttle::policy
