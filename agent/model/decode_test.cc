#include "agent/model/decode.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "agent/model/object.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::model {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Yaml(std::string_view kind, std::string_view body) {
  std::string_view version = "gateway.networking.k8s.io/v1";
  if (FindKind("", kind) != nullptr) version = "v1";
  if (kind == "EndpointSlice") version = "discovery.k8s.io/v1";
  return absl::StrCat("apiVersion: ", version, "\nkind: ", kind, "\nmetadata: {name: x}\n", body);
}

std::vector<std::string> Faults(std::string_view text) {
  std::vector<std::string> faults;
  for (const Fault& fault : DecodeManifests(text, "f").faults) faults.push_back(fault.ToString());
  return faults;
}

struct Refused {
  std::string_view kind;
  std::string body;
  std::string_view field;
};

Refused Rule(std::string_view rule, std::string_view field, std::string_view kind = "HTTPRoute") {
  return {kind, absl::StrCat("spec: {rules: [{", rule, "}]}"), field};
}

Refused Filter(std::string_view filter, std::string_view field) {
  return Rule(absl::StrCat("filters: [{", filter, "}]"), field);
}

Refused Listener(std::string_view listener, std::string_view field, std::string_view more = "") {
  return {"Gateway",
          absl::StrCat("spec: {gatewayClassName: c, listeners: [{name: a, ", listener, "}], ", more,
                       "}"),
          field};
}

Refused Policy(std::string_view validation, std::string_view field) {
  return {"BackendTLSPolicy",
          absl::StrCat("spec: {targetRefs: [{group: '', kind: Service, name: s}], validation: {",
                       validation, "}}"),
          field};
}

