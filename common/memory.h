#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>

namespace cuttle {

// Gives the system back the pages that the allocator holds and nobody uses. Left alone it would
// keep for ever what a big list or many deletions have freed. It takes milliseconds, so it is for
// after such work.
void ReleaseFreeMemory();

// CUTTLE_MEMORY_LIMIT, in which the chart and the operator pass on the container's limit in bytes.
std::optional<size_t> DeclaredMemoryLimit();

// The resident bytes of a process that no file backs. Zero if it has ended.
size_t AnonymousMemoryOf(pid_t process);

// The same, from an open /proc/PID/statm. It takes no memory and no descriptor, so it works when
// those have run out. Threads may share the descriptor.
size_t ReadAnonymousMemory(int statm);

}  // namespace cuttle
