#pragma once

// What both programs do at the start and the end of main().
namespace cuttle {

// Sets up logging, holds SIGTERM and SIGINT for WaitForTermination, ignores SIGPIPE and lifts the
// soft limit on descriptors. Under `bazel run` it returns to the caller's directory, so that
// relative paths are the caller's. Call it once, before any thread starts.
void InitProcess();

// Returns at the first SIGTERM or SIGINT. From then on, another one ends the process at once.
void WaitForTermination();

// Lets the first such signal end the process, for a command that has nothing to wind down.
void ExitOnTermination();

}  // namespace cuttle
