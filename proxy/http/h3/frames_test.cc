#include "proxy/http/h3/frames.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace cuttle::h3 {
namespace {

using std::string_view_literals::operator""sv;

// Each frame as "TYPE/LENGTH[PAYLOAD]", and then "..." if the input ends inside one.
std::string Read(std::string_view bytes, int step) {
  FrameReader reader;
  std::string text;
  for (std::string_view input : absl::StrSplit(bytes, absl::ByLength(step))) {
    while (const auto piece = reader.Take(input)) {
      if (piece->first) {
        absl::StrAppend(&text, static_cast<uint64_t>(piece->type), "/", piece->length, "[");
      }
      absl::StrAppend(&text, piece->payload, piece->last ? "]" : "");
    }
  }
  return reader.partial() ? text + "..." : text;
}

TEST(FrameReader, FindsTheSameFramesHoweverTheyAreSplit) {
  // The second type is the example of RFC 9000, appendix A.1.
  constexpr std::string_view kBytes = "\0\3xyz\xc2\x19\x7c\x5e\xff\x14\xe8\x8c\x40\1x\1\0"sv;
  for (int step = 1; step <= std::ssize(kBytes); ++step) {
    EXPECT_EQ(Read(kBytes, step), "0/3[xyz]151288809941952652/1[x]1/0[]") << step;
  }
}

TEST(FrameReader, KnowsWhenAFrameIsUnfinished) {
  EXPECT_EQ(Read("\x40"sv, 1), "...");
  EXPECT_EQ(Read("\1"sv, 1), "...");
  EXPECT_EQ(Read("\1\x80\0"sv, 1), "...");
  EXPECT_EQ(Read("\0\2x"sv, 1), "0/2[x...");
}

}  // namespace
}  // namespace cuttle::h3
