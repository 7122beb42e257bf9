#include "proxy/routing/table.h"

namespace cuttle::routing {

const Rule* Listener::FindRule(std::string_view server_name) const {
  const Match* const match = routes.Find(server_name, {}).match;
  return match == nullptr || match->rule->failed || config->failed ? nullptr : match->rule;
}

}  // namespace cuttle::routing
