#include "common/standard_error.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "gtest/gtest.h"

namespace cuttle {
namespace {

constexpr int kFloodLines = 8192;

// Writes 8 MiB to a pipe that nobody reads, as a library would, past Abseil and stdio.
void FloodAnUnreadPipe() {
  std::array<int, 2> ends = {};
  PCHECK(pipe(ends.data()) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
  BufferStandardError();
  const std::string line = std::string(1023, 'x') + "\n";
  for (int i = 0; i < kFloodLines; ++i) PCHECK(write(STDERR_FILENO, line.data(), line.size()) > 0);
}

TEST(StandardErrorDeathTest, AFatalMessageArrives) {
  const auto crash = [] {
    BufferStandardError();
    LOG(FATAL) << "the last words";
  };
  EXPECT_EXIT(crash(), testing::KilledBySignal(SIGABRT), "the last words");
}

TEST(StandardErrorDeathTest, AnUnreadPipeCostsLinesAndDelaysNoExit) {
  const auto flood = [] {
    FloodAnUnreadPipe();
    // The two pipes and the queue hold at most 1,200 of them.
    std::exit(DroppedLogLines() > kFloodLines - 1300 && DroppedLogLines() < kFloodLines ? 0 : 1);
  };
  EXPECT_EXIT(flood(), testing::ExitedWithCode(0), "");
}

TEST(StandardErrorDeathTest, AnUnreadPipeDoesNotKeepACrashedProcessAlive) {
  const auto crash = [] {
    FloodAnUnreadPipe();
    LOG(FATAL) << "unheard";
  };
  EXPECT_EXIT(crash(), testing::KilledBySignal(SIGABRT), "");
}

}  // namespace
}  // namespace cuttle
