#include "agent/store/filter_troubles.h"

#include <utility>

namespace cuttle::store {

std::vector<std::string> FilterTroubles::Set(uint64_t proxy, Report report) {
  Report old;
  if (auto node = reports_.extract(proxy)) old = std::move(node.mapped());
  std::vector<std::string> changed;
  for (const auto& [filter, trouble] : report) {
    const auto before = old.extract(filter);
    if (!before || before.mapped() != trouble) changed.push_back(filter);
  }
  for (const auto& [filter, trouble] : old) changed.push_back(filter);
  if (!report.empty()) reports_[proxy] = std::move(report);
  return changed;
}

const translate::FilterTrouble* FilterTroubles::Find(const std::string& filter) const {
  const translate::FilterTrouble* worst = nullptr;
  for (const auto& [proxy, report] : reports_) {
    const auto found = report.find(filter);
    if (found == report.end()) continue;
    if (worst == nullptr || (found->second.refused && !worst->refused)) worst = &found->second;
  }
  return worst;
}

}  // namespace cuttle::store
