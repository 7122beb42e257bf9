#include "proxy/server/limits.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace cuttle::proxy {
namespace {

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
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "0::/path" in v2, and "4:cpu,cpuacct:/path" in v1.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, "cpu") == 0) continue;

    // A container may see its own group as the root, whatever the path says.
    std::filesystem::path group = root / "sys/fs/cgroup" / (fields[1].empty() ? "" : "cpu");
    for (const std::string_view name : absl::StrSplit(fields[2], '/')) {
      group /= name;
      if (const std::optional<double> quota = QuotaIn(group))
        least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

int UsableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return static_cast<int>(std::min<double>(cores, std::ceil(CpuQuota("/").value_or(cores))));
}

int64_t DefaultConnectionLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto descriptors = static_cast<int64_t>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
  // An eighth is left for listeners, probes and the stream from the agent.
  return std::max<int64_t>((descriptors - std::max<int64_t>(descriptors / 8, 32)) / 2, 1);
}

}  // namespace cuttle::proxy
