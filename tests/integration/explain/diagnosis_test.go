package explain

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	h "cuttle.dev/tests/harness"
)

func TestAHostnameOutsideItsListener(t *testing.T) {
	s := newSite(t, "hostname: '*.example.com'").start(route("shop", "hostnames: [shop.example.org], rules: [{"+toWeb+"}]"))
	h.Get(t, s.url, "Host: shop.example.org").Want(404)
	s.diagnoses(s.at("shop.example.org", "/"), "404 no_route", "accepts the host shop.example.org", "*.example.com",
		"HTTPRoute default/shop", "it is not attached (NoMatchingListenerHostname)")
	s.awaitStatus(1, "HTTPRoute default/shop", "Accepted=False", "NoMatchingListenerHostname", "0 routes")

	// The route's status stays as it is, and the explanation must not.
	s.write("app.yaml", route("shop", "hostnames: [cart.example.org], rules: [{"+toWeb+"}]"))
	h.Eventually(t, func() error {
		if text := s.explain(s.at("cart.example.org", "/")); !strings.Contains(text, "HTTPRoute default/shop") {
			return fmt.Errorf("the edited route is not named:\n%s", text)
		}
		return nil
	})
	s.write("app.yaml", route("shop", "hostnames: [shop.example.com], rules: [{"+toWeb+"}]"))
	s.awaitStatus(0, "Gateway default/edge", "1 route", "No problems")
}

func TestAMissingGrant(t *testing.T) {
	s := serve(t, route("shop/cart", "rules: [{backendRefs: [{name: web, namespace: default, port: 80}]}]"))
	h.Get(t, s.url).Want(500)
	s.diagnoses(s.url, "500 no_backend", "HTTPRoute shop/cart", "RefNotPermitted", "ReferenceGrant", "Service default/web")
	s.awaitStatus(1, "HTTPRoute shop/cart", "ResolvedRefs=False", "RefNotPermitted")
}

func TestAShadowedRoute(t *testing.T) {
	s := serve(t, h.HTTPRouteYAML("first", "edge", "/api", "web")+h.HTTPRouteYAML("second", "edge", "/api", "web"))
	s.diagnoses(s.url+"/api/orders", "Forwarded", "HTTPRoute default/first, rule 0", "Also fit, and lost",
		"HTTPRoute default/second, rule 0", "the winner comes first by namespace and name")
	s.awaitStatus(1, "HTTPRoute default/second", "Shadowed=True", "HTTPRoute default/first")
}

func TestNoReadyEndpoints(t *testing.T) {
	unready := strings.Replace(h.ServiceYAML("cart", h.NewAddr()), "ready: true", "ready: false", 1)
	s := serve(t, unready+h.HTTPRouteYAML("cart", "edge", "/", "cart"))
	h.Get(t, s.url).Want(503)
	s.diagnoses(s.url, "503 no_endpoint", "Service default/cart has no ready endpoints", "HTTPRoute default/cart")
	s.awaitStatus(1, "Service default/cart", "NoReadyEndpoints")
}

func TestARefusingPolicy(t *testing.T) {
	s := serve(t, h.HTTPRouteYAML("admin", "edge", "/admin", "web")+h.HTTPRouteYAML("api", "edge", "/api", "web")+
		policy("office", "HTTPRoute/admin", "defaults: {ipRules: {allow: [10.9.0.0/24], deny: [10.9.0.13]}}")+
		policy("login", "HTTPRoute/api", "defaults: {jwt: {secretRef: {name: absent, key: k}}}"))
	for from, status := range map[string]int{"127.0.0.1": 403, "10.9.0.13": 403, "10.9.0.7": 200} {
		h.NewClient(t, h.ClientOptions{From: from}).Get(s.url + "/admin").Want(status)
		want := "403 filter_reply: The IP rules of TrafficPolicy default/office refuse the client " + from
		if status == 200 {
			want = "Forwarded"
		}
		h.Contains(t, "the explanation", s.explain("--from", from, s.url+"/admin"), want)
	}
	s.diagnoses(s.url+"/admin", "unless it is refused by ip_rules (TrafficPolicy default/office)", "answers 403", "10.9.0.0/24")

	// One that cannot be honoured refuses everything.
	h.Get(t, s.url+"/api").Want(500)
	s.diagnoses(s.url+"/api", "500 failed_rule", "TrafficPolicy default/login", "Secret default/absent")
	s.awaitStatus(1, "TrafficPolicy default/login", "Secret default/absent")
}

