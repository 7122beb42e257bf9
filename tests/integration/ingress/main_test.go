// Ingresses from manifest files, with ingress-nginx's annotations, under real traffic.
package ingress

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.MainWithNginx(m) }

type annotations = map[string]string

// A site is an agent that serves Ingresses on two ports of its own.
type site struct {
	*h.Server
	// Addresses.
	HTTP, HTTPS string
	// The folder whose all.yaml it serves.
	Dir string
	t   *testing.T
}

// serve starts an agent on these documents. Each of config is a member of kubernetes.ingress, such
// as "ssl_passthrough: true".
func serve(t *testing.T, yaml string, config ...string) *site {
	t.Helper()
	s := &site{HTTP: h.NewAddr(), HTTPS: h.NewAddr(), Dir: t.TempDir(), t: t}
	h.WriteFile(t, s.Dir, "all.yaml", yaml)
	file := h.WriteFile(t, t.TempDir(), "config.yaml", fmt.Sprintf(
		"kubernetes: {ingress: {http_port: %d, https_port: %d, %s}}\n",
		h.PortOf(s.HTTP), h.PortOf(s.HTTPS), strings.Join(config, ", ")))
	s.Server = h.StartAgent(t, "-c", file, "--manifests", s.Dir)
	return s
}

// withConfigMap is the config for a site whose documents include a controllerConfigMap.
const withConfigMap = "config_map: ingress-nginx/controller"

func controllerConfigMap(data map[string]string) string {
	return configMap("ingress-nginx", "controller", data)
}

func configMap(namespace, name string, data map[string]string) string {
	yaml := fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: %s, name: %s}\ndata:\n", namespace, name)
	for key, value := range data {
		yaml += fmt.Sprintf("  %q: %q\n", key, value)
	}
	return yaml
}

// client connects to the port for the scheme, whatever the URL's host. It verifies no certificate.
func (s *site) client(url string) *h.Client {
	if strings.HasPrefix(url, "https:") {
		return h.NewClient(s.t, h.ClientOptions{Addr: s.HTTPS, TLS: &tls.Config{InsecureSkipVerify: true}})
	}
	return h.NewClient(s.t, h.ClientOptions{Addr: s.HTTP})
}

func (s *site) get(url string, headers ...string) *h.Response {
	s.t.Helper()
	return s.client(url).Send("GET", url, "", headers...)
}
