#include "proxy/io/buffer.h"

#include <random>
#include <string>

#include "gtest/gtest.h"

namespace cuttle::io {
namespace {

TEST(Buffer, BehavesAsAStringDoes) {
  std::mt19937 random(1);
  Buffer buffer;
  std::string expected;
  for (int step = 0; step < 2000; ++step) {
    const size_t size = random() % (size_t{1} << (random() % 15));
    if (random() % 2 == 0) {
      const std::string bytes(size, static_cast<char>(step));
      buffer.Append(bytes);
      expected += bytes;
    } else {
      buffer.Consume(std::min(size, expected.size()));
      expected.erase(0, size);
    }
    ASSERT_TRUE(buffer.view() == expected) << "step " << step;
  }
}

TEST(Buffer, HoldsNoBlockWhenEmpty) {
  Buffer buffer;
  buffer.Append("abc");
  buffer.Consume(3);
  EXPECT_TRUE(buffer.view().data() == nullptr);
  buffer.Reserve(100);
  buffer.Commit(0);
  EXPECT_TRUE(buffer.view().data() == nullptr);
}

}  // namespace
}  // namespace cuttle::io
