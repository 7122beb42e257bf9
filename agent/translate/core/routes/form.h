#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/policy/overlay.h"
#include "agent/translate/core/backends/form.h"
#include "agent/translate/core/parent.h"
#include "cuttle/v1/route.pb.h"

// The route form: what every front end makes of a route, and all that the core knows of one. It
// holds what is the same wherever the route is served. The core adds what depends on the place:
// policies, filter chains and clusters. A form lives within one translation.
namespace cuttle::translate {

// The filters of a rule or a backend that refer to other objects.
struct FilterRefs {
  struct Mirror {
    std::variant<BackendRef, StaticCluster> target;
    // Without its cluster.
    v1::Mirror mirror;
  };

  struct ExternalAuth {
    std::string field;
    BackendRef service;
    // Without its cluster.
    v1::Filter filter;
  };

  std::vector<Mirror> mirrors;
  std::vector<ExternalAuth> external_auth;
  // They apply as if they targeted it.
  std::vector<const Policy*> policies;
  // The policies that it names and that were not found. With any, it is not served.
  Problems missing;
};

struct BackendForm {
  // With neither, its share of the traffic fails.
  std::variant<std::monostate, BackendRef, StaticCluster> target;
  // Its weight and its actions.
  v1::Backend backend;
  std::optional<FilterRefs> filters;
};

struct RuleForm {
  // Its name, matches, actions, timeouts, retries and affinity. They have been validated.
  v1::Rule rule;
  // The settings that the route itself gives it. They beat defaults, and give way to overrides.
  policy::Layer layer;
  // Those that it has from objects that are no policies. They are the weakest, in this order.
  std::vector<policy::Layer> inherited;
  std::optional<FilterRefs> filters;
  std::vector<BackendForm> backends;
  // Set if a filter chooses the backend. It lists the Services whose pods the proxies must know.
  std::optional<std::vector<ServicePattern>> dynamic_backends;
  // What messages call that filter.
  std::string_view backend_chooser;

  // If the rule ends up with CORS, one more rule answers the preflights that have this match.
  std::optional<v1::Match> preflight;
  // Its matches differ only in their method, and together stand for "any method".
  bool any_method = false;

  // With any of the first, it keeps its matches and answers 500.
  Problems invalid;
  Problems unresolved;
  Problems degraded;
};

// One hostname of a route on one listener.
struct Attachment {
  const Parent* parent = nullptr;
  // Null if no listener takes the route. It is then only checked, for its status.
  const ParentListener* listener = nullptr;
  // Empty: every host of the listener.
  std::string hostname;
  // Whose defaults it gets there, or null.
  const model::Object* virtual_gateway = nullptr;
};

// What a route asks of the config file's authentication and authorization.
struct RouteAuth {
  bool skip = false;
  // The filters that check its own roles, scopes and rule.
  std::vector<v1::Filter> requirements;
  std::string_view requirements_field;
  // What a policy service is told about the route.
  std::string upstream;
  model::StringMap metadata;
};

struct RouteForm {
  const model::Object& object;
  Traffic traffic = Traffic::kHttp;
  // Tells apart the forms of an object that has several.
  std::string part;

  // Its rank among routes with the same match. model::Outranks must agree.
  v1::Route::Origin origin = v1::Route::ORIGIN_UNSPECIFIED;
  int32_t priority = 0;

  // In groups, each of which gets Findings of its own. A status with an entry for each parent needs
  // a group for each.
  std::vector<std::vector<Attachment>> attachments;
  std::vector<RuleForm> rules;
  // If there are any, they replace `rules` on dedicated proxies.
  std::vector<RuleForm> dedicated_rules;
  // With any, every rule answers 500.
  Problems invalid;
  // Where it has its matches, for messages. Empty: its front end finds identical ones by itself.
  std::string_view matches_field;

  v1::Route::ErrorStyle error_style = v1::Route::ERROR_STYLE_UNSPECIFIED;
  RouteAuth auth;
  // It takes the config file's timeout, body limit and compression even if the file leaves them at
  // their defaults. Other routes take only what is written there.
  bool implicit_defaults = false;
  // For a rule that no policy gives retries.
  std::optional<v1::Retry> default_retry;
  // It ignores tenants' policies on its listeners.
  bool only_trusted_policies = false;
  // What the config file keeps it from doing makes it invalid, and not only degraded.
  bool owns_config_faults = false;
};

}  // namespace cuttle::translate
