#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/policy/overlay.h"
#include "agent/translate/core/view.h"
#include "cuttle/v1/filter.pb.h"

// Filter resources. Each is made and checked once, however many routes run it. Its name says where
// its config comes from and nothing of what that holds, so its counters and keys outlast an edit.
namespace cuttle::translate {

// Filters that differ from others of the same setting only in this have names of their own.
struct FilterVariant {
  // It is one of several ways to authenticate, of which any one is enough.
  bool sufficient = false;
  // The virtual gateway that has rate buckets of its own.
  std::string gateway;
};

// For a setting that is a filter, an entry of "scripts" or "filters", or "scriptRef".
const SharedFilters& FiltersOf(const policy::Merged& setting, const FilterVariant& variant,
                               View& view);

// Those of one of the config file's `auth_providers`. Null if it has none by that name.
const SharedFilters* ProviderFilters(const std::string& name, bool optional, View& view);

// Those of a name in a `plugins` list. Null for one that only says what another field does.
const SharedFilters* PluginFilters(const std::string& name, bool from_cluster, View& view);

// For what is wholly the config file's: `make` must depend on nothing else but `name`.
const SharedFilters& ConfigFilters(std::string_view name, View& view,
                                   absl::FunctionRef<std::vector<v1::Filter>()> make);

// For what is one object's own.
const SharedFilters& OwnFilters(const model::ObjectKey& owner, std::string_view part,
                                std::span<const v1::Filter> own, View& view);

// For one such filter that calls a cluster.
const SharedFilters& CalloutFilter(const model::ObjectKey& owner, std::string_view part,
                                   const v1::Filter& filter, const std::string& cluster,
                                   View& view);

// A `credentials` filter, which all routes with this config share.
const SharedFilters& CredentialsFilter(const model::Node& config, View& view);

v1::Filter MakeFilter(std::string_view id, const model::Node& config);

// Why a name in `authProvider` or `plugins` is refused.
absl::Status UnknownProvider(std::string_view name);
absl::Status BadPlugin(std::string_view name, const absl::Status& status);

}  // namespace cuttle::translate
