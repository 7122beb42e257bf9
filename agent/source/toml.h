#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "agent/model/document.h"

namespace cuttle::source {

// Parses UTF-8 into the tree that YAML and JSON give. Dates and times become strings. An error
// reads "LINE: what".
absl::StatusOr<model::Node> ParseToml(std::string_view text);

}  // namespace cuttle::source
