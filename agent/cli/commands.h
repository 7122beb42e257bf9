#pragma once

#include "agent/server/agent.h"

// What each verb does, once its flags are read. Each runs on the main thread and returns the exit
// code: 0, or 1 if the input or the cluster is at fault.
namespace cuttle::cli {

int Demo();

int Serve(server::Agent::Options options);

// Of `inputs`, only the paths, the filter folders and the classes count.
int Validate(const server::Agent::Options& inputs, bool schema_only);

int PrintCrds();

}  // namespace cuttle::cli