TEST(Decode, RefusesWhatTheApiServerWould) {
  const std::string http = "port: 80, protocol: HTTP";
  const Refused cases[] = {
      {"GatewayClass", "spec: {controllerName: nopath}", "spec.controllerName"},
      {"Gateway", "spec: {gatewayClassName: c, listeners: []}", "spec.listeners"},
      {"Gateway", "", "spec"},
      Listener("port: 70000, protocol: HTTP", "listeners[0].port"),
      Listener("port: '80', protocol: HTTP", "listeners[0].port"),
      Listener("port: 1, protocol: UDP, hostname: a.test", "hostname"),
      Listener(http + ", hostname: A.test", "hostname"),
      Listener(http + ", tls: {mode: Passthrough}", "tls"),
      Listener("port: 1, protocol: TLS", "tls"),
      Listener("port: 1, protocol: HTTPS, tls: {mode: Passthrough}", "tls.mode"),
      Listener("port: 1, protocol: HTTPS, tls: {}", "tls.certificateRefs"),
      Listener(http + "}, {name: b, " + http, "listeners[1]"),
      Listener(http + "}, {name: a, port: 81, protocol: HTTP", "listeners[1].name"),
      Listener(http + ", allowedRoutes: {namespaces: {from: None}}", "from"),
      Listener(http, "addresses[0].value", "addresses: [{value: 1.2.3}]"),
      Listener(http, "addresses[1].value", "addresses: [{value: '::1'}, {value: '::1'}]"),
      Listener(http, "frontend.default", "tls: {frontend: {}}"),
      {"ListenerSet", "spec: {listeners: [{name: a, " + http + "}]}", "spec.parentRef"},
      {"HTTPRoute", "spec: {hostnames: ['a.test:80']}", "hostnames[0]"},
      {"HTTPRoute", "spec: {parentRefs: [{name: g}, {name: g, sectionName: a}]}", "parentRefs[1]"},
      {"HTTPRoute", "spec: {rules: []}", "spec.rules"},
      Rule("name: a}, {name: a", "rules[1].name"),
      Rule("matches: [{path: {value: a}}]", "path.value"),
      Rule("matches: [{path: {value: /a/..}}]", "path.value"),
      Rule("matches: [{path: {value: '/a b'}}]", "path.value"),
      Rule("matches: [{method: get}]", "method"),
      Rule("matches: [{headers: [{name: a, value: b}, {name: a, value: c}]}]", "headers[1].name"),
      Rule("matches: [{queryParams: [{name: a, value: 1}]}]", "queryParams[0].value"),
      Rule("backendRefs: [{name: s}]", "backendRefs[0].port"),
      Rule("backendRefs: [{name: s, port: 1, weight: -1}]", "weight"),
      Rule("timeouts: {request: 5}", "timeouts.request"),
      Rule("timeouts: {request: 1s, backendRequest: 1001ms}", "backendRequest"),
      Rule("retry: {codes: [200]}", "codes[0]"),
      Rule("sessionPersistence: {cookieConfig: {lifetimeType: Permanent}}", "absoluteTimeout"),
      Rule("filters: [{type: RequestRedirect, requestRedirect: {}}], backendRefs: [{name: s, "
           "port: 1}]",
           "backendRefs"),
      Rule("matches: [{path: {type: Exact}}], filters: [{type: URLRewrite, urlRewrite: {path: "
           "{type: ReplacePrefixMatch, replacePrefixMatch: /}}}]",
           "filters"),
      Filter("type: CORS", "cors"),
      Filter("type: CORS, cors: {}, urlRewrite: {}", "urlRewrite"),
      Filter("type: CORS, cors: {}}, {type: CORS, cors: {}", "filters[1]"),
      Filter("type: CORS, cors: {allowOrigins: ['*', 'https://a.test']}", "allowOrigins"),
      Filter("type: CORS, cors: {allowOrigins: [a.test]}", "allowOrigins[0]"),
      Filter("type: RequestRedirect, requestRedirect: {statusCode: 304}", "statusCode"),
      Filter("type: URLRewrite, urlRewrite: {path: {type: ReplaceFullPath}}", "replaceFullPath"),
      Filter("type: URLRewrite, urlRewrite: {}}, {type: RequestRedirect, requestRedirect: {}",
             "filters"),
      Filter("type: RequestMirror, requestMirror: {backendRef: {name: s, port: 1}, fraction: "
             "{numerator: 101}}",
             "numerator"),
      Filter("type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: 'a b', value: c}]}",
             "set[0].name"),
      Rule("matches: [{method: {}}]", "method", "GRPCRoute"),
      Rule("matches: [{method: {service: a/b}}]", "service", "GRPCRoute"),
      Rule("timeouts: {}", "timeouts", "GRPCRoute"),
      Rule("backendRefs: [{name: s, port: 1}]", "spec.hostnames", "TLSRoute"),
      Rule("", "backendRefs", "TCPRoute"),
      {"ReferenceGrant", "spec: {from: [{group: '', kind: A, namespace: b}]}", "spec.to"},
      Policy("hostname: a.test", "spec.validation"),
      Policy("hostname: a.test, wellKnownCACertificates: system", "wellKnownCACertificates"),
      Policy("hostname: a.test, wellKnownCACertificates: System, subjectAltNames: [{type: URI}]",
             "uri"),
      {"Service", "spec: {}", "spec.ports"},
      {"Service", "spec: {ports: [{port: 1}, {name: b, port: 2}]}", "ports[0].name"},
      {"Service", "spec: {type: ExternalName}", "externalName"},
      {"EndpointSlice", "addressType: IPv4\nendpoints: [{addresses: ['::1']}]", "addresses[0]"},
      {"Secret", "type: kubernetes.io/tls\nstringData: {tls.crt: a}", "data"},
      {"ConfigMap", "data: {a: 1}", "data.a"},
  };
  for (const Refused& refused : cases) {
    SCOPED_TRACE(refused.body);
    const ManifestFile file = DecodeManifests(Yaml(refused.kind, refused.body), "f");
    EXPECT_THAT(file.manifests, IsEmpty());
    ASSERT_EQ(file.faults.size(), 1);
    EXPECT_THAT(file.faults[0].field, ::testing::EndsWith(refused.field));
  }
}

