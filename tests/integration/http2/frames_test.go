package http2

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

var (
	get       = h.RequestFields("GET", "/")
	oneWorker = h.ProxyOptions{Workers: 1}
)

func echoing(t *testing.T, site h.Site) (*h.Gateway, *h.Backend) {
	t.Parallel()
	backend := h.NewBackend(t, "echo")
	return site.Start(t, backend.Addr), backend
}

// scripted starts a proxy with one worker, in front of a backend that the test plays.
func scripted(t *testing.T, back h.Version) (*h.Gateway, *h.ScriptedBackend) {
	t.Parallel()
	backend := h.Listen(t)
	return h.Site{ProxyOptions: oneWorker, Cluster: back.Cluster()}.Start(t, backend.Addr), backend
}

func dial(t *testing.T, gateway *h.Gateway) *h.Frames { return h.Dial(t, gateway.Addr).AsHTTP2Client() }

func TestCookieFieldsAreJoinedBeforeMatchingAndForwarding(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP1)
	gateway.Apply(h.Route("site", `attachments {listener: "site"}
		rules {matches {headers {name: "cookie" exact: "a=1; b=2; c=3"}}`+h.To("site")+"}"))
	dial(t, gateway).Headers(1, true, h.RequestFields("GET", "/", "cookie: a=1", "x: y", "cookie: b=2", "cookie: c=3")...)
	h.Equal(t, "Cookie", backend.Accept().Request().Header["Cookie"], []string{"a=1; b=2; c=3"})
}

func TestTrailersOnlyResponseStaysOneFrame(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	client := dial(t, gateway)
	client.Headers(1, true, h.RequestFields("POST", "/s/m", "content-type: application/grpc", "te: trailers")...)
	server := backend.Accept().AsHTTP2Server()
	request := server.Next()
	h.Equal(t, "te", request.Fields["te"], "trailers")
	server.Headers(request.Stream, true, ":status: 200", "content-type: application/grpc", "grpc-status: 5")
	if frame := client.Next(); frame.Type != http2.FrameHeaders || !frame.End || frame.Fields["grpc-status"] != "5" {
		t.Errorf("the first frame is %+v", frame)
	}
}

func TestHTTP1ResponseLosesItsConnectionHeadersAndKeepsItsInterimOnes(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP1)
	client := dial(t, gateway).Headers(1, false, h.RequestFields("PUT", "/", "expect: 100-continue", "content-length: 4")...)
	server := backend.Accept()
	server.Head()
	server.Send(h.Head("HTTP/1.1 100 Continue"))
	h.Equal(t, "interim status", client.Next().Fields[":status"], "100")
	client.Data(1, true, "body")
	server.Expect("body")
	server.Send(h.Head("HTTP/1.1 200 OK", "Connection: keep-alive", "Keep-Alive: timeout=60", "Transfer-Encoding: chunked",
		"X-Mixed-Case: Yes"), "0\r\n\r\n")
	fields := client.Next().Fields
	h.Equal(t, "fields", []string{fields[":status"], fields["x-mixed-case"], fields["connection"] + fields["keep-alive"] +
		fields["transfer-encoding"]}, []string{"200", "Yes", ""})
}

func TestMalformedRequestNeverReachesABackend(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	with := func(fields ...string) []string { return h.RequestFields("GET", "/", fields...) }
	for name, fields := range map[string][]string{
		"no path":             get[:3],
		"two paths":           with(":path: /other"),
		"relative path":       h.RequestFields("GET", "x"),
		"space in path":       h.RequestFields("GET", "/ HTTP/1.1"),
		"line in path":        h.RequestFields("GET", "/\r\nX: y"),
		"space in method":     h.RequestFields("GET /admin", "/"),
		"no authority":        {":method: GET", ":scheme: http", ":path: /"},
		"path in authority":   {":method: GET", ":scheme: http", ":path: /", ":authority: a/b"},
		"line in value":       with("x: y\r\nz: 1"),
		"colon in name":       with("x:y: z"),
		"upper-case name":     with("X: y"),
		"connection":          with("connection: close"),
		"transfer-encoding":   with("transfer-encoding: chunked"),
		"length without body": with("content-length: 5"),
		"extended CONNECT":    h.RequestFields("CONNECT", "/", ":protocol: websocket"),
	} {
		if outcome := dial(t, gateway).Headers(1, true, fields...).Outcome(1); !strings.Contains("400 405 reset closed", outcome) {
			t.Errorf("%s: got %s", name, outcome)
		}
	}
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 0)
}

func TestHostFieldCannotContradictTheAuthority(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	client := dial(t, gateway).Headers(1, true, h.RequestFields("GET", "/", "host: internal")...)
	if client.Next().Fields[":status"] == "200" {
		if body := client.Await(http2.FrameData).Data; strings.Contains(body, "internal") {
			t.Errorf("the backend got %s", body)
		}
	}
}

func TestBodyLongerThanItsLengthSmugglesNothing(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP1)
	client := dial(t, gateway).Headers(1, false, h.RequestFields("POST", "/", "content-length: 1")...)
	server := backend.Accept()
	server.Head()
	if outcome := client.Data(1, true, "x"+h.Head("GET /smuggled HTTP/1.1")).Outcome(1); outcome == "200" {
		t.Error("the request was accepted")
	}
	if rest := server.Rest(); len(rest) > 1 {
		t.Errorf("the backend got %q", rest)
	}
}

func TestMalformedResponseBecomes502(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	client := h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 0"))
	server := backend.Accept().AsHTTP2Server()
	server.Headers(server.Next().Stream, true, ":status: 200", "x: y\r\nSet-Cookie: z")
	client.Response().Want(502)
}

