#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace cuttle::v1 {
class Filter;
}

namespace cuttle::filter {

// Loads the filter's module and runs its config hook, just as a proxy with these --filter-dir
// folders would. NotFound means that no filter has this id. Any thread may call it.
absl::Status Validate(const v1::Filter& filter, const std::vector<std::string>& folders);

// If not, its code is a module's, which Validate runs in the caller's process.
bool IsBuiltIn(const std::string& id);

}  // namespace cuttle::filter
