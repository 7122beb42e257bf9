#include "agent/record/record.h"

#include <string>

#include "gtest/gtest.h"

namespace cuttle::record {
namespace {

TEST(Record, ReadsWhatItWritesAndSkipsOtherLines) {
  const Hosts hosts = {{"*.a.test", {"shop", 7}}, {"_", {"blog", 9}}};
  EXPECT_EQ(Format(hosts), "*.a.test shop 7\n_ blog 9\n");
  EXPECT_EQ(ParseHosts("\nb.test shop\nc.test shop soon\nd.test shop -1\n" + Format(hosts)), hosts);

  const std::set<Port> ports = {{53, Port::Use::kUdp}, {443}, {443, Port::Use::kHttp3}};
  EXPECT_EQ(Format(ports), "53 UDP\n443 TCP\n443 HTTP3\n");
  EXPECT_EQ(ParsePorts("0 TCP\n65536 TCP\n80\n80 SCTP\n" + Format(ports)), ports);
}

TEST(Record, TheNamespaceWithTheMostHostsLosesItsNewest) {
  Hosts hosts = {{"late.test", {"small", 99}}};
  for (int i = 10; i < 30; ++i) hosts[std::to_string(i) + ".test"] = {"big", i};
  EXPECT_EQ(Trim(hosts), 0);
  EXPECT_EQ(Trim(hosts, 50), 18);
  EXPECT_EQ(Format(hosts), "10.test big 10\n11.test big 11\nlate.test small 99\n");
}

}  // namespace
}  // namespace cuttle::record
