#include "agent/translate/core/routes/chain.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/model/static_config.h"
#include "agent/policy/config_filters.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/routes/credentials.h"
#include "agent/translate/core/routes/imposed.h"

namespace cuttle::translate {
namespace {

using model::Map;
using model::Node;
using model::String;
using policy::Merged;
using policy::Stage;

class ChainBuilder {
 public:
  ChainBuilder(const ChainInputs& inputs, View& view)
      : inputs_(inputs),
        route_(inputs.route),
        effective_(inputs.effective),
        view_(view),
        config_(view.config()),
        enforced_(config_.auth.global_enforce) {}

  Chain Build() && {
    AddStage(Stage::kEarly);
    if (inputs_.backend) chain_.late = std::exchange(chain_.early, {});
    AddStage(Stage::kBodyLimit);
    AddPlugins();
    AddAuthentication();
    AddStage(Stage::kAuthorization);
    AddStage(Stage::kRateLimit);
    for (const Merged& setting : effective_.settings) {
      if (policy::FindSetting(setting.name())->stage == Stage::kUser) AddSetting(setting);
    }
    AddStage(Stage::kLate);
    if (!inputs_.partial) WithholdCredentials(route_.object, view_, chain_);
    return std::move(chain_);
  }

 private:
  void AddStage(Stage stage) {
    for (const policy::SettingInfo& info : policy::AllSettings()) {
      if (info.stage != stage) continue;
      std::vector<Chain::Link>& links = stage == Stage::kEarly ? chain_.early : chain_.late;
      if (const Merged* setting = effective_.Find(info.name)) {
        Add(FiltersOf(*setting, {.gateway = BucketOwner(*setting)}, view_), setting, links);
      } else if (const SharedFilters* fallback = ConfigDefault(info.name)) {
        Add(*fallback, nullptr, links);
      }
    }
  }

  [[nodiscard]] std::string BucketOwner(const Merged& setting) const {
    const bool apart = setting.name() == "rateLimit" && inputs_.virtual_gateway != nullptr &&
                       setting.strongest().limit_per_virtual_gateway;
    return apart ? inputs_.virtual_gateway->key.Path() : "";
  }

  // What the config file gives a rule that has no such setting.
  const SharedFilters* ConfigDefault(std::string_view name) {
    if (inputs_.backend || !effective_.IsUnset(name)) return nullptr;
    const model::GatewayConfig& gateway = config_.gateway;
    if (name == "securityHeaders" && gateway.security_headers.enabled) {
      return &ConfigFilters("gateway.security_headers", view_, [&] {
        return std::vector{policy::SecurityHeadersFilter(gateway.security_headers)};
      });
    }
    if (name == "bodyLimit" && (route_.implicit_defaults || gateway.max_body_size.written)) {
      return &ConfigFilters("gateway.max_body_size", view_, [&] {
        return std::vector{MakeFilter(
            "body_limit", Map({{"maxBytes", model::Integer(gateway.max_body_size.value)}}))};
      });
    }
    if (name == "compression" && gateway.compression.value.enabled &&
        (route_.implicit_defaults || gateway.compression.written)) {
      return &ConfigFilters("gateway.compression", view_, [&] {
        return std::vector{policy::CompressionFilter(gateway.compression.value)};
      });
    }
    return nullptr;
  }

  void AddPlugins() {
    if (inputs_.backend) return;
    for (const model::Plugin& plugin : config_.plugins) {
      if (plugin.global) Add(*PluginFilters(plugin.name, false, view_), nullptr, chain_.late);
    }
    if (const Merged* setting = effective_.Find("plugins")) {
      const Node value = setting->Value();
      for (const Node& name : value["names"].children) AddPlugin(name.text, *setting);
    }
    if (const Merged* setting = effective_.Find("scriptRef")) AddSetting(*setting);
  }

