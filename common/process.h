#pragma once

#include <string>
#include <vector>

// What both programs do at the start and the end of main().
namespace cuttle {

// Sets up logging, holds SIGTERM, SIGINT, SIGHUP and SIGUSR2 for NextSignal, ignores SIGPIPE and
// SIGXFSZ, and lifts the soft limit on descriptors. Under `bazel run` it returns to the caller's
// directory, so that relative paths are the caller's. Call it once, before any thread starts.
void InitProcess();

// Waits for one of those four signals. If `briefly`, it returns -1 after some milliseconds.
int NextSignal(bool briefly);

// Lets the next SIGTERM or SIGINT end the process at once, or only the one after it.
void ExitOnTermination();
void ExitOnSecondTermination();

// Lets each of the four end the process, for a command that has nothing to wind down.
void ExitOnAnySignal();

// As exec takes them, with a null at the end. They point into `strings`.
std::vector<char*> CStrings(std::vector<std::string>& strings);

}  // namespace cuttle
