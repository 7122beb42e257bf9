// Tests who gets a port or a hostname when namespaces share the proxies, against a real API server.
package listeners

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// An API server costs much more than a scenario, so all share one. Run a single scenario with, for
// example, -run Listeners/filesComeFirst.
func TestListeners(t *testing.T) {
	cluster := h.StartKubernetes(t)
	cluster.Apply(h.Run(t, h.AgentBinary(), "crd"))
	cluster.InstallGatewayAPI("experimental", "gatewayclasses", "gateways", "listenersets", "httproutes")
	// A later version of Gateway API might add these.
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	cluster.Kubectl("patch", "crd/gateways.gateway.networking.k8s.io", "--type", "json", "--patch", fmt.Sprintf(
		`[{"op": "add", "path": "%[1]s/auth", "value": {"type": "string"}},
		  {"op": "add", "path": "%[1]s/listeners/items/properties/auth", "value": {"type": "string"}}]`, spec))
	cluster.Apply(h.GatewayClassYAML)

	h.RunScenarios(t, true, func(t *testing.T) *scene { return newScene(t, cluster) },
		overlapIsRefusedWhicheverIsWider,
		holderKeepsItsHostThroughEditsAndARestart,
		replicasAgreeOnTheHolder,
		claimOfAGatewayThatLeftTheClassIsWorthless,
		filesComeFirstAndThenTrustedNamespaces,
		allowedListenersDelegatesOnlyItsGatewaysHosts,
		holderKeepsItsPortForEveryProtocol,

		tenantsDefaultGatewayTakesOnlyItsOwnRoutes,
		tenantsFilterCannotRunAheadOfAnImposedGuard,

		onlyTheAdministratorJoinsTheEdge,
		tenantCannotMakeAPortBelieveAProxyHeader,
		edgeNamespacesDefaultsToTheTrustedOnes,
		bareNameNeverMeansAnotherTenantsGateway,

		refusedListenerKeepsItsHosts,
		refusedGatewayKeepsItsHosts,
		refusedListenerOnTheEdgeKeepsItsHosts,
		gatewayThatAsksForInfrastructureIsNotShared,
	)
}

// scene is one scenario's namespaces: a trusted one and two tenants. Each has a Service "app", whose
// backend is named after the namespace. Of two objects of one age, a's precedes b's.
type scene struct {
	*testing.T
	*h.Kubernetes
	admin, a, b string
	port        int
	config      string
	backends    map[string]*h.Backend
}

var scenes atomic.Int32

func newScene(t *testing.T, cluster *h.Kubernetes) *scene {
	prefix := fmt.Sprint("scene-", scenes.Add(1))
	s := &scene{T: t, Kubernetes: cluster.For(t), admin: prefix + "-trusted", a: prefix + "-a", b: prefix + "-b",
		port: h.NewPort(), config: t.TempDir(), backends: map[string]*h.Backend{}}
	var yaml string
	for _, ns := range []string{s.admin, s.a, s.b} {
		s.backends[ns] = h.NewBackend(t, ns)
		yaml += "---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + ns + "}}\n" + h.ServiceYAML(ns+"/app", s.backends[ns].Addr)
	}
	s.Apply(yaml)
	h.WriteFile(t, s.config, "1.yaml", fmt.Sprintf(
		"kubernetes: {enabled: true, leader_election: false, watch_namespaces: [%s, %s, %s], trusted_namespaces: [%[1]s]}",
		s.admin, s.a, s.b))
	return s
}

// configure replaces what is laid over the scene's config file.
func (s *scene) configure(yaml string) { h.WriteFile(s, s.config, "2.yaml", yaml+"\n") }

func (s *scene) start(args ...string) *h.Server {
	s.Helper()
	return h.StartAgent(s, append(args, "-c", s.config, "--kubeconfig", s.Kubeconfig)...)
}

// listener returns an HTTP listener on the scene's port, with further fields.
func (s *scene) listener(name, hostname string, more ...string) string {
	if hostname != "" {
		more = append(more, fmt.Sprintf("hostname: %q", hostname))
	}
	return fmt.Sprintf("{name: %s, protocol: HTTP, port: %d, %s}", name, s.port, strings.Join(more, ", "))
}

// site returns the Gateway "web" of a namespace, and a route from there to its backend.
func site(ns string, listeners ...string) string { return siteWith(ns, "", listeners...) }

// siteWith is site with further fields of the Gateway's spec.
func siteWith(ns, fields string, listeners ...string) string {
	return h.ObjectYAML("Gateway", ns+"/web", fmt.Sprintf("gatewayClassName: octopus, listeners: [%s], %s", strings.Join(listeners, ", "), fields)) +
		h.HTTPRouteYAML(ns+"/web", "web", "/", "app")
}

// object is h.ObjectYAML for Cuttle's and Octopus's kinds.
func object(kind, name, spec string) string {
	group := "cuttle.dev"
	if strings.HasPrefix(kind, "Octopus") {
		group = "gateway.octopus.io"
	}
	return strings.Replace(h.ObjectYAML(kind, name, spec), "gateway.networking.k8s.io/v1", group+"/v1alpha1", 1)
}

// await waits for an answer to a request for "host/path" on the scene's port.
func (s *scene) await(expect h.Expectation, target string) {
	s.Helper()
	host, path, _ := strings.Cut(target, "/")
	h.Await(s, expect, "http://"+h.Local(s.port)+"/"+path, "Host: "+host)
}

// awaitCondition waits until a condition of "kind/name", or of the listener "kind/name#listener",
// speaks of the object as it is now, is "STATUS REASON", and has every part in its message.
func (s *scene) awaitCondition(ns, object, condition, want string, parts ...string) {
	s.Helper()
	object, listener, found := strings.Cut(object, "#")
	path := ".status"
	if found {
		path += fmt.Sprintf(".listeners[?(@.name==%q)]", listener)
	} else if strings.HasPrefix(object, "ctp/") {
		path += ".ancestors[0]"
	}
	template := fmt.Sprintf("jsonpath={.metadata.generation}|{%s.observedGeneration}|{%[1]s.status} {%[1]s.reason}|{%[1]s.message}",
		fmt.Sprintf("%s.conditions[?(@.type==%q)]", path, condition))
	h.Eventually(s, func() error {
		got := strings.SplitN(s.Kubectl("get", "--namespace", ns, object, "--output", template), "|", 4)
		fits := got[0] == got[1] && got[2] == want
		for _, part := range parts {
			fits = fits && strings.Contains(got[3], part)
		}
		if !fits {
			return fmt.Errorf("%s of %s %s in %s is %q, want %q with %q", condition, object, listener, ns, got, want, parts)
		}
		return nil
	})
}

// awaitAccepted waits until a listener of the Gateway "web" is accepted.
func (s *scene) awaitAccepted(ns, listener string) {
	s.Helper()
	s.awaitCondition(ns, "gateway/web#"+listener, "Accepted", "True Accepted")
}

// awaitConflict waits until a listener of the Gateway "web" has lost a conflict.
func (s *scene) awaitConflict(ns, listener, reason string, parts ...string) {
	s.Helper()
	s.awaitCondition(ns, "gateway/web#"+listener, "Conflicted", "True "+reason, parts...)
}
