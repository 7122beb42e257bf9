#pragma once

#include <string_view>
#include <vector>

#include "agent/model/static_config.h"
#include "cuttle/v1/filter.pb.h"

// The filters that the config file's sections stand for, each list in the order of a chain. Pure.
// Which rules get them, and under what names, is for the caller to say.
namespace cuttle::policy {

// The provider and its fallbacks. None if there is no such provider. No host can name
// `own_namespace` as its tenant. `optional`: a request without credentials passes.
std::vector<v1::Filter> AuthenticationFilters(const model::StaticConfig& config,
                                              std::string_view provider,
                                              std::string_view own_namespace,
                                              bool optional = false);

// A route that authenticates runs these three in this order.

// Its own roles, scopes and rule.
std::vector<v1::Filter> RequirementFilters(const model::AuthConfig& auth,
                                           const model::PathRoute& route);
// For each global rule. None if its engine is a service.
std::vector<v1::Filter> GlobalRuleFilters(const model::AuthConfig& auth,
                                          const model::AuthzRule& rule);
// OPA and AuthZEN, which are told the route's upstream and metadata.
std::vector<v1::Filter> DecisionServiceFilters(const model::AuthConfig& auth,
                                               std::string_view upstream,
                                               const model::StringMap& metadata);

// None for a plugin that is off.
std::vector<v1::Filter> PluginFilters(const model::Plugin& plugin);

// These two do not look at `enabled`.
v1::Filter CompressionFilter(const model::CompressionConfig& compression);
v1::Filter SecurityHeadersFilter(const model::SecurityHeadersConfig& headers);

}  // namespace cuttle::policy
