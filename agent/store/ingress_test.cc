// Who gets a host, among the Ingresses of several namespaces and the Gateways on their ports.

#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/store/test_cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "re2/re2.h"

namespace cuttle::store {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct IngressOf {
  std::string ns;
  std::string host;
  // Of its creation.
  int second = 0;
  std::string path = "/";
  std::string annotations;
  std::string name = "web";
};

class Hosts : public ::testing::Test {
 protected:
  void Add(const IngressOf& ingress) {
    cluster_.Apply(absl::Substitute(
        R"({apiVersion: networking.k8s.io/v1, kind: Ingress,
            metadata: {namespace: $0, name: $5, creationTimestamp: '2026-01-01T00:00:0$2Z', annotations: {$4}},
            spec: {ingressClassName: cuttle, rules: [{host: '$1', http: {paths: [
              {path: '$3', pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}})",
        ingress.ns, ingress.host, ingress.second, ingress.path, ingress.annotations, ingress.name));
  }

  void AddGateway(std::string_view ns, std::string_view listener, std::string_view spec = "") {
    cluster_.Apply(absl::Substitute(
        R"({apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: octopus},
            spec: {controllerName: $3}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: $0, name: edge},
            spec: {gatewayClassName: octopus, listeners: [{name: http, protocol: HTTP, port: 80, $1}], $2}})",
        ns, listener, spec, model::kControllerName));
  }

  // "NAMESPACE/NAME on HOST" for each Ingress that has a route on a host's HTTP listener.
  std::set<std::string> Served() {
    cluster_.Settle();
    std::set<std::string> served;
    for (const v1::Route& route : cluster_.Routes()) {
      for (const v1::Attachment& attachment : route.attachments()) {
        std::string host;
        if (route.source().kind() == "Ingress" &&
            RE2::FullMatch(attachment.listener(), "IngressHost/(.*)/http", &host)) {
          served.insert(
              absl::StrCat(route.source().namespace_(), "/", route.source().name(), " on ", host));
        }
      }
    }
    return served;
  }

  TestCluster cluster_;
};

TEST_F(Hosts, NoPortIsOpenedUntilAnIngressIsOurs) {
  Add({"shop", "a.test"});
  cluster_.Configure("kubernetes: {ingress_classes: [nginx]}");
  cluster_.Settle();
  EXPECT_EQ(cluster_.Resources(), "");
  EXPECT_EQ(cluster_.Statuses(), "");
}

TEST_F(Hosts, TheFirstNamespaceHasAllPathsOfItsHost) {
  Add({"shop", "a.test", 1, "/cart"});
  Add({"thief", "a.test", 2, "/cart/pay"});
  Add({.ns = "shop", .host = "a.test", .second = 3, .path = "/help", .name = "help"});
  EXPECT_THAT(Served(), ElementsAre("shop/help on a.test", "shop/web on a.test"));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("the host a.test belongs to another namespace"));

  cluster_.Delete({model::Kind::kIngress, "shop", "web"});
  cluster_.Delete({model::Kind::kIngress, "shop", "help"});
  EXPECT_THAT(Served(), ElementsAre("thief/web on a.test"));
}

TEST_F(Hosts, AnotherNamespacesAnnotationsDoNotReachTheHost) {
  Add({"shop", "a.test", 1, "/cart"});
  cluster_.Settle();
  const std::string alone = cluster_.Resources();
  for (const char* annotation :
       {"use-regex: 'true'", "canary: 'true'", "app-root: /x", "server-snippet: 'return 403;'",
        "ssl-ciphers: AES128-SHA", "auth-tls-secret: thief/ca"}) {
    Add({"thief", "a.test", 2, "/cart", absl::StrCat("nginx.ingress.kubernetes.io/", annotation)});
    cluster_.Settle();
    EXPECT_EQ(cluster_.Resources(), alone) << annotation;
  }
}

TEST_F(Hosts, AnAliasOrARedirectNeitherTakesAHostNorLosesOne) {
  Add({"shop", "a.test", 1, "/", "nginx.ingress.kubernetes.io/server-alias: old.test"});
  Add({"blog", "www.b.test", 2});
  Add({"thief", "b.test", 3, "/",
       "nginx.ingress.kubernetes.io/server-alias: a.test, "
       "nginx.ingress.kubernetes.io/from-to-www-redirect: 'true'"});
  Add({"late", "old.test", 4});
  EXPECT_THAT(Served(), ElementsAre("blog/web on www.b.test", "shop/web on a.test",
                                    "shop/web on old.test", "thief/web on b.test"));
}

