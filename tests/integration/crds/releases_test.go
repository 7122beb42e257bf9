package crds

import (
	"os"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

const bundleVersion = "gateway.networking.k8s.io/bundle-version"

func hasFeature(cluster *h.Kubernetes, name string) bool {
	return strings.Contains(field(cluster, "gatewayclass/octopus", "{.status.supportedFeatures}"), `"`+name+`"`)
}

func awaitProgrammed(cluster *h.Kubernetes) {
	cluster.AwaitField(`{.status.conditions[?(@.type=="Programmed")].status} {.status.addresses}`,
		`True [{"type":"IPAddress","value":"10.9.0.9"}]`, "gateway/edge")
}

func awaitAccepted(cluster *h.Kubernetes, route string) {
	cluster.AwaitField(`{.status.parents[0].conditions[?(@.type=="Accepted")].status}`, "True", "httproute/"+route)
}

// The steps share an API server, and each starts from what the one before has left.
func TestOlderAndUnknownReleases(t *testing.T) {
	t.Parallel()
	cluster := h.StartKubernetes(t)
	cluster.InstallOlderGatewayAPI("v1.4.1", "standard")
	port := h.NewPort()
	url := "http://" + h.Local(port)
	cluster.Apply(h.GatewayClassYAML + h.GatewayYAML("edge", h.HTTPListener(port)) +
		h.ServiceYAML("blue", h.NewBackend(t, "blue").Addr) + route("app", "name: app"))
	args := agentArgs(t, cluster.Kubeconfig)
	agent := h.StartAgent(t, args...)

	t.Log("v1.4, standard")
	h.Await(t, h.ServedBy("blue"), url+"/app")
	awaitRelease(cluster, "True SupportedVersion", "v1.4.1")
	awaitProgrammed(cluster)
	awaitAccepted(cluster, "app")
	h.Equal(t, "HTTPRoute is a feature", hasFeature(cluster, "HTTPRoute"), true)
	h.Equal(t, "ClusterTrustBundle is a feature", hasFeature(cluster, "ClusterTrustBundle"), false)

	t.Log("A new agent leaves alone a status from which routability and attachedListenerSets were pruned")
	agent.Stop()
	writes := statusWrites(t, cluster, "gateways")
	h.Equal(t, "the Gateway's status was written", writes > 0, true)
	// It attaches to nothing, so the Gateway's status stays as it is.
	cluster.Apply(strings.Replace(route("astray", "name: astray"), "{name: edge}", "{name: edge, sectionName: none}", 1))
	agent = h.StartAgent(t, args...)
	cluster.AwaitField(`{.status.parents[0].conditions[?(@.type=="Accepted")].reason}`, "NoMatchingParent", "httproute/astray")
	h.Equal(t, "writes of the Gateway's status", statusWrites(t, cluster, "gateways"), writes)

	t.Log("v1.4, experimental")
	cluster.InstallOlderGatewayAPI("v1.4.1", "experimental", "httproutes", "gateways")
	cluster.Apply(route("cookie", oldCookie+", "+retry) + route("idle", "sessionPersistence: {idleTimeout: 1m}"))
	h.Await(t, setsCookie("cart", 3600), url+"/cookie")
	h.Await(t, h.HasStatus(500), url+"/idle")
	awaitAccepted(cluster, "cookie")

	t.Log("A mixture, an unknown release and an unnamed one")
	cluster.InstallOlderGatewayAPI("v1.6.1", "standard", "grpcroutes")
	awaitRelease(cluster, "True SupportedVersion", "v1.4.1 and v1.6.1")
	const crd = "crd/grpcroutes.gateway.networking.k8s.io"
	cluster.Kubectl("annotate", "--overwrite", crd, bundleVersion+"=v1.40.0")
	awaitRelease(cluster, "False UnsupportedVersion", "v1.4.1 and v1.40.0")
	cluster.Kubectl("annotate", crd, bundleVersion+"-")
	awaitRelease(cluster, "False UnsupportedVersion", "an unnamed release and v1.4.1")
	h.Await(t, h.ServedBy("blue"), url+"/app")

	t.Log("v1.6, standard")
	cluster.InstallOlderGatewayAPI("v1.6.1", "standard")
	awaitRelease(cluster, "True SupportedVersion", "v1.6.1")
	cluster.Apply(route("later", "name: later"))
	h.Await(t, h.ServedBy("blue"), url+"/later")
	awaitAccepted(cluster, "later")
}

// An agent may be upgraded before its role is.
func TestRoleWithoutTheOptionalKinds(t *testing.T) {
	t.Parallel()
	cluster := h.StartKubernetes(t, "--feature-gates=ClusterTrustBundle=true", "--runtime-config=certificates.k8s.io/v1beta1=true")
	cluster.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "httproutes")
	cluster.InstallGatewayAPI("experimental", "xbackends", "xbackendtrafficpolicies", "xtelemetrypolicies")
	cluster.InstallInferencePools()
	port := h.NewPort()
	cluster.Apply(h.GatewayClassYAML + h.GatewayYAML("edge", h.HTTPListener(port)) +
		h.ServiceYAML("blue", h.NewBackend(t, "blue").Addr) + route("app", "name: app") + `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: older}
rules: [{apiGroups: ["", discovery.k8s.io, gateway.networking.k8s.io], resources: ["*"], verbs: [get, list, watch, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: older}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: older}
subjects: [{kind: User, name: older}]
`)

	agent := h.StartAgent(t, agentArgs(t, cluster.Kubeconfig)...)
	awaitRelease(cluster, "True SupportedVersion", "v1.7.1")
	h.Equal(t, "ClusterTrustBundle is a feature", hasFeature(cluster, "ClusterTrustBundle"), true)
	agent.Stop()

	admin, err := os.ReadFile(cluster.Kubeconfig)
	h.Must(t, err)
	kubeconfig := h.WriteFile(t, t.TempDir(), "kubeconfig", strings.Replace(string(admin), "\n  user:\n", "\n  user:\n    as: older\n", 1))
	agent = h.StartAgent(t, agentArgs(t, kubeconfig)...)
	h.Await(t, h.ServedBy("blue"), "http://"+h.Local(port)+"/app")
	awaitProgrammed(cluster)
	cluster.AwaitField("{"+supportedVersion+".status}", "Unknown", "gatewayclass/octopus")
	h.Contains(t, "the message", field(cluster, "gatewayclass/octopus", "{"+supportedVersion+".message}"), "The CRDs cannot be read", "forbidden")

	log := agent.Output()
	for _, plural := range []string{"xbackends", "xbackendtrafficpolicies", "xtelemetrypolicies", "inferencepools"} {
		h.Equal(t, "lines about "+plural, strings.Count(log, "cannot watch "+plural+","), 1)
	}
	if line := regexp.MustCompile(`(?i) (warn|error) .*customresourcedefinition.*`).FindString(log); line != "" {
		t.Errorf("the log warns of CRDs: %s", line)
	}
}

func TestFilesMayKeepTheOldSpelling(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	url := "http://" + h.Local(port)
	_, dir := h.ServeManifests(t, h.GatewayYAML("edge", h.HTTPListener(port))+
		h.ServiceYAML("blue", h.NewBackend(t, "blue").Addr)+h.ServiceYAML("green", h.NewBackend(t, "green").Addr)+
		route("cookie", oldCookie+", "+retry)+route("header", oldHeader)+
		h.HTTPRouteYAML("green", "edge", "/green", "green")+stickyPolicy(oldCookie))
	h.Await(t, setsCookie("cart", 3600), url+"/cookie")
	h.Await(t, setsCookie("cart", 3600), url+"/green")
	h.Await(t, setsHeader("X-Cart"), url+"/header")
	h.Run(t, h.AgentBinary(), "validate", "--manifests", dir, "--manifests", h.WriteFile(t, t.TempDir(), "x.yaml", xbackend(oldPort)))
}
