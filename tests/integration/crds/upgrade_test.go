package crds

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

const (
	oldCookie = "sessionPersistence: {sessionName: cart, absoluteTimeout: 1h, cookieConfig: {lifetimeType: Permanent}}"
	newCookie = "sessionPersistence: {absoluteTimeout: 1h, cookie: {name: cart, lifetimeType: Permanent}}"
	oldHeader = "sessionPersistence: {type: Header, sessionName: x-cart}"
	newHeader = "sessionPersistence: {type: Header, header: {name: x-cart}}"
	oldPort   = "{port: 443}"
	newPort   = "{number: 443}"
	retry     = "retry: {codes: [503], attempts: 2, backoff: 1ms}"
	guard     = `filters: [{type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, port: 80},
		http: {allowedResponseHeaders: [x-user]}}}]`
)

// createAsItsCRDIsUpgraded creates the XBackend "refunds" the moment that its v1.7 spelling is accepted. For
// a second more, the watches that were open go on pruning by the old schema.
func createAsItsCRDIsUpgraded(t *testing.T, cluster *h.Kubernetes) {
	const path = "/apis/gateway.networking.x-k8s.io/v1alpha1/namespaces/default/xbackends?fieldValidation=Strict"
	const object = `{"apiVersion": "gateway.networking.x-k8s.io/v1alpha1", "kind": "XBackend", "metadata": {"name": "refunds"},
		"spec": {"type": "ExternalHostname", "externalHostname": {"hostname": "refunds.invalid"}, "port": {"number": 443}}}`
	upgrade := h.Start(t, "kubectl", "--kubeconfig", cluster.Kubeconfig, "--cache-dir", t.TempDir(),
		"apply", "--server-side", "--validate=false", "--filename", h.GatewayCRDs(t, "experimental", "xbackends")[0])
	h.Eventually(t, func() error {
		if result := cluster.TryKubectl(object, "create", "--raw", path, "--filename", "-"); result.Code != 0 {
			return errors.New(result.Stderr)
		}
		return nil
	})
	h.Equal(t, "kubectl's exit code", upgrade.Wait(), 0)
}

func xbackend(port string) string {
	return experimental("XBackend", "payments", "type: ExternalHostname, externalHostname: {hostname: payments.invalid}, port: "+port)
}

func stickyPolicy(session string) string {
	return experimental("XBackendTrafficPolicy", "green", `targetRefs: [{group: "", kind: Service, name: green}], `+session)
}

var routeToXBackend = h.ObjectYAML("HTTPRoute", "payments", `parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /payments}}],
	backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: payments}]},
	{matches: [{path: {value: /refunds}}], backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: refunds}]}]`)

// failingFirst answers the first try of each request for /retry with 503.
func failingFirst() http.HandlerFunc {
	var tried sync.Map
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/retry" {
			if _, again := tried.LoadOrStore(r.URL.RawQuery, true); !again {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
		}
		if r.URL.Path == "/guarded" && r.Header.Get("X-User") != "alice" {
			w.WriteHeader(http.StatusTeapot)
		}
	}
}

