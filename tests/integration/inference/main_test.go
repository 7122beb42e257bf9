// Tests the backends that select pods, InferencePool and XBackend, and ClusterTrustBundles, against a
// real API server. No kubelet runs, so the tests write the status of pods.
package inference

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// The agent may do anything but read pods. A scene grants that in its own namespace.
const rbac = `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: agent, namespace: default}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: agent}
rules:
- {apiGroups: [""], resources: [services, namespaces, secrets, configmaps, events], verbs: ["*"]}
- apiGroups: [gateway.networking.k8s.io, gateway.networking.x-k8s.io, inference.networking.k8s.io,
    discovery.k8s.io, certificates.k8s.io, apiextensions.k8s.io]
  resources: ["*"]
  verbs: ["*"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pods}
rules: [{apiGroups: [""], resources: [pods], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agent}
subjects: [{kind: ServiceAccount, name: agent, namespace: default}]
`

// Run a single scenario with, for example, -run Backends/tokensAreNotBuffered.
func TestBackends(t *testing.T) {
	cluster := h.StartKubernetes(t, "--disable-admission-plugins=ServiceAccount",
		"--feature-gates=ClusterTrustBundle=true", "--runtime-config=certificates.k8s.io/v1beta1=true")
	cluster.InstallGatewayAPI("experimental", "gatewayclasses", "gateways", "httproutes", "referencegrants",
		"backendtlspolicies", "xbackends", "xbackendtrafficpolicies")
	cluster.InstallInferencePools()
	cluster.Apply(h.GatewayClassYAML + rbac)
	access := accessTo(t, cluster)

	h.RunScenarios(t, true, func(t *testing.T) *scene { return newScene(t, cluster, access) },
		podsThatCannotBeListedShowInStatus,
		podsAreWatchedOnlyWhileARouteLeadsToAPool,
		endpointsFollowThePods,
		poolStatusFollowsItsPickerAndItsRoutes,
		poolAndServiceShareARuleByWeight,

		pickerChoosesInOrderAndLearnsWhoServed,
		pickerCannotLeaveItsPool,
		failureModesDecideWhenThePickerFails,
		tokensAreNotBuffered,
		pickerIsReachedWithOrWithoutTLS,

		xBackendSelectsPodsAndKeepsSessions,
		trustBundleVouchesForABackendAndRotates,
		clusterWithoutTrustBundlesSaysSo,
	)
}

// scene is one scenario's namespace, with the Gateway "edge".
type scene struct {
	*testing.T
	*h.Kubernetes
	front *front
	agent *h.Server

	ns, url string
	port    int
	// Where its pods listen, each on an address of its own.
	podPort int
}

var namespaces, podAddresses atomic.Int32

func newScene(t *testing.T, cluster *h.Kubernetes, access access) *scene {
	s := &scene{T: t, Kubernetes: cluster.For(t), front: newFront(t, access),
		ns: fmt.Sprint("scene-", namespaces.Add(1)), port: h.NewPort(), podPort: h.NewPort()}
	s.url = "http://" + h.Local(s.port)
	return s
}

func (s *scene) in(name string) string { return s.ns + "/" + name }

// start applies the objects, runs the pods, and then starts an agent that may watch pods. Its first
// snapshot has all of them, so the next request is served.
func (s *scene) start(objects string, pods ...pod) {
	s.Helper()
	s.startWithoutTheRight(s.rightToPods()+objects, pods...)
}

func (s *scene) startWithoutTheRight(objects string, pods ...pod) {
	s.Helper()
	s.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", s.ns) +
		h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + objects + s.podsYAML(pods))
	if len(pods) > 0 {
		s.setReady("True", pods...)
	}
	config := h.WriteFile(s, s.TempDir(), "config.yaml", fmt.Sprintf(
		"kubernetes: {enabled: true, watch_namespaces: [%s], leader_election: false}", s.ns))
	s.agent = h.StartAgent(s, "-c", config, "--kubeconfig", s.front.kubeconfig)
}

// object returns a document of the scene's namespace. fields follow its metadata, in flow style.
func (s *scene) object(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {namespace: %s, name: %s}\n%s\n",
		apiVersion, kind, s.ns, name, fields)
}

