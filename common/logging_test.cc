#include "common/logging.h"

#include "absl/log/log.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle {
namespace {

TEST(Logging, WritesOneLineAnEntryAtOrAboveTheLevel) {
  InitLogging();
  ASSERT_TRUE(SetLogLevel("warn").ok());
  testing::internal::CaptureStderr();
  LOG(INFO) << "quiet";
  LOG(WARNING) << "two\nlines \u009b\u00a9\xff\xc2";
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex(R"([-0-9T:.]+Z warn  two\\x0alines \\x9b©\\xff\\xc2)"
                                    "\n"));

  SetJsonLogs(true);
  testing::internal::CaptureStderr();
  LOG(ERROR) << "\"\\\n\u00e9\xff";
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::EndsWith(R"(Z","level":"error","message":"\"\\\u000aé\ufffd"})"
                                "\n"));
}

TEST(Logging, AnUnknownLevelNamesTheKnownOnes) {
  EXPECT_THAT(SetLogLevel("loud").message(), testing::HasSubstr("debug, info, warn or error"));
}

}  // namespace
}  // namespace cuttle
