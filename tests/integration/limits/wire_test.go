package limits

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

const (
	get     = "GET / HTTP/1.1\r\nHost: test\r\n"
	chunked = "POST / HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n\r\n"
)

func TestRequestPassesAtEachLimitAndIsRefusedPastIt(t *testing.T) {
	// It is scripted, since net/http has lower limits of its own.
	backend := h.Listen(t)
	gateway := startCapped(t, h.Site{}, backend.Addr)
	for name, c := range map[string]struct {
		limit, status int
		request       func(n int) string
	}{
		"head":   {64 << 10, 431, func(n int) string { return padded(n, get+"X: ", "\r\n\r\n") }},
		"fields": {256, 431, func(n int) string { return get + each(n-1, "X-%d: v\r\n") + "\r\n" }},
		"host": {255, 400, func(n int) string {
			return h.Head("GET / HTTP/1.1", "Host: "+strings.Repeat("a", n))
		}},
		"names in Connection": {32, 400, func(n int) string { return get + "Connection: " + each(n, "x-%d,") + "\r\n\r\n" }},
		"chunk size line":     {1 << 10, 400, func(n int) string { return chunked + padded(n, "1;", "\r\n") + "a\r\n0\r\n\r\n" }},
		"trailers":            {64 << 10, 400, func(n int) string { return chunked + "0\r\n" + padded(n, "X: ", "\r\n\r\n") }},
		"trailer fields":      {256, 400, func(n int) string { return chunked + "0\r\n" + each(n, "X-%d: v\r\n") + "\r\n" }},
	} {
		t.Log(name)
		client := h.Dial(t, gateway.Addr).Send(c.request(c.limit))
		server := backend.Accept()
		server.Head()
		if strings.HasPrefix(c.request(c.limit), chunked) {
			server.Head() // the body, which also ends with an empty line
		}
		server.Send(h.OK("", "Connection: close"))
		client.Response().Want(200)

		request := c.request(c.limit + 1)
		client = h.Dial(t, gateway.Addr)
		if body, found := strings.CutPrefix(request, chunked); found {
			client.Send(chunked)
			backend.Accept().Head()
			request = body
		}
		client.Send(request).Response().Want(c.status)
		client.ExpectClosed()
	}
}

func TestRequestWithoutEndIsRefused(t *testing.T) {
	gateway := startCapped(t, h.Site{}, h.NewBackend(t, "app").Addr)
	for name, c := range map[string]struct {
		start, filler string
		status        int
	}{
		"target":          {"GET /", "a/", 414},
		"field":           {get + "X: ", "a", 431},
		"fields":          {get, "X: v\r\n", 431},
		"chunk size":      {chunked, "0", 400},
		"chunk extension": {chunked + "1", ";a", 400},
		"trailers":        {chunked + "0\r\n", "X: v\r\n", 400},
	} {
		client := flood(h.Dial(t, gateway.Addr), c.start, c.filler)
		h.Equal(t, name, client.Response().Status, c.status)
		client.Close()
	}
	h.Get(t, gateway.URL).Want(200)
}

func TestResponseWithoutEndBecomes502(t *testing.T) {
	backend := h.Listen(t)
	gateway := startCapped(t, h.Site{Cluster: "ejection {disabled: true}"}, backend.Addr)
	ask := func() (client, server *h.Conn) {
		client, server = h.Dial(t, gateway.Addr).Send(get, "\r\n"), backend.Accept()
		server.Head()
		return client, server
	}
	client, server := ask()
	flood(server, "HTTP/1.1 200 OK\r\n", "X: v\r\n")
	client.Response().Want(502)

	client, server = ask()
	flood(server, "", h.Head("HTTP/1.1 103 Early Hints"))
	for range 32 {
		client.Response().Want(103)
	}
	client.Response().Want(502)
}

func TestPeerThatProvokesFramesAndReadsNoneIsCutOff(t *testing.T) {
	gateway := startCapped(t, h.Site{}, h.NewBackend(t, "app").Addr)
	for name, write := range map[string]func(f *http2.Framer, i uint32) error{
		"PING":     func(f *http2.Framer, _ uint32) error { return f.WritePing(false, [8]byte{}) },
		"SETTINGS": func(f *http2.Framer, _ uint32) error { return f.WriteSettings() },
		"malformed requests": func(f *http2.Framer, i uint32) error {
			return f.WriteHeaders(http2.HeadersFrameParam{StreamID: 2*i + 1, EndHeaders: true, BlockFragment: []byte{0x82}})
		},
	} {
		conn := h.Dial(t, gateway.Addr)
		conn.AsHTTP2Client()
		var batch bytes.Buffer
		framer := http2.NewFramer(&batch, nil)
		var err error
		for i, sent := uint32(0), int64(0); err == nil; {
			if sent > 2*headroom {
				t.Fatalf("%s: the connection is still open", name)
			}
			for ; batch.Len() < 64<<10; i++ {
				h.Must(t, write(framer, i))
			}
			sent += int64(batch.Len())
			_, err = batch.WriteTo(conn)
		}
		if h.IsTimeout(err) {
			t.Errorf("%s: the proxy neither reads nor closes", name)
		}
	}
	h.Get(t, gateway.URL).Want(200)
}

