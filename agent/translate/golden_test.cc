// Each testdata/NAME.in.yaml is translated, and must give the resources and statuses in NAME.out.
// To write those files anew:
//
//   tools/bazel run //agent/translate:golden_test -- --update
//
// The objects come from a cluster that has our GatewayClass. A first document of the kind Setup
// can say otherwise: see Translate.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "agent/model/document.h"
#include "agent/store/test_cluster.h"
#include "common/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::translate {
namespace {

using model::Origin;
using store::TestCluster;

constexpr std::string_view kFolder = "agent/translate/testdata/";

std::vector<std::string> ListCases() {
  std::vector<std::string> cases;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    const std::string file = entry.path().filename();
    if (file.ends_with(".in.yaml")) cases.emplace_back(absl::StripSuffix(file, ".in.yaml"));
  }
  std::ranges::sort(cases);
  return cases;
}

std::vector<std::string> Strings(const model::Node& list) {
  std::vector<std::string> strings;
  strings.reserve(list.children.size());
  for (const model::Node& item : list.children) strings.push_back(item.text);
  return strings;
}

std::string Translate(const std::string& yaml) {
  const model::Node setup = model::ParseDocuments(store::WithCertificates(yaml)).value().front();
  TestCluster cluster({.terminate_tls = setup["terminateTls"].text != "false",
                       .allow_external_names = setup["allowExternalNames"].is_true(),
                       .watch_namespaces = Strings(setup["watchNamespaces"]),
                       .bind_addresses = Strings(setup["bindAddresses"]),
                       .status_addresses = Strings(setup["statusAddresses"]),
                       .edge_service = setup["edgeService"].text,
                       .dedicated_gateways = setup["dedicatedGateways"].is_true()});
  if (!setup["config"].is_null()) cluster.Configure(setup["config"].text);
  const Origin origin = setup["files"].is_true() ? Origin::kFile : Origin::kCluster;
  if (origin == Origin::kCluster) {
    cluster.Apply(
        absl::StrCat("{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, "
                     "metadata: {name: octopus}, spec: {controllerName: ",
                     model::kControllerName, "}}"));
  }
  for (const auto& object : store::ParseObjects(yaml, origin, !setup["newerSchema"].is_true())) {
    cluster.Put(object);
  }
  for (const std::string& name : Strings(setup["forbiddenSecrets"])) {
    cluster.Forbid({model::Kind::kSecret, "default", name});
  }
  if (setup["forbiddenPods"].is_true()) cluster.Forbid(model::PodsKey("default"));
  if (setup["forbiddenClass"].is_true())
    cluster.Forbid({model::Kind::kGatewayClass, "", "octopus"});
  for (const std::string& listener : Strings(setup["portsInUse"])) {
    cluster.failures[listener] = {ListenerState::Proxy::kPortUnavailable, "in use"};
  }
  for (const std::string& listener : Strings(setup["addressesMissing"])) {
    cluster.failures[listener] = {ListenerState::Proxy::kAddressUnavailable, "not local"};
  }
  for (const std::string& listener : Strings(setup["udpPortsInUse"])) {
    cluster.failures[listener] = {ListenerState::Proxy::kDegraded, "HTTP/3 is not served: in use"};
  }
  cluster.Settle();
  return absl::StrCat(cluster.Resources(), "\n", cluster.Statuses());
}

class Golden : public ::testing::TestWithParam<std::string> {};

TEST_P(Golden, MatchesResourcesAndStatus) {
  const std::string base = absl::StrCat(kFolder, GetParam());
  const std::string actual = Translate(ReadFile(base + ".in.yaml").value());
  const std::vector<std::string> arguments = ::testing::internal::GetArgvs();
  if (std::ranges::find(arguments, "--update") == arguments.end()) {
    EXPECT_EQ(actual, ReadFile(base + ".out").value_or(""));
    return;
  }
  const char* workspace = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  ASSERT_NE(workspace, nullptr) << "--update needs `bazel run`";
  EXPECT_EQ(ReplaceFile(absl::StrCat(workspace, "/", base, ".out"), actual, 0644),
            absl::OkStatus());
}

TEST(Manifests, AsPeopleSaveThemGiveTheSameSnapshotAsCleanOnes) {
  const auto snapshot = [](std::string_view text) {
    TestCluster cluster;
    cluster.Apply(text, Origin::kFile);
    cluster.Settle();
    return cluster.Resources();
  };
  const std::string clean = ReadFile(absl::StrCat(kFolder, "saved/clean.yaml")).value();
  const std::string expected = snapshot(clean);
  ASSERT_THAT(expected, ::testing::HasSubstr("route HTTPRoute/default/web"));

  const std::string windows = absl::StrReplaceAll(clean, {{"\n", "\r\n"}});
  EXPECT_EQ(snapshot("\xEF\xBB\xBF" + windows), expected);
  std::string utf16 = "\xFF\xFE";
  for (const char c : windows) utf16 += {c, '\0'};
  EXPECT_EQ(snapshot(utf16), expected);
  for (const char* name : {"anchors.yaml", "kubectl-get.yaml", "list.json"}) {
    EXPECT_EQ(snapshot(ReadFile(absl::StrCat(kFolder, "saved/", name)).value()), expected) << name;
  }
}

TEST(GatewayClass, ListsItsFeaturesInOrder) {
  const auto object = std::make_shared<const model::Object>(
      model::Object{.key = {model::Kind::kGatewayClass, "", "octopus"},
                    .spec = model::GatewayClass{std::string(model::kControllerName)}});
  store::State state({}, /*cluster=*/false);
  state.Set(object->origin, object->key, object);
  state.Translate();
  const std::vector<std::string> features =
      state.CommitStatuses().changed.at(0)->supported_features;
  EXPECT_THAT(features, ::testing::IsSupersetOf({"Gateway", "HTTPRoute", "ReferenceGrant"}));
  EXPECT_EQ(std::ranges::adjacent_find(features, std::greater_equal()), features.end());
}

INSTANTIATE_TEST_SUITE_P(All, Golden, ::testing::ValuesIn(ListCases()), [](const auto& test) {
  return absl::StrReplaceAll(test.param, {{"-", "_"}});
});

}  // namespace
}  // namespace cuttle::translate
