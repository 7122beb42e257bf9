#include "agent/translate/ingress/listeners/listeners.h"

namespace cuttle::translate::ingress {

void AddListenerOptions(Server&, PlannedListener&) {}
void AddTelemetry(Location&) {}
std::vector<model::Object> DeriveControllerObjects(bool, View&) { return {}; }
std::optional<ListenerGroup> PlanServicePorts(const model::ObjectPtr&, View&) {
  return std::nullopt;
}
RouteResult TranslateControllerRoute(const model::Object&, View&) { return {}; }

}  // namespace cuttle::translate::ingress
