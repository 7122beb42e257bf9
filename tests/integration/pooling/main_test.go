// Tests of the proxy's connections to backends: which are trusted with a request, and how many.
package pooling

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.MainWithNginx(m) }

// overHTTP2 starts a proxy with one worker, so that all requests meet in one pool.
func overHTTP2(t *testing.T, backend string) *h.Gateway {
	return h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}, Cluster: h.HTTP2.Cluster()}.Start(t, backend)
}

// beginPost sends the head of a POST, which is never repeated once a backend may have acted on it.
func beginPost(t *testing.T, gateway *h.Gateway, path string, length int) *h.Conn {
	return h.Dial(t, gateway.Addr).Send(h.Head("POST "+path+" HTTP/1.1", fmt.Sprint("Content-Length: ", length)))
}
