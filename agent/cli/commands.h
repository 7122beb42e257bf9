#pragma once

#include <string>
#include <vector>

#include "agent/cli/agent.h"

// What each verb does, once its flags are read. Each runs on the main thread and returns the exit
// code: 0, or 1 if the input or the cluster is at fault.
namespace cuttle::cli {

int Demo();

int Serve(Agent::Options options);

int Validate(const std::vector<std::string>& config_paths,
             const std::vector<std::string>& manifest_paths, bool schema_only);

}  // namespace cuttle::cli
