#include "agent/translate/ingress/listeners/listeners.h"

#include "agent/translate/ingress/listeners/client_settings.h"
#include "agent/translate/ingress/listeners/service_ports.h"
#include "agent/translate/ingress/listeners/tls_options.h"

namespace cuttle::translate::ingress {

void AddListenerOptions(Server& server, PlannedListener& listener) {
  listener.clients = ReadClientSettings(server.config).SerializeAsString();
  if (listener.terminates_tls) AddTlsOptions(server, listener);
  ReportUnusedPassthrough(server);
}

std::vector<model::Object> DeriveControllerObjects(bool has_hosts, View& view) {
  std::vector<model::Object> objects = DeriveServicePorts(view);
  if (has_hosts) {
    objects.push_back({.key = {model::Kind::kControllerRoute, "", "default"},
                       .generation = 1,
                       .spec = model::NoSpec()});
  }
  return objects;
}

}  // namespace cuttle::translate::ingress
