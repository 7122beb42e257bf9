#pragma once

#include "cuttle/v1/inspect.pb.h"

namespace cuttle::cli {

// Unless it is `live`, nothing is known of health.
void PrintExplanation(const v1::Explanation& explanation, bool live);

}  // namespace cuttle::cli