func TestAStaleProxy(t *testing.T) {
	s := newSite(t, "")
	pair := h.StartPair(t, "--manifests", s.dir)
	s.Server = pair.Agent
	s.awaitStatus(0, "version 1 of 1")

	// A second proxy, which applies a version only when it is told to.
	own, err := tls.LoadX509KeyPair(filepath.Join(pair.TLSDir, "proxy.crt"), filepath.Join(pair.TLSDir, "proxy.key"))
	h.Must(t, err)
	channel, err := grpc.NewClient(pair.Discovery, grpc.WithTransportCredentials(
		credentials.NewTLS(&tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{own}})))
	h.Must(t, err)
	defer channel.Close()
	stream, err := channel.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/cuttle.v1.Discovery/Subscribe")
	h.Must(t, err)
	h.Must(t, stream.SendMsg(h.NewMessage(t, "ProxyMessage", `hello {name: "laggard"}`)))
	apply := func(version int) {
		update := h.NewMessage(t, "Update", "")
		h.Must(t, stream.RecvMsg(update))
		epoch := update.Get(update.Descriptor().Fields().ByName("epoch")).String()
		h.Must(t, stream.SendMsg(h.NewMessage(t, "ProxyMessage", fmt.Sprintf("ack {epoch: %q version: %d}", epoch, version))))
	}
	apply(1)

	s.write("app.yaml", h.HTTPRouteYAML("app", "edge", "/", "web"))
	s.awaitStatus(1, "version 2 of 2", "version 1 of 2", "1 problem", "Proxy laggard  Stale", "It serves version 1 and not 2")
	h.Contains(t, "the explanation", s.explain(s.url), "Forwarded", "Proxy laggard  Stale")

	apply(2)
	s.awaitStatus(0, "laggard")
	channel.Close()
	pair.Proxy.Stop()
	s.awaitStatus(1, "NoProxy")
}

func TestAnEndpointThatFailsItsHealthCheck(t *testing.T) {
	sick := h.Serve(t, "sick", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(500) })
	s := serve(t, h.ServiceYAML("sick", sick.Addr)+h.HTTPRouteYAML("app", "edge", "/", "sick")+
		policy("check", "HTTPRoute/app", "defaults: {healthCheck: {path: /healthz, interval: 1s, unhealthyThreshold: 1}}"))
	s.awaitStatus(1, "Service default/sick", "UnhealthyEndpoints", sick.Addr)
	h.Get(t, s.url).Want(503)
	h.Contains(t, "the explanation", s.explain(s.url), "503 no_endpoint", "0 of 1 endpoint healthy",
		sick.Addr+"  fails its health check on 1 proxy")
}

func TestCertificatesNearExpiryAndListenersThatAreNotServed(t *testing.T) {
	ca, taken, secure, broken := h.NewCA(t), h.Listen(t), h.NewPort(), h.NewPort()
	https := "{name: %s, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: %[1]s}]}}"
	s := serve(t, ca.Issue("a.test").SecretYAML("cert")+h.GatewayYAML("secure", fmt.Sprintf(https, "cert", secure)))
	s.awaitStatus(0, fmt.Sprint("HTTPS ", secure))
	soon := cuttle(t, "status", "--inspect", s.Inspect, "--expiry-days", "400", "-o", "json")
	h.Equal(t, "the exit code", soon.Code, 1)
	h.Contains(t, "the status", soon.Stdout, `"CertificateExpiring"`, `"a.test"`, `"not_after"`)

	s.write("app.yaml", ca.IssueWith(h.CertOptions{Names: []string{"a.test"}, Expired: true}).SecretYAML("cert")+
		h.GatewayYAML("secure", fmt.Sprintf(https, "cert", secure), fmt.Sprintf(https, "absent", broken), h.HTTPListener(h.PortOf(taken.Addr))))
	s.awaitStatus(1, "Secret default/cert", "CertificateExpired", "(listener absent)", "PortUnavailable")
	s.diagnoses(fmt.Sprint("https://a.test:", broken), "Not connected", "listener absent", "Secret default/absent")
	s.diagnoses(fmt.Sprint("http://a.test:", secure), "Not connected", "serves HTTPS")
	s.diagnoses("http://a.test", "Nothing listens on TCP port 80", fmt.Sprint(s.port))
	h.Contains(t, "the explanation", s.explain("http://"+taken.Addr), "No proxy can serve the listener")
}

