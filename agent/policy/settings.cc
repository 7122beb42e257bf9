#include "agent/policy/settings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/policy/nodes.h"

namespace cuttle::policy {
namespace {

using enum Stage;
using model::Kind;
using model::Map;
using model::Node;
using model::String;
using Merge = Setting::Merge;

Setting& Add(std::string_view name, Merge merge, Layer& layer) {
  const SettingInfo* info = FindSetting(name);
  return layer.settings.emplace_back(std::string(name), merge, info != nullptr && info->guard);
}

void AddByField(std::string_view name, const Node& members, Layer& layer) {
  const SettingInfo& setting = *FindSetting(name);
  std::vector<Field>& fields = Add(name, Merge::kByField, layer).fields;
  for (const Node& member : members.children) {
    if (member.is_null()) continue;
    const FieldInfo* info = setting.Find(member.key);
    const std::string& field_name = info != nullptr ? info->group : member.key;
    auto field = std::ranges::find(fields, field_name, &Field::name);
    if (field == fields.end()) field = fields.insert(field, {field_name, Map({})});
    field->members.children.push_back(member);
  }
}

void DisableOne(std::string_view name, Layer& layer) {
  const auto own = std::ranges::find(layer.settings, name, &Setting::name);
  if (own == layer.settings.end()) {
    Add(name, Merge::kOff, layer);
  } else if (own->merge == Merge::kByField) {
    own->merge = Merge::kClosed;
  }
}

void Disable(std::string_view name, Layer& layer) {
  if (name != "authentication") return DisableOne(name, layer);
  for (const SettingInfo& info : AllSettings()) {
    if (info.stage == kAuthentication) DisableOne(info.name, layer);
  }
}

Layer Split(const model::Object& policy, const Node& values, bool overrides) {
  Layer layer = EmptyLayer(policy, overrides);
  for (const Node& member : values.children) {
    const SettingInfo* info = FindSetting(member.key);
    if (info == nullptr || member.is_null()) continue;
    if (info->stage != kUser) {
      AddByField(member.key, member, layer);
      continue;
    }
    for (const Node& item : member.children) {
      AddWhole(absl::StrCat(member.key, "/", item["name"].text), item, layer);
    }
  }
  for (const Node& name : values["disable"].children) Disable(name.text, layer);
  return layer;
}

void AddGuards(const std::string& provider, const std::optional<model::RateLimit>& limit,
               Layer& layer) {
  if (!provider.empty()) AddWhole("authProvider", Map({{"name", String(provider)}}), layer);
  if (limit) {
    AddWhole("rateLimit",
             Map({{"requests", model::Integer(limit->requests)},
                  {"window", Time(limit->window)},
                  {"algorithm", String("fixedWindow")}}),
             layer);
  }
}

void AddPlugins(const std::vector<std::string>& plugins, const std::string& script, Layer& layer) {
  if (!plugins.empty()) AddWhole("plugins", Map({{"names", Strings(plugins)}}), layer);
  if (!script.empty()) AddWhole("scriptRef", Map({{"name", String(script)}}), layer);
}

void AddGatewayDefaults(const model::OctopusGateway& gateway, Layer& layer) {
  AddGuards(gateway.auth_provider, gateway.rate_limit, layer);
  if (gateway.timeout) {
    AddByField("timeouts", Map({{"responseHead", Time(*gateway.timeout)}}), layer);
  }
  if (const std::optional<model::Cors>& cors = gateway.cors) {
    // With both, any site could read what a user is logged in to.
    const bool credentials =
        cors->allow_credentials && std::ranges::count(cors->allow_origins, "*") == 0;
    AddWhole("cors",
             Map({{"allowOrigins", Strings(cors->allow_origins)},
                  {"allowMethods", Strings(cors->allow_methods)},
                  {"allowHeaders", Strings(cors->allow_headers)},
                  {"allowCredentials", Bool(credentials)},
                  {"maxAge", model::Integer(cors->max_age)}}),
             layer);
  }
}

}  // namespace

Layer EmptyLayer(const model::Object& source, bool overrides) {
  return {.source = source.key,
          .overrides = overrides,
          .from_cluster = source.origin == model::Origin::kCluster};
}

std::vector<Layer> LayersOf(const model::Object& object) {
  std::vector<Layer> layers;
  if (const auto* traffic = object.if_is<model::TrafficPolicy>()) {
    if (!traffic->overrides.is_null()) layers.push_back(Split(object, traffic->overrides, true));
    layers.push_back(Split(object, traffic->defaults, false));
  } else if (const auto* policy = object.if_is<model::OctopusPolicy>()) {
    Layer& layer = layers.emplace_back(EmptyLayer(object, policy->overrides));
    AddGuards(policy->auth_provider, policy->rate_limit, layer);
    AddPlugins(policy->plugins, policy->script_ref, layer);
  } else if (const auto* gateway = object.if_is<model::OctopusGateway>()) {
    AddGatewayDefaults(*gateway, layers.emplace_back(EmptyLayer(object)));
  } else {
    const auto& spec = object.as<model::OctopusRoute>();
    Layer& layer = layers.emplace_back(EmptyLayer(object));
    AddGuards(spec.route.skip_auth ? "" : spec.route.auth_provider, spec.route.rate_limit, layer);
    AddPlugins(spec.plugins, spec.script_ref, layer);
    AddRelocate(spec.route, layer);
    if (spec.route.skip_auth) {
      Disable("authentication", layer);
      Disable("authorization", layer);
    }
  }
  layers.back().broken = !object.unsupported.empty();
  return layers;
}

void AddWhole(std::string_view name, Node members, Layer& layer) {
  Add(name, Merge::kWhole, layer).fields.push_back({.members = std::move(members)});
}

void AddRelocate(const model::PathRoute& route, Layer& layer) {
  if (!route.rewrite_redirects && !route.rewrite_cookie_path) return;
  Node members = Map({{"redirects", Bool(route.rewrite_redirects)},
                      {"cookiePath", Bool(route.rewrite_cookie_path)}});
  for (const auto& [key, prefix] :
       {std::pair("stripPrefix", route.strip_prefix), std::pair("addPrefix", route.add_prefix)}) {
    if (!route.passthrough && !prefix.empty()) model::Set(members, key, String(Rooted(prefix)));
  }
  AddWhole("relocate", std::move(members), layer);
}

std::string Rooted(std::string_view prefix) {
  return absl::StrCat(prefix.empty() || prefix.starts_with('/') ? "" : "/", prefix);
}

std::string PathOf(const Layer& layer, std::string_view setting) {
  std::string_view parent = "spec.";
  if (layer.source.kind == Kind::kTrafficPolicy) {
    parent = layer.overrides ? "spec.overrides." : "spec.defaults.";
  } else if (layer.source.kind == Kind::kOctopusGateway) {
    parent = "spec.defaultPolicy.";
  } else if (setting == "relocate") {
    return "spec";
  }
  if (setting.find('/') == std::string_view::npos) return absl::StrCat(parent, setting);
  return absl::StrCat(parent, absl::StrReplaceAll(setting, {{"/", "["}}), "]");
}

}  // namespace cuttle::policy