TEST_F(Hosts, OnlyTheListedNamespacesShareAHost) {
  Add({"thief", "a.test", 1, "/x"});
  Add({"shop", "a.test", 2, "/cart"});
  Add({"blog", "a.test", 3, "/blog"});
  cluster_.Configure(
      "kubernetes: {ingress: {shared_hosts: [{host: a.test, namespaces: [shop, blog]}]}}");
  EXPECT_THAT(Served(), ElementsAre("blog/web on a.test", "shop/web on a.test"));
}

TEST_F(Hosts, AWildcardHasOneLabelsHostsUnlessTheyAreShared) {
  Add({"shop", "*.test", 1});
  Add({"thief", "a.test", 2});
  Add({"deep", "a.b.test", 3});
  EXPECT_THAT(Served(), ElementsAre("deep/web on a.b.test", "shop/web on *.test"));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("kubernetes.ingress.shared_hosts"));

  cluster_.Configure(
      "kubernetes: {ingress: {shared_hosts: [{host: a.test, namespaces: [shop, thief]}]}}");
  EXPECT_THAT(Served(),
              ElementsAre("deep/web on a.b.test", "shop/web on *.test", "thief/web on a.test"));
}

TEST_F(Hosts, SharingAWildcardsHostWithOthersDoesNotGiveItAway) {
  Add({"shop", "*.test", 1});
  Add({"blog", "a.test", 2});
  cluster_.Configure(
      "kubernetes: {ingress: {shared_hosts: [{host: a.test, namespaces: [blog, news]}]}}");
  EXPECT_THAT(Served(), ElementsAre("shop/web on *.test"));
}

TEST_F(Hosts, ARuleWithoutAHostKeepsNoHostFromAnyone) {
  Add({"early", "", 1});
  Add({"shop", "a.test", 2});
  AddGateway("blog", "hostname: b.test");
  EXPECT_THAT(Served(), ElementsAre("early/web on _", "shop/web on a.test"));
  EXPECT_THAT(cluster_.Resources(), HasSubstr("listener Gateway/blog/edge/http"));
}

TEST_F(Hosts, AGatewayGivesUpHostsOnlyToTheNamespacesThatItAdmits) {
  Add({"shop", "a.test", 1});
  Add({"blog", "b.test", 1});
  AddGateway("cuttle-system", "");
  EXPECT_THAT(Served(), ElementsAre());
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("admit this namespace with allowedListeners"));

  AddGateway("cuttle-system", "",
             "allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: "
             "{kubernetes.io/metadata.name: shop}}}}");
  EXPECT_THAT(Served(), ElementsAre("shop/web on a.test"));
}

TEST_F(Hosts, AnIngressWithinAGatewayGetsThePoliciesOfThat) {
  Add({"shop", "a.test", 1});
  AddGateway("cuttle-system", "", "allowedListeners: {namespaces: {from: All}}");
  cluster_.Apply(
      "{apiVersion: cuttle.dev/v1alpha1, kind: TrafficPolicy, metadata: {namespace: cuttle-system, "
      "name: office}, spec: {targetRefs: [{kind: Gateway, name: edge}], overrides: {ipRules: "
      "{allow: [10.0.0.0/8]}}}}");
  cluster_.Settle();
  int guarded = 0;
  for (const v1::Route& route : cluster_.Routes()) {
    if (route.attachments(0).listener() != "IngressHost/a.test/http") continue;
    EXPECT_THAT(route.rules(0).guards(),
                ElementsAre("TrafficPolicy/cuttle-system/office!/ipRules"));
    ++guarded;
  }
  EXPECT_EQ(guarded, 1);
}

TEST_F(Hosts, OneMorePathTranslatesNoOtherIngressOfItsHost) {
  const auto tasks_for_one_more = [this](int count) {
    for (int i = 0; i < count; ++i) {
      Add({"shop", "a.test", 1, absl::StrCat("/", count, "-", i), "",
           absl::StrCat("p", count, "-", i)});
    }
    cluster_.Settle();
    const uint64_t before = cluster_.state().translations();
    Add({"shop", "a.test", 2, absl::StrCat("/new", count), "", absl::StrCat("new", count)});
    cluster_.Settle();
    return cluster_.state().translations() - before;
  };
  EXPECT_EQ(tasks_for_one_more(3), tasks_for_one_more(50));
}

}  // namespace
}  // namespace cuttle::store
