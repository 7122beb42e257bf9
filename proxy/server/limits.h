#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// What this process may use of the machine.
namespace cuttle::proxy {

// The cores in the affinity mask, or the cgroup's CPU quota rounded up if that is less.
int UsableCores();

// The least quota, in cores, of a cgroup and its ancestors, under cgroup v1 or v2. `root` is the
// folder that holds proc/ and sys/.
std::optional<double> CpuQuota(const std::filesystem::path& root);

// How many clients the descriptor limit leaves room for, each with a backend connection.
int64_t DefaultConnectionLimit();

}  // namespace cuttle::proxy
