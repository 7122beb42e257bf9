// Package overload tests what happens when memory, descriptors, ports or connections run short.
package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// Well-behaved clients come from 127.0.0.1.
const (
	ownAddress    = "127.0.0.66"
	sharedAddress = "127.0.0.1"
)

// sick is a backend that sends what it is told to after each request's head, and then nothing.
type sick struct {
	Addr        string
	total, open atomic.Int64
}

func newSick(t *testing.T, answer string) *sick {
	listener := h.Listen(t)
	s, bytes := &sick{Addr: listener.Addr}, []byte(answer)
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go s.serve(conn, bytes)
		}
	}()
	return s
}

func (s *sick) serve(conn *net.TCPConn, answer []byte) {
	defer conn.Close()
	conn.SetWriteBuffer(32 << 10) // thousands of full-sized ones would exhaust the machine's
	if _, err := http.ReadRequest(bufio.NewReader(conn)); err != nil {
		return
	}
	s.open.Add(1)
	s.total.Add(1)
	defer s.open.Add(-1)
	conn.Write(answer)
	io.Copy(io.Discard, conn)
}

func (s *sick) awaitOpen(t *testing.T, want int) {
	t.Helper()
	h.Eventually(t, func() error {
		if open := int(s.open.Load()); open != want {
			return fmt.Errorf("the backend has %d requests, not %d", open, want)
		}
		return nil
	})
}

// start serves /sick from this backend, /live as a probe, and the rest from a healthy backend.
func start(t *testing.T, options h.ProxyOptions, settings, backend string, filters ...h.Resource) *h.Gateway {
	filtered := h.Filtered(filters...)
	others := append(filtered.Others, h.Settings(h.QuickStop+settings),
		h.Cluster("sick", ""), h.Endpoints("sick", backend),
		h.Route("sick", `attachments {listener: "site"} rules {matches {path_prefix: "/sick"}`+h.To("sick")+filtered.Rule+`}
			rules {matches {exact_path: "/live"} builtin: BUILTIN_LIVENESS}`))
	return h.Site{ProxyOptions: options, Others: others}.Start(t, h.NewBackend(t, "healthy").Addr)
}

// openStreams opens a full HTTP/2 connection that never reads. The proxy may cut it off.
func openStreams(t *testing.T, from, addr string, headers ...string) *h.Conn {
	conn := h.DialFrom(t, from, addr)
	frames := conn.AsHTTP2Client()
	for i := range uint32(128) {
		if frames.TryHeaders(2*i+1, true, h.RequestFields("GET", "/sick", headers...)...) != nil {
			break
		}
	}
	return conn
}

// awaitActions waits until the proxy has refused or shed this many for want of a resource.
func awaitActions(t *testing.T, gateway *h.Gateway, resource string, least int) {
	t.Helper()
	h.Eventually(t, func() error {
		count := func(action string) int {
			return int(gateway.Metric("cuttle_overload_actions_total", `"`+resource+`"`, `"`+action+`"`))
		}
		if got := count("refuse") + count("shed"); got < least {
			return fmt.Errorf("%d were refused or shed for %s, not %d", got, resource, least)
		}
		return nil
	})
	gateway.AwaitOutput("short of " + resource + ": ")
}

func closeAll(conns []*h.Conn) {
	for _, conn := range conns {
		conn.Close()
	}
}