// The steps follow "Upgrading the CRDs" in docs/reference/gateway-api.md.
func TestUpgradeFromV16ToV17FailsNoRequest(t *testing.T) {
	t.Parallel()
	cluster := h.StartKubernetes(t)
	cluster.InstallOlderGatewayAPI("v1.6.1", "experimental")
	port := h.NewPort()
	url := "http://" + h.Local(port)
	auth := h.Serve(t, "auth", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-User", "alice") })
	cluster.Apply(h.GatewayClassYAML + h.GatewayYAML("edge", h.HTTPListener(port)) +
		h.ServiceYAML("blue", h.Serve(t, "blue", failingFirst()).Addr) +
		h.ServiceYAML("green", h.NewBackend(t, "green").Addr) + h.ServiceYAML("auth", auth.Addr) +
		route("retry", retry) + route("guarded", guard) + route("cookie", oldCookie) + route("header", oldHeader) +
		route("touched", oldCookie) + h.HTTPRouteYAML("green", "edge", "/green", "green") + stickyPolicy(oldCookie) +
		xbackend(oldPort) + routeToXBackend)
	pair := h.StartPair(t, agentArgs(t, cluster.Kubeconfig)...)

	sessionsAreAsWritten := func() {
		t.Helper()
		h.Await(t, setsCookie("cart", 3600), url+"/cookie")
		h.Await(t, setsCookie("cart", 3600), url+"/green")
		h.Await(t, setsHeader("X-Cart"), url+"/header")
	}
	xbackendIsAccepted := func(list, want string) {
		t.Helper()
		cluster.AwaitField("{.status."+list+`[0].conditions[?(@.type=="Accepted")].status}`, want, "xbackend/payments")
	}
	awaitRelease(cluster, "True SupportedVersion", "v1.6.1")
	sessionsAreAsWritten()
	xbackendIsAccepted("parents", "True")
	// A write of status after the upgrade would prune the object.
	cluster.AwaitField("{.items[*].status.parents[*].parentRef.name}", strings.TrimSpace(strings.Repeat("edge ", 7)), "httproutes")
	cluster.AwaitField("{.status.ancestors[0].ancestorRef.name}", "edge", "xbackendtrafficpolicy/green")

	// net/http does not send a PUT again by itself, so each failure shows.
	paths := []string{"/retry", "/guarded", "/cookie", "/header", "/touched", "/green"}
	clients := []*h.Client{h.NewClient(t, h.ClientOptions{}), h.NewClient(t, h.ClientOptions{Version: h.HTTP2})}
	var sent atomic.Int64
	load := h.StartLoad(t, 3, func() error {
		n := int(sent.Add(1))
		return h.HasStatus(200)(clients[n/len(paths)%2].Try("PUT", fmt.Sprint(url, paths[n%len(paths)], "?", n), "load"))
	})

	createAsItsCRDIsUpgraded(t, cluster)
	cluster.AwaitField(`{.status.ancestors[0].conditions[?(@.type=="Accepted")].status}`, "True", "xbackend/refunds")
	cluster.InstallGatewayAPI("experimental")
	cluster.Apply(route("new", newCookie+", retry: {attempts: 0}"))
	h.Await(t, setsCookie("cart", 3600), url+"/new")
	awaitRelease(cluster, "True SupportedVersion", "v1.7.1")

	t.Log("The old names are pruned, and a running agent keeps them until their object is written")
	h.Equal(t, "the cookie", field(cluster, "httproute/cookie", "{.spec.rules[0].sessionPersistence}"), `{"absoluteTimeout":"1h","type":"Cookie"}`)
	h.Equal(t, "the header", field(cluster, "httproute/header", "{.spec.rules[0].sessionPersistence}"), `{"type":"Header"}`)
	h.Equal(t, "the policy", field(cluster, "xbackendtrafficpolicy/green", "{.spec.sessionPersistence}"), `{"absoluteTimeout":"1h","type":"Cookie"}`)
	h.Equal(t, "the XBackend", field(cluster, "xbackend/payments", "{.spec.port}{.status.parents}"), "{}")
	cluster.Kubectl("label", "httproute/touched", "touched=yes")
	h.Await(t, setsCookie("cuttle-session-", 0), url+"/touched")
	sessionsAreAsWritten()
	// An agent that had lost the port would have said so.
	h.Equal(t, "the XBackend's status", field(cluster, "xbackend/payments", "{.status.ancestors}"), "")

	t.Log("An agent that restarts sees what is left")
	pair.Agent.Stop()
	pair.StartAgent()
	h.Await(t, setsCookie("cuttle-session-", 0), url+"/cookie")
	h.Await(t, setsCookie("cuttle-session-", 0), url+"/green")
	h.Await(t, setsHeader("Cuttle-Session"), url+"/header")
	xbackendIsAccepted("ancestors", "False")
	h.Contains(t, "the XBackend's status", field(cluster, "xbackend/payments", "{.status}"), "renamed port.port to port.number")
	h.Await(t, h.HasStatus(500), url+"/payments")

	t.Log("The new spelling brings all back")
	cluster.Apply(route("cookie", newCookie) + route("header", newHeader) + stickyPolicy(newCookie) + xbackend(newPort))
	sessionsAreAsWritten()
	xbackendIsAccepted("ancestors", "True")

	load.Stop()
	t.Logf("%d requests were sent", sent.Load())
}
