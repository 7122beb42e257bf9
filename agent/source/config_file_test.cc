#include "agent/source/config_file.h"

#include <chrono>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::source {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::string_view kBase =
    "gateway: {listen: '127.0.0.1:80'}\n"
    "upstreams: [{name: a, instances: []}, {name: b, instances: []}]\n";

ParsedConfig ParseAll(const FileContents& files) {
  return ParseConfig(files, {}, [](const std::string& path, bool) -> absl::StatusOr<std::string> {
    return absl::NotFoundError("cannot read " + path);
  });
}

ParsedConfig Parse(const std::string& text, const std::string& name = "c.yaml") {
  return ParseAll({{name, text}});
}

std::vector<std::string> Lines(const std::vector<model::Fault>& faults) {
  std::vector<std::string> lines;
  lines.reserve(faults.size());
  for (const model::Fault& fault : faults) lines.push_back(fault.ToString());
  return lines;
}

model::StaticConfig Good(const FileContents& files) {
  const ParsedConfig parsed = ParseAll(files);
  EXPECT_THAT(Lines(parsed.faults), IsEmpty());
  EXPECT_THAT(Lines(parsed.warnings), IsEmpty());
  return parsed.config;
}

TEST(ConfigFile, RemembersWhatWasWritten) {
  EXPECT_TRUE(Good({{"c.yaml", "# nothing yet\n"}}) == model::StaticConfig());
  const model::GatewayConfig gateway =
      Good({{"c.yaml", "gateway: {request_timeout: 30s}"}}).gateway;
  EXPECT_TRUE(gateway.request_timeout.written);
  EXPECT_FALSE(gateway.max_body_size.written);
  EXPECT_FALSE(gateway.compression.written);
}

