// Package fairness tests how requests share a worker's processor time, and what filters tell the
// host about their memory.
package fairness

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

func TestMain(m *testing.M) { h.Main(m) }

// A rule with this is answered in the pass in which its filters end.
const redirect = ` actions {redirect {hostname: "elsewhere.test" status: 302}} `

// tenant returns the route for the path /NAMESPACE. match adds to that condition.
func tenant(namespace, match, rule string) h.Resource {
	return h.RouteFrom(namespace, fmt.Sprintf(`source {namespace: %q name: "route"} attachments {listener: "site"}
		rules {matches {path_prefix: "/%[1]s" %s} %s}`, namespace, match, rule))
}

// start runs one worker, with the cheap route /neighbour.
func start(t *testing.T, backend *h.Backend, resources ...h.Resource) *h.Gateway {
	site := h.Site{Others: append(resources, tenant("neighbour", "", redirect))}
	site.Workers = 1
	return site.Start(t, backend.Addr)
}

// buildModule returns a folder with the module that a C file of the project gives.
func buildModule(t *testing.T, source string) string {
	dir := t.TempDir()
	h.Run(t, "cc", "-shared", "-fPIC", "-I", filepath.Dir(h.InCheckout("filters/abi/cuttle_filter.h")), h.InCheckout(source),
		"-o", filepath.Join(dir, strings.TrimSuffix(filepath.Base(source), "c")+"so"))
	return dir
}

// wantOvertaken sends n requests for /costly and then one for path, on one connection and in one
// write. The last must be answered before most of the others, which all get this outcome.
func wantOvertaken(t *testing.T, gateway *h.Gateway, n int, path, outcome string, fields ...string) {
	t.Helper()
	conn := h.Dial(t, gateway.Addr)
	frames := conn.AsHTTP2Client()
	var burst []string
	for i := range n + 1 {
		block := h.Encode(h.RequestFields("GET", "/costly", fields...)...)
		if i == n {
			block = h.Encode(h.RequestFields("GET", path, fields...)...)
		}
		const flags = byte(http2.FlagHeadersEndHeaders | http2.FlagHeadersEndStream)
		head := []byte{0, byte(len(block) >> 8), byte(len(block)), byte(http2.FrameHeaders), flags, 0, 0, 0, byte(2*i + 1)}
		burst = append(burst, string(head), string(block))
	}
	conn.Send(burst...)
	for earlier := range n + 1 {
		frame := frames.Await(http2.FrameHeaders)
		if int(frame.Stream) != 2*n+1 {
			h.Equal(t, "a costly request's status", frame.Fields[":status"], outcome)
			continue
		}
		h.Equal(t, "the status of "+path, frame.Fields[":status"], "302")
		if earlier > n/4 {
			t.Errorf("%s waited for %d of %d costly requests", path, earlier, n)
		}
	}
}
