package http1

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestMalformedRequestIsRefusedAndNeverReachesABackend(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	post := func(headers ...string) string { return h.Head("POST / HTTP/1.1", headers...) + "0\r\n\r\n" }
	refused := func(name, request string, statuses ...int) {
		t.Run(name, func(t *testing.T) {
			client := h.Dial(t, gateway.Addr).Send(request, get)
			if response := client.Response(); !slices.Contains(statuses, response.Status) {
				t.Fatalf("got %v, want a status of %v", response, statuses)
			}
			client.ExpectClosed()
		})
	}
	for name, request := range map[string]string{
		"not HTTP":                 "\x16\x03\x01\x00\x05hello\r\n\r\n",
		"no version":               "GET /\r\n\r\n",
		"lower-case version":       h.Head("GET / http/1.1"),
		"two spaces":               h.Head("GET  / HTTP/1.1"),
		"bad method":               h.Head("G(T / HTTP/1.1"),
		"space in target":          h.Head("GET /a b HTTP/1.1"),
		"control in target":        h.Head("GET /a\x01 HTTP/1.1"),
		"relative target":          h.Head("GET a/b HTTP/1.1"),
		"asterisk without OPTIONS": h.Head("GET * HTTP/1.1"),
		"fragment":                 h.Head("GET /a#b HTTP/1.1"),
		"bad escape":               h.Head("GET /a%zz HTTP/1.1"),
		"user in target":           h.Head("GET http://user@test/ HTTP/1.1"),
		"no Host":                  "GET / HTTP/1.1\r\n\r\n",
		"two Hosts":                h.Head("GET / HTTP/1.1", "Host: a", "Host: b"),
		"space in Host":            h.Head("GET / HTTP/1.1", "Host: a b"),
		"path in Host":             h.Head("GET / HTTP/1.1", "Host: a/b"),
		"bad port in Host":         h.Head("GET / HTTP/1.1", "Host: a:x"),
		"port without host":        h.Head("GET http://:80/ HTTP/1.1"),
		"bad literal in Host":      h.Head("GET / HTTP/1.1", "Host: [zz]"),
		"bad Host beside a URI":    h.Head("GET http://test/ HTTP/1.1", "Host: a b"),
		"space before colon":       post("Transfer-Encoding : chunked"),
		"space before first name":  post(" X: y"),
		"no colon":                 post("X"),
		"empty name":               post(": y"),
		"folded line":              post("X: y", " z"),
		"bare CR":                  post("X: y\rContent-Length: 5"),
		"bare LF":                  post("X: y\nContent-Length: 5"),
		"NUL in value":             post("X: y\x00z"),
		"length and chunks":        post("Content-Length: 5", "Transfer-Encoding: chunked"),
		"chunks and length":        post("Transfer-Encoding: chunked", "Content-Length: 5"),
		"two lengths":              post("Content-Length: 5", "Content-Length: 0"),
		"list of lengths":          post("Content-Length: 5, 0"),
		"signed length":            post("Content-Length: +5"),
		"negative length":          post("Content-Length: -1"),
		"hexadecimal length":       post("Content-Length: 0x5"),
		"empty length":             post("Content-Length:"),
		"overflowing length":       post("Content-Length: 18446744073709551621"),
		"chunks in HTTP/1.0":       h.Head("POST / HTTP/1.0", "Transfer-Encoding: chunked") + "0\r\n\r\n",
	} {
		refused(name, request, 400)
	}
	for _, coding := range []string{"chunked, chunked", "chunked, identity", "xchunked", "gzip, chunked", ""} {
		refused("coding "+coding, post("Transfer-Encoding: "+coding), 400, 501)
	}
	refused("later version", h.Head("GET / HTTP/3.0"), 400, 505)
	h.Equal(t, "connections at the backend", backend.Connections.Load(), 0)
	h.Get(t, gateway.URL).Want(200)
}

func TestMalformedChunksNeverCompleteARequest(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	for name, chunks := range map[string]string{
		"not a number":      "x\r\n",
		"signed":            "+1\r\na\r\n",
		"prefixed":          "0x1\r\na\r\n",
		"overflowing":       "10000000000000001\r\na\r\n",
		"too much data":     "1\r\nab\r\n",
		"bare LF":           "1\na\r\n",
		"bare LF, extended": "1;a\nb\r\na\r\n",
		"bare LF, after":    "1\r\na\n",
		"malformed trailer": "0\r\nno colon\r\n",
	} {
		client, server := relay(t, gateway, backend, h.Head("POST / HTTP/1.1", "Transfer-Encoding: chunked"))
		h.Equal(t, name, client.Send(chunks, "0\r\n\r\n", get).Response().Status, 400)
		client.ExpectClosed()
		if rest := server.Rest(); strings.Contains(rest, "\r\n\r\n") {
			t.Errorf("%s: the backend got %q", name, rest)
		}
	}
}

