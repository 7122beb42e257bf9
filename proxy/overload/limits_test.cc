#include "proxy/overload/limits.h"

#include <fstream>
#include <map>
#include <string>

#include "gtest/gtest.h"

namespace cuttle::overload {
namespace {

std::filesystem::path RootWith(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = std::filesystem::path(testing::TempDir()) / "cgroups";
  std::filesystem::remove_all(root);
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  return root;
}

std::optional<double> QuotaWith(const std::map<std::string, std::string>& files) {
  return CpuQuota(RootWith(files));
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

TEST(MemoryLimit, IsTheLeastOfAGroupAndItsAncestors) {
  const MemoryLimit v2 =
      FindMemoryLimit(RootWith({{"proc/self/cgroup", "0::/pod/container\n"},
                                {"sys/fs/cgroup/pod/memory.max", "104857600\n"},
                                {"sys/fs/cgroup/pod/memory.stat", "anon 5\nsock 4096\nshmem 7\n"},
                                {"sys/fs/cgroup/pod/container/memory.high", "209715200\n"},
                                {"sys/fs/cgroup/pod/container/memory.max", "max\n"}}));
  EXPECT_EQ(v2.bytes, 100 << 20);
  EXPECT_EQ(SocketMemory(v2.group), 4096);

  const MemoryLimit v1 =
      FindMemoryLimit(RootWith({{"proc/self/cgroup", "4:memory:/hidden/path\n"},
                                {"sys/fs/cgroup/memory/memory.limit_in_bytes", "52428800\n"}}));
  EXPECT_EQ(v1.bytes, 50 << 20);
  EXPECT_EQ(SocketMemory(v1.group), 0);
}

}  // namespace
}  // namespace cuttle::overload