func TestEachLoserAndEachNearMissHasItsReason(t *testing.T) {
	matching := func(name, hostnames, match string) string {
		return route(name, fmt.Sprintf("hostnames: [%s], rules: [{matches: [%s], %s}]", hostnames, match, toWeb))
	}
	const header, query = "headers: [{name: x-a, value: one}]", "queryParams: [{name: q, value: one}]"
	s := serve(t, matching("winner", "a.test", "{path: {value: /a/b}, method: GET, "+header+", "+query+"}")+
		matching("no-query", "a.test", "{path: {value: /a/b}, method: GET, "+header+"}")+
		matching("no-header", "a.test", "{path: {value: /a/b}, method: GET}")+
		matching("no-method", "a.test", "{path: {value: /a/b}}")+
		matching("shorter", "a.test", "{path: {value: /a}}")+
		matching("wildcard", "'*.test'", "{path: {type: Exact, value: /a/b}}")+
		matching("canary", "a.test", "{path: {value: /a}, method: PUT, headers: [{name: x-canary, value: 'true'}]}")+
		matching("elsewhere", "b.example", "{path: {value: /orders}}"))
	reasons := func(candidates []candidate) (all []string) {
		for _, one := range candidates {
			all = append(all, one.Route.Name+": "+strings.Join(one.Reasons, "; "))
		}
		return all
	}
	hit := parse(t, s.explain("-o", "json", "-H", "X-A: one", s.at("a.test", "/a/./b?q=one")))
	h.Equal(t, "the winner", hit.Winner.Route, source{"HTTPRoute", "default", "winner"})
	h.Equal(t, "the losers", reasons(hit.Losers), []string{
		"no-query: the winner matches more query parameters",
		"no-header: the winner matches more headers",
		"no-method: the winner also matches the method",
		"shorter: the winner's path is more specific",
		"wildcard: the winner's hostname, a.test, is more specific"})
	h.Equal(t, "the nearest", reasons(hit.Nearest), []string{`canary: it needs the method PUT; it needs the header x-canary = "true"`})

	miss := reasons(parse(t, s.explain("-o", "json", s.at("c.test", "/orders"))).Nearest)
	h.Equal(t, "the nearest to a miss", miss, []string{
		"elsewhere: it serves b.example there, and not c.test", "wildcard: the path /orders does not fit Exact /a/b"})
}

func TestEachValueNamesItsSource(t *testing.T) {
	s := serve(t, route("app", "rules: [{timeouts: {request: 9s}, "+toWeb+"}]")+
		policy("baseline", "Gateway/edge", `defaults: {retry: {attempts: 2}, rateLimit: {requests: 10, window: 1s}},
			overrides: {timeouts: {idle: 1m}}`)+
		policy("own", "HTTPRoute/app", `defaults: {timeouts: {idle: 5s, backendRequest: 3s}, rateLimit: {burst: 99},
			balancing: {algorithm: leastConnections}}`))
	e := parse(t, s.explain("-o", "json", s.url))
	values := slices.Concat(e.Values, e.Backends[0].Values, e.Filters[0].Values)
	baseline, own := source{"TrafficPolicy", "default", "baseline"}, source{"TrafficPolicy", "default", "own"}
	for _, want := range []value{
		{"timeouts.request", "9s", source{"HTTPRoute", "default", "app"}, false},
		{"timeouts.backendRequest", "3s", own, false},
		{"timeouts.idle", "1m", baseline, true},
		{"retry.attempts", "2", baseline, false},
		{"balancing.algorithm", "leastConnections", own, false},
		{"requests", "10", baseline, false},
		{"burst", "99", own, false},
	} {
		if !slices.Contains(values, want) {
			t.Errorf("%+v is not among %+v", want, values)
		}
	}
	h.Contains(t, "the text", s.explain(s.url), "imposed by TrafficPolicy default/baseline", "from HTTPRoute default/app")
}

