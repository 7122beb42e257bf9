package policies

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

// An API server costs much more than a scenario, so all share one. Run a single scenario with, for
// example, -run Cluster/badInputShowsInStatus.
func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := h.StartKubernetes(t)
	cluster.Apply(h.Run(t, h.AgentBinary(), "crd"))
	cluster.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "httproutes", "referencegrants")
	cluster.Apply(h.GatewayClassYAML)

	h.RunScenarios(t, true, func(t *testing.T) *scene { return newScene(t, cluster) },
		everySourceAndPolicyIsEditedAndDeleted,
		scriptFollowsItsConfigMapAndItsGrant,
		badInputShowsInStatus,
		secretsAreReadByNameAndARefusalShowsInStatus,
		proxyFailuresShowInStatus,
		guardedRouteIsNeverOpenFromTheStart,
		schemasRefuseWhatTheyCanAndKindsHaveColumns,
		serviceAccountTokensAreCheckedWithTheAPIServersKeys,

		everyRouteNeedsAllowedRoutes,
		onlyTrustedGatewaysGovernOtherNamespaces,
		clusterObjectsCannotReachLoopback,
		tenantCannotUndoAnOverrideOrTouchTheFilesRoutes,
		strangersPolicyCannotOpenAGuardedRoute,
		tenantsBackendDoesNotGetTheConfigFilesKeys,
	)
}

// scene is one scenario's two namespaces, and the port of its gateway.listen.
type scene struct {
	*testing.T
	*h.Kubernetes
	ns, other string
	trusted   string // ns, unless the scenario wants two tenants
	port      int
	url       string
}

var scenes atomic.Int32

func newScene(t *testing.T, cluster *h.Kubernetes) *scene {
	s := &scene{T: t, Kubernetes: cluster.For(t), ns: fmt.Sprint("scene-", scenes.Add(1)), port: h.NewPort()}
	s.other, s.trusted = s.ns+"-other", s.ns
	s.url = "http://" + h.Local(s.port)
	s.Apply(fmt.Sprintf("{apiVersion: v1, kind: List, items: [%[1]s%s}}, %[1]s%[3]s}}]}",
		"{apiVersion: v1, kind: Namespace, metadata: {name: ", s.ns, s.other))
	return s
}

// in returns "namespace/name".
func (s *scene) in(name string) string { return s.ns + "/" + name }

// configure writes a folder of config files, whose provider "keys" knows the key "file-key". more
// is laid over that, and is what reconfigure replaces.
func (s *scene) configure(more string) (dir string) {
	dir = s.TempDir()
	h.WriteFile(s, dir, "1.yaml", fmt.Sprintf(`
gateway: {listen: %q}
kubernetes: {enabled: true, watch_namespaces: [%[2]s, %[3]s], trusted_namespaces: [%[4]s],
  edge_namespaces: [%[2]s, %[3]s], leader_election: false}
auth_providers: {keys: {type: api_key, keys: [{key: file-key, name: file}]}}
`, h.Local(s.port), s.ns, s.other, s.trusted))
	s.reconfigure(dir, more)
	return dir
}

func (s *scene) reconfigure(dir, more string) { h.WriteFile(s, dir, "2.yaml", more+"\n") }

func (s *scene) args(config string) []string {
	return []string{"-c", config, "--kubeconfig", s.Kubeconfig, "--filter-dir", rhaiDir()}
}

func (s *scene) start(more string) (config string) {
	s.Helper()
	config = s.configure(more)
	h.StartAgent(s, s.args(config)...)
	return config
}

// gateway returns the Gateway "edge", on the port of gateway.listen, and the Service "web".
func (s *scene) gateway() string {
	return h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + h.ServiceYAML(s.in("web"), h.NewBackend(s, "web").Addr)
}

// route returns an HTTPRoute from /NAME of "edge" to "web".
func (s *scene) route(name string) string {
	return h.HTTPRouteYAML(s.in(name), "edge", "/"+name, "web")
}

func staticRoute(path string, b *h.Backend) string {
	return fmt.Sprintf("upstreams: [{name: static, instances: [{id: a, host: %s, port: %d}]}]\nroutes: [{path: %s, upstream: static}]\n",
		h.HostOf(b.Addr), h.PortOf(b.Addr), path)
}

func (s *scene) await(expect h.Expectation, path string, headers ...string) {
	s.Helper()
	h.Await(s, expect, s.url+path, headers...)
}

// awaitCondition waits for "STATUS REASON" of a condition, or with " " for its absence, and for its
// message to hold every part. object is "kind/name" or "namespace/kind/name".
func (s *scene) awaitCondition(object, condition, want string, parts ...string) {
	s.Helper()
	namespace := s.ns
	if strings.Count(object, "/") == 2 {
		namespace, object, _ = strings.Cut(object, "/")
	}
	kind, _, _ := strings.Cut(object, "/")
	list := map[string]string{"httproute": ".parents[0]", "ctp": ".ancestors[0]"}[kind]
	template := fmt.Sprintf(`jsonpath={%s.status} {%[1]s.reason}|{%[1]s.message}`,
		fmt.Sprintf(".status%s.conditions[?(@.type==%q)]", list, condition))
	h.Eventually(s, func() error {
		got := s.TryKubectl("", "get", "--namespace", namespace, object, "--output", template)
		verdict, message, _ := strings.Cut(got.Stdout, "|")
		fits := verdict == want
		for _, part := range parts {
			fits = fits && strings.Contains(message, part)
		}
		if !fits {
			return fmt.Errorf("%s of %s is %q, want %q with %q %s", condition, object, got.Stdout, want, parts, got.Stderr)
		}
		return nil
	})
}
