#include "common/text.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle {
namespace {

using namespace std::string_view_literals;
using ::testing::StartsWith;

// The text, or the error.
std::string Decoded(std::string_view bytes) {
  const absl::StatusOr<std::string> text = DecodeText(bytes);
  return text.ok() ? *text : std::string(text.status().message());
}

TEST(DecodeText, FollowsAByteOrderMark) {
  for (const std::string_view bytes :
       {"é\n"sv, "\xEF\xBB\xBFé\r\n"sv, "\xFF\xFE\xE9\0\r\0\n\0"sv, "\xFE\xFF\0\xE9\0\r\0\n"sv}) {
    EXPECT_EQ(Decoded(bytes), "é\n");
  }
  for (const std::string_view bytes : {std::string_view(), "\xEF\xBB\xBF"sv, "\xFF\xFE"sv}) {
    EXPECT_EQ(Decoded(bytes), "");
  }
}

TEST(DecodeText, LeavesBase64ThatLooksLikeUtf7) { EXPECT_EQ(Decoded("+/v8AGEA"), "+/v8AGEA"); }

TEST(DecodeText, GuessesNothingAndNamesTheLine) {
  EXPECT_THAT(Decoded(std::string(5000, '\n') + "caf\xE9\n"),
              StartsWith("5001: this is not UTF-8"));
  EXPECT_THAT(Decoded("\xFF\xFE\n\0\x3D\xD8x\0"sv), StartsWith("2: this is not UTF-8"));
  for (const std::string_view unmarked : {"o\0k\0"sv, "\0o\0k"sv}) {
    EXPECT_EQ(Decoded(unmarked),
              "1: control characters are not allowed. Save it as UTF-8 text, or as UTF-16 with a "
              "byte order mark");
  }
}

}  // namespace
}  // namespace cuttle
