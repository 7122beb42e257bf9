package controller

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	h "cuttle.dev/tests/harness"
)

const (
	routeLists   = "/httproutes?limit"
	routeWatches = "/httproutes?watch"
)

func kindsAreReadAsTheirCRDsComeAndGo(s *scene) {
	agent := s.startAgent()
	agent.AwaitOutput("doing without httproutes")

	const crd = "crd/httproutes.gateway.networking.k8s.io"
	serveV1 := func(served bool) {
		s.Kubectl("patch", crd, "--type", "json", "--field-manager", "kubectl", "--patch", fmt.Sprintf(
			`[{"op":"test","path":"/spec/versions/0/name","value":"v1"},{"op":"replace","path":"/spec/versions/0/served","value":%t}]`, served))
	}
	s.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "httproutes")
	s.Apply(h.GatewayClassYAML)
	s.serveApp()
	s.awaitServed("app")
	s.awaitAccepted("app")

	load := h.StartHTTPLoad(s, "POST", s.url+"/app", h.ClientOptions{})
	serveV1(false)
	agent.AwaitOutput("as gateway.networking.k8s.io/v1beta1")
	s.Apply(strings.Replace(s.route("older"), "/v1\n", "/v1beta1\n", 1))
	s.awaitServed("older")
	s.AwaitField("{.status.parents[0].parentRef.name}", "edge", "--namespace", s.ns, "httproutes.v1beta1.gateway.networking.k8s.io/older")
	load.Stop()

	s.Kubectl("delete", crd)
	h.Await(s, h.HasStatus(404), s.url+"/app")
	s.Kubectl("delete", "--namespace", s.ns, "gateway/edge")
}

func restartOfTheAPIServerFailsNoRequestAndLosesNoChange(s *scene) {
	s.serveApp()
	s.Apply(s.route("doomed"))
	h.StartAgent(s, "-c", s.config("leader_election: true"), "--kubeconfig", s.Kubeconfig)
	s.awaitServed("app", "doomed")

	load := h.StartHTTPLoad(s, "POST", s.url+"/app", h.ClientOptions{})
	s.Restart()
	s.Delete(s.route("doomed"))
	s.Apply(s.route("after"))
	s.awaitServed("after")
	h.Await(s, h.HasStatus(404), s.url+"/doomed")
	load.Stop()
	s.awaitAccepted("after")
}

func goneBringsAListThatFindsWhatWasDeleted(s *scene) {
	s.serveApp()
	s.startAgent()
	for name, gone := range map[string]http.HandlerFunc{"status": fail(410), "event": send("ERROR", statusJSON(410))} {
		s.Apply(s.route("old"))
		s.awaitServed("old")

		s.front.set(on("/httproutes?", fail(503)))
		s.front.cut()
		s.Delete(s.route("old"))
		s.Apply(s.route(name))
		lists := len(s.front.seen(routeLists))
		// No watch gets through, so only a list can tell of the changes. It comes in pages of one.
		s.front.set(func(w http.ResponseWriter, r *http.Request) bool {
			r.URL.RawQuery = strings.Replace(r.URL.RawQuery, "limit=500", "limit=1", 1)
			return on(routeWatches, gone)(w, r)
		})
		h.Await(s, h.HasStatus(404), s.url+"/old")
		s.awaitServed("app", name)
		s.front.await(lists+2, routeLists)
		s.front.set(nil)
	}
	s.front.await(2, routeLists, "continue=")
	// The server's cache can be behind what this agent, or the one before it, has served.
	h.Equal(s, "lists from the cache", len(s.front.seen(routeLists, "resourceVersion=0")), 0)
}

// bookmark answers a watch with that event alone, and with no line end after it.
func bookmark(version string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":%q}}}`, version)
	}
}

// catchUpTheCache writes a route. A list has etcd's version, and with an etcd that reports no progress
// the server's cache of routes reaches it only then. Until it does, an agent whose watch breaks finds
// the server behind it, and rightly lists again.
func (s *scene) catchUpTheCache() { s.Apply(s.route("early")) }

func watchResumesFromItsBookmark(s *scene) {
	s.startAgent()
	s.front.await(1, routeWatches, "allowWatchBookmarks=true")
	s.catchUpTheCache()
	version := s.Kubectl("create", "configmap", "later", "--namespace", s.ns, "--output", "jsonpath={.metadata.resourceVersion}")
	s.front.set(once(routeWatches, bookmark(version)))
	s.front.cut()
	s.front.await(1, routeWatches, "resourceVersion="+version)
	s.serveApp()
	s.awaitServed("app")
	h.Equal(s, "lists", s.front.wholeLists(), 1)
}

func serverThatComesBackBehindUsIsListedAgain(s *scene) {
	// To the agent, the server is then one whose etcd was restored from an old backup.
	const ahead = "999999999"
	s.startAgent()
	s.front.await(1, routeWatches)
	s.front.set(once(routeWatches, bookmark(ahead)))
	s.front.cut()
	s.front.await(1, routeWatches, "resourceVersion="+ahead)
	s.serveApp()
	s.front.set(once(routeWatches, fail(503)))
	s.front.cut()
	s.awaitServed("app")
}

