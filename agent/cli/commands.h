#pragma once

#include "agent/cli/agent.h"

// What each verb does, once its flags are read. Each runs on the main thread and returns the exit
// code: 0, or 1 if the input or the cluster is at fault.
namespace cuttle::cli {

int Demo();

int Serve(Agent::Options options);

// Of `inputs`, only the paths and the filter folders count.
int Validate(const Agent::Options& inputs, bool schema_only);

int PrintCrds();

}  // namespace cuttle::cli
