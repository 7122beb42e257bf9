package controller

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
)

// These scenarios need Cuttle's own CRDs, which the first one installs.
func TestGuards(t *testing.T) {
	t.Parallel()
	cluster, run := startScenarios(t)
	cluster.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "httproutes", "backendtlspolicies", "referencegrants")
	cluster.Apply(h.GatewayClassYAML)
	run(t, false, routeWaitsForAPolicyWhoseCRDIsNew)
	t.Run("together", func(t *testing.T) {
		run(t, true,
			lostSecretIsReportedAndThenClosesItsGuard,
			lostRightToListPoliciesIsReportedAndHoldsNewRoutes,
			newRouteWaitsForAnEarlierTrafficPolicy,
			newRouteWaitsForAnEarlierOctopusPolicy,
			newRouteWaitsForAnEarlierOctopusGateway,
			newRouteWaitsForAnEarlierBackendTLSPolicy,
			newRouteWaitsForAnEarlierEditOfItsGateway,
			newRouteWaitsForThePolicyOfAGatewayElsewhere,
			widerRouteWaitsForAnEarlierPolicy,
			newListenerWaitsForAnEarlierPolicy,
			firstSnapshotWaitsForAPolicyThatItsListMissed,
			firstSnapshotWaitsForADeletionThatItsListMissed,
			policyOutlastsARouteThatWasDeletedFirst,
			policyOutlastsARouteThatWasMovedFirst,
			policyOutlastsAGatewayThatWasDeletedFirst,
			routeThatCameAndWentIsNotServedAfterItsPolicy,
			movedPolicyWaitsForTheOneThatReplacesIt,
			newRouteListsNoRoutes,
			brokenRuleRefusesNoRewriteToAnotherTenantsBackend,
			routeOfAManifestFileWaitsForAnEarlierPolicy,
			routeOfTheConfigFileWaitsForAnEarlierPolicy,
		)
	})
}

func custom(group, kind, name, spec string) string {
	return strings.Replace(h.ObjectYAML(kind, name, spec), "gateway.networking.k8s.io/v1", group+"/v1alpha1", 1)
}

// denyAll returns a TrafficPolicy under which its target answers 403 to every client of these tests.
func denyAll(name, kind, target string) string {
	return custom("cuttle.dev", "TrafficPolicy", name, fmt.Sprintf(
		"targetRefs: [{kind: %s, name: %s}], defaults: {ipRules: {allow: [192.0.2.0/24]}}", kind, target))
}

// stallWatches lets the watches of a kind open, and keeps their events back until resume is called.
func (s *scene) stallWatches(plural string) (intercept interceptor, resume func()) {
	resumed := make(chan struct{})
	resume = sync.OnceFunc(func() { close(resumed) })
	s.Cleanup(resume)
	return on("/"+plural+"?watch", func(w http.ResponseWriter, r *http.Request) {
		s.front.upstream.ServeHTTP(stalledWriter{w, resumed}, r)
	}), resume
}

type stalledWriter struct {
	http.ResponseWriter
	resumed <-chan struct{}
}

func (w stalledWriter) Write(data []byte) (int, error) {
	<-w.resumed
	return w.ResponseWriter.Write(data)
}

