// Whom the auth-url of a tenant's Ingress may call.

#include <string>

#include "absl/strings/substitute.h"
#include "agent/store/test_cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class AuthUrl : public ::testing::Test {
 protected:
  // An Ingress with a Service of the same name. `annotation` lacks its prefix.
  void Add(std::string_view ns, std::string_view name, std::string_view host, std::string_view path,
           std::string_view annotation = "ssl-redirect: 'false'") {
    cluster_.Apply(absl::Substitute(
        R"({apiVersion: networking.k8s.io/v1, kind: Ingress,
            metadata: {namespace: $0, name: $1, creationTimestamp: '2026-01-01T00:00:0$5Z',
                       annotations: {nginx.ingress.kubernetes.io/$4}},
            spec: {ingressClassName: cuttle, rules: [{host: '$2', http: {paths: [
              {path: '$3', pathType: Prefix, backend: {service: {name: $1, port: {number: 80}}}}]}}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: $0, name: $1},
            spec: {selector: {app: $1}, ports: [{port: 80}]}})",
        ns, name, host, path, annotation, added_++));
  }

  void GrantServicesOf(std::string_view ns) {
    cluster_.Apply(absl::Substitute(
        R"({apiVersion: gateway.networking.k8s.io/v1beta1, kind: ReferenceGrant,
            metadata: {namespace: $0, name: all},
            spec: {from: [{group: networking.k8s.io, kind: Ingress, namespace: shop}],
                   to: [{group: '', kind: Service}]}})",
        ns));
  }

  void SetGlobalUrl(std::string_view url) {
    cluster_.Configure("kubernetes: {ingress: {config_map: ingress-nginx/controller}}");
    cluster_.Apply(absl::Substitute(
        R"({apiVersion: v1, kind: ConfigMap, metadata: {namespace: ingress-nginx, name: controller},
            data: {global-auth-url: '$0'}})",
        url));
  }

  std::string Resources() {
    cluster_.Settle();
    return cluster_.Resources();
  }

  TestCluster cluster_;
  int added_ = 0;
};

TEST_F(AuthUrl, AnotherNamespacesServiceNeedsAGrant) {
  Add("shop", "web", "a.test", "/", "auth-url: 'http://login.staff.svc/check'");
  EXPECT_THAT(Resources(), Not(HasSubstr("forward_auth")));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("staff/login is in another namespace"));
  GrantServicesOf("staff");
  EXPECT_THAT(Resources(), HasSubstr("http://login.staff.svc"));
}

TEST_F(AuthUrl, OwningAHostGivesNoRightToCallItsName) {
  Add("shop", "web", "vault.staff.svc", "/app", "auth-url: 'http://$host/check'");
  EXPECT_THAT(Resources(), Not(HasSubstr("forward_auth")));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("staff/vault is in another namespace"));
}

TEST_F(AuthUrl, OnlyAnIngressThatIsServedAnswersForTheOwnHost) {
  Add("shop", "web", "a.test", "/", "auth-url: 'https://$host/oauth2/auth'");
  Add("shop", "login", "a.test", "/oauth2");
  Add("thief", "lenient", "a.test", "/oauth2/auth");
  GrantServicesOf("thief");
  EXPECT_THAT(Resources(), HasSubstr("http://login.shop.svc:80"));
  cluster_.Delete({model::Kind::kIngress, "shop", "login"});
  EXPECT_THAT(Resources(), Not(HasSubstr("forward_auth")));
}

TEST_F(AuthUrl, TheGlobalOneIsTheAdministratorsUnlessATenantChoosesItsHost) {
  Add("shop", "web", "vault.staff.svc", "/app");
  SetGlobalUrl("https://login.test/check");
  EXPECT_THAT(Resources(), HasSubstr("https://login.test"));
  SetGlobalUrl("https://$host/check?rd=https://vault.staff.svc");
  EXPECT_THAT(Resources(), Not(HasSubstr("forward_auth")));
}

}  // namespace
}  // namespace cuttle::store