TEST(Decode, ReportsEveryFaultWithFileLineAndField) {
  EXPECT_THAT(
      Faults(Yaml("HTTPRoute", R"(spec:
  hostname: [a.test]
  rules:
  - backendRefs:
    - name: web
    matches:
    - path: {type: Prefix}
      method: PSOT
)")),
      ElementsAre(
          "f:5: HTTPRoute default/x: spec.hostname: is not a known field. Did you mean "
          "\"hostnames\"?",
          "f:8: HTTPRoute default/x: spec.rules[0].backendRefs[0].port: is required.",
          "f:10: HTTPRoute default/x: spec.rules[0].matches[0].path.type: \"Prefix\" is not one of "
          "Exact, PathPrefix, RegularExpression.",
          HasSubstr("f:11: HTTPRoute default/x: spec.rules[0].matches[0].method: \"PSOT\"")));
  EXPECT_THAT(Faults("a: 1\nb: c: d"), ElementsAre(HasSubstr("f:2: invalid YAML")));
  EXPECT_THAT(Faults(Yaml("Namespace", "---\n") + Yaml("Namespace", "")),
              ElementsAre("f:7: Namespace x: metadata.name: this object is already defined on "
                          "line 1."));
}

TEST(Decode, SkipsForeignKindsButNotSlipsForOurs) {
  const ManifestFile file = DecodeManifests(R"(
{apiVersion: apps/v1, kind: Deployment}
---
{apiVersion: v1, kind: ServiceAccount}
---
{apiVersion: networking.istio.io/v1, kind: Gateway}
---
{apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XMesh}
)",
                                            "f");
  EXPECT_THAT(file.faults, IsEmpty());
  EXPECT_EQ(file.skipped.size(), 4);

  EXPECT_THAT(Faults(Yaml("HttpRoute", "")), ElementsAre(HasSubstr("Did you mean \"HTTPRoute\"")));
  EXPECT_THAT(Faults("{apiVersion: v1, kind: Servce}"), ElementsAre(HasSubstr("\"Service\"")));
  for (const char* version :
       {"v1", "gateway.networking.k8s.io/v2", "gateway.networking.k8s.oi/v1"}) {
    EXPECT_THAT(Faults(absl::StrCat("{kind: Gateway, apiVersion: ", version, "}")),
                ElementsAre(HasSubstr("Use gateway.networking.k8s.io/v1.")));
  }
  EXPECT_THAT(Faults("kind: Gateway"), ElementsAre("f:1: apiVersion: is required."));
}

TEST(Decode, SkipsWhatIsMeantForOtherTools) {
  for (const char* text : {
           "hello",
           "service: {externalTrafficPolicy: Local}",
           "kind: Service\nreplicas: 2",
           "apiVersion: v2\nname: chart\ndescription: for gateway.networking.k8s.io/v1",
           "kind: Kustomization\nresources: [a.yaml]",
           "- {op: replace, path: /apiVersion, value: gateway.networking.k8s.io/v1}",
           "apiVersion: apps/v1\nkind: Deployment\nspec: {replicas: 1, replicas: 2}",
           R"({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {}, "spec": {}})",
           "password: !vault abc",
           "{apiVersion: kuttl.dev/v1beta1, kind: TestStep}",
           "{apiVersion: cuttle.dev/v1alpha1, kind: Installation}",
           "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: 'ENC[x]'}, sops: {}}",
       }) {
    const ManifestFile file = DecodeManifests(text, "f");
    EXPECT_THAT(Faults(text), IsEmpty()) << text;
    EXPECT_THAT(file.manifests, IsEmpty()) << text;
    EXPECT_THAT(file.skipped, ElementsAre(::testing::Pair(::testing::_, 1))) << text;
  }
}

TEST(Decode, NoMistakeInAPolicysTypeGetsItSkipped) {
  for (const char* text : {
           "apiVersion: cuttle.dev/v1alpha1\nkind: TraficPolicy",
           "apiVersion: cuttle.dev/v1alpha1\nkind: SecurityPolicy",
           "apiVersion: cutle.dev/v1alpha1\nkind: TraficPolicy",
           "apiVersion: gateway.cuttle.io/v1alpha1\nkind: TrafficPolicy",
           "apiVersion: cuttle.dev/v1alpha1\nkind: OctopusPolicy",
           "apiVersion: cuttle.dev\nkind: trafficpolicy",
           "apiversion: cuttle.dev/v1alpha1\nKind: TraficPolicy",
           "kind: TrafficPolicy",
           "- kind: TrafficPolicy",
           "items: [{apiVersion: cuttle.dev/v1alpha1, kind: TrafficPolicy}]",
           "apiVersion:cuttle.dev/v1alpha1\nkind:TrafficPolicy",
           "apiVersion: apps/v1\nkind: Job\napiVersion: cuttle.dev/v1alpha1\nkind: TrafficPolicy",
       }) {
    const ManifestFile file = DecodeManifests(text, "f");
    EXPECT_THAT(file.faults, Not(IsEmpty())) << text;
    EXPECT_TRUE(file.unidentified) << text;
  }
}

