#pragma once

#include <optional>

#include "absl/time/time.h"
#include "agent/model/document.h"
#include "agent/model/status.h"

namespace cuttle::status {

// The fields of `status` to write so that `live` says what `desired` does, or nothing if it already
// does. Other controllers' entries and conditions stay as they are, where they are. A condition
// gets `now` as its lastTransitionTime only if its state changes. Pure.
std::optional<model::Node> Merge(const model::Status& desired, const model::Node& live,
                                 absl::Time now);

}  // namespace cuttle::status
