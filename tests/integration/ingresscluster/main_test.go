// Ingresses in a real API server that has none of Gateway API's CRDs, with the chart's RBAC, and
// what Cuttle's commands say of Ingresses.
package ingresscluster

import (
	"crypto/tls"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

const home = "cuttle-system"

// Run a single scenario with, for example, -run Cluster/together/addressIsPublished.
func TestCluster(t *testing.T) {
	cluster := h.StartKubernetes(t)
	cluster.Kubectl("create", "namespace", home)
	newScene := func(t *testing.T) *scene { return newScene(t, cluster) }
	t.Run("together", func(t *testing.T) {
		h.RunScenarios(t, true, newScene,
			rightsToIngressesMayComeLater,
			anOlderIngressCannotTakeAHostByAnEdit,
			problemsBecomeEvents,
			onlyTheLeaderWrites,
			addressIsPublished,
			addressComesFromTheEdgeService,
			statusIsLeftToAnotherController,
			withoutTheRecordHostsGoByAge,
			firstSnapshotHasTheConfigMapAndTheCertificates,
			solverIsServedBesideAGuardedHost,
		)
	})
	// These install what the others do without.
	h.RunScenarios(t, false, newScene, chartInstallsWithoutGatewayAPI)
}

// A scene is one installation, which watches two tenants' namespaces.
type scene struct {
	*testing.T
	*h.Kubernetes
	// Its gateway class, and the name of its account.
	name        string
	shop, blog  string
	http, https string
}

var scenes atomic.Int32

func newScene(t *testing.T, cluster *h.Kubernetes) *scene {
	name := fmt.Sprint("scene-", scenes.Add(1))
	s := &scene{t, cluster.For(t), name, name + "-shop", name + "-blog", h.NewAddr(), h.NewAddr()}
	yaml := ""
	for ns, backend := range map[string]string{s.shop: "shop", s.blog: "blog"} {
		yaml += fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", ns) +
			h.ServiceYAML(ns+"/web", h.NewBackend(t, backend).Addr)
	}
	s.Apply(yaml)
	return s
}

// rbac is what the chart grants with these further values, for an account of the scene's own.
func (s *scene) rbac(values string) string {
	yaml := h.ChartRBAC(s, fmt.Sprintf(
		"{operator: {enabled: false}, rbac: {clusterScoped: false}, config: {kubernetes: {gateway_class: %s, watch_namespaces: [%s, %s]}}, %s}",
		s.name, s.shop, s.blog, values))
	return strings.NewReplacer(`name: "cuttle"`+"\n", "name: "+s.name+"\n", "name: cuttle,", "name: "+s.name+",").Replace(yaml)
}

// args are those of an agent with the scene's account. Each of keys is a further "key: value" of
// the kubernetes section.
func (s *scene) args(keys ...string) []string {
	dir := s.TempDir()
	h.WriteFile(s, dir, "1.yaml", fmt.Sprintf(`kubernetes: {gateway_class: %s, watch_namespaces: [%s, %s], leader_election: false,
  lease_namespace: %s, status_addresses: [192.0.2.7, edge.example], ingress: {http_port: %d, https_port: %d}}`,
		s.name, s.shop, s.blog, home, h.PortOf(s.http), h.PortOf(s.https)))
	h.WriteFile(s, dir, "2.yaml", "kubernetes: {"+strings.Join(keys, ", ")+"}")
	cluster := s.Kubectl("config", "view", "--raw", "--flatten", "--output", "jsonpath={.clusters[0].cluster}")
	token := s.Kubectl("create", "token", s.name, "--namespace", home)
	return []string{"-c", dir, "--kubeconfig", h.WriteFile(s, s.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: %s}]
users: [{name: test, user: {token: %s}}]`, cluster, token))}
}

// start applies some documents and the chart's RBAC, and then starts an agent.
func (s *scene) start(yaml string, keys ...string) *h.Server {
	s.Helper()
	s.Apply(s.rbac("") + yaml)
	return h.StartAgent(s, s.args(keys...)...)
}

// ingress is "web" in a namespace, with all paths of a host.
func ingress(ns, host string) h.Ingress {
	return h.Ingress{Name: ns + "/web", Host: host, Paths: []string{"/ web"}}
}

func ofClass(class string, ingress h.Ingress) string {
	return strings.Replace(ingress.YAML(), "ingressClassName: cuttle", "ingressClassName: "+class, 1)
}

func (s *scene) get(url string, headers ...string) *h.Response {
	s.Helper()
	if strings.HasPrefix(url, "https:") {
		return h.NewClient(s, h.ClientOptions{Addr: s.https, TLS: &tls.Config{InsecureSkipVerify: true}}).Get(url, headers...)
	}
	return h.NewClient(s, h.ClientOptions{Addr: s.http}).Get(url, headers...)
}

func (s *scene) awaitServed(host, backend string) {
	s.Helper()
	h.Await(s, h.ServedBy(backend), "http://"+s.http+"/", "Host: "+host)
}

const addresses = "{.status.loadBalancer.ingress}"

// What the scene's agent publishes, unless it is told otherwise.
const ours = `[{"ip":"192.0.2.7"},{"hostname":"edge.example"}]`

func (s *scene) awaitAddresses(ns, name, want string) {
	s.Helper()
	s.AwaitField(addresses, want, "--namespace", ns, "ingress/"+name)
}

func (s *scene) field(ns, object, template string) string {
	s.Helper()
	return s.Kubectl("get", "--namespace", ns, object, "--output", "jsonpath="+template)
}

func (s *scene) setStatus(ns, object, loadBalancer string) {
	s.Helper()
	s.Kubectl("patch", "--namespace", ns, object, "--subresource", "status", "--type", "merge",
		"--patch", `{"status": {"loadBalancer": {"ingress": `+loadBalancer+`}}}`)
}

// awaitText waits until read gives a text with all of the parts, and returns that.
func awaitText(t testing.TB, read func() string, parts ...string) (text string) {
	t.Helper()
	h.Eventually(t, func() error {
		text = read()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				return fmt.Errorf("no %q in:\n%s", part, text)
			}
		}
		return nil
	})
	return text
}

func statusOf(t testing.TB, agent *h.Server) func() string {
	return func() string {
		// Long lines are wrapped.
		return strings.Join(strings.Fields(h.Try(t, "", h.AgentBinary(), "status", "--inspect", agent.Inspect).Stdout), " ")
	}
}
