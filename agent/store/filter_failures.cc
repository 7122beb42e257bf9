#include "agent/store/filter_failures.h"

#include <utility>

namespace cuttle::store {

std::vector<std::string> FilterFailures::Set(uint64_t proxy, Report report) {
  Report old;
  if (auto node = reports_.extract(proxy)) old = std::move(node.mapped());
  std::vector<std::string> changed;
  for (const auto& [filter, failure] : report) {
    const auto before = old.extract(filter);
    if (!before || before.mapped() != failure) changed.push_back(filter);
  }
  for (const auto& [filter, failure] : old) changed.push_back(filter);
  if (!report.empty()) reports_[proxy] = std::move(report);
  return changed;
}

const translate::FilterFailure* FilterFailures::Find(const std::string& filter) const {
  const translate::FilterFailure* worst = nullptr;
  for (const auto& [proxy, report] : reports_) {
    const auto found = report.find(filter);
    if (found == report.end()) continue;
    if (worst == nullptr || (found->second.refused && !worst->refused)) worst = &found->second;
  }
  return worst;
}

}  // namespace cuttle::store
