#include "proxy/io/proxy_protocol.h"

#include "gtest/gtest.h"

namespace cuttle::io {
namespace {

using Result = ProxyHeader::Result;

TEST(ProxyProtocol, ReadsWhatItWritesAndWaitsForAllOfIt) {
  for (const int version : {1, 2}) {
    for (const char* from : {"192.0.2.1:1234", "[2001:db8::1]:65535"}) {
      for (const char* to : {"192.0.2.2:443", "[2001:db8::2]:80"}) {
        const std::string header =
            EncodeProxyHeader(version, Address::Parse(from).value(), Address::Parse(to).value());
        const ProxyHeader parsed = ParseProxyHeader(header + "GET /");
        ASSERT_EQ(parsed.result, Result::kComplete) << header;
        EXPECT_EQ(parsed.size, header.size());
        EXPECT_EQ(parsed.source.value().ToString(), from);
        EXPECT_EQ(parsed.destination.value().ToString(), to);
        for (size_t size = 0; size < header.size(); ++size) {
          EXPECT_EQ(ParseProxyHeader(header.substr(0, size)).result, Result::kIncomplete) << size;
        }
      }
    }
  }
}

TEST(ProxyProtocol, RefusesMalformedLines) {
  for (const char* line :
       {"GET / HTTP/1.1\r\n", "PROXY \r\n", "PROXY TCP4 1.1.1.1 2.2.2.2 1\r\n",
        "PROXY TCP4 ::1 ::2 1 2\r\n", "PROXY TCP6 1.1.1.1 2.2.2.2 1 2\r\n",
        "PROXY TCP4 localhost 2.2.2.2 1 2\r\n", "PROXY TCP4 1.1.1.1 2.2.2.2 1 65536\r\n"}) {
    EXPECT_EQ(ParseProxyHeader(line).result, Result::kMalformed) << line;
  }
  EXPECT_EQ(ParseProxyHeader("PROXY UNKNOWN " + std::string(100, 'x')).result, Result::kMalformed);
}

}  // namespace
}  // namespace cuttle::io
