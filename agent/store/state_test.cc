#include "agent/store/state.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/store/test_cluster.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

using model::Kind;
using model::ObjectKey;
using model::Origin;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Api(std::string_view kind, std::string_view metadata, std::string_view spec) {
  return absl::Substitute(
      "---\n{apiVersion: gateway.networking.k8s.io/v1, kind: $0, metadata: {name: $1}, spec: "
      "{$2}}\n",
      kind, metadata, spec);
}

std::string Gateway(std::string_view listener = "port: 80, protocol: HTTP") {
  return Api("Gateway", "edge",
             absl::StrCat("gatewayClassName: octopus, listeners: [{name: main, ", listener, "}]"));
}

std::string HttpsGateway(std::string_view secret) {
  return Gateway(
      absl::StrCat("port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: ", secret, "}]}"));
}

std::string Route(std::string_view name, std::string_view backend = "name: web",
                  std::string_view path = "") {
  return Api("HTTPRoute", name,
             absl::Substitute("parentRefs: [{name: edge}], rules: [{matches: [{path: {value: "
                              "/$0}}], backendRefs: [{port: 80, $1}]}]",
                              path.empty() ? name : path, backend));
}

std::string Service(std::string_view metadata) {
  return absl::StrCat("---\n{apiVersion: v1, kind: Service, metadata: {name: ", metadata,
                      "}, spec: {selector: {app: web}, ports: [{port: 80}]}}\n");
}

std::string Slice(std::string_view name, std::string_view addresses) {
  return absl::Substitute(
      "---\n{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: $0, labels: "
      "{kubernetes.io/service-name: web, endpointslice.kubernetes.io/managed-by: "
      "endpointslice-controller.k8s.io}}, addressType: IPv4, ports: [{port: 8080}], "
      "endpoints: [{addresses: [$1]}]}\n",
      name, addresses);
}

std::string Secret(std::string_view name, std::string_view pair) {
  return absl::StrCat("---\n{apiVersion: v1, kind: Secret, metadata: {name: ", name,
                      "}, stringData: {tls.crt: ${", pair, ".crt}, tls.key: ${", pair, ".key}}}\n");
}

// Asks for a ConfigMap, which holds up the routes to the Service for one step.
std::string NewPolicyFor(std::string_view service) {
  return Api("BackendTLSPolicy", "p",
             absl::StrCat("targetRefs: [{group: '', kind: Service, name: ", service,
                          "}], validation: {hostname: a.test, caCertificateRefs: [{group: '', "
                          "kind: ConfigMap, name: ca}]}"));
}

std::string Grant(std::string_view from, std::string_view to) {
  return Api("ReferenceGrant", "g, namespace: other",
             absl::Substitute("from: [{group: gateway.networking.k8s.io, kind: $0, namespace: "
                              "default}], to: [{group: '', kind: $1}]",
                              from, to));
}

std::string Policy(std::string_view kind, std::string_view target, std::string_view settings) {
  return absl::Substitute(
      "---\n{apiVersion: cuttle.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: $1}, spec: "
      "{targetRefs: [{kind: $0, name: $1}], defaults: {$2}}}\n",
      kind, target, settings);
}

std::string Octopus(std::string_view kind, std::string_view metadata, std::string_view spec) {
  return absl::Substitute(
      "---\n{apiVersion: gateway.octopus.io/v1alpha1, kind: $0, metadata: {name: $1}, spec: "
      "{$2}}\n",
      kind, metadata, spec);
}

constexpr std::string_view kApiKey =
    "apiKey: {keys: [{name: a, keyRef: {name: key, key: tls.key}}]}";

class StateTest : public ::testing::Test {
 protected:
  StateTest() {
    cluster_.Apply(
        Api("GatewayClass", "octopus", absl::StrCat("controllerName: ", model::kControllerName)));
    Settle(Gateway() + Service("web") + Slice("web-1", "10.0.0.1") + Route("a") + Route("b"));
  }

