package http3

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

// A text frame, with a mask of zeros from the client and none from the server.
const (
	fromClient = "\x81\x85\x00\x00\x00\x00hello"
	fromServer = "\x81\x05hello"
)

var webSocketFields = []string{":protocol: websocket", "sec-websocket-version: 13", "sec-websocket-protocol: echo"}

func TestWebSocketOverHTTP3ReachesAnHTTP1Backend(t *testing.T) {
	e := start(t, "", h.ServeWebSocket)
	c := e.dial()
	h.Receive(t, "the settings", c.http.ReceivedSettings())
	h.Equal(t, "extended CONNECT", c.http.Settings().EnableExtendedConnect, true)
	stream, err := c.http.OpenRequestStream(h.Context(t))
	h.Must(t, err)
	request := h.NewRequest(t.Context(), "CONNECT", e.URL+"/chat", nil, webSocketFields[1:]...)
	request.Proto = "websocket"
	h.Must(t, stream.SendRequestHeader(request))
	response, err := stream.ReadResponse()
	h.Must(t, err)
	h.Equal(t, "the status", response.StatusCode, 200)
	h.Equal(t, "the subprotocol", response.Header.Get("Sec-WebSocket-Protocol"), "echo")
	h.Equal(t, "Sec-WebSocket-Accept", response.Header.Get("Sec-WebSocket-Accept"), "")
	for range 3 {
		io.WriteString(stream, fromClient)
		h.ExpectText(t, stream, fromServer)
	}
	stream.Close()
	_, err = io.ReadAll(stream)
	h.Must(t, err)
}

func dialHTTP2(e *edge) *h.Frames {
	config := e.ca.ClientConfig("a.test")
	config.NextProtos = []string{"h2"}
	return h.Dial(e.t, e.Addr).TLS(config).AsHTTP2Client()
}

var http2Connect = h.RequestFields("CONNECT", "/chat", webSocketFields...)

func TestWebSocketOverHTTP2ReachesAnHTTP1Backend(t *testing.T) {
	frames := dialHTTP2(start(t, "", h.ServeWebSocket))
	head := frames.Headers(1, false, http2Connect...).Await(http2.FrameHeaders).Fields
	h.Equal(t, "the head", []string{head[":status"], head["sec-websocket-protocol"], head["sec-websocket-accept"]}, []string{"200", "echo", ""})
	h.Equal(t, "the echo", frames.Data(1, false, fromClient).Await(http2.FrameData).Data, fromServer)
}

func TestABackendThatIgnoresTheUpgradeOpensNoTunnel(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	h.Equal(t, "the status", dialHTTP2(e).Headers(1, false, http2Connect...).Outcome(1), "502")
	other := strings.Split(strings.Replace(strings.Join(http2Connect, "\n"), "websocket", "h2c", 1), "\n")
	h.Equal(t, "another protocol", dialHTTP2(e).Headers(1, false, other...).Outcome(1), "405")
}

func TestAClientThatEndsItsSideAfterARefusalGetsAllOfIt(t *testing.T) {
	release := make(chan bool)
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			w.WriteHeader(403)
			h.Flush(w)
			<-release
			io.WriteString(w, "why")
		}
	})
	// Each second request shows that the proxy has seen the first one's end.
	frames := dialHTTP2(e).Headers(1, false, http2Connect...)
	frames.Await(http2.FrameHeaders)
	h.Equal(t, "the next request", frames.Data(1, true, "").Headers(3, true, h.RequestFields("GET", "/")...).Outcome(3), "200")
	c := e.dial()
	stream := c.open(t, request("CONNECT", webSocketFields...))
	h.ExpectText(t, stream, "\x01")
	stream.Close()
	c.Get(e.URL).Want(200)

	close(release)
	h.Equal(t, "HTTP/2", frames.Await(http2.FrameData).Data, "why")
	rest, err := io.ReadAll(stream)
	h.Must(t, err)
	h.Contains(t, "HTTP/3", string(rest), "why")
}

func TestBytesBeforeTheTunnelReachNoBackend(t *testing.T) {
	smuggled := h.Head("GET /admin HTTP/1.1", "Host: a.test")
	e := start(t, "", func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/admin" {
			t.Error("the backend took them for a request")
		}
		<-r.Context().Done()
	})
	h.Equal(t, "HTTP/2", dialHTTP2(e).Headers(1, false, http2Connect...).Data(1, false, smuggled).Outcome(1), "reset")
	h.Equal(t, "HTTP/3", e.dial().outcome(t, request("CONNECT", webSocketFields...), data(smuggled)), "0x10e")
}

func TestChromiumOpensAWebSocketOverHTTP2(t *testing.T) {
	result := make(chan string, 100)
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			// Chromium may drop its connections while it starts.
			fmt.Fprint(w, `<html><meta http-equiv="refresh" content="10"><script>
				const socket = new WebSocket("wss://" + location.host + "/chat", "echo")
				socket.onopen = () => socket.send("hello")
				socket.onmessage = socket.onerror = (event) => fetch("/result?" + event.data)
				</script>`)
		case "/chat":
			h.ServeWebSocket(w, r)
		case "/result":
			result <- r.URL.RawQuery
		}
	})
	h.StartChromium(t, "--disable-quic", "--ignore-certificate-errors-spki-list="+e.keyHash(), e.URL)
	h.Equal(t, "the echo", h.Receive(t, "the page", result), "hello")
}
