// Tests cuttle-proxy as an HTTP/1.1 intermediary, mostly byte by byte.
package http1

import (
	"io"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// echoing starts a site in front of a backend that echoes.
func echoing(t *testing.T, site h.Site) (*h.Gateway, *h.Backend) {
	t.Parallel()
	backend := h.NewBackend(t, "echo")
	return site.Start(t, backend.Addr), backend
}

// scripted starts a site in front of a backend that the test plays. It has one worker, and so one
// pool of backend connections.
func scripted(t *testing.T, site h.Site) (*h.Gateway, *h.ScriptedBackend) {
	t.Parallel()
	backend := h.Listen(t)
	site.Workers = 1
	return site.Start(t, backend.Addr), backend
}

// relay sends a request on a new connection, and returns both ends once its head has arrived.
func relay(t *testing.T, gateway *h.Gateway, backend *h.ScriptedBackend, request string) (client, server *h.Conn) {
	t.Helper()
	client = h.Dial(t, gateway.Addr).Send(request)
	server = backend.Accept()
	server.Head()
	return client, server
}

func readAll(t *testing.T, from io.Reader) string {
	t.Helper()
	content, err := io.ReadAll(from)
	h.Must(t, err)
	return string(content)
}

var (
	get     = h.Head("GET / HTTP/1.1")
	chunked = h.Head("HTTP/1.1 200 OK", "Transfer-Encoding: chunked")
)
