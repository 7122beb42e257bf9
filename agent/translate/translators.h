#pragma once

#include <cstddef>
#include <optional>
#include <variant>

#include "agent/model/object.h"
#include "agent/translate/core/backends/resource_refs.h"
#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/policies/policy.h"
#include "agent/translate/core/routes/result.h"
#include "agent/translate/gateway_api/backend_tls_policy.h"
#include "agent/translate/octopus/gateway.h"

// The translators that model/kinds.def names, with a type for each model::Stage.
namespace cuttle::translate {

struct GatewayTranslator {
  std::optional<ListenerGroup> (*listeners)(const model::ObjectPtr&, View&);
  // For Stage::kGatewayDefaults, if the kind has any.
  VirtualGatewayResult (*defaults)(const model::Object&, View&) = nullptr;
};
using BackendPolicyTranslator = PolicyResult (*)(const model::Object&, View&);
using PolicyTranslator = OverlayPolicyResult (*)(const model::Object&, View&);
using StatusTranslator = std::optional<model::Status> (*)(const model::Object&, View&);
using RouteTranslator = RouteResult (*)(const model::Object&, View&);
using NeedTranslator = std::optional<v1::Resource> (*)(const Need&, View&);

using Translator =
    std::variant<std::nullptr_t, GatewayTranslator, BackendPolicyTranslator, PolicyTranslator,
                 StatusTranslator, RouteTranslator, NeedTranslator>;

// It holds the type of the kind's stage.
const Translator& TranslatorOf(model::Kind kind);

inline bool HasGatewayDefaults(model::Kind kind) {
  const auto* gateway = std::get_if<GatewayTranslator>(&TranslatorOf(kind));
  return gateway != nullptr && gateway->defaults != nullptr;
}

}  // namespace cuttle::translate
