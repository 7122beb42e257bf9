package operator

import (
	"net/http"
	"strings"
	"sync"

	h "cuttle.dev/tests/harness"
)

// whileHeld runs `cause`, and then `check` while the operator's request of that method for an
// object is kept from the API server.
func (s *scene) whileHeld(method, object string, cause, check func()) {
	s.Helper()
	arrived, proceed := make(chan bool), make(chan bool)
	announce := sync.OnceFunc(func() { close(arrived) })
	hold := func(r *http.Request) bool {
		if r.Method == method && r.URL.Path == s.path(object) {
			announce()
			<-proceed
		}
		return false
	}
	s.front.fails.Store(&hold)
	defer close(proceed)
	defer s.front.fails.Store(nil)
	cause()
	h.Receive(s, method+" "+object, arrived)
	check()
}

func statusIsReportedOnlyAfterTheWrites(s *scene) {
	const status = "cuttlestatuses/dedicated-gateways"
	expectNamed := func(want bool) func() {
		return func() {
			h.Equal(s, "the status names the Gateway", strings.Contains(s.get(status, "status"), s.in("web")), want)
		}
	}
	s.whileHeld("PATCH", "deployments/web-cuttle", func() { s.Apply(s.dedicated("web", "", h.HTTPListener(80))) }, expectNamed(false))
	s.awaitCondition(status, "Progressing", "True Waiting", s.in("web"))
	s.settle()
	s.whileHeld("DELETE", "deployments/web-cuttle", func() { s.call("DELETE", s.path("gateways/web"), "") }, expectNamed(true))
	s.awaitCondition(status, "Progressing", "False AsExpected")
}

// One controller makes the bundle, and another copies it to each Gateway.
func controllersMeetOnlyThroughTheAPI(s *scene) {
	system := s.at(home)
	s.install("certificates: {propagationDelay: 0s}")
	s.Apply(s.dedicated("web", "", h.HTTPListener(80)))
	old := s.bundle()
	s.await("configmaps/web-cuttle", "data ca.crt", old)

	s.front.failWhile(s, func(r *http.Request) bool { return r.URL.Path == system.path("configmaps/cuttle-trust") }, func() {
		failed := s.front.failed.Load()
		system.call("DELETE", system.path("secrets/cuttle-ca"), "")
		s.front.awaitFailed(s, failed+1)
		s.awaitCondition("cuttlestatuses/certificates", "Degraded", "True NeedsAttention", "cuttle-trust")
		s.settle()
		h.Equal(s, "the copy of a bundle that could not be written", s.get("configmaps/web-cuttle", "data ca.crt"), old)
		s.awaitCondition("cuttlestatuses/dedicated-gateways", "Degraded", "False AsExpected")
	})
	fresh := system.secret("cuttle-ca", "tls.crt")
	s.await("configmaps/web-cuttle", "data ca.crt", fresh)
	s.awaitAgentVouchedForBy(fresh)
}

// killOperator also shortens the wait for its Lease, which tests/integration/controller sits out.
func (s *scene) killOperator() {
	if s.operator.Running() {
		s.operator.Kill()
	}
	s.call("PATCH", "/apis/coordination.k8s.io/v1/namespaces/"+home+"/leases/cuttle-operator", `{"spec": {"leaseDurationSeconds": 1}}`)
}

func standbyWritesNothingUntilItTakesOver(s *scene) {
	front := newFront(s.T, s.server, s.admin.Transport)
	s.launchOperator(front).AwaitProbe("/readyz", http.StatusOK)
	s.Apply(s.dedicated("kept", "", h.HTTPListener(80)) + s.dedicated("old", "", h.HTTPListener(80)))
	s.settle()
	h.Equal(s, "the standby's writes", front.written(""), nil)
	bundle, version := s.bundle(), s.get("deployments/kept-cuttle", "metadata resourceVersion")

	s.killOperator()
	s.call("DELETE", s.path("gateways/old"), "")
	s.Apply(s.dedicated("new", "", h.HTTPListener(80)))
	s.awaitExists("deployments/new-cuttle")
	s.awaitGone("deployments/old-cuttle")
	s.settle()
	h.Equal(s, "the version of a Deployment that was right", s.get("deployments/kept-cuttle", "metadata resourceVersion"), version)
	h.Equal(s, "the bundle", s.bundle(), bundle)
}

func operatorKeepsToItsNamespacesAndWaitsForEveryList(s *scene) {
	s.killOperator()
	unwatched := s.newScene(s.T)
	s.Apply(h.ChartRBAC(s, "{config: {kubernetes: {watch_namespaces: ["+s.ns+"]}}}") +
		unwatched.dedicated("web", "", h.HTTPListener(80)) + s.dedicated("web", "", h.HTTPListener(80)))

	front := newFront(s.T, s.server, s.admin.Transport)
	var operator *h.Server
	front.failWhile(s, func(r *http.Request) bool { return r.URL.Path == s.path("networkpolicies") }, func() {
		operator = s.launchOperator(front, "--watch-namespace", s.ns)
		operator.AwaitOutput("became the leader")
		front.awaitFailed(s, front.failed.Load()+2)
		h.Equal(s, "readiness with a list missing", operator.Probe("/readyz"), http.StatusServiceUnavailable)
		h.Equal(s, "writes with a list missing", front.written(""), nil)
	})

	s.awaitExists("deployments/web-cuttle")
	s.settle()
	h.Equal(s, "writes to the other namespace", front.written(unwatched.ns), []string{})
	h.Equal(s, "its Roles refused it something", strings.Contains(operator.Output(), "forbidden"), false)
	answer := s.TryKubectl("", "auth", "can-i", "list", "gateways", "--namespace", unwatched.ns, "--as", "system:serviceaccount:cuttle-system:cuttle-operator")
	h.Equal(s, "it may read the other namespace", answer.Stdout, "no\n")
}
