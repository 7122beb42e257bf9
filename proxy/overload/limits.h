#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// What this process may use of the machine. Cgroups may be v1 or v2. `root` is the folder that
// holds proc/ and sys/.
namespace cuttle::overload {

// The cores in the affinity mask, or the cgroup's CPU quota rounded up if that is less.
int UsableCores();

// The least quota, in cores, of a cgroup and its ancestors.
std::optional<double> CpuQuota(const std::filesystem::path& root);

struct MemoryLimit {
  int64_t bytes = 0;
  // The cgroup that sets it, or empty.
  std::filesystem::path group;
};

// The least of the machine's memory, CUTTLE_MEMORY_LIMIT, and the limits of a cgroup and its
// ancestors. A sandboxed container may not see its cgroup, so the chart sets that variable.
MemoryLimit FindMemoryLimit(const std::filesystem::path& root);

// The socket buffers that count against a cgroup's limit. Under v1 none do.
int64_t SocketMemory(const std::filesystem::path& group);

// The descriptor limit, less an eighth for probes, reloads, the admin port and the agent.
int64_t DescriptorsForTraffic();

// How many local ports there are for the connections to one destination.
int64_t EphemeralPorts();

}  // namespace cuttle::overload
