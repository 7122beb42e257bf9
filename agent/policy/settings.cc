#include "agent/policy/settings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/model/compose.h"

namespace cuttle::policy {
namespace {

using enum Stage;
using model::Map;
using model::Node;
using model::String;
using Merge = Setting::Merge;

Setting& Add(std::string_view name, Merge merge, Layer& layer) {
  const SettingInfo* info = FindSetting(name);
  return layer.settings.emplace_back(std::string(name), merge, info != nullptr && info->guard);
}

void DisableOne(std::string_view name, Layer& layer) {
  const auto own = std::ranges::find(layer.settings, name, &Setting::name);
  if (own == layer.settings.end()) {
    Add(name, Merge::kOff, layer);
  } else if (own->merge == Merge::kByField) {
    own->merge = Merge::kClosed;
  }
}

}  // namespace

Layer EmptyLayer(const model::Object& source, std::string_view field, bool overrides) {
  return {.source = source.key,
          .field = field,
          .overrides = overrides,
          .from_cluster = source.origin == model::Origin::kCluster};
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

void Disable(std::string_view name, Layer& layer) {
  if (name != "authentication") return DisableOne(name, layer);
  for (const SettingInfo& info : AllSettings()) {
    if (info.stage == kAuthentication) DisableOne(info.name, layer);
  }
}

void AddSettings(const Node& values, Layer& layer) {
  for (const Node& member : values.children) {
    const SettingInfo* info = FindSetting(member.key);
    if (info == nullptr || member.is_null()) continue;
    if (info->definition["type"].text != "array") {
      AddByField(member.key, member, layer);
      continue;
    }
    for (const Node& item : member.children) {
      AddWhole(absl::StrCat(member.key, "/", item["name"].text), item, layer);
    }
  }
  for (const Node& name : values["disable"].children) Disable(name.text, layer);
}

void AddWhole(std::string_view name, Node members, Layer& layer) {
  Add(name, Merge::kWhole, layer).fields.push_back({.members = std::move(members)});
}

void AddRelocate(const model::PathRoute& route, Layer& layer) {
  if (!route.rewrite_redirects && !route.rewrite_cookie_path) return;
  Node members = Map({{"redirects", model::Bool(route.rewrite_redirects)},
                      {"cookiePath", model::Bool(route.rewrite_cookie_path)}});
  for (const auto& [key, prefix] :
       {std::pair("stripPrefix", route.strip_prefix), std::pair("addPrefix", route.add_prefix)}) {
    if (!route.passthrough && !prefix.empty()) model::Set(members, key, String(Rooted(prefix)));
  }
  AddWhole("relocate", std::move(members), layer);
  layer.settings.back().implied = true;
}

bool CallsService(std::string_view setting) {
  return FindSetting(setting)->filter == "error_pages";
}

std::string Rooted(std::string_view prefix) {
  return absl::StrCat(prefix.empty() || prefix.starts_with('/') ? "" : "/", prefix);
}

std::string PathOf(const Layer& layer, std::string_view setting) {
  const auto own = std::ranges::find(layer.settings, setting, &Setting::name);
  if (own != layer.settings.end() && !own->field.empty()) return own->field;
  if (own != layer.settings.end() && own->implied) return std::string(layer.field);
  if (setting.find('/') == std::string_view::npos) return absl::StrCat(layer.field, ".", setting);
  return absl::StrCat(layer.field, ".", absl::StrReplaceAll(setting, {{"/", "["}}), "]");
}

}  // namespace cuttle::policy
