#pragma once

#include <string>
#include <vector>

#include "agent/server/agent.h"

// The verbs that ask an agent why. Each returns the exit code.
namespace cuttle::cli {

struct AskOptions {
  std::string inspect = "127.0.0.1:9902";
  // "text" or "json".
  std::string output = "text";

  // For Explain, as in ExplainRequest.
  std::string url;
  std::string method;
  std::vector<std::string> headers;
  std::string client_address;
  std::string gateway;

  // For ShowStatus.
  int expiry_days = 14;
};

// If `inputs` names files it reads those, and asks no agent. It succeeds whatever would become of
// the request.
int Explain(const AskOptions& options, const server::Agent::Options& inputs);

// Fails if anything is wrong.
int ShowStatus(const AskOptions& options);

}  // namespace cuttle::cli
