package http2

import (
	"crypto/tls"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func target(scheme, authority string, others ...string) []string {
	return append([]string{":method: GET", ":scheme: " + scheme, ":authority: " + authority, ":path: /"}, others...)
}

// nextFields returns the fields of the next header block, in their order.
func nextFields(t *testing.T, peer *h.Frames) []hpack.HeaderField {
	t.Helper()
	for {
		frame, err := peer.ReadFrame()
		h.Must(t, err)
		if block, ok := frame.(*http2.MetaHeadersFrame); ok {
			return block.Fields
		}
	}
}

// RFC 9113, section 8.3.1.
func TestHostAndAuthorityAreComparedInTheirNormalForms(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Listener: `clients {forwarded_headers_from: "127.0.0.0/8"}`})
	for _, c := range []struct{ scheme, authority, host, want string }{
		{"http", "test", "TEST", "200"},
		{"http", "test", "test:80", "200"},
		{"http", "test:80", "test:", "200"},
		{"http", "[::1]:80", "[::1]", "200"},
		{"https", "test:443", "test", "200"},
		{"http", "test:443", "test", "400"},
		{"https", "test", "test:80", "400"},
		{"http", "test:81", "test:82", "400"},
		{"http", "test", "test:x", "400"},
		{"http", "test", "best", "400"},
	} {
		outcome := dial(t, gateway).Headers(1, true, target(c.scheme, c.authority, "host: "+c.host)...).Outcome(1)
		h.Equal(t, c.scheme+"://"+c.authority+" with Host "+c.host, outcome, c.want)
	}
}

func TestSchemeIsJudgedAsInAnHTTP1Target(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Listener: `clients {forwarded_headers_from: "10.9.0.64/26"}`})
	for _, c := range []struct{ from, scheme, want string }{
		{"10.9.0.63", "HTTP", "200"},
		{"10.9.0.63", "https", "421"},
		{"10.9.0.63", "HTTPS", "421"},
		{"10.9.0.64", "https", "200"},
		{"10.9.0.64", "ftp", "400"},
	} {
		client := h.DialFrom(t, c.from, gateway.Addr).AsHTTP2Client()
		h.Equal(t, c.scheme+" from "+c.from, client.Headers(1, true, target(c.scheme, "test")...).Outcome(1), c.want)
	}
}

// RFC 9113, section 10.6.
func TestClientsShareNoCompressionTableOverTLS(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), h.Listen(t)
	gateway := h.Site{}.Start(t, backend.Addr)
	gateway.Apply(h.Secret("ca", ca.PEM, ""), h.Cluster("site", h.HTTP2.Cluster()+`tls {server_name: "backend.test" cas: "ca"}`))
	h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Cookie: session="+strings.Repeat("s", 32), "X-Key: a",
		"Transfer-Encoding: chunked"), "0\r\nX-Signature: b\r\n\r\n")

	config := ca.Issue("backend.test").ServerConfig()
	config.NextProtos = []string{"h2"}
	server := h.NewConn(t, tls.Server(backend.Accept(), config)).AsHTTP2Server()
	hidden := map[string]bool{}
	for _, field := range append(nextFields(t, server), nextFields(t, server)...) {
		hidden[field.Name] = field.Sensitive
	}
	for _, name := range []string{":authority", "cookie", "x-key", "x-signature"} {
		h.Equal(t, name+" is never indexed", hidden[name], true)
	}
}

func TestTEComesBeforeTheMetadataOfACall(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	dial(t, gateway).Headers(1, true, h.RequestFields("POST", "/s/m", "te: trailers", "content-type: application/grpc", "x: y")...)
	h.Equal(t, "the field after the four pseudo-fields", nextFields(t, backend.Accept().AsHTTP2Server())[4].Name, "te")
}

// RFC 9113, section 6.8.
func TestGoAwayIsAnsweredInKind(t *testing.T) {
	client, server, finish := withBystander(t)
	finish()
	for peer, last := range map[*h.Frames][2]uint32{client: {0, 1}, server: {1, 0}} {
		h.Must(t, peer.WriteGoAway(last[0], http2.ErrCodeNo, nil))
		h.Equal(t, "the answer", peer.Next(), h.Frame{Type: http2.FrameGoAway, Stream: last[1]})
		peer.ExpectClosed()
	}
}

// RFC 9113, section 8.1.
func TestResetAfterAWholeResponseDoesNotDiscardIt(t *testing.T) {
	client, server, finish := withBystander(t)
	h.Must(t, client.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 0}))
	client.Headers(3, false, post...)
	stream := server.Await(http2.FrameHeaders).Stream
	server.Headers(stream, false, ":status: 413").Data(stream, true, "too much")
	h.Must(t, server.WriteRSTStream(stream, http2.ErrCodeNo))
	h.Equal(t, "status", client.Next().Fields[":status"], "413")
	finish() // By now the proxy has read the reset, and still holds the body.
	h.Must(t, client.WriteWindowUpdate(3, 100))
	h.Equal(t, "body", client.Next(), h.Frame{Type: http2.FrameData, Stream: 3, End: true, Data: "too much"})
	h.Equal(t, "what follows", client.Next(), h.Frame{Type: http2.FrameRSTStream, Stream: 3})
}

// RFC 9113, section 6.4: an idle stream must not be reset. nghttp2 sees to that, but does not promise it.
func TestRequestCancelledBeforeItLeftIsNeverMentioned(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	conn := h.Dial(t, gateway.Addr)
	client := conn.AsHTTP2Client().Headers(1, true, post...)
	server := backend.Accept().AsHTTP2Server()
	server.Await(http2.FrameHeaders)

	// One write, so that the proxy reads the request and its reset before it sends anything.
	var both strings.Builder
	framer := http2.NewFramer(&both, nil)
	h.Must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 3, EndHeaders: true,
		BlockFragment: h.Encode(h.RequestFields("POST", "/cancelled")...)}))
	h.Must(t, framer.WriteRSTStream(3, http2.ErrCodeCancel))
	conn.Send(both.String())
	client.Headers(5, true, h.RequestFields("POST", "/next")...)
	next := server.Next()
	h.Equal(t, "the next path", next.Fields[":path"], "/next")
	h.Equal(t, "its stream, after one that was skipped", next.Stream, 5)
}