func (w stalledWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// startWithKeys starts an agent whose config has the provider "keys".
func (s *scene) startWithKeys(keys ...string) *h.Server {
	providers := h.WriteFile(s, s.TempDir(), "keys.yaml", "auth_providers: {keys: {type: api_key, keys: [{key: a-key, name: a}]}}")
	return h.StartAgent(s, append(s.args(keys...), "-c", providers)...)
}

func (s *scene) awaitProblem(agent *h.Server, parts ...string) {
	s.Helper()
	h.Eventually(s, func() error {
		status := h.Try(s, "", h.AgentBinary(), "status", "--inspect", agent.Inspect).Stdout
		return check(holdsAll(strings.Join(strings.Fields(status), " "), parts), "the status lacks %q:\n%s", parts, status)
	})
}

// wantHeld applies a change to a route, and checks that the agent has seen it and does not serve
// /new. A watch keeps the order, so the agent has seen it once it has seen "app" deleted.
func (s *scene) wantHeld(change string) {
	s.Helper()
	s.Apply(change)
	s.Delete(s.route("app"))
	h.Await(s, h.HasStatus(404), s.url+"/app")
	h.Get(s, s.url+"/new").Want(404)
}

// wantGuarded checks that the first answer other than 404 is a guard's.
func (s *scene) wantGuarded(url string, status int) {
	s.Helper()
	var got int
	h.Eventually(s, func() error {
		got = h.Get(s, url).Status
		return check(got != 404, "%s is not served", url)
	})
	h.Equal(s, "the first answer", got, status)
}

// guardComesFirst creates a guard that the agent's watch is slow to bring, and then serves /new.
func (s *scene) guardComesFirst(plural, guard, change string, status int) {
	s.serveApp()
	stall, resume := s.stallWatches(plural)
	s.front.set(stall)
	agent := s.startWithKeys()
	s.Apply(guard)
	s.wantHeld(change)
	s.awaitProblem(agent, "RoutesHeld", plural)
	resume()
	s.wantGuarded(s.url+"/new", status)
}

func newRouteWaitsForAnEarlierTrafficPolicy(s *scene) {
	s.guardComesFirst("trafficpolicies", denyAll(s.in("guard"), "HTTPRoute", "new"), s.route("new"), 403)
}

func newRouteWaitsForAnEarlierOctopusPolicy(s *scene) {
	s.guardComesFirst("octopuspolicies", custom("gateway.octopus.io", "OctopusPolicy", s.in("guard"),
		"targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: new}, authProvider: keys"), s.route("new"), 401)
}

func newRouteWaitsForAnEarlierOctopusGateway(s *scene) {
	s.guardComesFirst("octopusgateways", custom("gateway.octopus.io", "OctopusGateway", s.in("guard"),
		"defaultPolicy: {authProvider: keys}"), s.route("new"), 401)
}

// The backend speaks no TLS, so only a request that ignores the policy succeeds.
func newRouteWaitsForAnEarlierBackendTLSPolicy(s *scene) {
	s.guardComesFirst("backendtlspolicies", h.ObjectYAML("BackendTLSPolicy", s.in("guard"),
		`targetRefs: [{group: "", kind: Service, name: blue}], validation: {hostname: a.example, wellKnownCACertificates: System}`),
		s.route("new"), 502)
}

func newRouteWaitsForAnEarlierEditOfItsGateway(s *scene) {
	s.serveApp()
	stall, resume := s.stallWatches("gateways")
	s.front.set(stall)
	agent := s.startAgent()
	s.Apply(h.GatewayYAML(s.in("edge"), fmt.Sprintf("{name: http, protocol: HTTP, port: %d, allowedRoutes: {kinds: [{kind: GRPCRoute}]}}", s.port)))
	s.wantHeld(s.route("new"))
	s.awaitProblem(agent, "RoutesHeld", "gateways")
	resume()
	s.awaitCondition("httproute/new", ".parents[0]", "Accepted", "False NotAllowedByListeners")
}

func widerRouteWaitsForAnEarlierPolicy(s *scene) {
	s.Apply(s.route("old"))
	s.guardComesFirst("trafficpolicies", denyAll(s.in("guard"), "HTTPRoute", "old"), h.HTTPRouteYAML(s.in("old"), "edge", "/new", "blue"), 403)
}

func newRouteWaitsForThePolicyOfAGatewayElsewhere(s *scene) {
	infra := s.newNamespace()
	route := func(name string) string {
		return h.HTTPRouteYAML(s.in(name), "edge, namespace: "+infra, "/"+name, "blue")
	}
	s.Apply(s.service("blue") + route("app") + h.GatewayYAML(infra+"/edge",
		fmt.Sprintf("{name: http, protocol: HTTP, port: %d, allowedRoutes: {namespaces: {from: All}}}", s.port)))
	stall, resume := s.stallWatches("trafficpolicies")
	s.front.set(stall)
	s.startAgent(fmt.Sprintf("watch_namespaces: [%s, %s]", s.ns, infra))
	s.Apply(denyAll(infra+"/guard", "Gateway", "edge"))
	s.wantHeld(route("new"))
	resume()
	s.wantGuarded(s.url+"/new", 403)
}

func newListenerWaitsForAnEarlierPolicy(s *scene) {
	markerPort := h.NewPort()
	marker := h.GatewayYAML(s.in("marker"), h.HTTPListener(markerPort))
	listener := func(kind string) string {
		return h.GatewayYAML(s.in("edge"), fmt.Sprintf("{name: http, protocol: HTTP, port: %d, allowedRoutes: {kinds: [{kind: %s}]}}", s.port, kind))
	}
	s.Apply(marker + listener("GRPCRoute") + s.service("blue") + s.route("new"))
	stall, resume := s.stallWatches("trafficpolicies")
	s.front.set(stall)
	s.startAgent()

	s.Apply(denyAll(s.in("guard"), "HTTPRoute", "new") + listener("HTTPRoute"))
	s.Delete(marker)
	h.Eventually(s, func() error { return h.Refuses(h.Local(markerPort)) })
	h.Get(s, s.url+"/new").Want(404)
	resume()
	s.wantGuarded(s.url+"/new", 403)
}

func firstSnapshotWaitsForAPolicyThatItsListMissed(s *scene) {
	s.serveApp()
	stall, resume := s.stallWatches("trafficpolicies")
	s.front.set(func(w http.ResponseWriter, r *http.Request) bool {
		return stall(w, r) || on(routeLists, fail(503))(w, r)
	})
	agent := h.LaunchAgent(s, s.args()...)
	s.front.await(1, "/trafficpolicies?watch")
	s.Apply(denyAll(s.in("guard"), "HTTPRoute", "new") + s.route("new"))

	s.front.set(stall)
	// The first list, the check that finds the watch behind, and its repetition.
	s.front.await(3, "/trafficpolicies?limit")
	h.Equal(s, "readiness", agent.Probe("/readyz"), 503)
	resume()
	agent.AwaitProbe("/readyz", 200)
	h.Get(s, s.url+"/new").Want(403)
}

func firstSnapshotWaitsForADeletionThatItsListMissed(s *scene) {
	guard := denyAll(s.in("guard"), "HTTPRoute", "app")
	s.Apply(guard)
	s.serveApp()
	stall, resume := s.stallWatches("httproutes")
	s.front.set(func(w http.ResponseWriter, r *http.Request) bool {
		return stall(w, r) || on("/trafficpolicies?limit", fail(503))(w, r)
	})
	agent := h.LaunchAgent(s, s.args()...)
	s.front.await(1, routeWatches)
	s.Delete(s.route("app") + guard)

	s.front.set(stall)
	s.awaitHeld(agent, "httproutes")
	h.Equal(s, "readiness", agent.Probe("/readyz"), 503)
	resume()
	agent.AwaitProbe("/readyz", 200)
	h.Get(s, s.url+"/app").Want(404)
}

// awaitHeld waits until the agent says that it waits for a kind, and fails if /app or /new
// reaches the backend meanwhile.
func (s *scene) awaitHeld(agent *h.Server, plural string) {
	s.Helper()
	client := h.NewClient(s, h.ClientOptions{})
	h.Eventually(s, func() error {
		held := strings.Contains(agent.Output(), "wait until all "+plural+" are known")
		for _, path := range []string{"/app", "/new"} {
			if response, err := client.Try("GET", s.url+path, ""); err == nil && response.Status == 200 {
				s.Fatalf("%s is served without its policy", path)
			}
		}
		return check(held, "nothing waits for %s", plural)
	})
}

// guardApp serves /app behind a policy, which it returns, while the watch of a kind is stalled.
func (s *scene) guardApp(plural string) (guard string, agent *h.Server, resume func()) {
	guard = denyAll(s.in("guard"), "HTTPRoute", "app")
	s.Apply(guard)
	s.serveApp()
	// A write of status would put the stalled watch behind, and a deletion must be noticed without that.
	stall, resume := s.stallWatches(plural)
	s.front.set(func(w http.ResponseWriter, r *http.Request) bool { return stall(w, r) || on("PATCH ", fail(503))(w, r) })
	agent = s.startWithKeys()
	h.Get(s, s.url+"/app").Want(403)
	return guard, agent, resume
}

func policyOutlastsARouteThatWasDeletedFirst(s *scene) {
	guard, agent, resume := s.guardApp("httproutes")
	s.Delete(s.route("app") + guard)
	s.awaitHeld(agent, "httproutes")
	s.awaitProblem(agent, "RoutesHeld", "httproutes")
	resume()
	h.Await(s, h.HasStatus(404), s.url+"/app")

	// The policy does go in the end.
	s.Apply(s.route("app"))
	s.awaitServed("app")
}

func policyOutlastsARouteThatWasMovedFirst(s *scene) {
	guard, agent, resume := s.guardApp("httproutes")
	s.Apply(h.HTTPRouteYAML(s.in("app"), "edge", "/moved", "blue"))
	s.Delete(guard)
	s.awaitHeld(agent, "httproutes")
	load := h.StartLoad(s, 1, func() error {
		return check(h.Get(s, s.url+"/app").Status != 200, "/app is served without its policy")
	})
	resume()
	s.awaitServed("moved")
	load.Stop()
}

func policyOutlastsAGatewayThatWasDeletedFirst(s *scene) {
	guard, agent, resume := s.guardApp("gateways")
	s.Delete(h.GatewayYAML(s.in("edge")) + guard)
	s.awaitHeld(agent, "gateways")
	resume()
	h.Eventually(s, func() error { return h.Refuses(h.Local(s.port)) })
}

func routeThatCameAndWentIsNotServedAfterItsPolicy(s *scene) {
	// The watch of routes brings one event when it is told to, and no more.
	event := make(chan string, 1)
	guard := denyAll(s.in("guard"), "HTTPRoute", "new}, {kind: HTTPRoute, name: marker")
	s.Apply(guard + h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + s.service("blue") + s.route("marker"))
	s.front.set(func(w http.ResponseWriter, r *http.Request) bool {
		return on("PATCH ", fail(503))(w, r) || on(routeWatches, func(w http.ResponseWriter, r *http.Request) {
			select {
			case line := <-event:
				io.WriteString(w, line)
				h.Flush(w)
				<-r.Context().Done()
			case <-r.Context().Done():
			}
		})(w, r)
	})
	agent := s.startAgent()
	s.Apply(s.route("new"))
	added := strings.TrimSpace(s.Kubectl("get", "--raw", "/apis/gateway.networking.k8s.io/v1/namespaces/"+s.ns+"/httproutes/new"))
	s.Delete(s.route("new") + guard)
	s.awaitServed("marker")

	event <- `{"type":"ADDED","object":` + added + "}\n"
	s.awaitHeld(agent, "httproutes")
}

func movedPolicyWaitsForTheOneThatReplacesIt(s *scene) {
	s.Apply(s.route("other"))
	_, agent, resume := s.guardApp("octopuspolicies")
	s.Apply(custom("gateway.octopus.io", "OctopusPolicy", s.in("keys"),
		"targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: app}, authProvider: keys") +
		denyAll(s.in("guard"), "HTTPRoute", "other"))
	s.awaitHeld(agent, "octopuspolicies")
	resume()
	h.Await(s, h.HasStatus(403), s.url+"/other")
	h.Get(s, s.url+"/app").Want(401)
}

func newRouteListsNoRoutes(s *scene) {
	s.startAgent()
	s.serveApp()
	s.awaitServed("app")
	lists := len(s.front.seen("routes?limit"))
	s.Apply(s.route("new"))
	s.awaitServed("new")
	h.Equal(s, "lists of routes", len(s.front.seen("routes?limit")), lists)
}

func routeOfAManifestFileWaitsForAnEarlierPolicy(s *scene) {
	s.Apply(h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + s.service("blue"))
	dir := s.TempDir()
	h.WriteFile(s, dir, "old.yaml", s.route("old"))
	stall, resume := s.stallWatches("trafficpolicies")
	s.front.set(stall)
	agent := h.StartAgent(s, append(s.args(), "--manifests", dir)...)
	s.awaitServed("old")

	s.Apply(denyAll(s.in("guard"), "HTTPRoute", "new"))
	h.WriteFile(s, dir, "new.yaml", s.route("new"))
	s.awaitHeld(agent, "trafficpolicies")
	// What opens nothing is still reloaded.
	h.WriteFile(s, dir, "old.yaml", "# no more")
	h.Await(s, h.HasStatus(404), s.url+"/old")
	resume()
	s.wantGuarded(s.url+"/new", 403)
}

func routeOfTheConfigFileWaitsForAnEarlierPolicy(s *scene) {
	s.Apply(h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)))
	dir := s.TempDir()
	config := fmt.Sprintf("gateway: {listen: '%s'}\nupstreams: [{name: blue, instances: [{host: %s, port: %d}]}]\n",
		h.Local(s.port), h.PodIP, h.PortOf(h.NewBackend(s, "blue").Addr))
	h.WriteFile(s, dir, "routes.yaml", config)
	stall, resume := s.stallWatches("trafficpolicies")
	s.front.set(stall)
	agent := h.StartAgent(s, append(s.args("trusted_namespaces: ["+s.ns+"]"), "-c", dir)...)

	s.Apply(denyAll(s.in("guard"), "Gateway", "edge"))
	h.WriteFile(s, dir, "routes.yaml", config+"routes: [{path: /new, upstream: blue}]")
	s.awaitHeld(agent, "trafficpolicies")
	resume()
	s.wantGuarded(s.url+"/new", 403)
}

