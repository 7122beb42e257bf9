package controller

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	h "cuttle.dev/tests/harness"
)

const (
	lease       = "lease/cuttle-octopus"
	parentNames = "{.status.parents[*].parentRef.name}"
)

// awaitQuiet requires that no status is written while the leader renews its Lease a few times.
func (s *scene) awaitQuiet(writes int) {
	s.Helper()
	s.front.await(len(s.front.seen("PUT", "/leases/"))+3, "PUT", "/leases/")
	h.Equal(s, "status writes", s.front.statusWrites(), writes)
}

func (s *scene) routeTo(name string, parents ...string) string {
	return h.ObjectYAML("HTTPRoute", s.in(name), "parentRefs: [{name: "+strings.Join(parents, "}, {name: ")+"}]")
}

// addForeignEntry does what a second controller would, and returns its entry as it is then stored.
func (s *scene) addForeignEntry(route string) func() string {
	s.Kubectl("patch", "--namespace", s.ns, "httproute/"+route, "--subresource", "status", "--type", "json", "--patch",
		`[{"op": "add", "path": "/status/parents/0", "value": {"controllerName": "example.com/other", "parentRef": {"name": "theirs"},
		  "conditions": [{"type": "Accepted", "status": "False", "reason": "Theirs", "message": "\"é\"", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}]`)
	return func() string { return s.field("httproute/"+route, "{.status.parents[0]}") }
}

func oneOfTwoReplicasWritesAndTheOtherTakesOver(s *scene) {
	// The replicas share a network here, so only one can bind the port. Each shows its snapshot.
	awaitRoute := func(agent *h.Server, name string) {
		s.Helper()
		h.Eventually(s, func() error {
			return check(strings.Contains(agent.CallInspect("GetSnapshot"), `"/`+name+`"`), "/%s is not in the snapshot", name)
		})
	}
	s.serveApp()
	leader := s.startAgent("leader_election: true")
	leader.AwaitOutput("became the leader")
	s.awaitServed("app")
	s.front = s.newFront()
	// Without its port it is not ready.
	follower := h.LaunchAgent(s, s.args("leader_election: true")...)
	follower.AwaitProbe("/startupz", 200)

	s.Apply(s.route("second"))
	s.awaitServed("second")
	awaitRoute(follower, "second")
	s.awaitAccepted("second")
	s.front.await(3, "GET", "/leases/")
	h.Equal(s, "the follower's writes", len(s.front.seen("PATCH "))+len(s.front.seen("PUT "))+len(s.front.seen("POST ")), 0)
	h.Equal(s, "leaders", []float64{leader.Metric("cuttle_kubernetes_leader"), follower.Metric("cuttle_kubernetes_leader")}, []float64{1, 0})

	leader.Kill()
	s.Apply(s.route("third"))
	s.awaitServed("third")
	follower.AwaitOutput("became the leader")
	s.awaitAccepted("third")

	follower.Stop()
	h.Equal(s, "the holder after a clean exit", s.field(lease, "{.spec.holderIdentity}"), "")
}

func loserOfTheLeaseKeepsRoutingAndStandsAgain(s *scene) {
	s.serveApp()
	agent := s.startAgent("leader_election: true")
	s.awaitAccepted("app")
	setLease := func(spec string) {
		s.Kubectl("patch", "--namespace", s.ns, lease, "--type", "merge", "--patch", `{"spec": {`+spec+`}}`)
	}

	setLease(`"holderIdentity": "rival", "leaseDurationSeconds": 3600`)
	agent.AwaitOutput("no longer the leader")
	s.Apply(s.route("unled"))
	s.awaitServed("unled")
	s.front.await(len(s.front.seen("GET", "/leases/"))+2, "GET", "/leases/")
	h.Equal(s, "status without a leader", s.field("httproute/unled", "{.status}"), "")
	setLease(`"leaseDurationSeconds": 1`)
	s.awaitAccepted("unled")

	// A leader that cannot renew must assume the worst.
	s.front.set(on("/leases", fail(503)))
	h.Eventually(s, func() error { return check(agent.Metric("cuttle_kubernetes_leader") == 0, "still the leader") })
	s.Apply(s.route("cut-off"))
	s.awaitServed("cut-off")
	h.Equal(s, "status without a leader", s.field("httproute/cut-off", "{.status}"), "")
	s.front.set(nil)
	s.awaitAccepted("cut-off")
}

func idleClusterSeesNoWrites(s *scene) {
	agent := s.startAgent("leader_election: true")
	s.useEveryKind()
	s.awaitField("gateway/edge", "{.status.attachedListenerSets} {.status.listeners[*].attachedRoutes}", "1 3 2 1 1 1")
	// The Lease is renewed twice before the count is taken, so that writes under way have landed.
	s.front.await(len(s.front.seen("PUT", "/leases/"))+2, "PUT", "/leases/")
	writes := s.front.statusWrites()
	s.awaitQuiet(writes)

	agent.Stop()
	s.startAgent("leader_election: true").AwaitOutput("became the leader")
	s.awaitQuiet(writes)
}

