#pragma once

#include <optional>
#include <string>

#include "agent/cli/explain.h"
#include "agent/cli/migrate.h"
#include "agent/cli/operator.h"
#include "agent/cli/supervisor.h"
#include "agent/server/agent.h"

// The command line: every verb and flag, with its help.
namespace cuttle::cli {

struct Flags {
  // Empty if none was given.
  std::string verb;
  server::Agent::Options agent;
  SupervisorOptions supervisor;
  OperatorOptions lifecycle;
  AskOptions ask;
  MigrateOptions migrate;
  std::string proxy = "embedded";
  bool schema_only = false;
};

// Returns an exit code if there is nothing to run: it has printed help, the version, a completion
// script or a mistake.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

// Our version and the TLS library's, as --version prints them.
std::string BuildName();

}  // namespace cuttle::cli
