// Tests the operator, and the agent's side of dedicated gateways, against a real API server and
// with the chart's RBAC. There is no node, so the tests play kubelet and load balancer.
package operator

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

const home = "cuttle-system"

// All scenarios share an API server, an agent and an operator. Run a single one with, for example,
// -run Operator/together/replicasAreTheUsersUnlessFixed.
func TestOperator(t *testing.T) {
	w := newWorld(t)
	run := func(t *testing.T, parallel bool, scenarios ...func(*scene)) {
		h.RunScenarios(t, parallel, w.newScene, scenarios...)
	}

	// These change what all gateways depend on, or look at all of them.
	run(t, false,
		eachComponentHasOneStatusAndAnIdleClusterSeesNoWrites,
		errorsAreNeverTakenForDeletions,
		statusIsReportedOnlyAfterTheWrites,
		edgeServiceGetsAndLosesOnlyTheOperatorsPorts,
		sharedUDPGetsAServiceOfItsOwn,
		sharedHTTP3AsksForTheEdgesAddress,
		refusedListenerOpensNoPortForHTTP3,
		loadBalancersErrorsReachStatus,
		usersSecretsAreCopiedKeptCurrentAndNeverTouched,
		hardenedVariantComesAndGoes,
		caRotatesInStepsWithoutAnOutage,
		controllersMeetOnlyThroughTheAPI,
		usersCAIsUsedAndNeverTouched,
		certificatesAreRenewedAsTheyAge,
		dedicatedGatewaysOutlastTheirClass,
		octopusGatewayKeepsTheParametersOfADeletedClass,
	)
	t.Run("together", func(t *testing.T) {
		run(t, true,
			proxyThatDialsAFollowerMakesItsGatewayProgrammed,
			programmedWaitsForAddressPodAndProxy,
			credentialsReadOnlyTheirOwnGateway,
			whatAProxyMaySendIsCapped,
			serviceGetsTheFamiliesThatAreAskedFor,
			dedicatedUDPGetsASecondServiceOnlyBesideTCP,
			dedicatedHTTP3FollowsTheFirstServicesAddress,
			http3HasTheNodePortOfTCP,
			podsThatCannotStartNameThePullSecrets,
			badParametersLeaveRunningPodsServing,
			dedicatedOctopusGatewayLeavesTheEdge,
			addressThatIsNotGrantedIsNotUsable,
			onlyAllowedListenerSetsGetAPort,
			replicasAreTheUsersUnlessFixed,
			usersFieldsSurviveAndAClashIsReported,
			usersObjectIsNeverAdopted,
			deletionRemovesWhatWasMadeAndNothingElse,
			faultsAreToldInPlainWords,
			explainTellsDedicatedGatewaysOnOnePortApart,
			podsMeetTheRestrictedLevelAndHaveNoRights,
		)
	})
	// These end the shared operator.
	run(t, false,
		standbyWritesNothingUntilItTakesOver,
		operatorKeepsToItsNamespacesAndWaitsForEveryList,
	)
}

// inCheckout returns the path of a file of the source tree, under Bazel or `go test`.
func inCheckout(path string) string {
	if _, err := os.Stat("tests/integration"); err == nil {
		return path
	}
	return filepath.Join("../../..", path)
}

type world struct {
	cluster *h.Kubernetes
	server  string
	admin   *http.Client
	token   string
	front   *front

	operator  *h.Server
	agent     *h.Server
	discovery string
}

const edgeService = `---
apiVersion: v1
kind: Service
metadata: {namespace: cuttle-system, name: edge}
spec: {type: LoadBalancer, selector: {app: edge}, ports: [{name: http, port: 80}]}
`

