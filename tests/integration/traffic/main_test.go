// Package traffic tests the built-in filters that are not about identity.
package traffic

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) {
	h.ServeHTTP3Too()
	h.Main(m)
}

// inEachVersion runs a test with a client of each version of HTTP.
func inEachVersion(t *testing.T, test func(t *testing.T, client *h.Client)) {
	t.Parallel()
	for _, version := range h.AllVersions {
		t.Run(version.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, h.NewClient(t, h.ClientOptions{Version: version}))
		})
	}
}

// filter returns a filter whose name is its id.
func filter(id, config string, fields ...string) h.Resource {
	return h.Filter(id, id, config, fields...)
}

// behindBalancer is h.Filtered for a listener that believes the test's X-Forwarded-* headers.
func behindBalancer(filters ...h.Resource) h.Site {
	site := h.Filtered(filters...)
	site.Listener = `clients {forwarded_headers_from: "127.0.0.1/32"}`
	return site
}

// route returns a route for the path /NAME of a Site.
func route(name, rule string) h.Resource {
	return h.Route(name, fmt.Sprintf(`attachments {listener: "site"} rules {matches {path_prefix: "/%s"} %s}`, name, rule))
}

var text = strings.Repeat("All that is said here is said again. ", 100)

// puppet starts a backend that answers as the request's headers tell it to: "Say: Name: value",
// "Say-Status" and "Say-Bytes", which is how much of text the body has.
func puppet(t *testing.T) *h.Backend {
	return h.Serve(t, "puppet", func(w http.ResponseWriter, r *http.Request) {
		for _, header := range r.Header["Say"] {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Add(name, value)
		}
		body := text
		if size, err := strconv.Atoi(r.Header.Get("Say-Bytes")); err == nil {
			body = text[:size]
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		if status, err := strconv.Atoi(r.Header.Get("Say-Status")); err == nil {
			w.WriteHeader(status)
		}
		fmt.Fprint(w, body)
	})
}

// wantHeaders takes "Name: value", where several fields are joined by " | " and none is "".
func wantHeaders(t *testing.T, got http.Header, want ...string) {
	t.Helper()
	for _, header := range want {
		name, value, _ := strings.Cut(header, ": ")
		h.Equal(t, name, strings.Join(got.Values(name), " | "), value)
	}
}