func (s *scene) rightToPods() string {
	return s.object("rbac.authorization.k8s.io/v1", "RoleBinding", "pods",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pods}\n"+
			"subjects: [{kind: ServiceAccount, name: agent, namespace: default}]")
}

// pool returns an InferencePool of the pods with the label app=NAME.
func (s *scene) pool(name, picker string, morePorts ...int) string {
	ports := fmt.Sprintf("{number: %d}", s.podPort)
	for _, port := range morePorts {
		ports += fmt.Sprintf(", {number: %d}", port)
	}
	return s.object("inference.networking.k8s.io/v1", "InferencePool", name,
		fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, targetPorts: [%s], %s}", name, ports, picker))
}

// pickedBy returns the field of a pool that names a picker's Service.
func pickedBy(service, failureMode string) string {
	return fmt.Sprintf("endpointPickerRef: {name: %s, port: {number: 80}, failureMode: %s}", service, failureMode)
}

func poolRef(name string) string {
	return "group: inference.networking.k8s.io, kind: InferencePool, name: " + name
}

// route returns an HTTPRoute whose rule for /NAME has these fields.
func (s *scene) route(name, rule string) string {
	return h.ObjectYAML("HTTPRoute", s.in(name),
		fmt.Sprintf("parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /%s}}], %s}]", name, rule))
}

// routedPool returns a pool, and a route from /NAME to it.
func (s *scene) routedPool(name, picker string, morePorts ...int) string {
	return s.pool(name, picker, morePorts...) + s.route(name, "backendRefs: [{"+poolRef(name)+"}]")
}

// pod is a backend with the address of a pod.
type pod struct {
	*h.Backend
	app string
}

func (s *scene) newPod(name, app string) pod { return s.newPodWith(name, app, h.BackendOptions{}) }

func (s *scene) newPodWith(name, app string, options h.BackendOptions) pod {
	options.Addr = fmt.Sprintf("10.9.0.%d:%d", 2+podAddresses.Add(1)%250, s.podPort)
	return pod{h.NewBackendWith(s, name, options), app}
}

// The finalizer keeps a deleted pod terminating.
func (s *scene) podsYAML(pods []pod) (objects string) {
	for _, p := range pods {
		objects += fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {namespace: %s, name: %s, labels: {app: %s}, finalizers: [example.com/keep]}
spec: {containers: [{name: server, image: server}]}
`, s.ns, p.Name, p.app)
	}
	return objects
}

// run creates the pods' objects, and makes them ready.
func (s *scene) run(pods ...pod) {
	s.Helper()
	s.Apply(s.podsYAML(pods))
	s.setReady("True", pods...)
}

func (s *scene) setReady(ready string, pods ...pod) {
	s.Helper()
	var objects string
	for _, p := range pods {
		objects += s.object("v1", "Pod", p.Name, fmt.Sprintf(
			"status: {phase: Running, podIP: %s, conditions: [{type: Ready, status: %q}]}", h.HostOf(p.Addr), ready))
	}
	if result := s.TryKubectl(objects, "apply", "--server-side", "--force-conflicts", "--subresource", "status", "--filename", "-"); result.Code != 0 {
		s.Fatal(result.Stderr)
	}
}

// awaitOnly waits until a run of requests has these outcomes, and each of them: backends or statuses.
func (s *scene) awaitOnly(path string, want ...string) {
	s.Helper()
	client := h.NewClient(s, h.ClientOptions{})
	h.Eventually(s, func() error {
		counts := client.Tally(24, s.url+path)
		if !slices.Equal(slices.Sorted(maps.Keys(counts)), want) {
			return fmt.Errorf("the answers to %s are %v, want only %v", path, counts, want)
		}
		return nil
	})
}

// awaitConditions waits for the "TYPE=STATUS/REASON" of each condition in an object's parents or ancestors.
func (s *scene) awaitConditions(object, list string, want ...string) {
	s.Helper()
	var text strings.Builder
	for _, condition := range want {
		text.WriteString(condition + " ")
	}
	s.AwaitField("{range .status."+list+"[*].conditions[*]}{.type}={.status}/{.reason} {end}", text.String(), "--namespace", s.ns, object)
}

const (
	accepted = "Accepted=True/Accepted"
	resolved = "ResolvedRefs=True/ResolvedRefs"
)
