#pragma once

#include <cstdint>

// Keeps a server from ever waiting for its standard error.
//
// Libraries, filter modules and child processes write to descriptor 2 without asking us. So that
// becomes a pipe, which a thread empties into a LogWriter for the original descriptor.
namespace cuttle {

// Call it once, after InitProcess and before any thread starts. From then on an exit or a crash
// waits up to a second for the last lines to leave.
void BufferStandardError();

// The descriptor that the process was started with. Any thread may call these two.
int OriginalStandardError();
int64_t DroppedLogLines();

}  // namespace cuttle
