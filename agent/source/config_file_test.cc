#include "agent/source/config_file.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::source {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

ParsedConfig Parse(const std::string& text) { return ParseConfig({{{"c.yaml", text}}}, {}); }

std::vector<std::string> Lines(const std::vector<model::Fault>& faults) {
  std::vector<std::string> lines;
  lines.reserve(faults.size());
  for (const model::Fault& fault : faults) lines.push_back(fault.ToString());
  return lines;
}

TEST(ConfigFile, LeavesKubernetesOffByDefault) {
  const ParsedConfig parsed = Parse("# nothing yet\n");
  EXPECT_THAT(Lines(parsed.faults), IsEmpty());
  EXPECT_FALSE(parsed.config.kubernetes.enabled);
  EXPECT_FALSE(parsed.config.kubernetes.terminate_tls);
  EXPECT_TRUE(parsed.config.kubernetes.leader_election);
  EXPECT_EQ(parsed.config.kubernetes.gateway_class, "octopus");
}

TEST(ConfigFile, LetsALaterFileReplaceSingleKeys) {
  const Config config =
      ParseConfig({{{"a.yaml",
                     "kubernetes: {enabled: true, watch_namespaces: [old]}\n"
                     "gateway: {pre_stop_delay: 250ms, shutdown_timeout: 1s}"},
                    {"b.json", R"({"kubernetes": {"watch_namespaces": ["shop", "blog", "shop"]},
                                   "gateway": {"shutdown_timeout": "1h 30m", "max_connections": 9}})"}}},
                  {})
          .config;
  EXPECT_TRUE(config.kubernetes.enabled);
  EXPECT_THAT(config.kubernetes.watch_namespaces, ElementsAre("blog", "shop"));
  EXPECT_EQ(config.settings.pre_stop_delay().nanos(), 250'000'000);
  EXPECT_EQ(config.settings.shutdown_timeout().seconds(), 5400);
  EXPECT_EQ(config.settings.max_connections(), 9);
}

TEST(ConfigFile, WarnsOfEachKeyThatHasNoEffect) {
  const ParsedConfig parsed = Parse("farp: {a: 1, b: 2}\ngateway:\n  listen: ':80'\n");
  EXPECT_THAT(Lines(parsed.faults), IsEmpty());
  EXPECT_THAT(Lines(parsed.warnings),
              ElementsAre(StartsWith("c.yaml:1: farp: has no effect"),
                          StartsWith("c.yaml:3: gateway.listen: has no effect")));
}

TEST(ConfigFile, ReportsEveryBadValueWithItsPlace) {
  EXPECT_THAT(
      Lines(Parse("gateway:\n"
                  "  pre_stop_delay: 5\n"
                  "  shutdown_timeout: -1s\n"
                  "  max_connections: many\n"
                  "kubernetes:\n"
                  "  enabled: 1\n"
                  "  watch_namespaces:\n"
                  "  - ''\n")
                .faults),
      ElementsAre(StartsWith("c.yaml:2: gateway.pre_stop_delay: must be a duration"),
                  StartsWith("c.yaml:3: gateway.shutdown_timeout: must be a duration"),
                  StartsWith("c.yaml:4: gateway.max_connections: must be a whole number"),
                  StartsWith("c.yaml:6: kubernetes.enabled: must be true or false"),
                  StartsWith("c.yaml:8: kubernetes.watch_namespaces: must be a namespace")));
}

TEST(ConfigFile, RefusesWhatIsNotAConfigFile) {
  EXPECT_THAT(Lines(Parse("a: 1\na: 2\n").faults), ElementsAre(StartsWith("c.yaml:2: ")));
  EXPECT_THAT(Lines(Parse("[a]").faults), ElementsAre(HasSubstr("must be a map")));
  EXPECT_THAT(Lines(Parse("{apiVersion: v1, kind: Service}").faults),
              ElementsAre(HasSubstr("--manifests")));
  EXPECT_THAT(Lines(ParseConfig(ReadConfigFiles({"missing.yaml"}), {}).faults),
              ElementsAre(HasSubstr("No such file")));
}

}  // namespace
}  // namespace cuttle::source