  void Settle(std::string_view yaml) {
    cluster_.Apply(yaml);
    cluster_.Settle();
  }

  // How many translations one change reruns, and how many resources it changes.
  using Cost = std::pair<uint64_t, size_t>;
  Cost CostOf(std::string_view yaml) {
    const uint64_t before = cluster_.state().translations();
    cluster_.Apply(yaml);
    const size_t changed = cluster_.Step();
    return {cluster_.state().translations() - before, changed};
  }

  TestCluster cluster_;
};

TEST_F(StateTest, APolicyRerunsItsTargetsAndItsFilterIsCheckedOnce) {
  Settle(Policy("Gateway", "edge", "bodyLimit: {maxBytes: 1}") + Route("c"));
  EXPECT_EQ(cluster_.state().validations(), 1);
  // The policy, its Gateway and three routes run, and only the filter changes.
  EXPECT_EQ(CostOf(Policy("Gateway", "edge", "bodyLimit: {maxBytes: 2}")), Cost(5, 1));
  EXPECT_EQ(CostOf(Route("d")), Cost(1, 1));
  EXPECT_EQ(cluster_.state().validations(), 2);
  EXPECT_EQ(CostOf(Policy("HTTPRoute", "a", "requestId: {}")), Cost(2, 2));
}

TEST_F(StateTest, ARouteAnswers500WhileItsPolicysSecretIsAwaited) {
  cluster_.Apply(Secret("key", "a") + Policy("HTTPRoute", "a", kApiKey));
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), HasSubstr(R"(path_prefix: "/a" } failure: )"));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("Accepted=Unknown Pending"));
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), AllOf(HasSubstr("api_key"), Not(HasSubstr("failure"))));
}

TEST_F(StateTest, AnExpiredSecretClosesItsGuardsAndKeepsItsCertificate) {
  Settle(Secret("key", "a") + HttpsGateway("key") + Policy("HTTPRoute", "a", kApiKey));
  const std::string before = cluster_.Resources();
  const ObjectKey key{Kind::kSecret, "default", "key"};
  const model::ObjectPtr secret = cluster_.state().Get(key);

  cluster_.state().Set(Origin::kCluster, key, secret, "forbidden");
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), AllOf(HasSubstr(R"(path_prefix: "/a" } failure: )"),
                                          Not(HasSubstr("api_key")), HasSubstr("a.crt a.key")));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("cannot be read (forbidden)"));

  cluster_.state().Set(Origin::kCluster, key, secret);
  cluster_.Settle();
  EXPECT_EQ(cluster_.Resources(), before);
}

TEST_F(StateTest, ANewPolicyHoldsWhileItsRouteAwaitsSomethingElse) {
  cluster_.Apply(NewPolicyFor("web"));
  cluster_.Step();
  cluster_.Apply(Policy("HTTPRoute", "a", "ipRules: {allow: []}"));
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), HasSubstr("early_filters"));
}

TEST_F(StateTest, AnEditOfOneStaticRouteRerunsNoOther) {
  const auto configure = [&](std::string_view path) {
    cluster_.Configure(absl::StrCat(
        "{gateway: {listen: '0.0.0.0:81'}, upstreams: [{name: u, instances: [{id: a, host: a.test, "
        "port: 1}]}], routes: [{path: /stays, upstream: u}, {upstream: u, path: ",
        path, "}]}"));
  };
  configure("/old");
  cluster_.Settle();
  configure("/new");
  EXPECT_EQ(CostOf(""), Cost(2, 2));
}

TEST_F(StateTest, ATenantsOctopusGatewayRerunsNoRouteOfAnotherNamespace) {
  EXPECT_LE(CostOf(Octopus("OctopusGateway", "all, namespace: other", "")).first, 2);
}

