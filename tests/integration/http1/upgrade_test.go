package http1

import (
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// As Firefox writes it.
var upgrade = h.Head("GET / HTTP/1.1", "Connection: keep-alive, Upgrade", "Upgrade: websocket")

func TestUpgradeInAConnectionListOpensATunnelWithHalfClose(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send(upgrade)
	server := backend.Accept()
	h.Contains(t, "the request", strings.ToLower(server.Head()), "connection: upgrade\r\n", "upgrade: websocket\r\n")
	server.Send(h.Head("HTTP/1.1 101 Switching Protocols", "Connection: Upgrade", "Upgrade: websocket"), "greeting")
	h.Contains(t, "the response", strings.ToLower(client.Head()), " 101 ", "connection: upgrade\r\n", "upgrade: websocket\r\n")
	client.Expect("greeting")

	client.Send("not HTTP\r\n\r\n").CloseWrite()
	h.Equal(t, "what the backend read", server.Rest(), "not HTTP\r\n\r\n")
	server.Send("farewell").Close()
	h.Equal(t, "what the client read", client.Rest(), "farewell")
}

func TestRefusedUpgradeOpensNoTunnel(t *testing.T) {
	gateway, backend := echoing(t, h.Site{Listener: `hostname: "test"`})
	client := h.Dial(t, gateway.Addr).Send(upgrade, h.Head("GET / HTTP/1.1", "Host: unrouted", "Connection: close"))
	client.Response().Want(200)
	client.Rest()
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 1)
}

// A tunnel that speaks HTTP/2 would carry requests past every rule.
func TestUpgradeToHTTP2IsNotForwarded(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	for _, protocols := range []string{"h2c", "H2C", "websocket, h2c"} {
		header := h.Dial(t, gateway.Addr).Get("/", "Connection: Upgrade, HTTP2-Settings", "Upgrade: "+protocols,
			"HTTP2-Settings: AAMAAABkAAQAAP__").Echo().Header
		if strings.Contains(strings.ToLower(header.Get("Upgrade")), "h2c") || header.Get("Http2-Settings") != "" {
			t.Errorf("for %q the backend got %v", protocols, header)
		}
	}
}

func TestBackendMaySwitchOnlyToAProtocolThatWasOffered(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	for protocols, status := range map[string]int{"WebSocket": 101, "chat/2": 101, "h2c": 502, "websocket, h2c": 502} {
		client, server := relay(t, gateway, backend, h.Head("GET / HTTP/1.1", "Connection: upgrade", "Upgrade: chat/2, websocket"))
		server.Send(h.Head("HTTP/1.1 101 Switching Protocols", "Connection: upgrade", "Upgrade: "+protocols))
		h.Equal(t, protocols, client.ResponseHead().StatusCode, status)
		client.Close()
		server.Close()
	}
}

func TestUpgradeRequiredSaysToWhat(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, get)
	server.Send(h.Head("HTTP/1.1 426 Upgrade Required", "Upgrade: websocket", "Content-Length: 0"))
	h.Contains(t, "the response", client.Head(), "Connection: Upgrade\r\n", "Upgrade: websocket\r\n")
}
