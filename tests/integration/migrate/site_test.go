package migrate

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// A site is an agent with a port for each scheme.
type site struct {
	*h.Server
	http, https *h.Client
	httpsAddr   string
}

func newSite(t *testing.T, http, https string, args ...string) *site {
	return &site{
		h.StartAgent(t, args...),
		h.NewClient(t, h.ClientOptions{Addr: http}),
		h.NewClient(t, h.ClientOptions{Addr: https, TLS: &tls.Config{InsecureSkipVerify: true}}),
		https,
	}
}

// Each of config is a member of kubernetes.ingress.
func serveIngresses(t *testing.T, dir string, config ...string) *site {
	http, https := h.NewAddr(), h.NewAddr()
	file := h.WriteFile(t, t.TempDir(), "config.yaml", fmt.Sprintf("kubernetes: {ingress: {http_port: %d, https_port: %d, %s}}\n",
		h.PortOf(http), h.PortOf(https), strings.Join(config, ", ")))
	return newSite(t, http, https, "-c", file, "--manifests", dir, "--ingress-class", "nginx")
}

func (s *site) send(method, url, body string, headers ...string) *h.Response {
	if strings.HasPrefix(url, "https:") {
		return s.https.Send(method, url, body, headers...)
	}
	return s.http.Send(method, url, body, headers...)
}

func (s *site) get(url string, headers ...string) *h.Response {
	return s.send("GET", url, "", headers...)
}
