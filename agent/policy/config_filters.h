#pragma once

#include <string_view>
#include <vector>

#include "agent/model/static_config.h"
#include "cuttle/v1/filter.pb.h"

// The filters that the config file's sections stand for, each list in the order of a chain. Pure.
// Which rules get them, and under what names, is for the caller to say.
namespace cuttle::policy {

// The provider and its fallbacks. None if there is no such provider. No host can name
// `own_namespace` as its tenant.
std::vector<v1::Filter> AuthenticationFilters(const model::StaticConfig& config,
                                              std::string_view provider,
                                              std::string_view own_namespace);

// For a route that authenticates: its roles, scopes and rule, then the global rules and services.
std::vector<v1::Filter> AuthorizationFilters(const model::StaticConfig& config,
                                             const model::PathRoute& route);

// Of those, the filter of one global rule. None if its engine is a service.
std::vector<v1::Filter> GlobalRuleFilters(const model::AuthConfig& auth,
                                          const model::AuthzRule& rule);

// None for a plugin that is off.
std::vector<v1::Filter> PluginFilters(const model::Plugin& plugin);

// These two do not look at `enabled`.
v1::Filter CompressionFilter(const model::CompressionConfig& compression);
v1::Filter SecurityHeadersFilter(const model::SecurityHeadersConfig& headers);

}  // namespace cuttle::policy