func routeWaitsForAPolicyWhoseCRDIsNew(s *scene) {
	s.serveApp()
	s.startAgent()
	s.front.set(on("/trafficpolicies?", fail(503)))
	s.Apply(h.Run(s, h.AgentBinary(), "crd"))
	s.Kubectl("wait", "crd", "--all", "--for", "condition=Established", "--timeout", h.Patience.String())
	s.Apply(denyAll(s.in("guard"), "HTTPRoute", "new"))
	s.wantHeld(s.route("new"))
	s.front.set(nil)
	s.wantGuarded(s.url+"/new", 403)
}

func lostRightToListPoliciesIsReportedAndHoldsNewRoutes(s *scene) {
	s.serveApp()
	agent := s.startAgent()
	s.front.set(on("/trafficpolicies?", fail(403)))
	s.front.cut()
	s.awaitProblem(agent, "WatchRefused", "trafficpolicies")
	s.wantHeld(s.route("new"))
	s.front.set(nil)
	s.awaitServed("new")
	s.awaitProblem(agent, "No problems")
}

// The minute of grace is the subject here, and passes while the other scenarios run.
func lostSecretIsReportedAndThenClosesItsGuard(s *scene) {
	ca, secure := h.NewCA(s), h.NewPort()
	secret := func(key string) string {
		return ca.Issue("a.example").SecretYAML(s.in("both")) + "  api-key: " + encode(key) + "\n"
	}
	s.Apply(secret("the-old-key") + s.service("blue") + s.route("app") +
		h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port), httpsListener("a", secure, "both")) +
		custom("cuttle.dev", "TrafficPolicy", s.in("guard"),
			"targetRefs: [{kind: HTTPRoute, name: app}], defaults: {apiKey: {keys: [{name: a, keyRef: {name: both, key: api-key}}]}}"))
	agent := s.startAgent()
	h.Await(s, h.ServedBy("blue"), s.url+"/app", "X-API-Key: the-old-key")
	s.front.await(1, "/secrets?watch")

	s.front.set(on("/secrets/both", fail(403)))
	reads := len(s.front.seen("/secrets/both"))
	s.Apply(secret("the-new-key"))
	s.awaitProblem(agent, "Secret "+s.in("both"), "Unreadable", "close after 60 s")
	h.Get(s, s.url+"/app", "X-API-Key: the-old-key").Want(200)

	// It asks every 5 s. Each of these waits is well within the tests' patience.
	for n := range 13 {
		s.front.await(reads+n+1, "/secrets/both")
	}
	h.Await(s, h.HasStatus(500), s.url+"/app", "X-API-Key: the-old-key")
	s.awaitProblem(agent, "Unreadable", "are closed")
	h.Must(s, s.handshake(ca, "a", secure))

	s.front.set(nil)
	h.Await(s, h.ServedBy("blue"), s.url+"/app", "X-API-Key: the-new-key")
	// Another worker may still have the closed route.
	h.Await(s, func(r *h.Response, err error) error {
		if err == nil && r.Status == 200 {
			s.Fatal("the old key is accepted")
		}
		return h.HasStatus(401)(r, err)
	}, s.url+"/app", "X-API-Key: the-old-key")
}

