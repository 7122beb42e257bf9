#pragma once

#include <cstddef>
#include <optional>
#include <variant>
#include <vector>

#include "agent/translate/core/backends/result.h"
#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/policies/attach.h"
#include "agent/translate/core/routes/pre_routing.h"
#include "agent/translate/core/routes/result.h"
#include "agent/translate/core/routes/virtual_gateway.h"
#include "agent/translate/emission.h"

// The translators that model/kinds.def names, with a type for each model::Stage. This is the only
// way to a front end.
namespace cuttle::translate {

using LayerReader = std::vector<policy::Layer> (*)(const model::Object&);

struct GatewayTranslator {
  std::optional<ListenerGroup> (*listeners)(const model::ObjectPtr&, View&);
  // For Stage::kPreRouting, if its listeners can do anything there.
  PreRoutingResult (*pre_routing)(const model::Object&, View&) = nullptr;
  // For Stage::kGatewayDefaults, if the kind has any.
  LayerReader layers = nullptr;
  VirtualGatewayResult (*defaults)(const model::Object&, View&) = nullptr;
  // The status of an object that has both.
  model::Status (*status)(model::Status of_defaults, const model::Status& of_listeners) = nullptr;
  // For a kind whose status is not Gateway API's: what becomes of its listeners' status.
  model::Status (*restate)(const ListenerGroup&, model::Status) = nullptr;
};

// A policy's status is known only when routes have been translated.
struct PolicyTranslator {
  LayerReader layers;
  OverlayPolicyResult (*translate)(const model::Object&, View&);
  model::Status (*status)(const OverlayPolicyResult&, const std::vector<PolicyUse>&);
};

using BackendTranslator = BackendResult (*)(const model::Object&, View&);
using StatusTranslator = std::optional<model::Status> (*)(const model::Object&, View&);
using RouteTranslator = RouteResult (*)(const model::Object&, View&);

// The resources themselves come from TranslateResourceRef.
struct ResourceRefTranslator {
  // The clusters by which filters can choose the object, if the kind has any.
  std::vector<v1::Resource> (*aliases)(const model::ObjectKey&, const std::vector<ServicePattern>&,
                                       View&) = nullptr;
};

using Translator =
    std::variant<std::nullptr_t, GatewayTranslator, BackendTranslator, PolicyTranslator,
                 StatusTranslator, RouteTranslator, ResourceRefTranslator>;

// It holds the type of the kind's stage.
const Translator& TranslatorOf(model::Kind kind);

template <typename T>
const T& TranslatorFor(const model::ObjectKey& key) {
  return std::get<T>(TranslatorOf(key.kind));
}

// Stage::kDerivation. A task's key has the kind that it gives, or the first of those.
// The tasks that an object calls for while it exists. With null, those that the config file may.
std::vector<model::ObjectKey> DerivationsFor(const model::Object* object);
// Nothing if nothing calls for the task any more.
std::optional<std::vector<model::Object>> Derive(const model::ObjectKey& task, View& view);

// Gateway API objects that do what the served Ingresses do. Every stage must have run.
std::vector<Emitted> EmitIngresses(const EmitOptions& options, View& view);

inline bool HasGatewayDefaults(model::Kind kind) {
  const auto* gateway = std::get_if<GatewayTranslator>(&TranslatorOf(kind));
  return gateway != nullptr && gateway->defaults != nullptr;
}

inline bool HasPreRouting(model::Kind kind) {
  const auto* gateway = std::get_if<GatewayTranslator>(&TranslatorOf(kind));
  return gateway != nullptr && gateway->pre_routing != nullptr;
}

inline bool HasAliases(model::Kind kind) {
  const auto* refs = std::get_if<ResourceRefTranslator>(&TranslatorOf(kind));
  return refs != nullptr && refs->aliases != nullptr;
}

}  // namespace cuttle::translate
