#include "filters/rate_limit/loop.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "gtest/gtest.h"

namespace cuttle::filters::rate_limit {
namespace {

TEST(Loop, FailsWithoutEndingTheProcessWhenDescriptorsRunOut) {
  // UBSan opens a pipe when it first checks a type, so that must not be during the shortage.
  ASSERT_TRUE(Loop::Shared().ok());
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit low = {.rlim_cur = std::min<rlim_t>(usual.rlim_cur, 64), .rlim_max = usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  std::vector<int> taken;
  for (int fd = 0; (fd = dup(STDERR_FILENO)) >= 0;) taken.push_back(fd);

  // Enough for the eventfd, for epoll and for half of a pipe.
  for (int i = 0; i < 3; ++i) {
    close(taken.back());
    taken.pop_back();
  }
  const bool started = Loop::Shared().ok();
  for (const int fd : taken) close(fd);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
  EXPECT_FALSE(started);
  EXPECT_TRUE(Loop::Shared().ok());
}

}  // namespace
}  // namespace cuttle::filters::rate_limit
