// Tests the agent with each release of Gateway API's CRDs, and while they are upgraded.
package crds

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

const supportedVersion = `.status.conditions[?(@.type=="SupportedVersion")]`

// agentArgs are those of an agent that leads at once, and whose Gateways have an address.
func agentArgs(t *testing.T, kubeconfig string) []string {
	config := h.WriteFile(t, t.TempDir(), "config.yaml",
		"kubernetes: {enabled: true, leader_election: false, allow_external_names: true, status_addresses: [10.9.0.9]}")
	return []string{"-c", config, "--kubeconfig", kubeconfig}
}

// awaitRelease waits for "STATUS REASON" of the GatewayClass's SupportedVersion, and the release that it names.
func awaitRelease(cluster *h.Kubernetes, want, release string) {
	cluster.AwaitField(fmt.Sprintf("{%s.status} {%[1]s.reason}: {%[1]s.message}", supportedVersion),
		want+": The cluster has the CRDs of Gateway API "+release+". Cuttle supports v1.4 to v1.7.", "gatewayclass/octopus")
}

func field(cluster *h.Kubernetes, object, template string) string {
	return cluster.Kubectl("get", object, "--output", "jsonpath="+template)
}

// route returns an HTTPRoute from /NAME of the Gateway "edge" to the Service "blue", with further fields of the rule.
func route(name, fields string) string {
	return h.ObjectYAML("HTTPRoute", name, fmt.Sprintf(
		"parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /%s}}], backendRefs: [{name: blue, port: 80}], %s}]", name, fields))
}

func experimental(kind, name, spec string) string {
	return strings.Replace(h.ObjectYAML(kind, name, spec), "k8s.io/v1", "x-k8s.io/v1alpha1", 1)
}

// setsCookie expects a 200 with a cookie whose name has this prefix, and that lasts for maxAge seconds or, with 0, for the session.
func setsCookie(prefix string, maxAge int) h.Expectation {
	return func(r *h.Response, err error) error {
		if err := h.HasStatus(200)(r, err); err != nil {
			return err
		}
		cookie, err := http.ParseSetCookie(r.Header.Get("Set-Cookie"))
		if err != nil || !strings.HasPrefix(cookie.Name, prefix) || cookie.MaxAge != maxAge {
			return fmt.Errorf("want a cookie %s with Max-Age %d, got %v", prefix, maxAge, r)
		}
		return nil
	}
}

func setsHeader(name string) h.Expectation {
	return func(r *h.Response, err error) error {
		if err = h.HasStatus(200)(r, err); err == nil && r.Header.Get(name) == "" {
			return fmt.Errorf("want a header %s, got %v", name, r)
		}
		return err
	}
}

// statusWrites asks the API server how many it has had, whether or not they changed anything.
func statusWrites(t *testing.T, cluster *h.Kubernetes, resource string) (sum int) {
	for line := range strings.Lines(cluster.Kubectl("get", "--raw", "/metrics")) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="`+resource+`"`) &&
			strings.Contains(line, `subresource="status"`) && strings.Contains(line, `verb="PATCH"`) {
			count, err := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
			h.Must(t, err)
			sum += count
		}
	}
	return sum
}