TEST_F(StateTest, OnlyTheFirstOctopusGatewayOfANamespaceRerunsRoutesOfOtherHosts) {
  EXPECT_EQ(CostOf(Octopus("OctopusGateway", "x", "hostnames: [x.test]")).first, 4);
  EXPECT_EQ(CostOf(Octopus("OctopusGateway", "y1", "hostnames: [y.test]")).first, 2);
}

TEST_F(StateTest, AServiceInAConventionsReachIsTranslatedAlone) {
  Settle(Octopus("OctopusRoute", "tenants",
                 "parentRefs: [edge], path: /*, upstream: none, convention: {baseDomain: a.test, "
                 "layout: [service, namespace], backendStrategy: EndpointSlice}"));
  EXPECT_EQ(CostOf(Service("new")), Cost(1, 2));
  cluster_.Delete({Kind::kOctopusRoute, "default", "tenants"});
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("alias")));
}

TEST_F(StateTest, AFiltersFailureLastsAsLongAsAProxyReportsIt) {
  Settle(Policy("HTTPRoute", "a", "requestId: {}"));
  cluster_.state().SetAck(1,
                          {.filters = {{"TrafficPolicy/default/a/requestId", {false, "tired"}}}});
  EXPECT_EQ(CostOf(""), Cost(1, 0));
  EXPECT_THAT(cluster_.Statuses(),
              AllOf(HasSubstr("FilterDegraded"), HasSubstr("spec.defaults.requestId: a proxy")));
  cluster_.state().SetAck(1, {});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), Not(HasSubstr("tired")));
}

TEST_F(StateTest, AChangeReplacesItsOwnSliceAndNoOther) {
  EXPECT_EQ(CostOf(Route("a", "name: web", "moved")), Cost(1, 1));
  cluster_.Delete({Kind::kHttpRoute, "default", "a"});
  EXPECT_EQ(cluster_.Step(), 1);
  EXPECT_THAT(cluster_.Resources(),
              AllOf(HasSubstr("route HTTPRoute/default/b@"), HasSubstr("cluster default/web:80"),
                    Not(HasSubstr("route HTTPRoute/default/a@"))));
}

TEST_F(StateTest, AnEqualOrUnrelatedObjectCostsNothing) {
  const uint64_t version = cluster_.version();
  EXPECT_EQ(CostOf(Gateway() + Route("a") + Service("web, annotations: {x: z}")), Cost(0, 0));
  EXPECT_EQ(CostOf(Service("unused")), Cost(0, 0));
  EXPECT_EQ(cluster_.version(), version);
}

TEST_F(StateTest, EndpointChangesSkipRoutes) {
  EXPECT_EQ(CostOf(Slice("web-1", "10.0.0.2")), Cost(1, 1));
}

TEST_F(StateTest, AnAddressInTwoSlicesIsServedOnceAndOutlivesOne) {
  EXPECT_EQ(CostOf(Slice("web-2", "10.0.0.1")), Cost(1, 0));
  cluster_.Delete({Kind::kEndpointSlice, "default", "web-1"});
  EXPECT_EQ(cluster_.Step(), 0);
  EXPECT_THAT(cluster_.Resources(), HasSubstr("10.0.0.1"));
}

TEST_F(StateTest, ARuleAndItsEndpointsArriveInOneVersion) {
  Settle(Service("next"));
  // The route, the new cluster and its endpoints.
  EXPECT_EQ(CostOf(Route("a", "name: next")).second, 3);
}

TEST_F(StateTest, AMissIsADependency) {
  Settle(Route("c", "name: late"));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("BackendNotFound"));
  Settle(Service("late"));
  EXPECT_THAT(cluster_.Statuses(), Not(HasSubstr("BackendNotFound")));
}