TEST(ConfigFile, ReadsTheThreeFormatsAlike) {
  const model::StaticConfig yaml = Good({{"c.yaml", R"(
gateway: {listen: "[::1]:80", probes: {enabled: false}}
upstreams:
- name: a
  instances: [{id: 1, host: h, port: 81}]
  circuit_breaker: {error_threshold: 0.25, min_requests: 3, timeout: 1h 30m}
routes: [{path: /a, upstream: a, methods: [GET]}]
)"}});
  EXPECT_EQ(yaml.gateway.listen->ip, "::1");
  EXPECT_EQ(yaml.upstreams.at("a").breaker->open_duration, 90min);
  EXPECT_TRUE(yaml == Good({{"c.json", R"({
"gateway": {"listen": "[::1]:80", "probes": {"enabled": false}},
"upstreams": [{"name": "a", "instances": [{"host": "h", "port": "81"}],
               "circuit_breaker": {"error_threshold": 25, "min_requests": 3, "timeout": "90min"}}],
"routes": [{"path": "/a", "upstream": "a", "methods": ["GET"]}]})"}}));
  EXPECT_TRUE(yaml == Good({{"c.toml", R"(
[gateway]
listen = "[::1]:80"
probes.enabled = false
[[upstreams]]
name = "a"
instances = [{host = "h", port = 81}]
circuit_breaker = {error_threshold = 25.0, min_requests = 3, timeout = "1.5 hours"}
[[routes]]
path = "/a"
upstream = "a"
methods = ["GET"]
)"}}));
}

TEST(ConfigFile, SubstitutesTheEnvironmentAndKeepsItsLines) {
  setenv("CUTTLE_EMPTY", "", 1);
  setenv("CUTTLE_LINES", "{enabled: true,\n context: '${CUTTLE_UNSET}'}", 1);
  const ParsedConfig parsed = Parse(
      "kubernetes: ${CUTTLE_LINES}\n"
      "gateway: {workers: ${CUTTLE_UNSET:-3}${CUTTLE_EMPTY:-0}, odd: 1}\n");
  EXPECT_EQ(parsed.config.kubernetes.context, "${CUTTLE_UNSET}");
  EXPECT_EQ(parsed.config.gateway.workers, 3);
  EXPECT_THAT(Lines(parsed.faults), ElementsAre(StartsWith("c.yaml:2: gateway.odd: ")));
}

TEST(ConfigFile, NeedsAVariableUnlessItIsInAComment) {
  for (const auto& [name, text] : {std::pair("c.yaml", "# ${A_}\na: |\n  # ${B_}\nb: 1 # ${C_}"),
                                   std::pair("c.toml", "# ${A_}\n\na = ${B_}"),
                                   std::pair("c.json", "{\n\n\"a\": \"${B_}\"}")}) {
    EXPECT_THAT(Lines(Parse(text, name).faults),
                ElementsAre(HasSubstr(":3: the variable B_ is not set")));
  }
}

TEST(ConfigFile, DoesNotLetAnEmptyVariableDropAKey) {
  setenv("CUTTLE_EMPTY", "", 1);
  const auto faults = [](std::string_view value) {
    return Lines(Parse(absl::StrCat(kBase, "routes:\n- path: /\n  upstream: a\n  auth_provider: ",
                                    value, "\n  priority: 1\n"))
                     .faults);
  };
  EXPECT_THAT(faults("${CUTTLE_EMPTY}"),
              ElementsAre(HasSubstr(":6: auth_provider: the variable CUTTLE_EMPTY is empty")));
  EXPECT_THAT(faults("${CUTTLE_EMPTY:-}"), IsEmpty());
}

TEST(ConfigFile, MergesMapsKeyByKeyAndReplacesLists) {
  const model::StaticConfig config = Good({
      {"a.yaml",
       "kubernetes: {enabled: true, watch_namespaces: [old]}\n"
       "gateway: {workers: 2, pre_stop_delay: 250ms, shutdown_timeout: 1s}\n"
       "auth: {global_enforce: true, default_provider: p}\n"
       "auth_providers: {p: {type: jwt, secret: s}, q: {type: jwt, secret: s}}"},
      {"b.yaml",
       "kubernetes: {watch_namespaces: [shop, blog, shop]}\n"
       "gateway: {workers: 0, shutdown_timeout: 2s}\n"
       "auth:\n"
       "auth_providers: {p: {issuer: i}, q: {type: api_key}}"},
  });
  EXPECT_TRUE(config.kubernetes.enabled);
  EXPECT_THAT(config.kubernetes.watch_namespaces, ElementsAre("blog", "shop"));
  EXPECT_EQ(config.gateway.workers, 2);
  EXPECT_EQ(config.gateway.pre_stop_delay, 250ms);
  EXPECT_EQ(config.gateway.shutdown_timeout, 2s);
  EXPECT_TRUE(config.auth.global_enforce);
  EXPECT_EQ(std::get<model::JwtProvider>(config.auth_providers.at("p").spec).key, "s");
  EXPECT_TRUE(std::holds_alternative<model::ApiKeyProvider>(config.auth_providers.at("q").spec));
}

TEST(ConfigFile, LetsALaterRouteTakeOnlyItsOwnMethods) {
  const model::StaticConfig config = Good({
      {"a.yaml", std::string(kBase) + "routes: [{path: /a, upstream: a, methods: [GET, PUT]},"
                                      "         {path: /b, upstream: a, skip_auth: true}]"},
      {"b.yaml",
       "routes: [{path: /a, upstream: b, methods: [GET]}, {path: /b, upstream: b}]\n"
       "upstreams: [{name: b, instances: [{host: h, port: 1}]}]"},
  });
  ASSERT_EQ(config.routes.size(), 3);
  EXPECT_THAT(config.routes[0].route.methods, ElementsAre("PUT"));
  EXPECT_EQ(config.routes[1].route.upstream, "b");
  EXPECT_FALSE(config.routes[2].route.skip_auth);
  EXPECT_EQ(config.routes[2].place.file, "b.yaml");
  EXPECT_EQ(config.upstreams.size(), 2);
  EXPECT_EQ(config.upstreams.at("b").targets.size(), 1);
}

TEST(ConfigFile, WarnsOnceOfEachKeyThatHasNoEffect) {
  const ParsedConfig parsed = Parse(
      "farp: {a: 1, b: 2}\n"
      "gateway: {listen: ':80'}\n"
      "routes: [{path: /, upstream_origin: 'http://a', retries: {attempts: 3}}]\n"
      "plugins: [{name: jwt-auth, config: {secret: s}}]\n"
      "observability: {metrics: {endpoint: ':9090'}}\n");
  EXPECT_THAT(Lines(parsed.faults), IsEmpty());
  EXPECT_THAT(Lines(parsed.warnings),
              ElementsAre(StartsWith("c.yaml:1: farp: has no effect"),
                          StartsWith("c.yaml:3: routes[0].retries: has no effect"),
                          StartsWith("c.yaml:4: plugins[0]: has no effect"),
                          StartsWith("c.yaml:5: observability.metrics.endpoint: has no")));
  EXPECT_THAT(parsed.config.plugins, IsEmpty());
}

TEST(ConfigFile, RefusesAnUnknownKeyAtAnyDepth) {
  const std::string route = "routes: [{path: /, upstream: a, ";
  const std::pair<std::string, const char*> cases[] = {
      {route + "auth_provder: p}]", "routes[0].auth_provder: there is no such key. Did you mean"},
      {route + "conditions: {host: a.test}}]", "routes[0].conditions: there is no such key."},
      {"atuh: {global_enforce: true}", "atuh: there is no such key."},
      {"admin: {allowed_ip: [10.0.0.1]}", "admin.allowed_ip: there is no such key."},
      {"auth_providers: {p: {type: api_key, key: []}}", "p.key: there is no such key."},
      {"plugins: [{name: p, plugin_typ: filter}]", "plugins[0].plugin_typ: there is no such key."},
      {"plugins: [{name: p, config: {code: 'false'}}]", "plugins[0].plugin_type: is missing"},
  };
  for (const auto& [text, fault] : cases) {
    EXPECT_THAT(Lines(Parse(std::string(kBase) + text).faults), ElementsAre(HasSubstr(fault)));
  }
}

TEST(ConfigFile, ReportsEveryBadValueInTheLayerThatHoldsIt) {
  const ParsedConfig parsed = ParseAll({
      {"a.yaml",
       std::string(kBase) + "auth: {default_provider: gone, global_enforce: true}\ncors: 3"},
      {"b.toml",
       "[gateway]\n"
       "pre_stop_delay = 5\n"
       "tls = {cert_file = 'a.crt'}\n"
       "[[routes]]\n"
       "path = 'a'\n"
       "upstream = 'c'\n"},
  });
  EXPECT_THAT(Lines(parsed.faults),
              ElementsAre(StartsWith("a.yaml:3: auth.default_provider: auth_providers has no gone"),
                          StartsWith("a.yaml:4: cors: must be a map"),
                          StartsWith("b.toml:2: gateway.pre_stop_delay: must be a duration"),
                          StartsWith("b.toml:3: gateway.tls.cert_file: cannot read a.crt"),
                          StartsWith("b.toml:3: gateway.tls.key_file: is required"),
                          StartsWith("b.toml:5: routes[0].path: must be a path"),
                          StartsWith("b.toml:6: routes[0].upstream: upstreams has no c")));
}

TEST(ConfigFile, ReportsOneLinesKeysInAFixedOrder) {
  const ParsedConfig parsed =
      ParseAll({{"a.yaml", "{z: 1, gateway: {y: 1, probes: {x: 1}}, a: 1}"}});
  EXPECT_THAT(Lines(parsed.faults),
              ElementsAre(StartsWith("a.yaml:1: a: "), StartsWith("a.yaml:1: gateway.probes.x: "),
                          StartsWith("a.yaml:1: gateway.y: "), StartsWith("a.yaml:1: z: ")));
}

TEST(ConfigFile, TakesNoLetterForWhiteSpaceInToml) {
  for (const char* letter : {"é", "я", "あ"}) {
    const ParsedConfig parsed = ParseAll({{"a.toml", absl::StrCat("a = 1", letter, "\n")}});
    EXPECT_THAT(Lines(parsed.faults), ElementsAre(StartsWith("a.toml:1: invalid TOML"))) << letter;
  }
}

TEST(ConfigFile, RefusesWhatAProxyWould) {
  EXPECT_THAT(Lines(Parse("gateway: {listen: ':80', probes: {liveness_path: /%zz}}\n"
                          "upstreams: [{name: a, instances: [{host: '1:2:3', port: 1}, {host: "
                          "'[::1]', port: 1}],\n"
                          "  health_check: {type: http, path: /a b, interval: 1s, timeout: 1s}}]\n"
                          "routes: [{path: /, upstream_origin: 'http://a:65536'}]\n"
                          "kubernetes: {lease_namespace: ''}")
                        .faults),
              ElementsAre(HasSubstr("liveness_path"), HasSubstr("instances[0].host"),
                          HasSubstr("health_check.path"), HasSubstr("upstream_origin")));
}

TEST(ConfigFile, QuotesNoSecretThatLacksItsQuotes) {
  for (const std::string secret : {"*31415", "!31415", "31415", "[31415", "\"\\U31415000\"",
                                   "31415x", "tr31415", "31415e999", "0b31415", "&31415 *31415"}) {
    for (const ParsedConfig& parsed :
         {Parse("auth_providers:\n p:\n  type: jwt\n  algorithm: x\n  secret: " + secret),
          Parse("[auth_providers.p]\ntype = 'jwt'\nsecret = " + secret, "c.toml")}) {
      EXPECT_THAT(Lines(parsed.faults), AllOf(Not(IsEmpty()), Each(Not(HasSubstr("31415")))))
          << secret;
    }
  }
}

TEST(ConfigFile, RefusesWhatIsNotAConfigFile) {
  EXPECT_THAT(Lines(Parse("[gateway]\nworkers = 1\n").faults), ElementsAre(HasSubstr("TOML")));
  EXPECT_THAT(Lines(Parse("a: 1\na: 2\n").faults), ElementsAre(StartsWith("c.yaml:2: ")));
  EXPECT_THAT(Lines(Parse("[a]").faults), ElementsAre(HasSubstr("must be a map")));
  EXPECT_THAT(Lines(Parse("{apiVersion: v1, kind: Service}").faults),
              ElementsAre(HasSubstr("--manifests")));
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "a.";
  EXPECT_THAT(Lines(Parse(deep + "a = 1", "c.toml").faults), ElementsAre(StartsWith("c.toml:1: ")));
}

}  // namespace
}  // namespace cuttle::source
