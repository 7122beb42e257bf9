#include "proxy/routing/table.h"

namespace cuttle::routing {

const Rule* Listener::FindRule(std::string_view server_name) const {
  const Match* const match = routes.Find(server_name, {}).match;
  return match == nullptr || match->rule->failed || config->failed ? nullptr : match->rule;
}

const Rule* Listener::PreRoutingRule() const {
  if (pre_routing == nullptr || pre_routing->rules.size() != 1) return nullptr;
  const Rule& rule = pre_routing->rules.front();
  return rule.failed ? nullptr : &rule;
}

}  // namespace cuttle::routing
