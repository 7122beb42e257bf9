// Tests the agent with manifest files, colocated and with a proxy of its own.
package agent

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// site is a folder whose base.yaml holds the Gateway "edge" and the Services "blue" and "green".
type site struct {
	t              *testing.T
	dir, base, url string
	port           int
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir(), port: h.NewPort()}
	s.url = "http://" + h.Local(s.port)
	s.base = h.GatewayYAML("edge", h.HTTPListener(s.port)) +
		h.ServiceYAML("blue", h.NewBackend(t, "blue").Addr) + h.ServiceYAML("green", h.NewBackend(t, "green").Addr)
	s.write("base.yaml", s.base)
	return s
}

func (s *site) write(name, content string) string { return h.WriteFile(s.t, s.dir, name, content) }

// route returns an HTTPRoute that sends /NAME to a Service.
func route(name, service string) string { return h.HTTPRouteYAML(name, "edge", "/"+name, service) }
