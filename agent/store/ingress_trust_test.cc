// What a tenant's Ingress may escape, and how much work it may cause.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/store/test_cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Tenant : public ::testing::Test {
 protected:
  // It has the paths "/0", "/1" and so on of a.test. `annotation` lacks its prefix.
  void Add(std::string_view name, int paths, std::string_view annotation = "ssl-redirect: 'true'") {
    std::string list;
    for (int i = 0; i < paths; ++i) {
      absl::StrAppend(&list, "{path: /", i, ", pathType: Prefix, backend: {service: {name: ", name,
                      ", port: {number: 80}}}},");
    }
    cluster_.Apply(absl::Substitute(
        R"({apiVersion: networking.k8s.io/v1, kind: Ingress,
            metadata: {namespace: shop, name: $0, annotations: {nginx.ingress.kubernetes.io/$2}},
            spec: {ingressClassName: cuttle, rules: [{host: a.test, http: {paths: [$1]}}]}})",
        name, list, annotation));
    cluster_.Settle();
  }

  // Over HTTP.
  int ClosedRules() {
    int closed = 0;
    for (const v1::Route& route : cluster_.Routes()) {
      if (route.attachments(0).listener() != "IngressHost/a.test/http") continue;
      for (const v1::Rule& rule : route.rules()) closed += rule.failure().empty() ? 0 : 1;
    }
    return closed;
  }

  TestCluster cluster_;
};

TEST_F(Tenant, TakesNoHostFromAListenerThatAsksForClientCertificates) {
  cluster_.Apply(absl::Substitute(
      R"({apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: octopus},
          spec: {controllerName: $0}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway,
          metadata: {namespace: cuttle-system, name: edge},
          spec: {gatewayClassName: octopus, allowedListeners: {namespaces: {from: All}},
                 tls: {frontend: {default: {validation: {
                   caCertificateRefs: [{group: '', kind: ConfigMap, name: ca}]}}}},
                 listeners: [{name: https, protocol: HTTPS, port: 443,
                              tls: {certificateRefs: [{name: edge}]}}]}})",
      model::kControllerName));
  Add("web", 1);
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("IngressHost/a.test/https")));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("asks for client certificates"));
}

TEST_F(Tenant, AnIngressPastTheLimitOnItsSizeIsClosed) {
  const std::string large = absl::StrCat("auth-realm: ", std::string(100'000, 'a'));
  Add("web", 100, large);
  EXPECT_EQ(ClosedRules(), 0);
  Add("web", 200, large);
  // The host's "/" is one more.
  EXPECT_EQ(ClosedRules(), 201);
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("too many paths for its annotations"));
}

TEST_F(Tenant, TheServerSnippetOfSuchAnIngressIsNotReadAndClosesItsHost) {
  Add("web", 400, absl::StrCat("server-snippet: '#", std::string(60'000, 'a'), "'"));
  Add("api", 401);
  EXPECT_EQ(ClosedRules(), 402);
}

TEST_F(Tenant, OnlySoManyCanariesOfAHostCount) {
  Add("web", 300);
  Add("next", 300, "canary: 'true'");
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("paths[256]: a.test has 256 canaries already"));
}

}  // namespace
}  // namespace cuttle::store
