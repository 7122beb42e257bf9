#include "agent/kube/config.h"

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/kube/credentials.h"
#include "common/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::kube {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kBase[] = R"(
current-context: one
contexts:
- {name: one, context: {cluster: one, user: one, namespace: shop}}
- {name: two, context: {cluster: two}}
clusters:
- {name: one, cluster: {server: "https://one:6443/", certificate-authority: pki/ca.crt}}
- {name: two, cluster: {server: "two", certificate-authority-data: UEVN}}
)";

class KubeconfigTest : public testing::Test {
 protected:
  KubeconfigTest() { fs::create_directories(directory_); }

  fs::path Write(const std::string& name, const std::string& content) {
    EXPECT_TRUE(ReplaceFile(directory_ / name, content, 0700).ok());
    return directory_ / name;
  }

  absl::StatusOr<Config> WithUser(const std::string& user) {
    return LoadKubeconfig(
        {Write("config", absl::StrCat(kBase, "users: [{name: one, user: ", user, "}]"))}, "");
  }

  // A config whose only credential is what this script prints.
  Config WithPlugin(const std::string& script) {
    Write("plugin", "#!/bin/sh\n" + script);
    Config config = *WithUser(
        "{exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, args: [a], "
        "env: [{name: B, value: b}]}}");
    config.ca = {};
    return config;
  }

  std::string TokenAt(CredentialCache& cache, int seconds) {
    const auto credentials = cache.Get(start_ + absl::Seconds(seconds), {});
    return credentials.ok() ? (*credentials)->token : std::string(credentials.status().message());
  }

  const absl::Time start_ = absl::FromUnixSeconds(0);
  const fs::path directory_ =
      fs::path(testing::TempDir()) / absl::StrCat(absl::GetCurrentTimeNanos());
};

TEST_F(KubeconfigTest, FollowsTheCurrentContextAndResolvesPathsFromTheFile) {
  const Config config = *WithUser("{tokenFile: token, as: jo, as-groups: [ops]}");
  EXPECT_EQ(config.server, "https://one:6443");
  EXPECT_EQ(config.ns, "shop");
  EXPECT_EQ(config.ca.file, directory_ / "pki/ca.crt");
  EXPECT_EQ(config.token.file, directory_ / "token");
  EXPECT_THAT(config.headers, ElementsAre("Impersonate-User: jo", "Impersonate-Group: ops"));
}

TEST_F(KubeconfigTest, TakesEachNameFromTheFirstFileThatHasIt) {
  const fs::path first = Write("first", "current-context: two");
  const fs::path last = Write("last", "clusters: [{name: two, cluster: {server: other}}]");
  const Config config =
      *LoadKubeconfig({Write("empty", ""), first, Write("base", kBase), last}, "");
  EXPECT_EQ(config.server, "https://two");
  EXPECT_EQ(config.ca.data, "PEM");
  EXPECT_EQ(config.ns, "default");
}

TEST_F(KubeconfigTest, SaysWhereAndWhatIsWrong) {
  EXPECT_THAT(LoadKubeconfig({Write("base", kBase)}, "three").status().message(),
              HasSubstr("no context 'three'. Defined: one, two."));
  EXPECT_THAT(WithUser("{client-key-data: '!hush'}").status().message(),
              testing::EndsWith("config:9: client-key-data: is not base64"));
  EXPECT_THAT(WithUser("{auth-provider: {name: gcp}}").status().message(),
              HasSubstr("exec plugin"));
  EXPECT_THAT(LoadKubeconfig({Write("empty", "")}, "").status().message(),
              HasSubstr("no current-context"));
}

TEST_F(KubeconfigTest, RefusesValuesThatWouldBeMisread) {
  const auto fault = [this](const std::string& user) { return WithUser(user).status().ToString(); };
  EXPECT_THAT(fault("{token: 0123}"), HasSubstr(":9: token: must be text. Put it in quotes."));
  EXPECT_THAT(fault("{as: jo, as-groups: ops}"), HasSubstr("as-groups: must be a list"));
  EXPECT_THAT(fault("{exec: {command: a, provideClusterInfo: 'true'}}"),
              HasSubstr("exec.provideClusterInfo: must be true or false"));
  EXPECT_THAT(fault(R"({as: "jo\n"})"), HasSubstr("as: must be one line"));
  EXPECT_THAT(fault("{}},\n{name: one, user: {}"),
              HasSubstr(":10: name: the user 'one' is already on line 9"));
}

