#include "proxy/routing/table.h"

namespace cuttle::routing {

const Match* Listener::Find(std::string_view host, const http::RequestHead& request) const {
  return routes.Find(host, request);
}

const Rule* Listener::FindRule(std::string_view server_name) const {
  const Match* const match = Find(server_name, {});
  return match == nullptr || match->rule->failed || config->failed ? nullptr : match->rule;
}

}  // namespace cuttle::routing
