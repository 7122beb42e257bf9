#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/reconcile/file_hold.h"
#include "agent/reconcile/guard_barrier.h"
#include "agent/reconcile/widening.h"
#include "agent/store/test_cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::reconcile {
namespace {

using model::ObjectPtr;
using model::Origin;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

ObjectPtr Make(std::string_view kind, std::string_view name, std::string_view spec) {
  const std::string yaml = absl::Substitute(
      "{apiVersion: v1, kind: $0, metadata: {name: $1}, spec: {$2}}", kind, name, spec);
  return store::ParseObjects(yaml, model::Origin::kCluster, /*checked=*/false).at(0);
}

ObjectPtr Route(std::string_view name, std::string_view path, std::string_view parent = "edge") {
  return Make(
      "HTTPRoute", name,
      absl::Substitute("parentRefs: [{name: $0}], rules: [{matches: [{path: {value: $1}}]}]",
                       parent, path));
}

ObjectPtr Policy(std::string_view target, std::string_view name = "p") {
  return Make("TrafficPolicy", name,
              absl::StrCat("targetRefs: [{kind: HTTPRoute, name: ", target, "}]"));
}

model::ConfigPtr ConfigWithRoute(std::string path) {
  auto config = std::make_shared<model::StaticConfig>();
  config->routes.emplace_back().route.path = std::move(path);
  return config;
}

constexpr std::string_view kBareListener = "listeners: [{name: a, protocol: HTTP}]";
constexpr std::string_view kFilteredListener =
    "listeners: [{name: a, protocol: HTTP, filters: {requests: [{type: ExtensionRef, "
    "extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: p}}]}}]";

TEST(Widens, OneWayAndNotTheOther) {
  struct Case {
    std::string_view kind;
    std::string_view narrow;
    std::string_view wide;
  };
  const Case cases[] = {
      {"HTTPRoute", "parentRefs: [{name: a}]", "parentRefs: [{name: a}, {name: b}]"},
      {"HTTPRoute", "hostnames: [a.test]", "hostnames: []"},
      {"HTTPRoute", "rules: [{name: a}]", "rules: [{name: a}, {name: b}]"},
      {"HTTPRoute", "rules: [{matches: [{method: GET}]}]",
       "rules: [{matches: [{method: GET}, {method: PUT}]}]"},
      {"HTTPRoute",
       "rules: [{filters: [{type: ExtensionRef, extensionRef: {group: a.b, kind: C, name: d}}]}]",
       "rules: [{}]"},
      {"OctopusRoute", "path: /, upstream: a, authProvider: p", "path: /, upstream: a"},
      {"OctopusRoute", "path: /, upstream: a", "path: /, upstream: a, skipAuth: true"},
      {"OctopusGateway", "defaultPolicy: {authProvider: p}", ""},
      {"Gateway", "listeners: [{name: a}]", "listeners: [{name: a}, {name: b}]"},
      {"Gateway", "listeners: [{name: a}]",
       "listeners: [{name: a, allowedRoutes: {namespaces: {from: All}}}]"},
      {"Gateway", "tls: {frontend: {default: {validation: {caCertificateRefs: [{name: a}]}}}}", ""},
      {"ListenerSet", "listeners: [{name: a}]", "listeners: [{name: a}, {name: b}]"},
      {"HTTPRoute", "useDefaultGateways: None", "useDefaultGateways: All"},
      {"Gateway", "defaultScope: None", "defaultScope: All"},
      {"Gateway", kFilteredListener, kBareListener},
      {"ListenerSet", kFilteredListener, kBareListener},
      {"ReferenceGrant", "to: [{kind: Secret}]", "to: [{kind: Secret}, {kind: Service}]"},
      {"TrafficPolicy", "targetRefs: [{kind: Gateway, name: a}, {kind: Gateway, name: b}]",
       "targetRefs: [{kind: Gateway, name: a}]"},
      {"TrafficPolicy", "defaults: {jwt: {}, ipRules: {}}", "defaults: {jwt: {}}"},
      {"TrafficPolicy", "defaults: {}", "defaults: {disable: [jwt]}"},
      {"OctopusPolicy", "authProvider: p", ""},
  };
  for (const auto& [kind, narrow_spec, wide_spec] : cases) {
    const ObjectPtr narrow = Make(kind, "x", narrow_spec);
    const ObjectPtr wide = Make(kind, "x", wide_spec);
    EXPECT_TRUE(Widens(narrow.get(), wide.get())) << wide_spec;
    EXPECT_FALSE(Widens(wide.get(), narrow.get())) << wide_spec;
  }
}

TEST(Widens, ByANewLabelOnANamespace) {
  const ObjectPtr bare = Make("Namespace", "x", "");
  const ObjectPtr labelled = Make("Namespace", "x, labels: {edge: open}", "");
  EXPECT_TRUE(Widens(bare.get(), labelled.get()));
  EXPECT_FALSE(Widens(labelled.get(), bare.get()));
}

TEST(LiftsGuard, WhenAListenerStaysAndLosesAFilter) {
  for (const std::string_view kind : {"Gateway", "ListenerSet"}) {
    const ObjectPtr filtered = Make(kind, "x", kFilteredListener);
    const ObjectPtr bare = Make(kind, "x", kBareListener);
    EXPECT_TRUE(LiftsGuard(filtered.get(), bare.get())) << kind;
    EXPECT_FALSE(LiftsGuard(bare.get(), filtered.get())) << kind;
    EXPECT_FALSE(LiftsGuard(filtered.get(), nullptr)) << kind;
  }
}

// Plays the store behind a barrier or a hold.
class HoldsTest : public ::testing::Test {
 protected:
  HoldsTest() {
    files_ = barrier_.Start().queue;
    Barrier({files_});
  }