// The Gateway itself takes two translations: its listeners, and what they do before routing.
TEST_F(StateTest, AGatewayRetranslatesItsRoutesOnlyIfTheyCanTell) {
  EXPECT_EQ(CostOf(Api("Gateway", "edge, generation: 2",
                       "gatewayClassName: octopus, listeners: [{name: main, port: 80, protocol: "
                       "HTTP}]")),
            Cost(2, 0));
  EXPECT_EQ(CostOf(Gateway("port: 80, protocol: HTTP, hostname: a.test")), Cost(4, 1));
}

constexpr std::string_view kPool = R"(
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: pool}
spec: {selector: {matchLabels: {app: model}}, targetPorts: [{number: 8000}]}
---
)";

std::string ModelPod(std::string_view ip) {
  return absl::Substitute(R"(
apiVersion: v1
kind: Pod
metadata: {name: "model-$0", labels: {app: model}}
status: {podIP: $0, conditions: [{type: Ready, status: "True"}]}
---
)",
                          ip);
}

TEST_F(StateTest, ARouteMovesToAPoolOnlyOnceItsPodsAreKnown) {
  cluster_.Apply(absl::StrCat(kPool, ModelPod("10.0.0.1")));
  cluster_.Apply(Route("a", "group: inference.networking.k8s.io, kind: InferencePool, name: pool"));
  EXPECT_EQ(cluster_.Step(), 0);
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), HasSubstr("10.0.0.1"));
  // A change of pods translates the pool and its endpoints, and no route.
  EXPECT_EQ(CostOf(ModelPod("10.0.0.2")), Cost(2, 1));
}

TEST_F(StateTest, ATenantsDefaultGatewayRetranslatesNoOtherTenantsRoutes) {
  Settle(Api("HTTPRoute", "roaming", "useDefaultGateways: All"));
  EXPECT_EQ(CostOf(Api("Gateway", "own, namespace: other",
                       "gatewayClassName: octopus, defaultScope: All, listeners: [{name: main, "
                       "port: 81, protocol: HTTP}]")),
            Cost(2, 1));
}

TEST_F(StateTest, ATenantCannotTraceTheAdministratorsGateway) {
  cluster_.Apply(
      Api("Gateway", "files",
          "gatewayClassName: octopus, listeners: [{name: main, port: 81, protocol: HTTP}]"),
      Origin::kFile);
  Settle(R"(
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: spy}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: files}]
  tracing: {mode: Disabled}
)");
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("tracing")));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("is the administrator's"));
}

TEST_F(StateTest, RemovingAGrantRevokesItAtOnce) {
  Settle(Service("far, namespace: other") + Route("a", "name: far, namespace: other") +
         Grant("HTTPRoute", "Service"));
  EXPECT_THAT(cluster_.Resources(), HasSubstr("other/far"));
  cluster_.Delete({Kind::kReferenceGrant, "other", "g"});
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("other/far")));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("RefNotPermitted"));
}

TEST_F(StateTest, AGatewayLosesAGrantedSecretEvenWhileItAwaitsAnother) {
  Settle(Secret("far, namespace: other", "a") + Grant("Gateway", "Secret") +
         HttpsGateway("far, namespace: other"));
  EXPECT_THAT(cluster_.Resources(), HasSubstr("a.key"));
  cluster_.Apply(Secret("own", "b") + HttpsGateway("far, namespace: other}, {name: own"));
  cluster_.Delete({Kind::kReferenceGrant, "other", "g"});
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("a.key")));
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), AllOf(HasSubstr("b.key"), Not(HasSubstr("a.key"))));
}

TEST_F(StateTest, ARouteLosesAGrantedServiceEvenWhileItAwaitsAPolicy) {
  Settle(Service("far, namespace: other") + Grant("HTTPRoute", "Service") +
         Route("a", "name: far, namespace: other}, {port: 80, name: web"));
  EXPECT_THAT(cluster_.Resources(), HasSubstr("other/far"));
  cluster_.Apply(NewPolicyFor("web") + Grant("GRPCRoute", "Service"));
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("other/far")));
}

