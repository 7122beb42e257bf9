package process

import (
	"fmt"
	"net"
	"testing"

	h "cuttle.dev/tests/harness"
)

func squat(t *testing.T, port int) net.Listener {
	t.Helper()
	squatter, err := net.Listen("tcp", fmt.Sprint(":", port))
	h.Must(t, err)
	t.Cleanup(func() { squatter.Close() })
	return squatter
}

func TestFilesNeedEveryPortToBecomeReady(t *testing.T) {
	t.Parallel()
	s, taken := newSite(t, h.NewBackend(t, "a").Addr), h.NewPort()
	squatter := squat(t, taken)
	h.WriteFile(t, s.routes, "more.yaml", h.GatewayYAML("more", h.HTTPListener(taken)))
	d := s.launch(nil)
	h.Await(t, h.HasStatus(200), d.url("/startupz"))
	h.Contains(t, "/readyz", h.Get(t, d.url("/readyz")).Want(503).Body, fmt.Sprint(taken), "in use")
	h.Get(t, s.url).Want(200)
	squatter.Close()
	h.Await(t, h.HasStatus(200), d.url("/readyz"))
	d.stop()
}

func TestAProxyNeedsOnePortToBecomeReadyAndThenStaysSo(t *testing.T) {
	t.Parallel()
	taken := h.NewPort()
	squat(t, taken)
	proxy, good := h.NewProxy(t, h.ProxyOptions{}), h.Listener("good", h.NewPort(), "HTTP", "")
	proxy.Offer(h.Listener("tenant", taken, "HTTP", ""))
	h.Equal(t, "/readyz with no port", proxy.Probe("/readyz"), 503)
	proxy.Offer(good)
	h.Equal(t, "/readyz with one port of two", proxy.Probe("/readyz"), 200)
	proxy.Offer(good.Removed())
	h.Equal(t, "/readyz with only the tenant's again", proxy.Probe("/readyz"), 200)
}