  void Put(const ObjectPtr& object, Origin origin = Origin::kCluster) {
    events_[{origin, object->key}] = {object->key, object};
  }
  void Delete(const ObjectPtr& object, Origin origin = Origin::kCluster) {
    events_[{origin, object->key}] = {object->key};
  }
  void Given(std::initializer_list<ObjectPtr> objects) {
    for (const ObjectPtr& object : objects) objects_[object->key] = object;
  }

  // Each returns what has taken effect, as "+name" or "-name".
  std::vector<std::string> Barrier(const std::vector<std::string>& checked = {}) {
    checks_ = barrier_.Filter(events_, config_, checked);
    return Apply();
  }
  std::vector<std::string> Hold(bool holding) {
    hold_.Filter(holding, events_, config_);
    return Apply();
  }

  std::vector<std::string> Apply() {
    std::vector<std::string> applied;
    for (const auto& [id, event] : std::exchange(events_, {})) {
      objects_[event.key] = event.object;
      applied.push_back((event.object ? "+" : "-") + event.key.name);
    }
    return applied;
  }

  std::map<model::ObjectKey, ObjectPtr> objects_;
  const FindObject find_ = [this](const model::ObjectKey& key) { return objects_[key].get(); };
  GuardBarrier barrier_{find_, "own"};
  // The name of the files' queue.
  std::string files_;
  FileHold hold_{find_};
  Events events_;
  model::ConfigPtr config_;
  std::vector<GuardBarrier::Check> checks_;
};

TEST_F(HoldsTest, ARouteWaitsForACheckThatBeganAfterIt) {
  Put(Route("a", "/a"));
  EXPECT_THAT(Barrier(), IsEmpty());
  EXPECT_EQ(checks_.size(), 1);
  Put(Route("b", "/b"));
  Put(Policy("a"));
  EXPECT_THAT(Barrier(), ElementsAre("+p"));
  EXPECT_THAT(checks_, IsEmpty());
  EXPECT_THAT(Barrier({"default"}), ElementsAre("+a"));
  EXPECT_EQ(checks_.size(), 1);

  // As a write of its status brings it again.
  Put(Route("b", "/b"));
  EXPECT_THAT(Barrier({"default"}), ElementsAre("+b"));
  EXPECT_THAT(checks_, IsEmpty());
}

ObjectPtr Ingress(std::string_view name, std::string_view path, std::string_view class_name = "a") {
  return Make(
      "Ingress", name,
      absl::Substitute("ingressClassName: $0, rules: [{host: a.test, http: {paths: [{path: $1}]}}]",
                       class_name, path));
}

ObjectPtr IngressWithClientCertificates(std::string_view name, std::string_view class_name = "a") {
  return Ingress(
      absl::StrCat(name, ", annotations: {nginx.ingress.kubernetes.io/auth-tls-secret: ca}"),
      "/secure", class_name);
}

TEST_F(HoldsTest, AnIngressWaitsForThePoliciesOfAllNamespacesAndSoDoesTheOneItReplaces) {
  Given({Ingress("old", "/a"), Ingress("other", "/b")});
  Put(Ingress("new", "/a"));
  Delete(Ingress("old", "/a"));
  Delete(Ingress("other", "/b"));
  EXPECT_THAT(Barrier(), ElementsAre("-other"));
  EXPECT_THAT(checks_.at(0).scope.namespaces, IsEmpty());
  EXPECT_THAT(Barrier({"default"}), UnorderedElementsAre("+new", "-old"));
}

TEST_F(HoldsTest, AnIngressThatGuardsItsHostLeavesOnlyAfterACheck) {
  Given({IngressWithClientCertificates("a"), IngressWithClientCertificates("b")});
  Delete(IngressWithClientCertificates("a"));
  Put(IngressWithClientCertificates("b", "another-class"));
  EXPECT_THAT(Barrier(), IsEmpty());
  EXPECT_TRUE(checks_.at(0).scope.routes_too);
  EXPECT_THAT(Barrier({"default"}), UnorderedElementsAre("-a", "+b"));
}

TEST_F(HoldsTest, AnIngressDoesNotOvertakeAnotherNamespacesGuardOfItsHost) {
  Put(IngressWithClientCertificates("guard, namespace: slow"));
  Put(Ingress("open, namespace: quick", "/b"));
  Barrier();
  EXPECT_THAT(Barrier({"quick"}), IsEmpty());
  EXPECT_THAT(Barrier({"slow"}), UnorderedElementsAre("+guard", "+open"));
}

TEST_F(HoldsTest, OneNamespaceDoesNotWaitForAnother) {
  Put(Route("a, namespace: slow", "/a"));
  Put(Route("b, namespace: quick", "/b"));
  Barrier();
  EXPECT_THAT(Barrier({"quick"}), ElementsAre("+b"));
}

TEST_F(HoldsTest, ACheckCoversTheNamespacesOfTheParents) {
  Put(Make("ListenerSet", "set, namespace: sets", "parentRef: {name: edge, namespace: infra}"));
  Barrier();
  EXPECT_THAT(checks_.at(0).scope.namespaces, IsEmpty());
  Barrier({"sets"});
  Put(Route("a", "/a", "set, kind: ListenerSet, namespace: sets}, {name: x, namespace: '..'"));
  Barrier();
  EXPECT_THAT(checks_.at(0).scope.namespaces, ElementsAre("default", "infra", "own", "sets"));
  EXPECT_FALSE(checks_.at(0).scope.routes_too);
}

TEST_F(HoldsTest, ARouteThatIsDeletedWhileItWaitsIsNeverServed) {
  Put(Route("a", "/a"));
  Barrier();
  Delete(Route("a", "/a"));
  Barrier();
  EXPECT_THAT(Barrier({"default"}), IsEmpty());
}

TEST_F(HoldsTest, ARouteAndItsPolicyStayUntilItsReplacementIsServed) {
  Given({Route("old", "/a"), Route("other", "/b"), Policy("old")});
  const auto objects = objects_;
  const auto rename = [this] {
    Put(Route("new", "/a"));
    Delete(Route("old", "/a"));
    Delete(Route("other", "/b"));
    Delete(Policy("old"));
  };
  rename();
  EXPECT_THAT(Barrier(), ElementsAre("-other"));
  EXPECT_THAT(Barrier({"default"}), UnorderedElementsAre("+new", "-old", "-p"));

  objects_ = objects;
  rename();
  EXPECT_THAT(Hold(true), ElementsAre("-other"));
  EXPECT_THAT(Hold(false), UnorderedElementsAre("+new", "-old", "-p"));
}

TEST_F(HoldsTest, TheRemovalOfAPolicyWaitsForRoutesAndForTheGuardsOfTheirParents) {
  Given({Route("a", "/a", "edge, namespace: infra"), Policy("a")});
  Delete(Policy("a"));
  EXPECT_THAT(Barrier(), IsEmpty());
  EXPECT_TRUE(checks_.at(0).scope.routes_too);
  EXPECT_THAT(checks_.at(0).scope.namespaces, ElementsAre("default", "infra", "own"));

  // The route's edit was written first, and now needs a check of its own.
  Put(Route("a", "/b", "edge, namespace: infra"));
  EXPECT_THAT(Barrier({"default"}), IsEmpty());
  Put(Route("later", "/c"));
  EXPECT_THAT(Barrier({"default"}), UnorderedElementsAre("+a", "-p"));
}

TEST_F(HoldsTest, ARouteDoesNotOvertakeAPolicyThatIsMovedToIt) {
  Given({Policy("old", "p, namespace: infra")});
  Put(Route("a", "/a", "edge, namespace: infra"));
  Put(Route("unrelated, namespace: other", "/b"));
  Barrier();
  Put(Policy("new", "p, namespace: infra"));
  EXPECT_THAT(Barrier(), IsEmpty());
  EXPECT_THAT(Barrier({"default", "other"}), ElementsAre("+unrelated"));
  EXPECT_THAT(Barrier({"infra"}), UnorderedElementsAre("+a", "+p"));
}

TEST_F(HoldsTest, NamespacesThatAwaitEachOtherAreReleasedTogether) {
  const auto policy = [](std::string_view name, std::string_view gateway) {
    return Make("TrafficPolicy", name,
                absl::StrCat("targetRefs: [{kind: Gateway, name: ", gateway, "}]"));
  };
  Given({policy("p, namespace: a", "old"), policy("q, namespace: b", "old")});
  Put(policy("p, namespace: a", "new"));
  Put(policy("q, namespace: b", "new"));
  Barrier();
  EXPECT_THAT(Barrier({"a"}), IsEmpty());
  EXPECT_THAT(Barrier({"b"}), UnorderedElementsAre("+p", "+q"));
}

TEST_F(HoldsTest, ANamespaceThatKeepsMovingItsPolicyDelaysOnlyItself) {
  Given({Policy("first")});
  Put(Policy("second"));
  Put(Make("Gateway", "edge, namespace: infra", ""));
  Barrier();
  std::vector<std::string> applied = Barrier({"infra"});
  for (int i = 0; i < 20 && applied.empty(); ++i) {
    Put(Policy(absl::StrCat("next-", i)));
    applied = Barrier({"default"});
  }
  EXPECT_THAT(applied, ElementsAre("+edge"));
  EXPECT_THAT(Barrier({"default"}), ElementsAre("+p"));
}

TEST_F(HoldsTest, ARouteWaitsForItsGatewaysNamespaceHoweverLongThatKeepsMovingItsPolicy) {
  Given({Policy("first", "p, namespace: infra")});
  Put(Policy("second", "p, namespace: infra"));
  Put(Route("a", "/a", "edge, namespace: infra"));
  Barrier();
  EXPECT_THAT(Barrier({"default"}), IsEmpty());
  for (int i = 0; i < 20; ++i) {
    Put(Policy(absl::StrCat("next-", i), "p, namespace: infra"));
    ASSERT_THAT(Barrier({"infra"}), IsEmpty()) << i;
  }
  EXPECT_THAT(Barrier({"infra"}), UnorderedElementsAre("+a", "+p"));
}

TEST_F(HoldsTest, AReloadsNewRoutesAndRemovalsWaitTogetherAndTheRestDoesNot) {
  Given({Make("Service", "old", ""), Route("gone", "/gone")});
  Put(Route("a", "/a"), Origin::kFile);
  Put(Policy("a"), Origin::kFile);
  Delete(Make("Service", "old", ""), Origin::kFile);
  EXPECT_THAT(Barrier(), ElementsAre("+p"));
  Delete(Route("gone", "/gone"), Origin::kFile);
  EXPECT_THAT(Barrier(), ElementsAre("-gone"));
  EXPECT_THAT(Barrier({files_}), UnorderedElementsAre("+a", "-old"));
  EXPECT_FALSE(barrier_.holds_files());
}

TEST_F(HoldsTest, ARouteThatMovesToAFileIsServedThroughout) {
  Given({Route("old", "/a")});
  Put(Route("new", "/a"), Origin::kFile);
  Delete(Route("old", "/a"));
  EXPECT_THAT(Barrier(), IsEmpty());
  EXPECT_THAT(Barrier({files_}), UnorderedElementsAre("+new", "-old"));
}

TEST_F(HoldsTest, AConfigWithANewRouteWaitsForACheckUnlessItIsTakenBack) {
  config_ = ConfigWithRoute("/a");
  Barrier();
  config_ = ConfigWithRoute("/b");
  Barrier();
  EXPECT_EQ(config_, nullptr);
  Barrier({files_});
  ASSERT_NE(config_, nullptr);
  EXPECT_EQ(config_->routes.at(0).route.path, "/b");

  config_ = ConfigWithRoute("/c");
  Barrier();
  config_ = ConfigWithRoute("/b");
  Barrier();
  EXPECT_NE(std::exchange(config_, nullptr), nullptr);
  Barrier({files_});
  EXPECT_EQ(config_, nullptr);
}

TEST_F(HoldsTest, AConfigWithANewRouteWaitsForTheFiles) {
  config_ = ConfigWithRoute("/a");
  Hold(false);
  config_ = ConfigWithRoute("/a");
  Hold(true);
  EXPECT_NE(config_, nullptr);
  config_ = ConfigWithRoute("/b");
  Hold(true);
  EXPECT_EQ(config_, nullptr);
  Hold(false);
  ASSERT_NE(config_, nullptr);
  EXPECT_EQ(config_->routes.at(0).route.path, "/b");
}

}  // namespace
}  // namespace cuttle::reconcile
