#include "proxy/server/limits.h"

#include <fstream>
#include <map>
#include <string>

#include "gtest/gtest.h"

namespace cuttle::proxy {
namespace {

std::optional<double> QuotaWith(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = std::filesystem::path(testing::TempDir()) / "cgroups";
  std::filesystem::remove_all(root);
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  return CpuQuota(root);
}

TEST(CpuQuota, IsTheLeastOfAGroupAndItsAncestors) {
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "0::/pod/container\n"},
                       {"sys/fs/cgroup/pod/cpu.max", "150000 100000\n"},
                       {"sys/fs/cgroup/pod/container/cpu.max", "max 100000\n"}}),
            1.5);
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/hidden/path\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            0.5);
  EXPECT_EQ(QuotaWith({{"proc/self/cgroup", "4:cpu:/\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

}  // namespace
}  // namespace cuttle::proxy