  void AddPlugin(const std::string& name, const Merged& setting) {
    const SharedFilters* filters = PluginFilters(name, setting.strongest().from_cluster, view_);
    if (filters == nullptr) {
      // This plugin only stands for another setting, so without that the route would be open.
      const bool limits = name == "rate-limiter";
      if (!limits) enforced_ = true;
      if (limits ? effective_.Find("rateLimit") == nullptr : !Authenticates()) {
        Fail(setting, absl::InvalidArgumentError(absl::StrCat(
                          name, " does nothing without ", limits ? "rateLimit" : "authProvider")));
      }
    } else if (!filters->status.ok()) {
      Fail(setting, BadPlugin(name, filters->status));
    } else if (std::ranges::count(chain_.late, filters, &Chain::Link::filters) == 0) {
      Add(*filters, &setting, chain_.late);
    }
  }

  // The settings that are authentication filters.
  [[nodiscard]] std::vector<const Merged*> AuthMethods() const {
    std::vector<const Merged*> methods;
    for (const policy::SettingInfo& info : policy::AllSettings()) {
      if (info.stage != Stage::kAuthentication || info.filter.empty()) continue;
      if (const Merged* setting = effective_.Find(info.name)) methods.push_back(setting);
    }
    return methods;
  }

  [[nodiscard]] bool Authenticates() const {
    return effective_.Find("authProvider") != nullptr || !config_.auth.default_provider.empty() ||
           !AuthMethods().empty();
  }

  [[nodiscard]] std::string_view ImposerOf(const Merged& setting) const {
    return translate::ImposerOf(setting, route_.object);
  }

  // What another namespace imposes is a group of its own, which no credential that the route
  // accepts can stand in for. It runs last, so that its principal is the one that is authorized.
  void AddAuthentication() {
    for (const SharedFilters* filters : inputs_.external_auth) Add(*filters, nullptr, chain_.late);
    const std::vector<const Merged*> methods = AuthMethods();
    const bool skip = inputs_.backend || route_.auth.skip;
    const Merged* named = skip ? nullptr : effective_.Find("authProvider");
    const bool has_methods = !methods.empty() || !inputs_.external_auth.empty();
    const bool demanded = !inputs_.external_auth.empty() ||
                          (has_methods && std::ranges::none_of(methods, IsOptional));
    const bool takes_default =
        !skip && !(enforced_ ? demanded : has_methods) && effective_.IsUnset("authProvider");
    const bool provider =
        named != nullptr || (takes_default && !config_.auth.default_provider.empty());

    CheckImposed(inputs_, methods, view_, chain_.faults);
    AddGroup("", methods, /*followed=*/provider);
    if (provider) AddProvider(named);
    std::vector<std::string_view> imposers;
    for (const Merged& setting : effective_.settings) {
      const std::string_view ns = ImposerOf(setting);
      if (!ns.empty() && std::ranges::count(imposers, ns) == 0) imposers.push_back(ns);
    }
    for (auto ns = imposers.rbegin(); ns != imposers.rend(); ++ns) AddGroup(*ns, methods, false);
    if (skip) return;

    if (!provider && ((HasRequirements() && !has_methods) || (takes_default && enforced_))) {
      RefuseWithoutProvider();
    } else if (provider || has_methods) {
      AddConfigAuthorization();
    }
  }

  // Adds the methods that `imposer` imposes, or if that is empty the route's own. `followed`: a
  // provider comes after them, as one more method of the group.
  void AddGroup(std::string_view imposer, std::vector<const Merged*> methods, bool followed) {
    std::erase_if(methods, [&](const Merged* method) { return ImposerOf(*method) != imposer; });
    const Merged* choice = effective_.Find("authentication");
    const bool any = choice != nullptr && ImposerOf(*choice) == imposer &&
                     choice->Value()["require"].text == "any";
    for (const Merged* method : methods) {
      AddSetting(*method, {.sufficient = any && (followed || method != methods.back())});
    }
  }

