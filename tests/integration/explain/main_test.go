// Tests cuttle explain, cuttle status and the Inspect API against real traffic.
package explain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// site is an agent on a folder of manifests. Its Gateway "edge" has one listener, on port.
type site struct {
	*h.Server
	t        *testing.T
	dir, url string
	port     int
}

// newSite writes the Gateway and the Service "web", and starts nothing.
func newSite(t *testing.T, listenerFields string) *site {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir(), port: h.NewPort()}
	s.url = "http://" + h.Local(s.port)
	s.write("base.yaml", h.ServiceYAML("web", h.NewBackend(t, "web").Addr)+h.GatewayYAML("edge", fmt.Sprintf(
		"{name: http, protocol: HTTP, port: %d, allowedRoutes: {namespaces: {from: All}}, %s}", s.port, listenerFields)))
	return s
}

func serve(t *testing.T, yaml string) *site { return newSite(t, "").start(yaml) }

func (s *site) start(yaml string) *site {
	s.write("app.yaml", yaml)
	s.Server = h.StartAgent(s.t, "--manifests", s.dir)
	return s
}

func (s *site) write(name, yaml string) { h.WriteFile(s.t, s.dir, name, yaml) }

func (s *site) at(host, path string) string { return fmt.Sprintf("http://%s:%d%s", host, s.port, path) }

func cuttle(t *testing.T, args ...string) h.Result { return h.Try(t, "", h.AgentBinary(), args...) }

func (s *site) explain(args ...string) string {
	s.t.Helper()
	return h.Run(s.t, h.AgentBinary(), slices.Concat([]string{"explain", "--inspect", s.Inspect}, args)...)
}

func (s *site) offline(args ...string) string {
	s.t.Helper()
	return h.Run(s.t, h.AgentBinary(), slices.Concat([]string{"explain", "--manifests", s.dir}, args)...)
}

// diagnoses requires that explain says all of parts, both live and from the files.
func (s *site) diagnoses(url string, parts ...string) {
	s.t.Helper()
	h.Contains(s.t, "the live explanation", s.explain(url), parts...)
	h.Contains(s.t, "the offline explanation", s.offline(url), parts...)
}

// awaitStatus waits until cuttle status exits with code and says all of parts.
func (s *site) awaitStatus(code int, parts ...string) {
	s.t.Helper()
	h.Eventually(s.t, func() error {
		result := cuttle(s.t, "status", "--inspect", s.Inspect)
		if result.Code != code || !hasAll(result.Stdout, parts...) {
			return fmt.Errorf("want exit code %d and %q, got %d:\n%s%s", code, parts, result.Code, result.Stdout, result.Stderr)
		}
		return nil
	})
}

func (s *site) grpcurl(method, request string) string {
	s.t.Helper()
	return h.Run(s.t, "grpcurl", "-plaintext", "-d", request, s.Inspect, "cuttle.v1.Inspect/"+method)
}

func hasAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func lacks(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s has %q:\n%.3000s", what, part, text)
		}
	}
}

const toWeb = "backendRefs: [{name: web, port: 80}]"

// route returns an HTTPRoute of the Gateway "edge".
func route(name, spec string) string {
	return h.ObjectYAML("HTTPRoute", name, "parentRefs: [{name: edge, namespace: default}], "+spec)
}

// policy returns a TrafficPolicy for a target such as "HTTPRoute/web".
func policy(name, target, spec string) string {
	kind, target, _ := strings.Cut(target, "/")
	yaml := h.ObjectYAML("TrafficPolicy", name, fmt.Sprintf("targetRefs: [{kind: %s, name: %s}], %s", kind, target, spec))
	return strings.Replace(yaml, "gateway.networking.k8s.io/v1", "cuttle.dev/v1alpha1", 1)
}

type source struct{ Kind, Namespace, Name string }

type result struct {
	Outcome, Cause, Location, Summary string
	Status                            int
}

type candidate struct {
	Route   source
	Rule    string
	Reasons []string
}

type value struct {
	Field, Value string
	Source       source
	Overrides    bool
}

type share struct {
	Backend struct{ Source source }
	Result  result
	Request struct {
		Method, Host, Target string
		Headers              []string
	}
	Values []value
}

type explanation struct {
	Result          result
	Winner          candidate
	Losers, Nearest []candidate
	Backends        []share
	Values          []value
	Filters         []struct{ Values []value }
}

func parse(t *testing.T, text string) (parsed explanation) {
	t.Helper()
	h.Must(t, json.Unmarshal([]byte(text), &parsed))
	return parsed
}
