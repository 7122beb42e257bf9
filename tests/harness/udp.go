package harness

import (
	"net"
	"strings"
	"testing"
	"time"
)

// NewUDPBackend starts a server that answers each datagram with "SENDER DATAGRAM", and returns its
// address.
func NewUDPBackend(t testing.TB) string {
	t.Helper()
	addr := NewAddr()
	socket, err := net.ListenPacket("udp", addr)
	Must(t, err)
	t.Cleanup(func() { socket.Close() })
	go func() {
		buffer := make([]byte, 1<<16)
		for {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			_, _ = socket.WriteTo(append([]byte(from.String()+" "), buffer[:n]...), from) // the client will miss it
		}
	}()
	return addr
}

// UDPClient is a connected UDP socket, so it hears only from the address that it sends to.
type UDPClient struct {
	net.Conn
	t testing.TB
}

// DialUDP returns a UDPClient.
func DialUDP(t testing.TB, addr string) UDPClient {
	t.Helper()
	conn, err := net.Dial("udp", addr)
	Must(t, err)
	return NewUDPClient(t, conn)
}

// NewUDPClient wraps a socket, and closes it when the test ends.
func NewUDPClient(t testing.TB, conn net.Conn) UDPClient {
	t.Cleanup(func() { conn.Close() })
	return UDPClient{conn, t}
}

// PingPong sends a datagram to a NewUDPBackend, and requires it back. It returns the sender that
// the backend saw, which tells one session of a proxy from another.
func (c UDPClient) PingPong(text string) (sender string) {
	c.t.Helper()
	_, err := c.Write([]byte(text))
	Must(c.t, err)
	Must(c.t, c.SetReadDeadline(time.Now().Add(Patience)))
	buffer := make([]byte, 1<<16)
	n, err := c.Read(buffer)
	Must(c.t, err)
	sender, echo, _ := strings.Cut(string(buffer[:n]), " ")
	if echo != text {
		c.t.Fatalf("got the datagram %.100q (%d bytes), want %.100q", echo, len(echo), text)
	}
	return sender
}
