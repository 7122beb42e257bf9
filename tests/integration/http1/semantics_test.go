package http1

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestFieldsThatConnectionNamesAreDroppedFromTrailers(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	const body = "0\r\nX-Hop: 1\r\nX-Kept: 2\r\n\r\n"
	client := h.Dial(t, gateway.Addr)
	client.Send(h.Head("POST / HTTP/1.1", "Transfer-Encoding: chunked", "Connection: x-hop"), body)
	server := backend.Accept()
	server.Head()
	h.Equal(t, "the request's end", server.Head(), "0\r\nX-Kept: 2\r\n\r\n")
	server.Send(h.Head("HTTP/1.1 200 OK", "Transfer-Encoding: chunked", "Connection: x-hop"), body)
	h.Equal(t, "the response's trailers", client.Response().Trailer, http.Header{"X-Kept": {"2"}})

	client.Send(h.Head("POST / HTTP/1.1", "Transfer-Encoding: chunked"), body)
	server.Head()
	h.Equal(t, "the next request's end", server.Head(), body)
	server.Send(h.OK(""))
	client.Response().Want(200)
}

func TestMaxForwardsIsCountedDownForOptionsAndTrace(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	send := func(method, hops string) *h.Response {
		return h.Send(t, method, gateway.URL, "", "Max-Forwards: "+hops)
	}
	send("OPTIONS", "0").Want(204)
	send("TRACE", "0").Want(501)
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 0)
	for _, c := range [][3]string{{"OPTIONS", "1", "0"}, {"TRACE", "10", "9"}, {"OPTIONS", "x", "x"}, {"GET", "0", "0"}} {
		h.Equal(t, c[0]+" with "+c[1], send(c[0], c[1]).Echo().Header["Max-Forwards"], c[2:])
	}
}

func TestOptionsWithoutAPathAsksAboutTheServer(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	client := h.Dial(t, gateway.Addr)
	client.Send(h.Head("OPTIONS http://test HTTP/1.1")).Response().Want(204)
	h.Equal(t, "target", client.Send(h.Head("OPTIONS http://test?a HTTP/1.1")).Response().Echo().URI, "/?a")
}

func TestHTTPSTargetNeedsTLSOrATrustedPeer(t *testing.T) {
	gateway, backend := echoing(t, h.Site{Listener: `clients {forwarded_headers_from: "10.9.0.64/26"}`})
	h.DialFrom(t, "10.9.0.63", gateway.Addr).Get("https://test/").Want(421)
	h.DialFrom(t, "10.9.0.64", gateway.Addr).Get("https://test/").Want(200)

	ca := h.NewCA(t)
	secure := h.Site{Cert: ca.Issue("test")}.Start(t, backend.Addr)
	h.Dial(t, secure.Addr).TLS(ca.ClientConfig("test")).Get("https://test/").Want(200)
}

func TestRedirectNamesAHostAlsoIfTheRequestHadNone(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Rule: `actions {redirect {scheme: "https"}}`})
	response := h.Dial(t, gateway.Addr).Send("GET / HTTP/1.0\r\n\r\n").Response()
	h.Equal(t, "Location", response.Header.Get("Location"), "https://127.0.0.1/")
}

func TestRefusalOfHeadHasNoBody(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	for _, field := range []string{"no colon", "X: \x00", "X: " + strings.Repeat("x", 64<<10)} {
		client := h.Dial(t, gateway.Addr).Send(h.Head("HEAD / HTTP/1.1", field))
		h.Contains(t, "the head", client.Head(), "HTTP/1.1 4")
		h.Equal(t, "body", client.Rest(), "")
	}
}

func TestResponseThatEndsWithATLSConnectionNeedsTheClosingAlert(t *testing.T) {
	ca := h.NewCA(t)
	gateway, backend := scripted(t, h.Site{Cluster: `tls {server_name: "backend.test" cas: "ca"}`,
		Others: []h.Resource{h.Secret("ca", ca.PEM, "")}})
	for _, alert := range []bool{true, false} {
		client := h.Dial(t, gateway.Addr).Send(get)
		socket := backend.Accept()
		server := h.NewConn(t, tls.Server(socket, ca.Issue("backend.test").ServerConfig()))
		server.Head()
		server.Send(h.Head("HTTP/1.1 200 OK"), "some")
		response := client.ResponseHead()
		h.ExpectText(t, response.Body, "some")
		if alert {
			server.Close()
		} else {
			socket.CloseWrite()
		}
		_, err := io.ReadAll(response.Body)
		h.Equal(t, "the response looks whole", err == nil, alert)
	}
}