func TestConnectionsAndRoutesOfTheConfigFile(t *testing.T) {
	tcp, passthrough, edge, backend := h.NewPort(), h.NewPort(), h.NewPort(), h.NewBackend(t, "static")
	s := serve(t, h.GatewayYAML("raw", fmt.Sprintf("{name: tcp, protocol: TCP, port: %d}", tcp),
		fmt.Sprintf("{name: tls, protocol: TLS, port: %d, tls: {mode: Passthrough}}", passthrough))+
		h.ObjectYAML("TCPRoute", "db", "parentRefs: [{name: raw}], rules: [{"+toWeb+"}]")+
		h.ObjectYAML("TLSRoute", "vault", "parentRefs: [{name: raw}], hostnames: [vault.test], rules: [{"+toWeb+"}]"))
	s.diagnoses(fmt.Sprint("tcp://any.test:", tcp), "Forwarded", "TCPRoute default/db", "Service default/web")
	s.diagnoses(fmt.Sprint("https://vault.test:", passthrough), "Forwarded", "TLSRoute default/vault")
	s.diagnoses(fmt.Sprint("tls://other.test:", passthrough), "Not connected", "it serves vault.test there")

	config := h.WriteFile(t, t.TempDir(), "cuttle.yaml", fmt.Sprintf(`gateway: {listen: "127.0.0.1:%d"}
upstreams: [{name: users, instances: [{id: one, host: %s, port: %d}]}]
routes: [{path: "/v1/users/:id", upstream: users, strip_prefix: /v1}]
`, edge, h.HostOf(backend.Addr), h.PortOf(backend.Addr)))
	h.Contains(t, "the explanation", h.Run(t, h.AgentBinary(), "explain", "-c", config, h.Local(edge)+"/v1/users/7"),
		"Forwarded", "/v1/users/:id", "GET /users/7", backend.Addr)
}

func TestARefusedEditIsAProblemUntilItIsRepaired(t *testing.T) {
	s, dir := newSite(t, ""), t.TempDir()
	s.write("app.yaml", h.HTTPRouteYAML("app", "edge", "/", "web"))
	s.Server = h.StartAgent(t, "--manifests", s.dir, "-c", h.WriteFile(t, dir, "cuttle.yaml", "gateway: {}"))
	s.write("app.yaml", "kind: [")
	h.WriteFile(t, dir, "cuttle.yaml", "gateway: [")
	s.awaitStatus(1, "app.yaml  Refused", "ConfigFile  Refused")
	h.Contains(t, "the explanation", s.explain(s.url), "Forwarded", "app.yaml  Refused")
	s.write("app.yaml", "")
	h.WriteFile(t, dir, "cuttle.yaml", "gateway: {}")
	s.awaitStatus(0)
}

func TestWhatIsNotKnownIsNotCalledCertain(t *testing.T) {
	ca, secure, edge := h.NewCA(t), h.NewPort(), h.NewPort()
	s := newSite(t, "")
	s.write("app.yaml", ca.Issue("a.test").SecretYAML("cert")+ca.ConfigMapYAML("clients")+h.HTTPRouteYAML("inner", "secure", "/", "web")+
		h.ObjectYAML("Gateway", "secure", fmt.Sprintf(`gatewayClassName: octopus,
			tls: {frontend: {default: {validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: clients}]}}}},
			listeners: [{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}}]`, secure))+
		route("bare", "rules: [{}]")+policy("ids", "HTTPRoute/bare", "defaults: {requestId: {}}"))
	s.Server = h.StartAgent(t, "--manifests", s.dir, "-c", h.WriteFile(t, t.TempDir(), "cuttle.yaml", fmt.Sprintf(`gateway: {listen: "127.0.0.1:%d"}
upstreams: [{name: named, instances: [{id: one, host: localhost, port: %d}], health_check: {type: tcp, interval: 1s, timeout: 1s, unhealthy_threshold: 1}}]
routes: [{path: /, upstream: named}]
`, edge, h.NewPort())))
	s.diagnoses(fmt.Sprint("https://a.test:", secure), "unless it is refused by the handshake")
	h.Get(t, s.url).Want(500)
	s.diagnoses(s.url, "500 no_backend")
	s.awaitStatus(1, "UnhealthyEndpoints")
	h.Contains(t, "the explanation", s.explain(h.Local(edge)), "It may fail", "0 of 1 endpoint healthy")
}
