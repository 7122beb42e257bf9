#include "agent/policy/config_check.h"

#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/modules/trial_process.h"
#include "agent/policy/config_filters.h"
#include "cuttle/v1/route.pb.h"
#include "proxy/routing/validate.h"

namespace cuttle::policy {
namespace {

class Checker {
 public:
  explicit Checker(const std::vector<std::string>& filter_dirs) : trials_(filter_dirs) {}

  void Check(const model::Place& place, std::string_view key, const absl::Status& status) {
    if (status.ok()) return;
    faults_.push_back({.file = place.file,
                       .line = place.line,
                       .field = absl::StrCat(place.field, key),
                       .message = std::string(status.message())});
  }

  void Check(const model::Place& place, std::string_view key, const v1::Filter& filter) {
    // Global rules come again with every route.
    if (!seen_.insert(filter.SerializeAsString()).second) return;
    Check(place, key, trials_.Try(filter));
  }

  void Check(const model::Place& place, std::string_view key,
             const std::vector<v1::Filter>& filters) {
    for (const v1::Filter& filter : filters) Check(place, key, filter);
  }

  std::vector<model::Fault> Finish() && { return std::move(faults_); }

 private:
  modules::TrialProcess trials_;
  std::set<std::string> seen_;
  std::vector<model::Fault> faults_;
};

absl::Status ValidatePattern(const model::PathRoute& route) {
  v1::Match match;
  match.set_path_pattern(route.path);
  return routing::ValidateMatch(match);
}

absl::Status ValidateRewrite(const model::PathRoute& route) {
  v1::Actions actions;
  v1::PathEdit::Affixes& affixes = *actions.mutable_rewrite()->mutable_path()->mutable_affixes();
  affixes.set_strip(route.strip_prefix);
  affixes.set_add(route.add_prefix);
  return routing::ValidateActions(actions);
}

}  // namespace

std::vector<model::Fault> CheckConfig(const model::StaticConfig& config,
                                      const std::vector<std::string>& filter_dirs) {
  Checker checker(filter_dirs);
  for (const auto& [name, provider] : config.auth_providers) {
    checker.Check(provider.place, "", AuthenticationFilters(config, name, "").front());
  }
  for (const model::AuthzRule& rule : config.auth.global_rules) {
    checker.Check(rule.place, ".rule", GlobalRuleFilters(config.auth, rule));
  }
  checker.Check(config.auth.place, "", DecisionServiceFilters(config.auth, "", {}));
  for (const auto& [route, place] : config.routes) {
    checker.Check(place, ".path", ValidatePattern(route));
    checker.Check(place, "", ValidateRewrite(route));
    if (!route.authz_rule.empty()) {
      checker.Check(place, ".authz_rule",
                    RequirementFilters(config.auth, {.authz_rule = route.authz_rule}));
    }
  }
  for (const model::Plugin& plugin : config.plugins) {
    checker.Check(plugin.place, "", PluginFilters(plugin));
  }
  return std::move(checker).Finish();
}

}  // namespace cuttle::policy