func TestConnectIsNotATunnel(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	response := h.Dial(t, gateway.Addr).Send(h.Head("CONNECT "+backend.Addr+" HTTP/1.1", "Host: "+backend.Addr)).Response()
	if response.Status < 400 || backend.Connections.Load() != 0 {
		t.Errorf("got %v, and the backend %d connections", response, backend.Connections.Load())
	}
	h.Equal(t, "Allow", response.Header["Allow"], []string{""})
}

func manyHeaders(n int) (headers []string) {
	for i := range n {
		headers = append(headers, fmt.Sprintf("X-%d: v", i))
	}
	return headers
}

func TestMalformedResponseBecomes502(t *testing.T) {
	gateway, backend := scripted(t, h.Site{Cluster: "ejection {disabled: true}"})
	for name, response := range map[string]string{
		"not HTTP":           "SSH-2.0-OpenSSH\r\n\r\n",
		"short status":       h.Head("HTTP/1.1 20 OK"),
		"length and chunks":  h.OK("0\r\n\r\n", "Transfer-Encoding: chunked"),
		"two lengths":        h.OK("body", "Content-Length: 2"),
		"negative length":    h.Head("HTTP/1.1 200 OK", "Content-Length: -1"),
		"unknown coding":     h.Head("HTTP/1.1 200 OK", "Transfer-Encoding: chunked, chunked"),
		"space before colon": h.Head("HTTP/1.1 200 OK", "Content-Length : 0"),
		"bare CR":            h.OK("", "X: y\rSet-Cookie: z"),
		"unasked upgrade":    h.Head("HTTP/1.1 101 Switching Protocols", "Connection: upgrade", "Upgrade: websocket"),
		"large head":         h.OK("", "X: "+strings.Repeat("x", 64<<10)),
		"many headers":       h.OK("", manyHeaders(256)...),
	} {
		client, server := relay(t, gateway, backend, post)
		server.Send(response)
		h.Equal(t, name, client.Response().Status, 502)
		server.Rest()
	}
}

func TestHeadIsLimitedTo64KiBAnd256Headers(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	h.Dial(t, gateway.Addr).Get("/", "X: "+strings.Repeat("x", 64<<10)).Want(431)
	h.Dial(t, gateway.Addr).Get("/", manyHeaders(256)...).Want(431) // and Host
	if status := h.Dial(t, gateway.Addr).Get("/" + strings.Repeat("x", 64<<10)).Status; status != 414 && status != 431 {
		t.Errorf("a long target got %d", status)
	}
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 0)

	large := strings.Repeat("x", 63<<10)
	h.Equal(t, "large header", h.Dial(t, gateway.Addr).Get("/", "X: "+large).Echo().Header.Get("X") == large, true)
	h.Equal(t, "last header", h.Dial(t, gateway.Addr).Get("/", manyHeaders(255)...).Echo().Header.Get("X-254"), "v")
}

func TestSlowHeadGets408WhileOthersAreServed(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Listener: "clients {head_timeout {seconds: 2}}"})
	var slow []*h.Conn
	for range 50 {
		slow = append(slow, h.Dial(t, gateway.Addr).Send("GET / HTTP/1.1\r\nX: "))
	}
	go func() { // progress does not buy time
		for _, err := io.WriteString(slow[0], "x"); err == nil; _, err = io.WriteString(slow[0], "x") {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	silent := h.Dial(t, gateway.Addr)
	h.Get(t, gateway.URL).Want(200)
	for _, client := range slow {
		client.Response().Want(408)
		client.ExpectClosed()
	}
	silent.Rest()
}

func TestIdleConnectionIsClosedButABusyOneIsNot(t *testing.T) {
	gateway, backend := scripted(t, h.Site{Listener: "clients {idle_timeout {seconds: 1} head_timeout {seconds: 2}}"})
	busy, server := relay(t, gateway, backend, get)
	start := time.Now()
	idle, _ := warm(t, gateway, backend)
	idle.ExpectClosed()
	if waited := time.Since(start); waited < 900*time.Millisecond {
		t.Errorf("closed after %v", waited)
	}
	h.Dial(t, gateway.Addr).Rest() // lets the head timeout pass as well
	server.Send(h.OK("slow"))
	busy.Response().Want(200)
}

func TestIdleStreamTimesOut(t *testing.T) {
	gateway, backend := scripted(t, h.Site{Rule: "timeouts {idle {seconds: 1}}"})
	client, server := relay(t, gateway, backend, get)
	client.Response().Want(504)
	server.ExpectClosed()

	client, server = relay(t, gateway, backend, h.Head("POST / HTTP/1.1", "Content-Length: 10"))
	if status := client.Response().Status; status != 408 && status != 504 {
		t.Errorf("a stalled upload got %d", status)
	}
	server.ExpectClosed()
}