func othersEntriesAreKeptAndOursAreRemoved(s *scene) {
	s.Apply(h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + h.GatewayYAML(s.in("side"), h.HTTPListener(h.NewPort())) +
		h.ObjectYAML("Gateway", s.in("theirs"), "gatewayClassName: other, listeners: ["+h.HTTPListener(80)+"]") +
		s.routeTo("shared", "edge", "side", "theirs") + s.routeTo("not-ours", "theirs"))
	agent := s.startAgent()
	s.awaitField("httproute/shared", parentNames, "edge side")
	h.Equal(s, "writes for two parents", len(s.front.seen("/shared/status")), 1)
	entry := s.addForeignEntry("shared")
	theirs := entry()

	// A time that no write of ours could make up shows whether it is kept.
	const since = "2021-01-01T00:00:00Z"
	s.Kubectl("patch", "--namespace", s.ns, "httproute/shared", "--subresource", "status", "--type", "json", "--patch",
		`[{"op": "replace", "path": "/status/parents/1/conditions/0/lastTransitionTime", "value": "`+since+`"}]`)
	s.Apply(s.routeTo("shared", "edge", "theirs"))
	s.awaitField("httproute/shared", parentNames+"{.status.parents[1].conditions[0]['observedGeneration', 'lastTransitionTime']}", "theirs edge2 "+since)

	agent.Stop()
	s.Apply(s.routeTo("shared", "theirs"))
	s.startAgent()
	s.awaitField("httproute/shared", parentNames, "theirs")
	h.Equal(s, "the other controller's entry", entry(), theirs)
	h.Equal(s, "writes to others' objects", len(s.front.seen("/not-ours/"))+len(s.front.seen("/theirs/")), 0)
}

func conflictIsRereadAndMerged(s *scene) {
	s.serveApp()
	s.startAgent()
	s.awaitAccepted("app")

	arrived, proceed := make(chan bool), make(chan bool)
	s.front.set(once("/app/status", func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-proceed
		s.front.upstream.ServeHTTP(w, r)
	}))
	s.Apply(s.routeTo("app", "edge"))
	h.Receive(s, "the write", arrived)
	s.addForeignEntry("app")
	close(proceed)

	s.awaitField("httproute/app", parentNames+" {.status.parents[1].conditions[0].observedGeneration}", "theirs edge 2")
	h.Equal(s, "the held write's answer", s.front.seen("/app/status")[1].status.Load(), 409)
}

func twoInstallsShareARouteWithoutAFight(s *scene) {
	otherPort := h.NewPort()
	s.Apply(strings.Replace(h.GatewayClassYAML, "name: octopus", "name: "+s.ns, 1) +
		h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) +
		h.ObjectYAML("Gateway", s.in("side"), "gatewayClassName: "+s.ns+", listeners: ["+h.HTTPListener(otherPort)+"]") +
		s.routeTo("shared", "edge", "side"))
	s.startAgent("leader_election: true")
	s.awaitField("httproute/shared", parentNames, "edge")
	h.Must(s, h.Refuses(h.Local(otherPort)))

	s.startAgent("leader_election: true", "gateway_class: "+s.ns)
	s.awaitField("httproute/shared", parentNames, "edge side")
	s.awaitProgrammed()
	s.awaitCondition("gateway/side", "", "Programmed", "True Programmed")
	s.awaitQuiet(s.front.statusWrites())
	h.Equal(s, "writes to the route", len(s.front.seen("/shared/status")), 2)
}

func programmedFollowsTheProxy(s *scene) {
	squatter, err := net.Listen("tcp", fmt.Sprint(":", s.port))
	h.Must(s, err)
	defer squatter.Close()
	discovery, tlsDir := h.Local(h.NewPort()), s.TempDir()
	h.StartAgent(s, append(s.args("status_addresses: [192.0.2.1, edge.example]"),
		"--proxy", "external", "--discovery", discovery, "--tls-dir", tlsDir)...)
	s.serveApp()
	s.awaitCondition("gateway/edge", "", "Accepted", "True Accepted")
	s.awaitCondition("gateway/edge", "", "Programmed", "Unknown Pending")
	h.Equal(s, "generations", s.field("gateway/edge", "{.status.conditions[?(@.type=='Programmed')].observedGeneration}"), "1")

	h.LaunchProxy(s, discovery, tlsDir)
	s.awaitCondition("gateway/edge", ".listeners[0]", "Accepted", "False PortUnavailable")
	squatter.Close()
	s.awaitProgrammed()
	s.awaitServed("app")
	h.Equal(s, "addresses", s.field("gateway/edge", "{.status.addresses[*].type}"), "IPAddress Hostname")
}

func aTenantsUnavailablePortKeepsNoReplicaFromBecomingReady(s *scene) {
	taken := h.NewPort()
	squatter, err := net.Listen("tcp", fmt.Sprint(":", taken))
	h.Must(s, err)
	defer squatter.Close()
	s.serveApp()
	s.Apply(h.GatewayYAML(s.in("tenant"), h.HTTPListener(taken)))
	agent := s.startAgent()
	s.awaitCondition("gateway/tenant", ".listeners[0]", "Accepted", "False PortUnavailable")
	s.awaitServed("app")
	h.Equal(s, "/readyz", agent.Probe("/readyz"), 200)
}

func stalledStatusDoesNotDelayRouting(s *scene) {
	s.front.set(on("/status", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second)
		fail(503)(w, r)
	}))
	s.startAgent()
	s.serveApp()
	s.front.await(2, "/status")
	s.Apply(s.route("later"))
	s.awaitServed("app", "later")
	s.Apply(h.ServiceYAML(s.in("blue"), h.NewBackend(s, "moved").Addr))
	h.Await(s, h.ServedBy("moved"), s.url+"/app")

	s.front.set(nil)
	s.awaitAccepted("app")
	s.awaitAccepted("later")
	s.awaitProgrammed()
}
