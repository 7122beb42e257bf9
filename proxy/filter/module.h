#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cuttle_filter.h"

namespace cuttle::filter {

inline constexpr size_t kMaxStateSize = 4096;

// The hooks of a built-in filter, or of the first ID.so in `folders` and then in those that ship
// with the program. Hooks that are newer than the module are null. The result lasts as long as the
// process. NotFound means that there is no such filter. Any thread may call it.
absl::StatusOr<const cuttle_filter*> LoadModule(const std::string& id,
                                                const std::vector<std::string>& folders);

}  // namespace cuttle::filter
