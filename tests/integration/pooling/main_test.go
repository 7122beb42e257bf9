// Tests of the proxy's connections to backends: which are trusted with a request, and how many.
package pooling

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

const nginxVar = "CUTTLE_NGINX"

func TestMain(m *testing.M) {
	if os.Getenv(nginxVar) == "" {
		prefix, err := exec.Command(h.InCheckout("tools/env"), "nginx").Output()
		if err != nil {
			panic(err)
		}
		os.Setenv(nginxVar, strings.TrimSpace(string(prefix)))
	}
	h.Main(m)
}

// overHTTP2 starts a proxy with one worker, so that all requests meet in one pool.
func overHTTP2(t *testing.T, backend string) *h.Gateway {
	return h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}, Cluster: h.HTTP2.Cluster()}.Start(t, backend)
}

// beginPost sends the head of a POST, which is never repeated once a backend may have acted on it.
func beginPost(t *testing.T, gateway *h.Gateway, path string, length int) *h.Conn {
	return h.Dial(t, gateway.Addr).Send(h.Head("POST "+path+" HTTP/1.1", fmt.Sprint("Content-Length: ", length)))
}