TEST_F(StateTest, ARouteLosesItsListenerEvenWhileItAwaitsAPolicy) {
  Settle(Gateway("port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, "
                 "selector: {matchLabels: {edge: open}}}}") +
         "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {edge: open}}}");
  EXPECT_THAT(cluster_.Resources(), HasSubstr("route "));
  cluster_.Apply(NewPolicyFor("web") +
                 "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default}}");
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("route ")));

  cluster_.Delete({Kind::kBackendTlsPolicy, "default", "p"});
  Settle(Gateway());
  EXPECT_THAT(cluster_.Resources(), HasSubstr("route "));
  cluster_.Apply(NewPolicyFor("web") +
                 Gateway("port: 80, protocol: HTTP, allowedRoutes: {kinds: [{kind: GRPCRoute}]}"));
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), Not(HasSubstr("route ")));
}

TEST_F(StateTest, AClustersGatewayCannotTakeAHostnameFromAListenerSetInAFile) {
  cluster_.Apply(
      Api("Gateway", "admin",
          "gatewayClassName: octopus, allowedListeners: {namespaces: {from: Same}}, "
          "listeners: [{name: main, port: 81, protocol: HTTP}]") +
          Api("ListenerSet", "login",
              "parentRef: {name: admin}, "
              "listeners: [{name: main, port: 80, protocol: HTTP, hostname: login.test}]"),
      Origin::kFile);
  Settle(Gateway("port: 80, protocol: HTTP, hostname: login.test"));
  EXPECT_THAT(cluster_.Resources(), AllOf(HasSubstr("listener ListenerSet/default/login/main"),
                                          Not(HasSubstr("Gateway/default/edge"))));
}

TEST_F(StateTest, OneMoreRouteCostsTheSameAmongThousands) {
  const model::ObjectPtr pattern = ParseObjects(Route("r"), Origin::kCluster).front();
  const uint64_t before = cluster_.state().translations();
  for (int i = 0; i < 2000; ++i) {
    auto route = std::make_shared<model::Object>(*pattern);
    route->key.name = absl::StrCat("r", i);
    model::Route spec = route->as<model::Route>();
    spec.rules[0].matches[0].path = absl::StrCat("/", i);
    route->spec = std::move(spec);
    cluster_.Put(route);
  }
  cluster_.Settle();
  EXPECT_EQ(cluster_.state().translations() - before, 2000);
  EXPECT_EQ(CostOf(Route("one-more")), Cost(1, 1));
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("routes 2003:"));
}

TEST_F(StateTest, AShadowedRouteTakesOverWhenTheWinnerGoes) {
  Settle(Route("b", "name: web", "a"));
  EXPECT_THAT(cluster_.Statuses(),
              HasSubstr("HTTPRoute default/a comes first with an identical match"));
  cluster_.Delete({Kind::kHttpRoute, "default", "a"});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), Not(HasSubstr("Shadowed")));
}

TEST_F(StateTest, AFileWinsOverTheClusterWhileItHasTheKey) {
  cluster_.Apply(Route("a", "name: web", "from-file"), Origin::kFile);
  Settle(Route("a", "name: web", "from-cluster"));
  EXPECT_THAT(cluster_.Resources(),
              AllOf(HasSubstr("/from-file"), Not(HasSubstr("/from-cluster"))));
  cluster_.Delete({Kind::kHttpRoute, "default", "a"}, Origin::kFile);
  cluster_.Step();
  EXPECT_THAT(cluster_.Resources(), HasSubstr("/from-cluster"));
}

TEST_F(StateTest, TheConfigFileSurvivesEveryMerge) {
  cluster_.state().SetConfig(std::make_shared<const model::StaticConfig>(
      model::StaticConfig{.gateway = {.max_connections = 7}}));
  cluster_.Delete({Kind::kGateway, "default", "edge"});
  cluster_.Settle();
  EXPECT_EQ(cluster_.Resources(), "name: \"settings\" settings { max_connections: 7 }\n");
}