func gatewayTimeoutIsRetriedWithoutAList(s *scene) {
	caughtUp := make(chan struct{})
	s.front.set(once(routeWatches, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-caughtUp:
			fail(504)(w, r)
		case <-r.Context().Done():
		}
	}))
	s.startAgent()
	s.front.await(1, routeWatches)
	s.catchUpTheCache()
	close(caughtUp)
	s.front.await(2, routeWatches)
	h.Equal(s, "lists", s.front.wholeLists(), 1)
}

func retryAfterIsHonoured(s *scene) {
	s.front.set(once(routeLists, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3")
		fail(429)(w, r)
	}))
	s.startAgent()
	lists := s.front.await(2, routeLists)
	if gap := lists[1].at.Sub(lists[0].at); gap < 3*time.Second {
		s.Errorf("asked again after %v, want 3s at least", gap)
	}
}

func silentWatchIsReplaced(s *scene) {
	s.front.set(once(routeWatches, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(200)
		h.Flush(w)
		<-r.Context().Done()
	}))
	agent := s.startAgent()
	s.front.await(1, routeWatches)
	s.serveApp()
	age := func() float64 { return agent.Metric("cuttle_kubernetes_last_contact_age_seconds", `"HTTPRoute"`) }
	h.Eventually(s, func() error { return check(age() > 15, "the age has not risen") })
	s.awaitServed("app")
	h.Eventually(s, func() error { return check(age() < 15, "the age has not fallen") })
}

func errorsAreNeverTakenForAbsence(s *scene) {
	s.serveApp()
	s.startAgent()
	s.awaitServed("app")
	client := h.NewClient(s, h.ClientOptions{})
	load := h.StartLoad(s, 1, func() error {
		defer time.Sleep(5 * time.Millisecond) // leaves the processors to the other scenarios
		return h.ServedBy("blue")(client.Try("POST", s.url+"/app", ""))
	})
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, body) }
	}
	for _, answer := range []http.HandlerFunc{fail(500), fail(403), fail(404), text("<html>"), text("{}")} {
		s.front.set(on("/httproutes?", answer))
		lists := len(s.front.seen(routeLists))
		s.front.cut()
		s.front.await(lists+1, routeLists)
	}

	// A server that is starting denies kinds that it has yet to load.
	s.front.set(func(w http.ResponseWriter, r *http.Request) bool {
		return on("/readyz", fail(500))(w, r) || on("/apis/gateway", fail(404))(w, r)
	})
	s.front.cut()
	s.front.await(len(s.front.seen("/v1beta1"))+2, "/v1beta1")
	s.front.set(nil)
	s.Apply(s.route("after"))
	s.awaitServed("after")
	load.Stop()
}

func nothingIsPublishedUntilEveryListIsComplete(s *scene) {
	s.serveApp()
	pair := h.StartPair(s, s.args()...)
	s.awaitServed("app")
	pair.Agent.Kill()

	s.front.set(on("/endpointslices?", fail(503)))
	s.Apply(s.route("meanwhile"))
	agent := h.LaunchAgent(s, append(s.args(), "--proxy", "external", "--discovery", pair.Discovery, "--tls-dir", pair.TLSDir)...)
	agent.AwaitOutput("connected from")
	s.front.await(len(s.front.seen("/endpointslices?"))+3, "/endpointslices?")
	h.Equal(s, "readiness", agent.Probe("/readyz"), 503)
	h.Equal(s, "version", agent.Metric("cuttle_agent_snapshot_version"), 0)
	h.Get(s, s.url+"/app").Want(200)
	h.Get(s, s.url+"/meanwhile").Want(404)

	s.front.set(nil)
	s.awaitServed("meanwhile")
	h.Equal(s, "readiness", agent.Probe("/readyz"), 200)
}

func memoryLevelsOffUnderChurn(s *scene) {
	s.serveApp()
	agent := s.startAgent()
	const routes, headers, headerSize = 15, 16, 4000
	churn := func(round int) {
		var yaml, matches string
		for i := range headers {
			matches += fmt.Sprintf("{name: h%d, value: %s},", i, strings.Repeat("x", headerSize))
		}
		for i := range routes {
			yaml += h.ObjectYAML("HTTPRoute", s.in(fmt.Sprint("churn-", round, "-", i)),
				"parentRefs: [{name: edge}], rules: [{matches: [{headers: ["+matches+"]}]}]")
		}
		h.Equal(s, "kubectl's errors", s.TryKubectl(yaml, "create", "--validate=false", "--filename", "-").Stderr, "")
		s.awaitField("gateway/edge", "{.status.listeners[0].attachedRoutes}", fmt.Sprint(routes+1))
		s.Kubectl("delete", "--raw", "/apis/gateway.networking.k8s.io/v1/namespaces/"+s.ns+"/httproutes?fieldSelector=metadata.name!%3Dapp")
		s.awaitField("gateway/edge", "{.status.listeners[0].attachedRoutes}", "1")
	}
	churn(0)
	churn(1)
	if h.Sanitized() {
		return // sanitizers hold freed memory back, and look for leaks themselves
	}
	const rounds = 4
	before := agent.Memory("RssAnon")
	for round := range rounds {
		churn(2 + round)
	}
	growth, oneCopy := agent.Memory("RssAnon")-before, rounds*routes*headers*headerSize
	s.Logf("grew by %d bytes over %d bytes of routes", growth, oneCopy)
	if growth > oneCopy {
		s.Errorf("memory grows with the routes that have come and gone")
	}
}

func check(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
