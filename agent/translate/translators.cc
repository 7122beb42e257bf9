#include "agent/translate/translators.h"

#include "agent/translate/gateway_api/gateway_api.h"
#include "agent/translate/ingress/emit/emit.h"
#include "agent/translate/ingress/ingress.h"
#include "agent/translate/octopus/octopus.h"

namespace cuttle::translate {
namespace {

using model::Stage;

constexpr bool FitsStage(Stage stage, const Translator& translator) {
  switch (stage) {
    case Stage::kNone:
      return std::holds_alternative<std::nullptr_t>(translator);
    case Stage::kListeners:
      return std::holds_alternative<GatewayTranslator>(translator);
    case Stage::kBackends:
      return std::holds_alternative<BackendTranslator>(translator);
    case Stage::kPolicies:
      return std::holds_alternative<PolicyTranslator>(translator);
    case Stage::kStatus:
      return std::holds_alternative<StatusTranslator>(translator);
    case Stage::kRoutes:
      return std::holds_alternative<RouteTranslator>(translator);
    case Stage::kResourceRefs:
      return std::holds_alternative<ResourceRefTranslator>(translator);
    case Stage::kDerivation:
    case Stage::kGatewayDefaults:
    case Stage::kPreRouting:
      break;
  }
  return false;
}

#define KIND(enumerator, stage, decoder, translator, ...) \
  static_assert(FitsStage(stage, translator), #enumerator " needs a translator of " #stage);
#include "agent/model/kinds.def"
#undef KIND

constexpr Translator kTranslators[] = {
#define KIND(enumerator, stage, decoder, translator, ...) translator,
#include "agent/model/kinds.def"
#undef KIND
};

}  // namespace

const Translator& TranslatorOf(model::Kind kind) { return kTranslators[static_cast<size_t>(kind)]; }

std::vector<model::ObjectKey> DerivationsFor(const model::Object* object) {
  return ingress::DerivationsFor(object);
}

std::optional<std::vector<model::Object>> Derive(const model::ObjectKey& task, View& view) {
  return ingress::Derive(task, view);
}

std::vector<Emitted> EmitIngresses(const EmitOptions& options, View& view) {
  return ingress::Emit(options, view);
}

}  // namespace cuttle::translate
