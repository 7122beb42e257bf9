#include <initializer_list>
#include <map>
#include <random>
#include <string>

#include "agent/store/test_cluster.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

using model::Origin;

// Makes objects from so few names that they keep referring to and colliding with each other.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  bool OneIn(unsigned n) { return random_() % n == 0; }
  size_t Below(size_t n) { return random_() % n; }

  std::string Object() {
    switch (Below(32)) {
      case 0:
      case 1:
        return Gateway();
      case 2:
        return Api("ListenerSet",
                   Join({"parentRef: {", Ref(), "}, listeners: [", Listener("p"), "]"}));
      case 3:
        return Join({"{apiVersion: v1, kind: Service, ", Metadata(), ", spec: {",
                     Pick({"", "selector: {app: a}, ", "selector: {app: a}, ",
                           "type: ExternalName, externalName: far.test, ",
                           "type: ExternalName, externalName: a.two.svc, "}),
                     "ports: [{name: p, port: ", Pick({"80", "80", "80", "81"}),
                     Pick({"", ", appProtocol: kubernetes.io/h2c"}), "}]}}"});
      case 4:
        return Join({"{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, ",
                     Metadata(Join({", labels: {kubernetes.io/service-name: ", Name(),
                                    Pick({"",
                                          ", endpointslice.kubernetes.io/managed-by: "
                                          "endpointslice-controller.k8s.io"}),
                                    "}"})),
                     ", addressType: IPv4, ports: [{name: p, port: 8080}], endpoints: ",
                     "[{addresses: [10.0.0.", Pick({"1", "2"}), "], conditions: {",
                     Pick({"", "ready: false", "ready: false, terminating: true"}), "}}]}"});
      case 5:
        return Join({"{apiVersion: v1, kind: Secret, ", Metadata(), ", stringData: {",
                     Pick({"tls.crt: ${a.crt}, tls.key: ${a.key}", "tls.crt: broken",
                           "tls.crt: ${wild.crt}, tls.key: ${wild.key}"}),
                     "}}"});
      case 6:
        return Join({"{apiVersion: v1, kind: ConfigMap, ", Metadata(),
                     ", data: {ca.crt: ", Pick({"${a.crt}", "${b.crt}", "broken"}), "}}"});
      case 7:
        return Api(
            "ReferenceGrant",
            Join({"from: [{group: ",
                  Pick({"gateway.networking.k8s.io, kind: HTTPRoute",
                        "gateway.networking.k8s.io, kind: Gateway",
                        "cuttle.dev, kind: TrafficPolicy", "discovery.k8s.io, kind: EndpointSlice",
                        "gateway.octopus.io, kind: OctopusUpstream",
                        "gateway.octopus.io, kind: OctopusRoute"}),
                  ", namespace: ", Namespace(),
                  // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one value, in two lines.
                  "}], to: [{group: '', kind: Service}, {group: '', kind: "
                  "Secret}, {group: '', kind: ConfigMap}]"}));
      case 8:
        return Api(
            "BackendTLSPolicy",
            Join({"targetRefs: [{group: '', kind: Service, name: ", Name(),
                  Pick({"", ", sectionName: p"}),
                  "}], validation: {hostname: ", Pick({"a.test", "b.test"}),
                  ", caCertificateRefs: [{group: '', kind: ConfigMap, name: ", Name(), "}]}"}));
      case 9:
        return Join({"{apiVersion: v1, kind: Namespace, metadata: {name: ", Namespace(),
                     ", labels: {team: ", Name(), "}}}"});
      case 10:
        return Join(
            {"{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: "
             "{name: octopus}, spec: {controllerName: ",
             OneIn(8) ? "other.test/x" : std::string(model::kControllerName), "}}"});
      case 11:
      case 12:
      case 13:
        return TrafficPolicy();
      case 14:
      case 15:
      case 16:
        return OctopusRoute();
      case 17:
        return Octopus(
            "OctopusPolicy",
            Join({"targetRef: {group: '', kind: ", Pick({"HTTPRoute", "OctopusRoute"}),
                  ", name: ", Name(), "}", Guards(), Pick({"", ", overrideRoute: true"})}));
      case 18:
        return Octopus("OctopusGateway", Join({"hostnames: [", Pick({"", "a.test", "'*.test'"}),
                                               "], defaultPolicy: {cors: {}", Guards(), "}",
                                               Pick({"", "", ", isolation: dedicated"})}));
      case 19:
        return Octopus(
            "OctopusUpstream",
            Join({"targets: [", Pick({"", "{host: a.test, port: 1}", "{host: 10.0.0.1, port: 1}"}),
                  "]"}));
      case 20:
      case 21:
      case 22:
      case 23:
      case 24:
        return Ingress();
      case 25:
        return Join(
            {"{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: cuttle",
             Pick({"", ", annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}"}),
             "}}"});
      default:
        return Route();
    }
  }

  std::string Config() {
    const std::string gateway = Pick({"", "listen: '0.0.0.0:1'", "listen: '0.0.0.0:1'",
                                      "listen: '0.0.0.0:9', max_body_size: 5"});
    const std::string routes =
        gateway.empty()
            ? ""
            : Pick({"", "{path: /x, upstream: b}", "{path: '/*', upstream: b, priority: 1}"});
    return Join({"{gateway: {", gateway, "}, kubernetes: {ingress: {http_port: 2, https_port: 3, ",
                 Pick({"", "", "shared_hosts: [{host: '*.test', namespaces: [one, two]}]",
                       "ssl_passthrough: true, default_certificate: two/a",
                       "config_map: one/b, default_backend: two/a"}),
                 "}, ", Pick({"", "trusted_namespaces: [two]", "edge_namespaces: [one]"}),
                 "}, auth_providers: {", Name(), ": {type: api_key, keys: [{name: a, key: ", Name(),
                 "}]}}, upstreams: [{name: b, instances: [{id: a, host: b.test, port: ",
                 Pick({"1", "2"}), "}]}], routes: [", routes, "]}"});
  }

 private:
  // Unlike a call's arguments, a braced list is evaluated in order, so a seed always means the
  // same.
  static std::string Join(std::initializer_list<std::string> parts) {
    std::string text;
    for (const std::string& part : parts) text += part;
    return text;
  }

  std::string Pick(std::initializer_list<const char*> options) {
    return options.begin()[Below(options.size())];
  }

  std::string Name() { return Pick({"a", "b"}); }
  std::string Namespace() { return Pick({"one", "one", "one", "two"}); }
  std::string Ref() {
    return Join({"name: ", Name(), Pick({"", "", ", namespace: one", ", namespace: two"})});
  }

  std::string Metadata(const std::string& more = "") {
    return Join({"metadata: {name: ", Name(), ", namespace: ", Namespace(),
                 ", creationTimestamp: '2026-01-01T00:00:0", Pick({"1", "2", "3"}), "Z'", more,
                 "}"});
  }

  std::string Api(const std::string& kind, const std::string& spec) {
    return Join({"{apiVersion: gateway.networking.k8s.io/v1, kind: ", kind, ", ", Metadata(),
                 ", spec: {", spec, "}}"});
  }

  std::string Octopus(const std::string& kind, const std::string& spec) {
    return Join({"{apiVersion: gateway.octopus.io/v1alpha1, kind: ", kind, ", ", Metadata(),
                 ", spec: {", spec, "}}"});
  }

  std::string Guards() {
    return Join({Pick({"", ", authProvider: a", ", authProvider: b"}),
                 Pick({"", ", rateLimit: {requests: 1, windowSeconds: 1}",
                       ", rateLimit: {requests: 2, windowSeconds: 1}"})});
  }

  std::string OctopusRoute() {
    constexpr const char* kConvention =
        ", convention: {baseDomain: test, layout: [service, namespace], backendStrategy: "
        "EndpointSlice, "
        "scriptRef: {namespace: two, name: a, key: none}}";
    return Octopus("OctopusRoute",
                   Join({"path: ", Pick({"/x", "'/*'", "bad"}), ", upstream: ", Name(),
                         ", priority: ", Pick({"0", "0", "1", "-1"}), ", parentRefs: [",
                         Pick({"", "", "a", "a, b"}), "]", Guards(),
                         Pick({"", "", ", methods: [GET]", ", skipAuth: true", kConvention})}));
  }

  std::string Settings() {
    return Join(
        {"{",
         Pick({"", "rateLimit: {requests: 1}, ", "rateLimit: {window: 1s}, ",
               "rateLimit: {requests: 2, window: 2s}, "}),
         Pick({"", "", "apiKey: {keys: [{name: a, keyRef: {name: a, key: tls.crt}}]}, ",
               "apiKey: {keys: [{name: a, keyRef: {namespace: two, name: b, key: tls.crt}}]}, "}),
         Pick({"", "balancing: {algorithm: random}, ", "clients: {proxyProtocolFrom: [10.0.0.1]}, ",
               "clients: {trustedProxies: [10.0.0.2]}, "}),
         Pick({"", "", "disable: [rateLimit]", "timeouts: {idle: 1s}"}), "}"});
  }

  std::string TrafficPolicy() {
    return Join({"{apiVersion: cuttle.dev/v1alpha1, kind: TrafficPolicy, ", Metadata(),
                 ", spec: {targetRefs: [{name: ", Name(), ", kind: ",
                 Pick({"Gateway", "Gateway", "Gateway, sectionName: p", "ListenerSet", "HTTPRoute",
                       "OctopusRoute", "TCPRoute", "Ingress"}),
                 "}], defaults: ", Settings(), OneIn(3) ? ", overrides: " + Settings() : "", "}}"});
  }

  std::string Listener(const std::string& name) {
    const std::string protocol = Pick({"HTTP", "HTTP", "HTTP", "HTTPS", "HTTPS", "TLS", "TCP"});
    std::string text = Join({"{name: ", name, ", protocol: ", protocol,
                             ", port: ", name == "p" ? Pick({"1", "2", "3"}) : Pick({"4", "5"})});
    if (protocol != "TCP") text += Pick({"", ", hostname: a.test", ", hostname: '*.test'"});
    if (protocol == "TLS" && OneIn(2)) {
      text += ", tls: {mode: Passthrough}";
    } else if (protocol == "HTTPS" || protocol == "TLS") {
      text += Join({", tls: {certificateRefs: [{", Ref(), "}]}"});
    }
    return Join({text, ", allowedRoutes: {namespaces: ", Allowed(), "}}"});
  }

  std::string Allowed() {
    return Pick(
        {"{from: All}", "{from: Same}", "{from: Selector, selector: {matchLabels: {team: a}}}"});
  }

  std::string Gateway() {
    constexpr const char* kFrontendTls =
        ", tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "
        "'', kind: ConfigMap, name: a}]}}}}";
    return Api(
        "Gateway",
        Join({"gatewayClassName: ", OneIn(8) ? "other" : "octopus", ", listeners: [", Listener("p"),
              ", ", Listener("q"), "], allowedListeners: {namespaces: ", Allowed(), "}",
              Pick({"", "", "", ", tls: {backend: {clientCertificateRef: {name: a}}}",
                    kFrontendTls})}));
  }

  std::string Route() {
    const std::string kind = Pick({"HTTPRoute", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute"});
    std::string spec = Join({"parentRefs: [{", Ref(), Pick({"", "", ", sectionName: p"}),
                             "}, {kind: ListenerSet, ", Ref(), "}], "});
    if (kind == "TLSRoute" || (kind != "TCPRoute" && !OneIn(4))) {
      spec += Join({"hostnames: [", Pick({"a.test", "b.test", "a.test, b.test"}), "], "});
    }
    constexpr const char* kExtension =
        "filters: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, "
        "name: a}}], ";
    const std::string matches =
        kind == "HTTPRoute"
            ? Pick({"", kExtension, "matches: [{path: {value: /x}}], ",
                    "matches: [{path: {type: RegularExpression, value: '('}}, {method: GET}], "})
            : "";
    return Api(kind,
               Join({spec, "rules: [{", matches, "backendRefs: [{port: 80, ", Ref(), "}]}]"}));
  }

  std::string IngressAnnotation() {
    return "nginx.ingress.kubernetes.io/" +
           Pick({"canary: 'true'", "server-alias: 'b.test, c.test'", "from-to-www-redirect: 'true'",
                 "use-regex: 'true'", "ssl-passthrough: 'true'", "app-root: /x",
                 "auth-tls-secret: one/a", "server-snippet: 'location /s { return 204; }'",
                 "affinity: cookie", "default-backend: b", "limit-rps: '1'",
                 "ssl-redirect: 'false'"});
  }

  std::string IngressRule() {
    return Join({"{host: ", Pick({"a.test", "a.test", "b.test", "www.a.test", "'*.test'", "''"}),
                 ", http: {paths: [{path: ", Pick({"/", "/x", "/x/"}),
                 ", pathType: ", Pick({"Prefix", "Prefix", "Exact"}),
                 ", backend: {service: {name: ", Name(), ", port: {name: p}}}}]}}"});
  }

  std::string Ingress() {
    const std::string rules = OneIn(6)
                                  ? "defaultBackend: {service: {name: a, port: {number: 80}}}"
                                  : Join({"rules: [", IngressRule(), ", ", IngressRule(), "]"});
    return Join(
        {"{apiVersion: networking.k8s.io/v1, kind: Ingress, ",
         Metadata(Join({", annotations: {", IngressAnnotation(), "}"})), ", spec: {",
         Pick({"ingressClassName: cuttle, ", "ingressClassName: cuttle, ", "",
               "ingressClassName: other, "}),
         Pick({"", "tls: [{hosts: [a.test], secretName: a}], ", "tls: [{secretName: b}], "}), rules,
         "}}"});
  }

  std::mt19937 random_;
};

class Rebuild : public ::testing::TestWithParam<unsigned> {};

TEST_P(Rebuild, GivesWhatAnyOrderOfEventsDoes) {
  Generator generator(GetParam());
  const translate::Options options{
      .terminate_tls = true, .allow_external_names = true, .dedicated_gateways = true};
  TestCluster incremental(options);
  std::map<std::pair<Origin, model::ObjectKey>, model::ObjectPtr> objects;
  std::string config = generator.Config();
  incremental.Configure(config);

  for (int event = 1; event <= 400; ++event) {
    if (generator.OneIn(25)) {
      config = generator.Config();
      incremental.Configure(config);
    } else if (!objects.empty() && generator.OneIn(6)) {
      const auto victim =
          std::next(objects.begin(), static_cast<int>(generator.Below(objects.size())));
      incremental.Delete(victim->first.second, victim->first.first);
      objects.erase(victim);
    } else {
      const Origin origin = generator.OneIn(10) ? Origin::kFile : Origin::kCluster;
      const model::ObjectPtr object = ParseObjects(generator.Object(), origin).at(0);
      objects[{origin, object->key}] = object;
      incremental.Put(object);
    }
    // Batches vary in size, and some run while Secrets are still being fetched.
    if (generator.OneIn(2)) incremental.Step();
    if (!generator.OneIn(8)) continue;

    incremental.Settle();
    TestCluster fresh(options);
    for (const auto& [key, object] : objects) fresh.Put(object);
    fresh.Configure(config);
    fresh.Settle();
    ASSERT_EQ(incremental.Resources(), fresh.Resources()) << "after event " << event;
    ASSERT_EQ(incremental.Statuses(), fresh.Statuses()) << "after event " << event;
    ASSERT_EQ(incremental.watched(), fresh.watched()) << "after event " << event;
  }

  for (const auto& [key, object] : objects) incremental.Delete(key.second, key.first);
  incremental.Configure("{}");
  incremental.Settle();
  EXPECT_TRUE(incremental.state().empty());
  EXPECT_TRUE(incremental.watched().empty());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Rebuild, ::testing::Range(0U, 25U));

}  // namespace
}  // namespace cuttle::store
