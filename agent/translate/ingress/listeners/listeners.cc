#include "agent/translate/ingress/listeners/listeners.h"

#include "agent/translate/ingress/listeners/client_settings.h"
#include "agent/translate/ingress/listeners/default_host.h"
#include "agent/translate/ingress/listeners/service_ports.h"
#include "agent/translate/ingress/listeners/telemetry.h"
#include "agent/translate/ingress/listeners/tls_options.h"

namespace cuttle::translate::ingress {

void AddListenerOptions(Server& server, PlannedListener& listener) {
  listener.clients = ReadClientSettings(server.config).SerializeAsString();
  if (listener.terminates_tls) AddTlsOptions(server, listener);
  ReportUnusedPassthrough(server);
  // The default host's status is where the ConfigMap's mistakes are reported.
  if (server.hostname == model::kDefaultHost) ReadDefaultTelemetry(server);
}

std::vector<model::Object> DeriveControllerObjects(bool has_hosts, View& view) {
  std::vector<model::Object> objects = DeriveServicePorts(view);
  if (has_hosts) objects.push_back(DefaultHostRoute());
  return objects;
}

RouteResult TranslateControllerRoute(const model::Object& route, View& view) {
  return route.if_is<model::NoSpec>() != nullptr ? TranslateDefaultHostRoute(route, view)
                                                 : TranslateServicePortRoute(route, view);
}

}  // namespace cuttle::translate::ingress