func newWorld(t *testing.T) *world {
	// Dual-stack with IPv6 first, so that whatever assumes IPv4 fails.
	k := h.StartKubernetes(t, "--service-cluster-ip-range=fd00:96::/108,10.96.0.0/16", "--endpoint-reconciler-type=none")
	k.Kubectl("apply", "--server-side", "--filename", inCheckout("deploy/crds"))
	k.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "listenersets", "httproutes")
	k.Kubectl("create", "namespace", home)
	k.Kubectl("create", "serviceaccount", "admin")
	k.Kubectl("create", "clusterrolebinding", "admin", "--clusterrole", "cluster-admin", "--serviceaccount", "default:admin")
	k.Apply(h.ChartRBAC(t, "") + h.GatewayClassYAML + edgeService + installation(""))

	pem, err := os.ReadFile(filepath.Join(k.Dir, "pki/ca.crt"))
	h.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true}
	w := &world{
		cluster:   k,
		server:    k.Kubectl("config", "view", "--output", "jsonpath={.clusters[0].cluster.server}"),
		admin:     &http.Client{Transport: transport, Timeout: h.Patience},
		token:     strings.TrimSpace(k.Kubectl("create", "token", "admin")),
		discovery: h.Local(h.NewPort()),
	}
	w.front = newFront(t, w.server, transport)

	s := &scene{T: t, Kubernetes: k, world: w, ns: home}
	s.grantAddress("edge", "10.9.0.100")
	// The agent is ready before the operator has made its certificate.
	w.agent = s.startAgent(w.discovery)
	w.agent.AwaitOutput("became the leader")
	w.operator = s.launchOperator(w.front)
	w.agent.AwaitOutput("serving dedicated proxies")
	if strings.Contains(w.agent.Output(), " error ") {
		t.Error("a healthy start logs an error")
	}
	return w
}

// front stands between the operator and the API server. It records writes, and can fail requests.
type front struct {
	*httptest.Server
	fails atomic.Pointer[func(*http.Request) bool]
	// How many it has failed.
	failed atomic.Int64

	mutex  sync.Mutex
	writes []string
}

func newFront(t *testing.T, server string, transport http.RoundTripper) *front {
	target, err := url.Parse(server)
	h.Must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.Transport, upstream.ErrorLog = transport, log.New(io.Discard, "", 0)
	f := &front{}
	f.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fails := f.fails.Load(); fails != nil && (*fails)(r) {
			f.failed.Add(1)
			http.Error(w, `{"kind":"Status","code":500,"message":"etcdserver: injected"}`, http.StatusInternalServerError)
			return
		}
		if r.Method != "GET" && !strings.Contains(r.URL.Path, "/leases") {
			f.mutex.Lock()
			f.writes = append(f.writes, r.Method+" "+r.URL.Path)
			f.mutex.Unlock()
		}
		upstream.ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

// failWhile fails some requests from before `then` until the operator has made a few of them.
func (f *front) failWhile(t testing.TB, fails func(*http.Request) bool, then func()) {
	t.Helper()
	f.fails.Store(&fails)
	defer f.fails.Store(nil)
	goal := f.failed.Load() + 4
	then()
	f.awaitFailed(t, goal)
}

func (f *front) awaitFailed(t testing.TB, goal int64) {
	t.Helper()
	h.Eventually(t, func() error {
		if f.failed.Load() < goal {
			return fmt.Errorf("the operator has not asked again")
		}
		return nil
	})
}

// written returns the writes so far that hold part.
func (f *front) written(part string) []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(f.writes), func(write string) bool { return !strings.Contains(write, part) })
}

// scene is one scenario, with a namespace of its own.
type scene struct {
	*testing.T
	*h.Kubernetes
	*world
	ns string
}

var namespaces atomic.Int32

func (w *world) newScene(t *testing.T) *scene {
	s := &scene{T: t, Kubernetes: w.cluster.For(t), world: w, ns: fmt.Sprint("scene-", namespaces.Add(1))}
	s.call("POST", "/api/v1/namespaces", fmt.Sprintf(`{"metadata": {"name": %q}}`, s.ns))
	// So that its faults do not show in the next scenario's CuttleStatus.
	t.Cleanup(func() {
		s.call("DELETE", s.path("gateways"), "")
		s.call("DELETE", s.path("octopusgateways"), "")
	})
	return s
}

