#pragma once

#include <string>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/static_config.h"

namespace cuttle::policy {

struct ConfigFindings {
  std::vector<model::Fault> faults;
  // The first script, if the module that runs scripts is not there to compile it.
  std::vector<model::Fault> unchecked;
};

// Compiles a config's paths, providers and scripts just as a proxy with these
// --filter-dir folders would, so that a file is refused whole instead of breaking some routes.
ConfigFindings CheckConfig(const model::StaticConfig& config,
                           const std::vector<std::string>& filter_dirs);

}  // namespace cuttle::policy
