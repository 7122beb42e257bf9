// Tests that a module which fails costs only its policy, and an agent which fails only updates.
package isolation

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) {
	// This leaves a trial 64 MiB, which even a busy machine fills before the time is up.
	os.Setenv("CUTTLE_MEMORY_LIMIT", "536870912")
	h.Main(m)
}

// site is a folder of manifests, in which the namespaces "shop" and "blog" have a Gateway each, and
// a folder that holds fragile.so.
type site struct {
	*testing.T
	dir, modules, trialsFile string
	urls                     map[string]string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, dir: t.TempDir(), modules: t.TempDir(), urls: map[string]string{}}
	s.trialsFile = h.WriteFile(t, t.TempDir(), "trials", "")
	h.Run(t, "cc", "-shared", "-fPIC", fmt.Sprintf("-DTRIALS=%q", s.trialsFile), "-I", filepath.Dir(h.InCheckout("filters/abi/cuttle_filter.h")),
		h.InCheckout("tests/integration/isolation/testdata/fragile.c"), "-o", s.modules+"/fragile.so")
	for _, ns := range []string{"shop", "blog"} {
		port := h.NewPort()
		s.urls[ns] = "http://" + h.Local(port)
		s.write(ns, h.GatewayYAML(ns+"/edge", h.HTTPListener(port))+h.ServiceYAML(ns+"/web", h.NewBackend(t, ns).Addr))
	}
	return s
}

func (s *site) write(name, yaml string) { h.WriteFile(s, s.dir, name+".yaml", yaml) }

func (s *site) args() []string { return []string{"--manifests", s.dir, "--filter-dir", s.modules} }

// url is that of the route "namespace/name".
func (s *site) url(route string) string {
	ns, name, _ := strings.Cut(route, "/")
	return s.urls[ns] + "/" + name
}

// trials returns the id of the process of each trial so far.
func (s *site) trials() []string {
	content, err := os.ReadFile(s.trialsFile)
	h.Must(s, err)
	return strings.Fields(string(content))
}

// startProxy runs a cuttle-proxy for an agent, whose flags it returns.
func (s *site) startProxy() (*h.Server, []string) {
	discovery, tlsDir := h.Local(h.NewPort()), s.TempDir()
	return h.LaunchProxy(s, discovery, tlsDir, "--filter-dir", s.modules),
		[]string{"--proxy", "external", "--discovery", discovery, "--tls-dir", tlsDir}
}

// serve starts an agent with its own proxy, or with one in another process.
func (s *site) serve(external bool) *h.Server {
	if !external {
		return h.StartAgent(s, s.args()...)
	}
	proxy, flags := s.startProxy()
	agent := h.StartAgent(s, append(s.args(), flags...)...)
	proxy.AwaitProbe("/readyz", http.StatusOK)
	return agent
}

const secret = "swordfish"

// route returns the HTTPRoute "namespace/name", and a policy of that name that tells the module what to do.
func route(name, action string) string {
	ns, short, _ := strings.Cut(name, "/")
	return h.HTTPRouteYAML(name, "edge", "/"+short, "web") + fmt.Sprintf(`---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {namespace: %s, name: %s}
spec:
  targetRefs: [{kind: HTTPRoute, name: %[2]s}]
  defaults: {filters: [{name: f, id: fragile, config: {do: %s, password: %s}}]}
`, ns, short, action, secret)
}
