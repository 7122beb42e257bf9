// Tests TCP and UDP listeners, and the PROXY protocol.
package l4

import (
	"bytes"
	"crypto/rand"
	"io"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

func tcpSite(t *testing.T, site h.Site) (*h.Gateway, *h.ScriptedBackend) {
	t.Parallel()
	backend := h.Listen(t)
	site.Protocol = "TCP"
	return site.Start(t, backend.Addr), backend
}

func TestEitherSideMaySpeakFirstAndCloseFirst(t *testing.T) {
	gateway, backend := tcpSite(t, h.Site{})
	for _, clientFirst := range []bool{true, false} {
		first, second := h.Dial(t, gateway.Addr), backend.Accept()
		if !clientFirst {
			first, second = second, first
		}
		first.Send("first").CloseWrite()
		h.Equal(t, "before the half-close", second.Rest(), "first")
		second.Send("second").Close()
		h.Equal(t, "after the half-close", first.Rest(), "second")
	}
}

func TestLargeStreamCrossesInBothDirectionsAtOnce(t *testing.T) {
	gateway, backend := tcpSite(t, h.Site{})
	client, server := h.Dial(t, gateway.Addr), backend.Accept()
	sent := make([]byte, 32<<20)
	rand.Read(sent)
	go client.Write(sent)
	go func() {
		io.CopyN(server, server, int64(len(sent)))
		server.Close()
	}()
	got, err := io.ReadAll(client)
	h.Must(t, err)
	h.Equal(t, "the stream is intact", bytes.Equal(got, sent), true)
}

func TestResetEndsTheOtherSide(t *testing.T) {
	gateway, backend := tcpSite(t, h.Site{})
	client, server := h.Dial(t, gateway.Addr), backend.Accept()
	client.Reset()
	server.ExpectClosed()
	client, server = h.Dial(t, gateway.Addr), backend.Accept()
	client.Send("connected")
	server.Expect("connected")
	server.Reset()
	client.ExpectClosed()
}

func TestFailedConnectMovesOnAndNoBackendClosesTheConnection(t *testing.T) {
	gateway, backend := tcpSite(t, h.Site{})
	gateway.Apply(h.Endpoints("site", h.NewAddr(), backend.Addr))
	for range 4 {
		h.Dial(t, gateway.Addr).Send("early")
		backend.Accept().Expect("early")
	}
	for _, change := range []h.Resource{h.Endpoints("site", h.NewAddr()), h.Endpoints("site"),
		h.Route("site", `attachments {listener: "site"} rules {failure: "broken"}`), h.Route("site", "").Removed()} {
		gateway.Apply(change)
		if conn, err := h.TryDial(t, gateway.Addr); err == nil {
			conn.ExpectClosed()
		}
	}
}

func TestOpenConnectionOutlivesItsRouteAndEndpoint(t *testing.T) {
	gateway, backend := tcpSite(t, h.Site{})
	client, server := h.Dial(t, gateway.Addr), backend.Accept()
	next := h.Listen(t)
	gateway.Apply(h.Forward("site", "next"), h.Cluster("next", ""), h.Endpoints("next", next.Addr),
		h.Cluster("site", "").Removed(), h.Endpoints("site").Removed())
	h.Dial(t, gateway.Addr).Send("new")
	next.Accept().Expect("new")
	client.Send("old")
	server.Expect("old")
}

func TestSilentConnectionTimesOut(t *testing.T) {
	gateway, backend := tcpSite(t, h.Site{Rule: "timeouts {idle {seconds: 1}}"})
	client, server := h.Dial(t, gateway.Addr), backend.Accept()
	client.ExpectClosed()
	server.ExpectClosed()
}

func TestOutOfDescriptorsARelayTakesThoseOfIdleClients(t *testing.T) {
	web := h.NewPort()
	gateway, backend := tcpSite(t, h.Site{ProxyOptions: h.ProxyOptions{Workers: 1, Descriptors: 128}, Others: []h.Resource{
		h.Settings(h.QuickStop + "max_connections: 1000"),
		h.Listener("web", web, "HTTP", "clients {idle_timeout {seconds: 3600}}")}})
	for range 200 {
		h.Dial(t, h.Local(web)).Get("/").Want(404)
	}
	// The oldest may still be too fresh to be shed.
	h.Eventually(t, func() error {
		client := h.Dial(t, gateway.Addr)
		h.Must(t, backend.SetDeadline(time.Now().Add(time.Second)))
		server, err := backend.AcceptTCP()
		if err == nil {
			h.NewConn(t, server).Send("hello")
			client.Expect("hello")
		}
		return err
	})
}