  // `named` is null for the config file's default.
  void AddProvider(const Merged* named) {
    const model::AuthConfig& auth = config_.auth;
    const std::string name = named != nullptr ? named->Value()["name"].text : auth.default_provider;
    // Credentials are optional if nothing demands them, and no authorization would read them.
    const bool optional = named == nullptr && !enforced_ && !HasRequirements() &&
                          auth.global_rules.empty() && auth.engine == model::AuthzEngine::kRhai;
    if (const SharedFilters* filters = ProviderFilters(name, optional, view_)) {
      Add(*filters, named, chain_.late);
      return;
    }
    chain_.faults.push_back(
        {named != nullptr ? &named->strongest() : nullptr, "authProvider", UnknownProvider(name)});
    SetErrorReply(absl::StrCat("auth_providers[", name, "]/unknown"),
                  Map({{"error", String("auth_error")},
                       {"message", String("Unknown authentication provider")},
                       {"provider", String(name)}}));
  }

  [[nodiscard]] bool HasRequirements() const { return !route_.auth.requirements.empty(); }

  void RefuseWithoutProvider() {
    chain_.faults.push_back({nullptr, "spec",
                             absl::FailedPreconditionError(absl::StrCat(
                                 HasRequirements() ? "its roles, scopes or authzRule need"
                                                   : "auth.global_enforce or a plugin needs",
                                 " an authProvider, and it has none"))});
    SetErrorReply("auth/no-provider",
                  Map({{"error", String("configuration_error")},
                       {"message", String("No authentication provider is configured")}}));
  }

  void SetErrorReply(std::string_view name, const Node& error) {
    chain_.reply = &ConfigFilters(name, view_, [&] {
      const bool text = config_.auth.text_errors;
      const Node reply =
          Map({{"status", model::Integer(500)},
               {"contentType", String(text ? "text/plain" : "application/json")},
               {"body", String(text ? error["message"].text : model::ToJson(error))}});
      return std::vector{MakeFilter("error_pages", Map({{"reply", reply}}))};
    });
  }

  void AddConfigAuthorization() {
    const model::AuthConfig& auth = config_.auth;
    const model::ObjectKey& key = route_.object.key;
    const RouteAuth& own = route_.auth;
    if (HasRequirements()) {
      const SharedFilters& filters = OwnFilters(key, "authorization", own.requirements, view_);
      if (filters.status.ok()) {
        Add(filters, nullptr, chain_.late);
      } else {
        chain_.faults.push_back({nullptr, std::string(own.requirements_field), filters.status});
      }
    }
    for (size_t i = 0; i < auth.global_rules.size(); ++i) {
      Add(ConfigFilters(absl::StrCat("auth.authz.global_rules[", i, "]"), view_,
                        [&] { return policy::GlobalRuleFilters(auth, auth.global_rules[i]); }),
          nullptr, chain_.late);
    }
    if (!auth.opa && !auth.authzen) return;
    const SharedFilters& services = OwnFilters(
        key, "auth.authz", policy::DecisionServiceFilters(auth, own.upstream, own.metadata), view_);
    Add(services, nullptr, chain_.late);
    if (services.status.ok()) chain_.late.back().from_config = true;
  }

  void AddSetting(const Merged& setting, const FilterVariant& variant = {}) {
    Add(FiltersOf(setting, variant, view_), &setting, chain_.late);
  }

  void Add(const SharedFilters& filters, const Merged* setting, std::vector<Chain::Link>& links) {
    if (filters.status.ok()) {
      links.push_back({&filters, setting});
    } else if (setting != nullptr) {
      Fail(*setting, filters.status);
    } else {
      chain_.faults.push_back(
          {nullptr, "spec",
           absl::FailedPreconditionError(absl::StrCat("a filter of the config file is refused: ",
                                                      filters.status.message()))});
    }
  }

  void Fail(const Merged& setting, absl::Status status) {
    chain_.faults.push_back({&setting.narrowest(), setting.name(), std::move(status)});
  }

  const ChainInputs& inputs_;
  const RouteForm& route_;
  const policy::Effective& effective_;
  View& view_;
  const model::StaticConfig& config_;
  // The config file or a plugin demands credentials of every request.
  bool enforced_;
  Chain chain_;
};

}  // namespace

Chain BuildChain(const ChainInputs& inputs, View& view) {
  return ChainBuilder(inputs, view).Build();
}

}  // namespace cuttle::translate
