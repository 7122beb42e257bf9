#include "proxy/overload/limits.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "common/memory.h"

namespace cuttle::overload {
namespace {

// The folders of this process's cgroup and its ancestors. A container may see its own group as the
// root, whatever the path says.
std::vector<std::filesystem::path> Cgroups(const std::filesystem::path& root,
                                           std::string_view controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "0::/path" in v2, and "4:cpu,cpuacct:/path" in v1.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, controller) == 0) continue;

    std::filesystem::path group = root / "sys/fs/cgroup" / (fields[1].empty() ? "" : controller);
    for (const std::string_view name : absl::StrSplit(fields[2], '/')) {
      folders.push_back(group /= name);
    }
  }
  return folders;
}

// No limit is written "max" in v2 and -1 in v1.
std::optional<double> QuotaIn(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

std::optional<double> CpuQuota(const std::filesystem::path& root) {
  std::optional<double> least;
  for (const std::filesystem::path& group : Cgroups(root, "cpu")) {
    if (const std::optional<double> quota = QuotaIn(group))
      least = std::min(*quota, least.value_or(*quota));
  }
  return least;
}

int UsableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return static_cast<int>(std::min<double>(cores, std::ceil(CpuQuota("/").value_or(cores))));
}

MemoryLimit FindMemoryLimit(const std::filesystem::path& root) {
  MemoryLimit least{.bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
  const auto consider = [&least](int64_t bytes, const std::filesystem::path& group) {
    if (bytes > 0 && bytes <= least.bytes) least = {bytes, group};
  };
  consider(static_cast<int64_t>(DeclaredMemoryLimit().value_or(0)), {});
  for (const std::filesystem::path& group : Cgroups(root, "memory")) {
    // Past memory.high the kernel throttles the process, which is no better than ending it.
    for (const char* const file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      if (int64_t bytes = 0; std::ifstream(group / file) >> bytes) consider(bytes, group);
    }
  }
  return least;
}

int64_t SocketMemory(const std::filesystem::path& group) {
  std::ifstream stat(group / "memory.stat");
  std::string name;
  for (int64_t bytes = 0; stat >> name >> bytes;) {
    if (name == "sock") return bytes;
  }
  return 0;
}

int64_t DescriptorsForTraffic() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto descriptors = static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
  return std::max<int64_t>(descriptors - std::max<int64_t>(descriptors / 8, 32), 2);
}

int64_t EphemeralPorts() {
  int64_t first = 32768;
  int64_t last = 60999;
  std::ifstream("/proc/sys/net/ipv4/ip_local_port_range") >> first >> last;
  return last - first + 1;
}

}  // namespace cuttle::overload
