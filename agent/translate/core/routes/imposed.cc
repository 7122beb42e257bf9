#include "agent/translate/core/routes/imposed.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/trust.h"

namespace cuttle::translate {
namespace {

using model::Node;
using policy::Merged;

bool Authorizes(const Merged& setting) {
  const std::string& name = setting.name();
  return name == "authorization" ||
         (name.starts_with("filters/") && setting.Value()["id"].text == "authorization") ||
         (name.starts_with("scripts/") && setting.Value()["mode"].text == "authorize");
}

// Whether an authorization setting depends on the client's identity.
bool UsesPrincipal(const Merged& authorization) {
  if (authorization.name().starts_with("scripts/")) return true;
  const auto uses = [](const Node& config) {
    constexpr std::string_view kKeys[] = {"roles",  "scopes", "principals",
                                          "claims", "opa",    "authzen"};
    return std::ranges::any_of(kKeys, [&](std::string_view key) { return !config[key].is_null(); });
  };
  const Node value = authorization.Value();
  const Node& config = authorization.name() == "authorization" ? value : value["config"];
  return uses(config) || std::ranges::any_of(config["rules"].children, uses);
}

bool HasField(const Merged::Part& part, std::string_view name) {
  return std::ranges::count(part.fields, name, &policy::Field::name) > 0;
}

// A route could bypass an imposed `authorization` in two ways: by skipping authentication on some
// paths, or by forging a principal with an authentication of its own where no imposed one finds
// any.
void CheckNotBypassed(const Merged& authorization, const ChainInputs& inputs,
                      std::span<const Merged* const> methods, View& view,
                      std::vector<Chain::Fault>& faults) {
  const std::string_view imposer = ImposerOf(authorization, inputs.route.object);
  // Effective::settings has those that are imposed from a wider target first.
  const auto is_from_wider_target = [&](const Merged* method) {
    return method < &authorization && !ImposerOf(*method, inputs.route.object).empty();
  };
  const Merged* last_imposed = nullptr;
  bool identified = false;
  for (const Merged* method : methods) {
    if (ImposerOf(*method, inputs.route.object) == imposer) last_imposed = method;
    if (is_from_wider_target(method) && !IsOptional(method)) identified = true;
  }
  if (last_imposed != nullptr && !IsOptional(last_imposed)) return;

  const bool uses_principal = !identified && UsesPrincipal(authorization);
  const auto may_forge = [&](std::string_view ns, bool from_cluster) {
    return last_imposed != nullptr || (uses_principal && from_cluster && !IsTrusted(ns, view));
  };
  const auto refusal = [&](std::string_view what, std::string_view remedy) {
    return absl::PermissionDeniedError(
        absl::StrCat(what, " would get around the ", authorization.name(), " of ",
                     authorization.strongest().source.ToString(), remedy));
  };
  constexpr std::string_view kRemedy =
      " (remove it, or have that policy impose a required way to authenticate too, or move its "
      "authorization to defaults)";
  if (!inputs.external_auth.empty() &&
      may_forge(inputs.route.object.key.ns,
                inputs.route.object.origin == model::Origin::kCluster)) {
    faults.push_back({nullptr, "spec", refusal("ExternalAuth", kRemedy)});
  }
  for (const Merged* method : methods) {
    if (is_from_wider_target(method)) continue;
    for (const Merged::Part& part : method->parts) {
      const policy::Layer& layer = *part.layer;
      if (layer.source.ns == imposer) continue;
      if (may_forge(layer.source.ns, layer.from_cluster)) {
        faults.push_back({&method->narrowest(), method->name(), refusal("it", kRemedy)});
      } else if (HasField(part, "skipPaths")) {
        faults.push_back({&method->narrowest(), method->name(), refusal("its skipPaths", "")});
      }
    }
  }
}

// With discovery, `issuer` says where the token goes. It cannot be one field with the source of the
// keys, as a route may well name another issuer for keys that it inherits.
void CheckJwksToken(const Merged& jwt, std::vector<Chain::Fault>& faults) {
  const Node value = jwt.Value();
  if (!value["discovery"].is_true() || value["jwksTokenCredential"].is_null()) return;
  const auto layer_of = [&](std::string_view field) {
    return std::ranges::find_if(jwt.parts, [&](const auto& part) { return HasField(part, field); });
  };
  const auto keys = layer_of("keys");
  const auto issuer = layer_of("issuer");
  if (issuer >= keys || issuer->layer->source.ns == keys->layer->source.ns) return;
  faults.push_back({issuer->layer, jwt.name(),
                    absl::PermissionDeniedError(absl::StrCat(
                        "its issuer would be sent the jwksTokenRef of ",
                        keys->layer->source.ToString(), " (set discovery beside the issuer)"))});
}

}  // namespace

std::string_view ImposerOf(const Merged& setting, const model::Object& route) {
  const policy::Layer& layer = setting.strongest();
  const bool imposed = layer.overrides && layer.source.ns != route.key.ns;
  return imposed ? std::string_view(layer.source.ns) : std::string_view();
}

bool IsOptional(const Merged* method) { return method->Value()["mode"].text == "optional"; }

void CheckImposed(const ChainInputs& inputs, std::span<const Merged* const> methods, View& view,
                  std::vector<Chain::Fault>& faults) {
  for (const Merged& setting : inputs.effective.settings) {
    if (setting.name() == "jwt") CheckJwksToken(setting, faults);
    if (!ImposerOf(setting, inputs.route.object).empty() && Authorizes(setting)) {
      CheckNotBypassed(setting, inputs, methods, view, faults);
    }
  }
}

}  // namespace cuttle::translate
