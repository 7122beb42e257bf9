// Package extproc tests TrafficPolicy's extProc against processors that use Envoy's own types.
package extproc

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

var (
	versions  = []h.Version{h.HTTP1, h.HTTP2}
	bodyModes = []string{"streamed", "buffered", "bufferedPartial", "fullDuplex"}
)

// both returns the fields of an extProc that is sent both bodies in a mode, and their trailers.
func both(mode string) string {
	return fmt.Sprintf("request: {body: %s, trailers: true}, response: {body: %[1]s, trailers: true}", mode)
}

// site describes a Gateway with a port, a route and a policy for each of some configs.
type site struct {
	// The processor's URL, and the backend's address.
	processor, backend string
	// Gateway and backend speak HTTP/2.
	h2c bool
	// Further fields of each policy's defaults, and further documents.
	defaults, others string
}

type gateway struct {
	*h.Server
	dir   string
	ports []int
	// By config.
	addr, url map[string]string
}

func (s site) yaml(ports []int, configs ...string) string {
	appProtocol := ""
	if s.h2c {
		appProtocol = "kubernetes.io/h2c"
	}
	yaml := h.ServiceYAMLWith("app", "TCP", appProtocol, s.backend) + s.others
	var listeners []string
	for i, config := range configs {
		name := fmt.Sprint("n", i)
		// Only the tests of deadlines may depend on the machine's speed.
		if !strings.Contains(config, "timeout") {
			config = "timeout: 10m, " + config
		}
		listeners = append(listeners, fmt.Sprintf("{name: %s, protocol: HTTP, port: %d}", name, ports[i]))
		yaml += h.ObjectYAML("HTTPRoute", name, "parentRefs: [{name: edge, sectionName: "+name+"}], rules: [{backendRefs: [{name: app, port: 80}]}]")
		yaml += fmt.Sprintf(`---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: %s}
spec:
  targetRefs: [{kind: HTTPRoute, name: %[1]s}]
  defaults: {extProc: {url: %q, %s}, %s}
`, name, s.processor, config, s.defaults)
	}
	return yaml + h.GatewayYAML("edge", listeners...)
}

// start serves the site. Each config is the fields of an extProc, less its URL.
func (s site) start(t *testing.T, configs ...string) *gateway {
	t.Helper()
	g := &gateway{addr: map[string]string{}, url: map[string]string{}}
	for _, config := range configs {
		port := h.NewPort()
		g.ports = append(g.ports, port)
		g.addr[config], g.url[config] = h.Local(port), "http://"+h.Local(port)
	}
	g.Server, g.dir = h.ServeManifests(t, s.yaml(g.ports, configs...))
	return g
}

// serve returns the URL of a gateway with one config.
func serve(t *testing.T, p *processor, backend *h.Backend, config string) string {
	t.Helper()
	return site{processor: p.url, backend: backend.Addr}.start(t, config).url[config]
}

func each[T any](values []T, f func(T) string) (texts []string) {
	for _, value := range values {
		texts = append(texts, f(value))
	}
	return texts
}

// mirror answers with the request's body, and tells its Content-Length and its trailer X-Sum.
func mirror(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("X-Length", fmt.Sprint(r.ContentLength))
	sum := r.Trailer.Get("X-Sum")
	if sum == "" {
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
	} else {
		w.Header().Set("Trailer", "X-Sum")
	}
	w.Write(body)
	if sum != "" {
		w.Header().Set("X-Sum", sum)
	}
}

// postWithTrailer sends a body with the trailer "X-Sum: 1", and reads all of the response.
func postWithTrailer(t *testing.T, client *h.Client, url, body string, headers ...string) (*http.Response, string, error) {
	t.Helper()
	request := h.NewRequest(h.Context(t), "POST", url, io.MultiReader(strings.NewReader(body)), headers...)
	request.Trailer = http.Header{"X-Sum": {"1"}}
	request.ContentLength = -1
	response, err := client.Do(request)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response, string(text), err
}