TEST_F(KubeconfigTest, EscapesTheNamesOfExtras) {
  EXPECT_THAT(WithUser("{as-user-extra: {'a.io/b c:%': [d]}}")->headers,
              ElementsAre("Impersonate-Extra-a.io%2Fb%20c%3A%25: d"));
}

TEST_F(KubeconfigTest, SendsNoCredentialInTheClearAndHasASocksProxyResolve) {
  const Config config = *LoadKubeconfig({Write("config", R"(
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "http://one", proxy-url: "socks5://localhost:1080"}}]
users: [{name: u, user: {token: hush, username: jo, password: hush, as: al}}])")},
                                        "c");
  EXPECT_EQ(config.token.data, "");
  EXPECT_THAT(config.headers, ElementsAre("Impersonate-User: al"));
  EXPECT_EQ(config.proxy_url, "socks5h://localhost:1080");
}

TEST_F(KubeconfigTest, ReadsATokenHoweverItWasSaved) {
  const auto read = [this](const std::string& content) {
    const Config config{.token = {.file = Write("token", content)}};
    CredentialCache cache(config);
    return TokenAt(cache, 0);
  };
  EXPECT_EQ(read("\uFEFFhush\r\n"), "hush");
  EXPECT_EQ(read({"\xFF\xFEo\0k\0\r\0\n\0", 10}), "ok");
  EXPECT_THAT(read("\r\n"), HasSubstr("token is empty"));
  EXPECT_THAT(read("Bearer hush"), AllOf(HasSubstr("must be one word"), Not(HasSubstr("hush"))));
}

TEST_F(KubeconfigTest, FindsAPodsClusterOverIpv6) {
  Write("namespace", "edge\n");
  const Config config = InClusterConfig("fd00::1", "443", directory_);
  EXPECT_EQ(config.server, "https://[fd00::1]:443");
  EXPECT_EQ(config.ns, "edge");
}

TEST_F(KubeconfigTest, ReadsATokenAgainEachMinuteAndWhenItIsRefused) {
  const Config config{.token = {.file = Write("token", "first\n")}};
  CredentialCache cache(config);
  EXPECT_EQ(TokenAt(cache, 0), "first");
  Write("token", "second");
  EXPECT_EQ(TokenAt(cache, 59), "first");
  EXPECT_EQ(TokenAt(cache, 60), "second");
  Write("token", "third");
  cache.Distrust(*cache.Get(start_ + absl::Seconds(61), {}));
  EXPECT_EQ(TokenAt(cache, 61), "third");
  fs::remove(config.token.file);
  EXPECT_EQ(TokenAt(cache, 200), "third");
}

TEST_F(KubeconfigTest, RunsAPluginAgainOnlyWhenItsTokenExpires) {
  const Config config = WithPlugin(R"(echo >> "$0.runs"
      echo "{\"status\": {\"token\": \"$1$B$(wc -l < "$0.runs")\",
             \"expirationTimestamp\": \"1970-01-01T00:10:00Z\"}}")");
  EXPECT_THAT(config.exec->environment, Contains(HasSubstr(R"("interactive":false)")));
  CredentialCache cache(config);
  EXPECT_EQ(TokenAt(cache, 0), "ab1");
  EXPECT_EQ(TokenAt(cache, 599), "ab1");
  EXPECT_EQ(TokenAt(cache, 600), "ab2");
}

TEST_F(KubeconfigTest, ReportsAFailingPluginWithoutItsOutput) {
  const Config config = WithPlugin("echo hush; exit 3");
  CredentialCache cache(config);
  EXPECT_THAT(TokenAt(cache, 0), HasSubstr("exited with status 3"));
  Write("plugin", "#!/bin/sh\necho hush");
  EXPECT_THAT(TokenAt(cache, 1), AllOf(HasSubstr("no ExecCredential"), Not(HasSubstr("hush"))));
  fs::remove(directory_ / "plugin");
  EXPECT_THAT(TokenAt(cache, 2), HasSubstr("cannot be run"));
}

}  // namespace
}  // namespace cuttle::kube
