package ingress

import (
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// An annotatedHost is the Ingress of NAME.test, whose paths go to a backend that echoes.
type annotatedHost struct {
	annotations annotations
	// Default: "/".
	paths []string
	tls   bool
}

type annotatedHosts = map[string]annotatedHost

// serveHosts also serves the documents in more. The backend, the Service "echo", answers with each
// request header Reply-NAME as NAME, and with the status in Reply-Status.
func serveHosts(t *testing.T, hosts annotatedHosts, more string, config ...string) *site {
	t.Helper()
	backend := h.Serve(t, "echo", func(w http.ResponseWriter, r *http.Request) {
		for name, values := range r.Header {
			if reply, found := strings.CutPrefix(name, "Reply-"); found {
				w.Header()[reply] = values
			}
		}
		if r.Header.Get("Reply-Status") == "404" {
			http.NotFound(w, r)
			return
		}
		h.ServeEcho(w, r)
	})
	yaml := more + h.ServiceYAML("echo", backend.Addr)
	for name, host := range hosts {
		ingress := h.Ingress{Name: name, Host: name + ".test", Annotations: host.annotations}
		for _, path := range host.paths {
			ingress.Paths = append(ingress.Paths, path+" echo")
		}
		if host.paths == nil {
			ingress.Paths = []string{"/ echo"}
		}
		if host.tls {
			ingress.Secret = name
			yaml += h.NewCA(t).Issue(ingress.Host).SecretYAML(name)
		}
		yaml += ingress.YAML()
	}
	return serve(t, yaml, config...)
}

func (s *site) wantRedirect(url string, status int, location string, headers ...string) {
	s.t.Helper()
	h.Equal(s.t, "Location for "+url, s.get(url, headers...).Want(status).Header.Get("Location"), location)
}

func (s *site) wantForwardedAs(url, uri string, headers ...string) {
	s.t.Helper()
	h.Equal(s.t, "the backend's URI for "+url, s.get(url, headers...).Want(200).Echo().URI, uri)
}

func (s *site) wantText(url, text string, headers ...string) {
	s.t.Helper()
	h.Equal(s.t, "the body for "+url, s.get(url, headers...).Want(200).Body, text)
}

// wantFields takes "Name: values", with | between repeated ones. No value means no header.
func (s *site) wantFields(header http.Header, fields ...string) {
	s.t.Helper()
	for _, field := range fields {
		name, want, _ := strings.Cut(field, ":")
		h.Equal(s.t, name, strings.Join(header.Values(name), "|"), strings.TrimSpace(want))
	}
}
