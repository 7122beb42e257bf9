#include "agent/translate/core/policies/callouts.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/backends/destinations.h"
#include "agent/translate/core/trust.h"
#include "common/url.h"

namespace cuttle::translate {
namespace {

using model::Node;

constexpr std::string_view kPlaceholder = "{namespace}";

struct Callout {
  // Within the filter's config.
  std::string key;
  // A URL, or "host:port".
  std::string_view target;
};

// We do not know which keys of a module's config it calls, so every URL counts.
void FindUrls(const Node& node, const std::string& key, std::vector<Callout>& callouts) {
  if (absl::StartsWithIgnoreCase(node.text, "http://") ||
      absl::StartsWithIgnoreCase(node.text, "https://")) {
    callouts.push_back({key, node.text});
  }
  for (const Node& child : node.children) {
    const std::string_view dot = key.empty() || child.key.empty() ? "" : ".";
    FindUrls(child, absl::StrCat(key, dot, child.key), callouts);
  }
}

// `config` is one field of a setting. `is_on` says whether a key is true in any of its fields.
std::vector<Callout> CalloutsOf(std::string_view id, const Node& config,
                                absl::FunctionRef<bool(std::string_view)> is_on) {
  std::vector<Callout> callouts;
  const auto add = [&](const policy::FieldInfo& field, const Node& value, const std::string& key) {
    if (!field.callout || value.text.empty()) return;
    if (field.callout_if.empty() || is_on(field.callout_if)) callouts.push_back({key, value.text});
  };
  if (const policy::SettingInfo* info = policy::FindFilter(id)) {
    policy::ForEachField(*info, config, add);
  } else {
    FindUrls(config, "", callouts);
  }
  return callouts;
}

std::optional<Problem> CheckCallout(const Referrer& from, const Callout& callout,
                                    const Node& config, View& view) {
  const std::string_view host = Url::Split(callout.target).host;
  if (!absl::StrContains(host, kPlaceholder)) return CheckDestination(from, host, view);

  // Introspection fills this in from the request's host, which the client chooses.
  const std::vector<Node>& namespaces = config["tenant"]["namespaces"].children;
  if (namespaces.empty() && !IsTrusted(from.object, view)) {
    return from.Fail("RefNotPermitted", "its host can be in any namespace",
                     "List those that are meant in tenant.namespaces.");
  }
  for (const Node& ns : namespaces) {
    const std::string filled = absl::StrReplaceAll(host, {{kPlaceholder, ns.text}});
    if (std::optional<Problem> problem = CheckDestination(from, filled, view)) return problem;
  }
  return std::nullopt;
}

}  // namespace

void CheckCallouts(const model::Object& source, View& view, policy::Layer& layer,
                   Problems& unresolved) {
  for (policy::Setting& setting : layer.settings) {
    const bool loaded = setting.name.starts_with("filters/");
    const auto config_of = [&](const policy::Field& field) -> const Node& {
      return loaded ? field.members["config"] : field.members;
    };
    const auto is_on = [&](std::string_view key) {
      return std::ranges::any_of(setting.fields, [&](const policy::Field& field) {
        return config_of(field)[key].is_true();
      });
    };
    for (policy::Field& field : setting.fields) {
      const std::string_view id =
          loaded ? field.members["id"].text : policy::FindSetting(setting.name)->filter;
      if (id.empty()) continue;
      for (const Callout& callout : CalloutsOf(id, config_of(field), is_on)) {
        const Referrer from{source,
                            absl::StrCat(policy::PathOf(layer, setting.name),
                                         loaded ? ".config." : ".", callout.key),
                            kRoutesAnswer500};
        if (std::optional<Problem> problem = CheckCallout(from, callout, config_of(field), view)) {
          field.broken = true;
          unresolved.push_back(*std::move(problem));
        }
      }
    }
  }
}

std::optional<RefusedIssuer> CheckMergedIssuer(const policy::Effective& effective, View& view) {
  const policy::Merged* jwt = effective.Find("jwt");
  if (jwt == nullptr || jwt->parts.size() == 1) return std::nullopt;
  bool discovery = false;
  const policy::Layer* layer = nullptr;
  std::string_view issuer;
  for (const policy::Merged::Part& part : jwt->parts) {
    for (const policy::Field* field : part.fields) {
      discovery |= field->members["discovery"].is_true();
      if (const Node& value = field->members["issuer"]; !value.is_null()) {
        layer = part.layer;
        issuer = value.text;
      }
    }
  }
  if (!discovery || layer == nullptr) return std::nullopt;
  const Referrer from{*view.Get(layer->source), policy::PathOf(*layer, "jwt.issuer"),
                      kRoutesAnswer500};
  std::optional<Problem> problem = CheckDestination(from, Url::Split(issuer).host, view);
  if (!problem) return std::nullopt;
  return RefusedIssuer{layer, *std::move(problem)};
}

}  // namespace cuttle::translate
