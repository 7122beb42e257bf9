#include "agent/translate/core/policies/filters.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/model/compose.h"
#include "agent/model/static_config.h"
#include "agent/policy/apply.h"
#include "agent/policy/config_filters.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/resolver.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/policies/guards.h"
#include "agent/translate/core/trust.h"

namespace cuttle::translate {
namespace {

using model::Map;
using model::Node;
using model::String;

const SharedFilters& Share(const std::string& name, std::vector<HashedString> content, View& view,
                           absl::FunctionRef<std::vector<v1::Filter>()> make) {
  return view.ShareFilters({name, std::move(content)}, [&] {
    std::vector<v1::Resource> resources;
    for (v1::Filter& filter : make()) {
      v1::Resource& resource = resources.emplace_back();
      resource.set_name(resources.size() == 1 ? name : absl::StrCat(name, "/", resources.size()));
      filter.set_role(RoleOf(filter));
      *resource.mutable_filter() = std::move(filter);
    }
    return resources;
  });
}

std::vector<v1::Filter> ReferencedScripts(const policy::Merged& setting) {
  const Node value = setting.Value();
  std::vector<v1::Filter> filters;
  for (const std::string_view mode : {"request", "response"}) {
    if (value[mode].text.empty()) continue;
    v1::Filter& filter = filters.emplace_back(MakeFilter(
        "rhai", Map({{"mode", String(mode)}, {"name", value["name"]}, {"script", value[mode]}})));
    policy::SetSource(setting.strongest().source, *filter.mutable_source());
  }
  return filters;
}

// A tenant that sets any field of an authentication filter can make it find any principal. So the
// filter names those tenants, and rate limits and policy services keep its principals apart from
// others'.
void SetAuthenticatedBy(const policy::Merged& setting, View& view, Node& value) {
  const bool is_entry = setting.name().starts_with("filters/");
  if (!policy::IsAuthenticationFilter(is_entry ? std::string_view(value["id"].text)
                                               : policy::FindSetting(setting.name())->filter)) {
    return;
  }
  std::set<std::string_view> tenants;
  for (const policy::Merged::Part& part : setting.parts) {
    if (!IsTrusted(part.layer->source.ns, view)) tenants.insert(part.layer->source.ns);
  }
  if (tenants.empty()) return;
  Node config = is_entry ? value["config"] : value;
  model::Set(config, "authenticatedBy", String(absl::StrJoin(tenants, ",")));
  if (is_entry) {
    model::Set(value, "config", std::move(config));
  } else {
    value = std::move(config);
  }
}

}  // namespace

const SharedFilters& FiltersOf(const policy::Merged& setting, const FilterVariant& variant,
                               View& view) {
  const std::string name =
      absl::StrCat(setting.Id(), "/", setting.name(), variant.sufficient ? "/sufficient" : "",
                   variant.gateway.empty() ? "" : "@", variant.gateway);
  return Share(name, setting.Content(), view, [&]() -> std::vector<v1::Filter> {
    if (setting.name() == "scriptRef") return ReferencedScripts(setting);
    Node config = setting.Value();
    if (variant.sufficient) model::Set(config, "mode", String("sufficient"));
    SetAuthenticatedBy(setting, view, config);
    std::string cluster;
    if (policy::CallsService(setting.name()) && !config["service"].is_null()) {
      cluster = CalloutClusterOf(config["service"]);
    }
    v1::Filter filter = policy::FilterOf(setting, std::move(config), name);
    filter.set_cluster(std::move(cluster));
    if (setting.parts.size() == 1 && setting.parts.front().setting->shared) {
      filter.clear_source();
      filter.clear_provenance();
    }
    return {std::move(filter)};
  });
}

const SharedFilters* ProviderFilters(const std::string& name, bool optional, View& view) {
  const model::StaticConfig& config = view.config();
  if (!config.auth_providers.contains(name)) return nullptr;
  return &ConfigFilters(
      absl::StrCat("auth_providers[", name, "]", optional ? "/optional" : ""), view, [&] {
        return policy::AuthenticationFilters(config, name, view.options().own_namespace, optional);
      });
}

const SharedFilters* PluginFilters(const std::string& name, bool from_cluster, View& view) {
  const std::vector<model::Plugin>& plugins = view.config().plugins;
  if (const auto plugin = std::ranges::find(plugins, name, &model::Plugin::name);
      plugin != plugins.end()) {
    return &ConfigFilters(absl::StrCat("plugins[", name, "]"), view,
                          [&] { return policy::PluginFilters(*plugin); });
  }
  // These two stand for what `authProvider` and `rateLimit` do.
  if (name == "jwt-auth" || name == "rate-limiter") return nullptr;
  return &Share(absl::StrCat("Plugin[", name, "]", from_cluster ? "" : "/file"), {}, view, [&] {
    v1::Filter filter = MakeFilter(name == "request-id" ? "request_id" : name, Map({}));
    filter.set_refuse_local(from_cluster);
    return std::vector{std::move(filter)};
  });
}

const SharedFilters& ConfigFilters(std::string_view name, View& view,
                                   absl::FunctionRef<std::vector<v1::Filter>()> make) {
  return Share(absl::StrCat("ConfigFile/", name), {}, view, [&] {
    std::vector<v1::Filter> filters = make();
    for (v1::Filter& filter : filters) SetConfigSource(name, *filter.mutable_source());
    return filters;
  });
}

const SharedFilters& OwnFilters(const model::ObjectKey& owner, std::string_view part,
                                std::span<const v1::Filter> own, View& view) {
  std::vector<v1::Filter> filters(own.begin(), own.end());
  std::string content;
  for (v1::Filter& filter : filters) {
    policy::SetSource(owner, *filter.mutable_source());
    absl::StrAppend(&content, filter.ByteSizeLong(), ":", filter.SerializeAsString());
  }
  return Share(absl::StrCat(model::InfoOf(owner.kind).name, "/", owner.Path(), "/", part),
               {HashedString(std::move(content))}, view, [&] { return std::move(filters); });
}

const SharedFilters& CalloutFilter(const model::ObjectKey& owner, std::string_view part,
                                   const v1::Filter& filter, const std::string& cluster,
                                   View& view) {
  v1::Filter bound = filter;
  bound.set_cluster(cluster);
  return OwnFilters(owner, absl::StrCat(part, "@", cluster), {&bound, 1}, view);
}

const SharedFilters& CredentialsFilter(const Node& config, View& view) {
  return Share(absl::StrCat("Credentials", model::ToJson(config)), {}, view,
               [&] { return std::vector{MakeFilter("credentials", config)}; });
}

v1::Filter MakeFilter(std::string_view id, const Node& config) {
  v1::Filter filter;
  filter.set_id(id);
  filter.set_config(model::ToJson(config));
  return filter;
}

absl::Status UnknownProvider(std::string_view name) {
  return absl::NotFoundError(
      absl::StrCat("\"", name, "\" is not one of the config file's auth_providers"));
}

absl::Status BadPlugin(std::string_view name, const absl::Status& status) {
  return absl::InvalidArgumentError(
      absl::IsNotFound(status)
          ? absl::StrCat("\"", name, "\" is neither a plugin of the config file nor a filter")
          : absl::StrCat("the plugin \"", name, "\" is refused: ", status.message()));
}

}  // namespace cuttle::translate