func brokenRuleRefusesNoRewriteToAnotherTenantsBackend(s *scene) {
	other, admin := s.newNamespace(), s.newNamespace()
	route := func(ns, name, fields string) string {
		return h.ObjectYAML("HTTPRoute", ns+"/"+name, fmt.Sprintf(
			"parentRefs: [{name: edge, namespace: %s}], rules: [{matches: [{path: {value: /%s}}], %s}]", s.ns, name, fields))
	}
	const (
		blue   = "backendRefs: [{name: blue, port: 80}]"
		strip  = "filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}], "
		absent = "backendRefs: [{name: absent, port: 80}]"
		broken = "filters: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: absent}}], "
	)
	s.Apply(h.GatewayYAML(s.in("edge"), fmt.Sprintf("{name: http, protocol: HTTP, port: %d, allowedRoutes: {namespaces: {from: All}}}", s.port)) +
		s.service("blue") + h.ServiceYAML(other+"/blue", h.NewBackend(s, "other").Addr) +
		h.ObjectYAML("ReferenceGrant", s.in("other"), fmt.Sprintf(
			`from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: %s}], to: [{group: "", kind: Service}]`, other)) +
		route(s.ns, "v1", strip+blue) +
		h.ObjectYAML("ReferenceGrant", other+"/admin", fmt.Sprintf(
			`from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: %s}], to: [{group: "", kind: Service}]`, admin)) +
		route(admin, "v2", strip+"backendRefs: [{name: blue, port: 80, namespace: "+other+"}]") +
		route(other, "failed", broken+blue) + route(other, "unresolved", broken+absent) + route(other, "blocked", "") +
		route(other, "granted", broken+"backendRefs: [{name: blue, port: 80, namespace: "+s.ns+"}]") +
		route(s.ns, "own", "") + route(admin, "forbidden", ""))
	s.startAgent(fmt.Sprintf("watch_namespaces: [%s, %s, %s]", s.ns, other, admin), "trusted_namespaces: ["+admin+"]")
	s.awaitServed("v1")
	for path, status := range map[string]int{
		"/failed": 200, "/unresolved": 200, "/blocked": 200,
		// A mistake opens no guard of the same backend, and the tenant's own and the administrator's blocks hold.
		"/granted": 400, "/own": 400, "/forbidden": 400,
	} {
		h.Await(s, h.HasStatus(500), s.url+path)
		if got := h.Get(s, s.url+"/v1"+path).Status; got != status {
			s.Errorf("/v1%s got %d, want %d", path, got, status)
		}
	}
	// A misspelt name may have meant the tenant's own Service, whoever rewrites to that.
	h.Await(s, h.ServedBy("other"), s.url+"/v2/open")
	h.Get(s, s.url+"/v2/unresolved").Want(400)
}
