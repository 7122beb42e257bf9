#include "proxy/quic/tokens.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::quic {
namespace {

using std::chrono_literals::operator""s;

TEST(ConnectionId, LeadsToItsWorkerAndIsRefusedWithAnyBitChanged) {
  const Destination destination{.worker = 1000, .number = (uint64_t{1} << 48) - 1};
  EXPECT_NE(EncodeId(destination, 0), EncodeId(destination, 1));
  EXPECT_EQ(DecodeId(EncodeId(destination, 7)), destination);
  for (size_t bit = 0; bit < 128; ++bit) {
    ConnectionId id = EncodeId(destination, 7);
    id[bit / 8] ^= 1 << (bit % 8);
    EXPECT_EQ(DecodeId(id), std::nullopt) << bit;
  }
}

TEST(RetryToken, HoldsForOneAddressAndOneIdForTenSeconds) {
  const io::Address client = *io::Address::Parse("192.0.2.1:1000");
  const ConnectionId id = EncodeId({}, 0);
  const std::array<uint8_t, 8> original = {1, 2, 3, 4, 5, 6, 7, 8};
  const io::Time now(1000s);
  std::vector<uint8_t> token = MakeRetryToken(client, id, original, now);

  EXPECT_THAT(CheckRetryToken(token, client, id, now + 10s),
              testing::Optional(testing::ElementsAreArray(original)));
  EXPECT_FALSE(CheckRetryToken(token, client, id, now + 11s));
  EXPECT_FALSE(CheckRetryToken(token, client.WithPort(1001), id, now));
  EXPECT_FALSE(CheckRetryToken(token, *io::Address::Parse("192.0.2.2:1000"), id, now));
  EXPECT_FALSE(CheckRetryToken(token, client, EncodeId({}, 1), now));
  for (size_t i = 0; i < token.size(); ++i) {
    EXPECT_FALSE(CheckRetryToken(std::span(token).first(i), client, id, now)) << i;
    token[i] ^= 1;
    EXPECT_FALSE(CheckRetryToken(token, client, id, now)) << i;
    token[i] ^= 1;
  }
}

}  // namespace
}  // namespace cuttle::quic
