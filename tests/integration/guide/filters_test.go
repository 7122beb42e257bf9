// Package guide runs what the manual tells its reader to run.
package guide

import (
	"os"
	"regexp"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

func TestTheGuidesFiltersBuildOutsideTheTreeAndChangeTraffic(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(h.InCheckout("docs/filters.md"))
	h.Must(t, err)
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(string(guide))[1]
	}
	dir, include := t.TempDir(), t.TempDir()
	h.Run(t, "cp", h.InCheckout("filters/abi/cuttle_filter.h"), h.InCheckout("filters/sdk/cuttle_sdk.h"), include)
	h.WriteFile(t, dir, "tenant.c", block("c"))
	h.Run(t, "env", "-C", dir, "CUTTLE_INCLUDE="+include, "sh", "-ec", block("sh"))
	h.Run(t, "c++", "-std=c++20", "-shared", "-fPIC", "-I", include, h.WriteFile(t, dir, "stamp.cc", block("cpp")), "-o", dir+"/modules/stamp.so")

	port := h.NewPort()
	routes := h.GatewayYAML("edge", h.HTTPListener(port)) + h.ServiceYAML("web", h.NewBackend(t, "web").Addr) + h.HTTPRouteYAML("web", "edge", "/", "web")
	h.StartAgent(t, "--filter-dir", dir+"/modules", "--manifests", h.WriteFile(t, dir, "routes.yaml", routes),
		"--manifests", h.WriteFile(t, dir, "tenant.yaml", block("yaml")+"      - {name: stamp, id: stamp}\n"))
	url := "http://" + h.Local(port)
	h.Equal(t, "refusal", h.Get(t, url).Want(400).Body, "Send an X-Tenant header.\n")
	response := h.Get(t, url, "X-Tenant: blue")
	h.Equal(t, "to the backend", response.Echo().Header.Get("X-Account"), "blue")
	h.Equal(t, "to the client", response.Header.Get("X-Served-For"), "blue")
	h.Equal(t, "from C++", response.Header.Get("X-Route"), "HTTPRoute/default/web")
}
