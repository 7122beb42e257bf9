#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "agent/translate/core/view.h"

namespace cuttle::store {

// The filters that proxies report as refused or degraded. Not thread-safe.
class FilterFailures {
 public:
  // By the name of the filter's resource.
  using Report = std::map<std::string, translate::FilterFailure>;

  // Replaces this proxy's report. Returns the filters whose entries differ from the last one.
  std::vector<std::string> Set(uint64_t proxy, Report report);

  // A refusal if any proxy has one. Null if none reports this filter.
  [[nodiscard]] const translate::FilterFailure* Find(const std::string& filter) const;

 private:
  // None is empty.
  std::map<uint64_t, Report> reports_;
};

}  // namespace cuttle::store