// splitter sends what is first written to it, a ClientHello, as this many records.
type splitter struct {
	net.Conn
	records int
}

func (s *splitter) Write(data []byte) (int, error) {
	if s.records == 0 {
		return s.Conn.Write(data)
	}
	var out []byte
	for rest := data[5:]; s.records > 0; s.records-- {
		size := len(rest) / s.records
		out = append(append(out, data[0], data[1], data[2], byte(size>>8), byte(size)), rest[:size]...)
		rest = rest[size:]
	}
	_, err := s.Conn.Write(out)
	return len(data), err
}

func TestClientHelloIsLimitedTo32KiBAnd128Records(t *testing.T) {
	ca := h.NewCA(t)
	gateway := startCapped(t, h.Site{Cert: ca.Issue("a.test")})
	handshake := func(records, kibibytes int) error {
		config := ca.ClientConfig("a.test")
		config.CurvePreferences = []tls.CurveID{tls.X25519}
		config.NextProtos = []string{"http/1.1"}
		for range 4 * kibibytes {
			config.NextProtos = append(config.NextProtos, strings.Repeat("p", 255))
		}
		conn := net.Conn(h.Dial(t, gateway.Addr))
		if records > 0 {
			conn = &splitter{conn, records}
		}
		err := tls.Client(conn, config).Handshake()
		if h.IsTimeout(err) {
			t.Fatal(err)
		}
		return err
	}
	h.Must(t, handshake(128, 0))
	h.Must(t, handshake(0, 31))
	h.Equal(t, "129 records are refused", handshake(129, 0) != nil, true)
	h.Equal(t, "over 32 KiB is refused", handshake(0, 32) != nil, true)
}

func TestProxyLineIsLimitedTo107Bytes(t *testing.T) {
	gateway := startCapped(t, h.Site{Listener: `proxy_protocol_from: "127.0.0.1/32"`}, h.NewBackend(t, "app").Addr)
	h.Dial(t, gateway.Addr).Send(padded(107, "PROXY UNKNOWN ", "\r\n")).Get("/").Want(200)
	h.Dial(t, gateway.Addr).Send(padded(108, "PROXY UNKNOWN ", "\r\n"), get, "\r\n").ExpectClosed()
	flood(h.Dial(t, gateway.Addr), "PROXY UNKNOWN ", "a").ExpectClosed()
}

func TestUnfinishedProxyHeaderMeetsTheTimeoutOfAHead(t *testing.T) {
	t.Parallel()
	gateway := h.Site{Listener: `clients {proxy_protocol_from: "127.0.0.1/32" head_timeout {nanos: 200000000} idle_timeout {seconds: 3600}}`}.Start(t)
	for _, start := range []string{"", "PROXY TCP4 ", "\r\n\r\n\x00\r\nQUIT\n\x21\x11\x01\x00"} {
		h.Dial(t, gateway.Addr).Send(start).ExpectClosed()
	}
}

func TestAdminPortDropsItsOldestConnectionPast64(t *testing.T) {
	gateway := startCapped(t, h.Site{})
	var conns []*h.Conn
	for range 65 {
		conns = append(conns, h.Dial(t, gateway.Admin))
		conns[len(conns)-1].Get("/livez").Want(200)
	}
	conns[0].ExpectClosed()
	conns[1].Get("/livez").Want(200)
}

func TestUnreadBodyOver64KiBEndsItsConnection(t *testing.T) {
	gateway := startCapped(t, h.Site{})
	post := func(size int) string { return h.Head("POST / HTTP/1.1", fmt.Sprint("Content-Length: ", size)) }
	// With no endpoint, each request is answered at its head.
	client := h.Dial(t, gateway.Addr)
	h.Equal(t, "closing at the limit", client.Send(post(64<<10)).Response().Want(503).Close, false)
	client.Send(padded(64<<10, "", ""))
	h.Equal(t, "closing past it", client.Send(post(64<<10+1)).Response().Want(503).Close, true)
	client.ExpectClosed()

	client = h.Dial(t, gateway.Addr)
	client.Send(post(1 << 40)).Response().Want(503)
	flood(client, "", "a").ExpectClosed()
}