TEST(Decode, RefusesInOurObjectsWhatItOverlooksInOthers) {
  EXPECT_THAT(Faults(Yaml("HTTPRoute", "spec: {}\nspec: {}")),
              ElementsAre(HasSubstr("f:5: the key \"spec\" is already on line 4")));
  EXPECT_THAT(Faults(Yaml("HTTPRoute", "spec: {}\n---\nrules: []")),
              ElementsAre("f:6: expected an object with apiVersion and kind."));
}

TEST(Decode, ReadsListsAsKubectlAndTheApiServerPrintThem) {
  const ManifestFile file = DecodeManifests(R"(
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    name: a
    creationTimestamp: "2026-01-02T03:04:05Z"
    managedFields: [{manager: kubectl}]
  spec: {finalizers: [kubernetes]}
  status: {phase: Active}
---
{apiVersion: v1, kind: NamespaceList, items: [{metadata: {name: b, creationTimestamp: null}}]}
---
{apiVersion: v1, kind: List, items: []}
)",
                                            "f");
  EXPECT_THAT(file.faults, IsEmpty());
  ASSERT_EQ(file.manifests.size(), 2);
  EXPECT_EQ(file.manifests[0].object->created, 1767323045);
  EXPECT_EQ(file.manifests[1].object->key.name, "b");
}

TEST(Decode, AppliesTheApiServersDefaults) {
  const auto decode = [](std::string_view spec) {
    return *DecodeManifests(Yaml("HTTPRoute", spec), "f").manifests.at(0).object;
  };
  EXPECT_TRUE(
      decode("spec: {parentRefs: [{name: g}], rules: [{backendRefs: [{name: s, port: 1}]}]}") ==
      decode(R"(spec:
  parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: g}]
  rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
    backendRefs: [{group: "", kind: Service, name: s, port: 1, weight: 1}]
)"));
  EXPECT_TRUE(decode("spec: {}") == decode("spec: {rules: [{}]}"));
}

TEST(Decode, NeverQuotesASecret) {
  const auto faults = Faults(Yaml("Secret", "data: {a: 'hunter2!'}\nstringData: {b: 4242}"));
  EXPECT_EQ(faults.size(), 2);
  EXPECT_THAT(absl::StrJoin(faults, ""), Not(::testing::ContainsRegex("hunter2|4242")));
}

TEST(Decode, KeepsWhatANewerClusterAddsAsUnsupported) {
  const auto decode = [](Kind kind, std::string_view body) {
    return Decode(kind, ParseDocuments(Yaml(InfoOf(kind).name, body))->front());
  };
  EXPECT_THAT(decode(Kind::kHttpRoute, "spec: {rules: [{}, {cache: {}}]}")->unsupported,
              ElementsAre(Field(&Unsupported::field, "spec.rules[1].cache")));
  EXPECT_THAT(decode(Kind::kService, "spec: {novel: 1, ports: [{port: 1}]}")->unsupported,
              IsEmpty());
  // Older versions of the kind did not require hostnames.
  EXPECT_THAT(decode(Kind::kTlsRoute, "spec: {rules: [{}]}")->unsupported, IsEmpty());
}

TEST(Precedes, GoesByThePathAsOneText) {
  const std::string namespaces[] = {"", "a", "a-b", "a0", "ab", "b"};
  for (const std::string& one : namespaces) {
    for (const std::string& other : namespaces) {
      const Object a{.key = {.ns = one, .name = "x"}};
      const Object b{.key = {.ns = other, .name = "y"}};
      EXPECT_EQ(Precedes(a, b), a.key.Path() < b.key.Path()) << one << " " << other;
    }
  }
}

TEST(Kinds, AreFoundByEnumeratorAndByName) {
  for (const KindInfo& info : AllKinds()) {
    EXPECT_EQ(InfoOf(info.kind).name, info.name);
    EXPECT_EQ(FindKind(info.group, info.name), &info);
  }
  EXPECT_EQ(FindKind("", InfoOf(Kind::kStaticRoute).name), nullptr);
}

}  // namespace
}  // namespace cuttle::model
