#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "agent/translate/core/view.h"

namespace cuttle::store {

// What the proxies say of the filters that they run. Not thread-safe.
class FilterFailures {
 public:
  // By the name of the filter's resource.
  using Report = std::map<std::string, translate::FilterFailure>;

  // Replaces what this proxy has said. Returns the filters of which it says something else now.
  std::vector<std::string> Set(uint64_t proxy, Report report);

  // A refusal if any proxy has one. Null if none has anything to say.
  [[nodiscard]] const translate::FilterFailure* Find(const std::string& filter) const;

 private:
  // None is empty.
  std::map<uint64_t, Report> reports_;
};

}  // namespace cuttle::store
