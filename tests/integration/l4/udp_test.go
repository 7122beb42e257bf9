package l4

import (
	"fmt"
	"net"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func udpSite(t *testing.T, clients string) *h.Gateway {
	t.Parallel()
	site := h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}, Protocol: "UDP", Listener: "clients {" + clients + "}"}
	return site.Start(t, h.NewUDPBackend(t))
}

// ended returns an error while a session still holds the address from which it reached the backend.
func ended(session string) error {
	socket, err := net.ListenPacket("udp", session)
	if err == nil {
		socket.Close()
	}
	return err
}

func TestDatagramsKeepTheirBoundsAndTheirSession(t *testing.T) {
	gateway := udpSite(t, "")
	one, other := h.DialUDP(t, gateway.Addr), h.DialUDP(t, gateway.Addr)
	session := one.PingPong("first")
	for _, text := range []string{"", "x", strings.Repeat("large", 12000)} {
		h.Equal(t, "session", one.PingPong(text), session)
		if other.PingPong("other"+text) == session {
			t.Error("two clients share a session")
		}
		gateway.Apply(h.Forward("site", "site"), h.Cluster("site", ""))
	}
}

// A sender never learns that its peer is gone, so its session would last for ever.
func TestSessionLeavesAnEndpointThatIsRemoved(t *testing.T) {
	gateway := udpSite(t, "")
	client := h.DialUDP(t, gateway.Addr)
	session := client.PingPong("first")
	gateway.Apply(h.Endpoints("site", h.NewUDPBackend(t)))
	if client.PingPong("second") == session {
		t.Error("the session stayed with the removed endpoint")
	}
}

func TestReplyComesFromTheAddressThatWasAsked(t *testing.T) {
	gateway := udpSite(t, "")
	for _, host := range []string{"127.0.0.1", "10.9.0.2", "::1", h.PodIPv6} {
		dialer := net.Dialer{LocalAddr: &net.UDPAddr{IP: net.ParseIP("10.9.0.3")}}
		if strings.Contains(host, ":") {
			dialer.LocalAddr = &net.UDPAddr{IP: net.IPv6loopback}
		}
		conn, err := dialer.Dial("udp", net.JoinHostPort(host, fmt.Sprint(gateway.Port)))
		h.Must(t, err)
		h.NewUDPClient(t, conn).PingPong(host)
	}
}

func TestQuietSessionExpires(t *testing.T) {
	client := h.DialUDP(t, udpSite(t, "idle_timeout {seconds: 1}").Addr)
	session := client.PingPong("first")
	h.Eventually(t, func() error { return ended(session) })
	client.PingPong("again")
}

func TestQuietestSessionGoesAtTheLimit(t *testing.T) {
	gateway := udpSite(t, "max_udp_sessions: 2 idle_timeout {seconds: 3600}")
	busy, quiet := h.DialUDP(t, gateway.Addr), h.DialUDP(t, gateway.Addr)
	busySession, quietSession := busy.PingPong("1"), quiet.PingPong("2")
	busy.PingPong("3")
	h.DialUDP(t, gateway.Addr).PingPong("4")
	h.Eventually(t, func() error { return ended(quietSession) })
	h.Equal(t, "the busy session", busy.PingPong("5"), busySession)
}

func TestUDPAndTCPShareAPortNumber(t *testing.T) {
	gateway, backend := udpSite(t, ""), h.Listen(t)
	gateway.Apply(h.Listener("tcp", gateway.Port, "TCP", ""), h.Forward("tcp", "tcp"), h.Cluster("tcp", ""), h.Endpoints("tcp", backend.Addr))
	h.DialUDP(t, gateway.Addr).PingPong("datagram")
	h.Dial(t, gateway.Addr).Send("stream")
	backend.Accept().Expect("stream")
}