// at returns the scene as seen from another namespace.
func (s *scene) at(ns string) *scene { return &scene{s.T, s.Kubernetes, s.world, ns} }

func (s *scene) in(name string) string { return s.ns + "/" + name }

func (s *scene) kubeconfig(server, account string) string {
	token := s.at(home).newToken(account, "")
	return h.WriteFile(s, s.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: cuttle-system}}]
clusters: [{name: test, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: test, user: {token: %s}}]
`, server, token))
}

func (s *scene) startAgent(discovery string, args ...string) *h.Server {
	own := []string{"--kubeconfig", s.kubeconfig(s.server, "cuttle"), "--dedicated-discovery", discovery, "--edge-service", "edge"}
	return h.StartAgent(s, append(own, args...)...)
}

func (s *scene) launchOperator(through *front, args ...string) *h.Server {
	admin := h.Local(h.NewPort())
	own := []string{"operator", "--kubeconfig", s.kubeconfig(through.URL, "cuttle-operator"), "--edge-service", "edge", "--agent", s.discovery, "--admin", admin}
	return &h.Server{Process: h.Start(s, h.AgentBinary(), append(own, args...)...), Admin: admin}
}

// startFollower starts one more agent, with no shared proxy to fight over the ports.
func (s *scene) startFollower(discovery string) *h.Server {
	return s.startAgent(discovery, "--proxy", "external", "--tls-dir", s.TempDir(), "--discovery", h.Local(h.NewPort()))
}

var groups = map[string]string{
	"cuttlestatuses":           "cuttle.dev/v1alpha1",
	"deployments":              "apps/v1",
	"endpointslices":           "discovery.k8s.io/v1",
	"gatewayclasses":           "gateway.networking.k8s.io/v1",
	"gatewayparameters":        "cuttle.dev/v1alpha1",
	"gateways":                 "gateway.networking.k8s.io/v1",
	"horizontalpodautoscalers": "autoscaling/v2",
	"installations":            "cuttle.dev/v1alpha1",
	"listenersets":             "gateway.networking.k8s.io/v1",
	"networkpolicies":          "networking.k8s.io/v1",
	"octopusgateways":          "gateway.octopus.io/v1alpha1",
	"poddisruptionbudgets":     "policy/v1",
	"trafficpolicies":          "cuttle.dev/v1alpha1",
}

// path is the URL path of "PLURAL" or "PLURAL/NAME".
func (s *scene) path(object string) string {
	plural, _, _ := strings.Cut(object, "/")
	prefix := "/api/v1"
	if group, found := groups[plural]; found {
		prefix = "/apis/" + group
	}
	if plural == "cuttlestatuses" || plural == "installations" || plural == "gatewayclasses" {
		return prefix + "/" + object
	}
	return prefix + "/namespaces/" + s.ns + "/" + object
}

// call sends a request as the administrator. What does not exist is nil. It is much quicker than kubectl.
func (s *scene) call(method, path, body string) (document any) {
	s.Helper()
	kind := "Content-Type: application/json"
	if method == "PATCH" {
		kind = "Content-Type: application/merge-patch+json"
	}
	response, err := s.admin.Do(h.NewRequest(context.Background(), method, s.server+path, strings.NewReader(body), kind, "Authorization: Bearer "+s.token))
	h.Must(s, err)
	defer response.Body.Close()
	h.Must(s, json.NewDecoder(response.Body).Decode(&document))
	if response.StatusCode == http.StatusNotFound && method == "GET" {
		return nil
	}
	if response.StatusCode >= 300 {
		s.Fatalf("%s %s: %v", method, path, document)
	}
	return document
}

func (s *scene) patch(object, patch string) {
	s.Helper()
	s.call("PATCH", s.path(object)+"?fieldManager=the-user", patch)
}

// field follows keys that are separated by spaces. In a list, a key is an index, KEY=VALUE for the
// item that has it, or * for all. What is missing is "".
func field(node any, keys string) string {
	for key, rest, _ := strings.Cut(keys, " "); key != ""; key, rest, _ = strings.Cut(rest, " ") {
		list, isList := node.([]any)
		if !isList {
			members, _ := node.(map[string]any)
			node = members[key]
			continue
		}
		node = nil
		var all []string
		for i, item := range list {
			name, value, _ := strings.Cut(key, "=")
			if key == strconv.Itoa(i) || value != "" && field(item, name) == value {
				node = item
			}
			all = append(all, field(item, rest))
		}
		if key == "*" {
			return strings.Join(all, " ")
		}
	}
	if node == nil {
		return ""
	}
	return fmt.Sprint(node)
}

func (s *scene) get(object, keys string) string {
	s.Helper()
	return field(s.call("GET", s.path(object), ""), keys)
}

func (s *scene) await(object, keys, want string) {
	s.Helper()
	h.Eventually(s, func() error {
		document := s.call("GET", s.path(object), "")
		if got := field(document, keys); got != want {
			return fmt.Errorf("%s of %s is %q, want %q. Its status: %s", keys, object, got, want, field(document, "status"))
		}
		return nil
	})
}

func (s *scene) awaitExists(object string) {
	s.Helper()
	s.await(object, "metadata name", filepath.Base(object))
}

func (s *scene) awaitGone(objects ...string) {
	s.Helper()
	for _, object := range objects {
		s.await(object, "metadata name", "")
	}
}

// awaitCondition waits for "STATUS REASON", and for a message that holds every part.
func (s *scene) awaitCondition(object, condition, want string, parts ...string) (message string) {
	s.Helper()
	h.Eventually(s, func() error {
		document, keys := s.call("GET", s.path(object), ""), "status conditions type="+condition
		got := field(document, keys+" status") + " " + field(document, keys+" reason")
		message = field(document, keys+" message")
		if got != want || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(message, part) }) {
			return fmt.Errorf("%s of %s is %q (%s), want %q with %q", condition, object, got, message, want, parts)
		}
		return nil
	})
	return message
}

func (s *scene) awaitProgrammed(object string) {
	s.Helper()
	s.awaitCondition(object, "Programmed", "True Programmed")
}

const degraded = "operator.cuttle.dev/Degraded"

func (s *scene) awaitFault(gateway string, parts ...string) string {
	s.Helper()
	return s.awaitCondition("gateways/"+gateway, degraded, "True NeedsAttention", parts...)
}

func (s *scene) awaitNoFault(gateway string) {
	s.Helper()
	s.await("gateways/"+gateway, "status conditions type="+degraded, "")
}

var markers atomic.Int32

// settle returns once the operator has been over all that was there before, from start to end.
func (s *scene) settle() {
	s.Helper()
	name := fmt.Sprint("marker-", markers.Add(1))
	s.Apply(s.dedicated(name, "", h.HTTPListener(80)))
	s.awaitExists("deployments/" + name + "-cuttle")
	s.call("DELETE", s.path("gateways/"+name), "")
	s.awaitGone("deployments/" + name + "-cuttle")
}

func (s *scene) secret(name, key string) string {
	s.Helper()
	value, err := base64.StdEncoding.DecodeString(s.get("secrets/"+name, "data "+key))
	h.Must(s, err)
	return string(value)
}

func installation(spec string) string {
	return "---\napiVersion: cuttle.dev/v1alpha1\nkind: Installation\nmetadata: {name: default}\nspec: {imagePullPolicy: Never, " + spec + "}\n"
}

// install changes the Installation until the scenario ends.
func (s *scene) install(spec string) {
	s.Helper()
	s.Apply(installation(spec))
	s.Cleanup(func() { s.Apply(installation("")) })
}

func (s *scene) parameters(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: cuttle.dev/v1alpha1\nkind: GatewayParameters\nmetadata: {namespace: %s, name: %s}\nspec: {%s}\n", s.ns, name, spec)
}

// dedicated returns a Gateway, and GatewayParameters of the same name with further fields.
func (s *scene) dedicated(name, parameters string, listeners ...string) string {
	return s.parameters(name, "isolation: dedicated, "+parameters) + h.ObjectYAML("Gateway", s.in(name), fmt.Sprintf(
		"gatewayClassName: octopus, listeners: [%s], infrastructure: {parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: %s}}",
		strings.Join(listeners, ", "), name))
}

// app starts a backend, and returns its Service and a route to it from /NAME of a Gateway.
func (s *scene) app(name, gateway string) string {
	return h.ServiceYAML(s.in(name), h.NewBackend(s, name).Addr) + h.HTTPRouteYAML(s.in(name), gateway, "/"+name, name)
}

// newToken returns a ServiceAccount's token, for an audience or else for the API server.
func (s *scene) newToken(account, audience string) string {
	s.Helper()
	spec := "{}"
	if audience != "" {
		spec = fmt.Sprintf(`{"audiences": [%q]}`, audience)
	}
	return field(s.call("POST", s.path("serviceaccounts/"+account+"/token"), `{"spec": `+spec+"}"), "status token")
}

// pod is a real proxy, run as a kubelet would run a Deployment's.
type pod struct {
	*h.Server
	name, dir, token string
}

// startPod runs it with the Deployment's arguments. It dials `agent` instead, if that is set.
func (s *scene) startPod(name, agent string) *pod {
	s.Helper()
	s.awaitExists("deployments/" + name)
	deployment := s.call("GET", s.path("deployments/"+name), "")
	spec := func(keys string) string { return field(deployment, "spec template spec "+keys) }
	p := &pod{Server: &h.Server{Admin: h.Local(h.NewPort())}, name: name, dir: s.TempDir()}
	const sources = "volumes name=credentials projected sources "
	p.token = s.newToken(spec("serviceAccountName"), spec(sources+"1 serviceAccountToken audience"))
	h.WriteFile(s, p.dir, spec(sources+"1 serviceAccountToken path"), p.token)
	h.WriteFile(s, p.dir, "ca.crt", s.get("configmaps/"+spec(sources+"0 configMap name"), "data ca.crt"))

	args := strings.NewReplacer(
		spec("containers 0 volumeMounts name=credentials mountPath"), p.dir,
		"/usr/lib/cuttle/filters", p.dir,
		":9904", p.Admin,
		s.discovery, cmp.Or(agent, s.discovery),
	).Replace(spec("containers 0 args *"))
	p.Process = h.Start(s, h.ProxyBinary(), append(strings.Fields(args), "--workers=1")...)
	p.AwaitProbe("/readyz", http.StatusOK)
	return p
}

func (s *scene) grantAddress(service, ip string) {
	s.Helper()
	s.awaitExists("services/" + service)
	s.patch("services/"+service+"/status", fmt.Sprintf(`{"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, ip))
}

// addEndpoint puts a pod behind each port that a Service has now.
func (s *scene) addEndpoint(service string, ready bool) {
	s.Helper()
	var ports []string
	for name := range strings.FieldsSeq(s.get("services/"+service, "spec ports * name")) {
		protocol, port, _ := strings.Cut(name, "-")
		ports = append(ports, fmt.Sprintf("{name: %s, port: %s, protocol: %s}", name, port, strings.ToUpper(protocol)))
	}
	s.Apply(fmt.Sprintf(`
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: %s, name: %s, labels: {kubernetes.io/service-name: %[2]s}}
addressType: IPv4
ports: [%s]
endpoints: [{addresses: [%s], conditions: {ready: %t}}]
`, s.ns, service, strings.Join(ports, ", "), h.PodIP, ready))
}

// bringUp does for a dedicated gateway all that a cluster with a node would.
func (s *scene) bringUp(name, agent string) *pod {
	s.Helper()
	p := s.startPod(name, agent)
	s.grantAddress(name, h.PodIP)
	s.addEndpoint(name, true)
	return p
}

func httpsListener(port int, secret, more string) string {
	return fmt.Sprintf("{name: https-%d, protocol: HTTPS, port: %[1]d, tls: {certificateRefs: [{name: %s}], %s}}", port, secret, more)
}
