#pragma once

#include <string>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/static_config.h"

namespace cuttle::policy {

// Compiles a config's paths, providers and scripts just as a proxy with these
// --filter-dir folders would, so that a file is refused whole instead of breaking some routes.
std::vector<model::Fault> CheckConfig(const model::StaticConfig& config,
                                      const std::vector<std::string>& filter_dirs);

}  // namespace cuttle::policy