TEST_F(StateTest, OnlyReferencedSecretsAreHeld) {
  Settle(Secret("one", "a") + Secret("two", "b") + HttpsGateway("one"));
  EXPECT_THAT(cluster_.watched(), ElementsAre(ObjectKey{Kind::kSecret, "default", "one"}));
  Settle(Gateway());
  EXPECT_THAT(cluster_.watched(), IsEmpty());
}

TEST_F(StateTest, AGatewayKeepsItsOldSecretWhileTheNewOneIsFetched) {
  Settle(Secret("one", "a") + Secret("two", "b") + HttpsGateway("one"));
  const std::string statuses = cluster_.Statuses();
  EXPECT_EQ(CostOf(HttpsGateway("two")).second, 0);
  EXPECT_EQ(cluster_.Statuses(), statuses);
  // Other changes do not wait for it.
  EXPECT_EQ(CostOf(Slice("web-1", "10.0.0.2")).second, 1);
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), AllOf(HasSubstr("b.key"), Not(HasSubstr("a.key"))));
}

TEST_F(StateTest, RotatingACertificateChangesOnlyItsSecret) {
  Settle(Secret("one", "a") + HttpsGateway("one"));
  EXPECT_EQ(CostOf(Secret("one", "b")), Cost(2, 1));
  EXPECT_THAT(cluster_.Statuses(), Not(HasSubstr("Pending")));
}

TEST_F(StateTest, ANewRouteNeverGoesOutInPlainTextWhileItsPolicysCaIsFetched) {
  cluster_.Apply(Service("safe") + Route("c", "name: safe") + NewPolicyFor("safe") +
                 "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: "
                 "${a.crt}}}");
  EXPECT_EQ(cluster_.Step(), 0);
  cluster_.Settle();
  EXPECT_THAT(cluster_.Resources(), HasSubstr("cluster default/safe:80/tls"));
}

TEST_F(StateTest, ProgrammedWaitsForAnAckButTheOtherConditionsDoNot) {
  cluster_.Apply(
      Api("Gateway", "edge, generation: 2",
          "gatewayClassName: octopus, listeners: [{name: main, port: 81, protocol: HTTP}]"));
  cluster_.Step();
  const auto pending =
      HasSubstr("(generation 2): Accepted ResolvedRefs\n  Programmed=Unknown Pending");
  EXPECT_THAT(cluster_.Statuses(), pending);

  cluster_.state().SetAck(1, {cluster_.version() - 1, {}});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), pending);

  const ProxyAck::Failure busy{translate::ListenerState::Proxy::kPortUnavailable, "in use"};
  cluster_.state().SetAck(1, {cluster_.version(), {}});
  cluster_.state().SetAck(2, {cluster_.version(), {{"Gateway/default/edge/main", busy}}});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("Accepted=False PortUnavailable"));

  // The other proxy's ACK does not speak for the one that failed.
  cluster_.Apply(
      Api("Gateway", "edge, generation: 2",
          "gatewayClassName: octopus, listeners: [{name: main, port: 82, protocol: HTTP}]"));
  cluster_.Step();
  cluster_.state().SetAck(1, {cluster_.version(), {}});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), pending);
  cluster_.state().SetAck(2, {cluster_.version(), {{"Gateway/default/edge/main", busy}}});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("Accepted=False PortUnavailable"));

  // Nor does one that serves it in part.
  const ProxyAck::Failure partly{translate::ListenerState::Proxy::kDegraded, "no HTTP/3"};
  cluster_.state().SetAck(1, {cluster_.version(), {{"Gateway/default/edge/main", partly}}});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("Accepted=False PortUnavailable"));

  cluster_.state().SetAck(2, {});
  cluster_.Step();
  EXPECT_THAT(cluster_.Statuses(), HasSubstr("(generation 2): Accepted Programmed ResolvedRefs"));
}

}  // namespace
}  // namespace cuttle::store