func TestStreamThatABackendRefusesIsSentAgain(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	client := h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 4"), "body")
	first := backend.Accept().AsHTTP2Server()
	first.Await(http2.FrameData)
	h.Must(t, first.WriteGoAway(0, http2.ErrCodeNo, nil)) // no stream was processed

	second := backend.Accept().AsHTTP2Server()
	data := second.Await(http2.FrameData)
	h.Equal(t, "body", data.Data, "body")
	second.Headers(data.Stream, true, ":status: 204")
	client.Response().Want(204)
}

func TestOversizedHeadMeetsTheLimit(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	var many []string
	for i := range 300 {
		many = append(many, fmt.Sprintf("x-%d: v", i))
	}
	part := strings.Repeat("x", 22<<10)
	for name, fields := range map[string][]string{"many": many, "large": {"a: " + part, "b: " + part, "c: " + part}} {
		client := dial(t, gateway)
		h.Equal(t, name, client.Headers(1, true, h.RequestFields("GET", "/", fields...)...).Outcome(1), "431")
		h.Equal(t, "requests at the backend", backend.Requests.Swap(0), 0)
		h.Equal(t, "the next stream", client.Headers(3, true, h.RequestFields("GET", "/", "a: "+part)...).Outcome(3), "200")
		backend.Requests.Store(0)
	}
}

func TestStreamsAreLimitedTo128(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "stuck", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	client := dial(t, h.Site{}.Start(t, backend.Addr))
	for i := range uint32(129) {
		client.Headers(2*i+1, true, get...)
	}
	if frame := client.Next(); frame.Type != http2.FrameRSTStream || frame.Stream != 257 || frame.Code != http2.ErrCodeRefusedStream {
		t.Errorf("got %+v, want the last stream refused", frame)
	}
	h.Equal(t, "the announced limit", client.Settings[http2.SettingMaxConcurrentStreams], 128)
}

func TestFloodEndsItsConnectionWhileOthersAreServed(t *testing.T) {
	filler := h.Encode("x: y")
	for name, send := range map[string]func(f *h.Frames, i uint32) error{
		"resets": func(f *h.Frames, i uint32) error {
			if err := f.TryHeaders(2*i+1, true, h.RequestFields("GET", "/", "x-flood: yes")...); err != nil {
				return err
			}
			return f.WriteRSTStream(2*i+1, http2.ErrCodeCancel)
		},
		"CONTINUATION": func(f *h.Frames, i uint32) error {
			if i == 0 {
				return f.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: h.Encode(get...)})
			}
			return f.WriteContinuation(1, false, filler)
		},
	} {
		t.Run(name, func(t *testing.T) {
			gateway, _ := echoing(t, h.Site{ProxyOptions: oneWorker, Listener: "clients {head_timeout {seconds: 3600}}"})
			load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
			flood := dial(t, gateway)
			for i := uint32(0); i < 20000 && send(flood, i) == nil; i++ {
			}
			flood.ExpectClosed()
			load.Stop()
		})
	}
}

func TestUnfinishedHeadAndIdleConnectionAreClosed(t *testing.T) {
	slow, _ := echoing(t, h.Site{Listener: "clients {head_timeout {seconds: 2} idle_timeout {seconds: 3600}}"})
	unfinished := dial(t, slow)
	h.Equal(t, "status", unfinished.Headers(1, true, get...).Outcome(1), "200")
	h.Must(t, unfinished.WriteHeaders(http2.HeadersFrameParam{StreamID: 3, BlockFragment: h.Encode(get...)}))
	halfPreface := h.Dial(t, slow.Addr).Send(http2.ClientPreface[:20])

	idle := dial(t, h.Site{Listener: "clients {idle_timeout {seconds: 2}}"}.Start(t))
	h.Equal(t, "status", idle.Headers(1, true, get...).Outcome(1), "503")
	h.Equal(t, "the GOAWAY's code", idle.Await(http2.FrameGoAway).Code, http2.ErrCodeNo)
	idle.ExpectClosed()
	unfinished.ExpectClosed()
	halfPreface.Rest()
}

func TestStalledStreamHoldsBackItsBackendAndNoOtherStream(t *testing.T) {
	t.Parallel()
	var written atomic.Int64
	backend := h.Serve(t, "endless", func(w http.ResponseWriter, r *http.Request) {
		for block := make([]byte, 16<<10); r.URL.Path == "/endless" && written.Load() < 1<<30; {
			if _, err := w.Write(block); err != nil {
				return
			}
			written.Add(int64(len(block)))
		}
		io.Copy(io.Discard, r.Body)
	})
	gateway := h.Site{ProxyOptions: oneWorker, Cluster: h.HTTP2.Cluster()}.Start(t, backend.Addr)
	client := dial(t, gateway)
	h.Must(t, client.WriteWindowUpdate(0, 1<<30)) // but none for the stream
	client.Headers(1, true, h.RequestFields("GET", "/endless")...).Await(http2.FrameData)
	for stream := uint32(3); stream < 40; stream += 2 {
		h.Equal(t, "another stream", client.Headers(stream, true, get...).Outcome(stream), "200")
		time.Sleep(10 * time.Millisecond) // gives a proxy without backpressure time to show it
	}
	h.Equal(t, "backend connections", backend.Connections.Load(), 1)
	if n := written.Load(); n > 1<<20 {
		t.Errorf("the backend wrote %d bytes for a client that takes 65535", n)
	}
}
