#pragma once

#include <optional>
#include <string>

// `cuttle serve --supervise`: the agent runs as the child of a process that starts it again
// whenever it ends, stops answering, or nears the container's memory limit.
//
// A pod is ready only while each of its containers runs, sidecars included, and the kubelet waits
// ever longer to restart one. So a proxy would leave its Service with an agent that keeps dying,
// unless that agent's container outlives it.
namespace cuttle::cli {

struct SupervisorOptions {
  bool enabled = false;
  // How long the agent may leave /livez unanswered.
  int liveness_seconds = 60;
};

// Runs this program with `argv` until SIGTERM or SIGINT, and then returns its exit code. `admin` is
// where it serves /livez. InitProcess must have been called.
int Supervise(const SupervisorOptions& options, const std::string& admin, char** argv);

// If this process is that child, ties its life to the supervisor's, and returns how many agents
// came before it.
std::optional<int> JoinSupervisor();

}  // namespace cuttle::cli
