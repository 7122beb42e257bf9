package http1

import (
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestEndToEndHeadersPassInOrder(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send(h.Head("PURGE /x?y HTTP/1.1",
		"X-List: 1", "X-Empty:", "X-Padded: \t a  b \t", "X-List: 2", "X-Bytes: caf\xc3\xa9 \xff"))
	server := backend.Accept()
	request := server.Request()
	h.Equal(t, "request line", request.Method+" "+request.RequestURI, "PURGE /x?y")
	h.Equal(t, "X-List", request.Header["X-List"], []string{"1", "2"})
	h.Equal(t, "X-Empty", request.Header["X-Empty"], []string{""})
	h.Equal(t, "X-Padded", request.Header.Get("X-Padded"), "a  b")
	h.Equal(t, "X-Bytes", request.Header.Get("X-Bytes"), "caf\xc3\xa9 \xff")

	server.Send(h.Head("HTTP/1.1 299 Odd", "Set-Cookie: a=1", "Set-Cookie: b=2", "Content-Length: 0"))
	h.Equal(t, "Set-Cookie", client.Response().Want(299).Header["Set-Cookie"], []string{"a=1", "b=2"})
}

func TestHopByHopHeadersStopAtTheProxy(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	hops := []string{"X-One: hop", "Connection: keep-alive, x-ONE", "Connection: X-Two", "X-Two: hop",
		"Keep-Alive: timeout=500, hop", "Proxy-Connection: hop", "Upgrade: hop", "X-Kept: yes"}
	check := func(head string) {
		t.Helper()
		head = strings.ToLower(head)
		h.Contains(t, "the head", head, "x-kept: yes")
		if strings.Contains(head, "hop") || strings.Contains(head, "x-one") || strings.Contains(head, "x-two") {
			t.Errorf("hop-by-hop headers came through:\n%s", head)
		}
	}
	client := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1", append(hops, "TE: hop")...))
	server := backend.Accept()
	check(server.Head())
	server.Send(h.OK("", hops...))
	check(client.Head())
}

func TestConnectionHeaderCannotStripFramingOrForwardedHeaders(t *testing.T) {
	gateway, backend := echoing(t, h.Site{})
	response := h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Host: a.test", "Content-Length: 5",
		"Connection: Content-Length, Host, X-Forwarded-For"), "hello").Response()
	if response.Status == http.StatusBadRequest {
		h.Equal(t, "requests at the backend", backend.Requests.Load(), 0)
		return
	}
	echo := response.Echo()
	h.Equal(t, "body, host and client", []string{echo.Body, echo.Host, echo.Header.Get("X-Forwarded-For")},
		[]string{"hello", "a.test", "127.0.0.1"})
}

func TestForwardedHeadersAreBelievedOnlyFromTrustedPeers(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Listener: `clients {forwarded_headers_from: "10.9.0.64/26"}`})
	claims := []string{"Host: a.test", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 192.0.2.2",
		"X-Forwarded-Proto: https", "X-Forwarded-Host: claimed.test", "Forwarded: for=192.0.2.1"}
	forwarded := func(from string, headers ...string) []string {
		header := h.DialFrom(t, from, gateway.Addr).Get("/", headers...).Echo().Header
		join := func(name string) string { return strings.Join(header.Values(name), ", ") }
		return []string{join("X-Forwarded-For"), join("X-Forwarded-Proto"), join("X-Forwarded-Host")}
	}
	h.Equal(t, "from a stranger", forwarded("10.9.0.63", claims...), []string{"10.9.0.63", "http", "a.test"})
	h.Equal(t, "from a trusted peer", forwarded("10.9.0.64", claims...),
		[]string{"192.0.2.1, 192.0.2.2, 10.9.0.64", "https", "claimed.test"})
	h.Equal(t, "from a trusted peer that claims nothing", forwarded("10.9.0.64", "Host: a.test"),
		[]string{"10.9.0.64", "http", "a.test"})

	body := h.DialFrom(t, "10.9.0.63", gateway.Addr).Get("/", claims...).Body
	if strings.Contains(body, "192.0.2.") {
		t.Errorf("a stranger's claim reached the backend: %s", body)
	}
}

func TestViaNamesEachHop(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	echo := h.Get(t, gateway.URL, "Via: 1.0 fred, 1.1 cuttlefish").Echo()
	h.Equal(t, "Via", echo.Header.Values("Via"), []string{"1.0 fred, 1.1 cuttlefish", "1.1 cuttle"})
	echo = h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.0", "Host: a.test")).Response().Echo()
	h.Equal(t, "Via of HTTP/1.0", echo.Header.Values("Via"), []string{"1.0 cuttle"})

	h.Get(t, gateway.URL, "Via: "+strings.Repeat("2 cuttle, ", 7)+"1.1 other").Want(200)
	h.Get(t, gateway.URL, "Via: "+strings.Repeat("2 cuttle, ", 7)+"1.1 other", "via: 1.1 cuttle").Want(508)
}

func TestRouteThatLeadsBackEndsIn508(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	gateway := h.Site{Port: port}.Start(t, h.Local(port))
	h.Get(t, gateway.URL).Want(508)
	h.Equal(t, "refusals", gateway.Metric("cuttle_http_local_replies_total", "loop_detected"), 1)
}

func TestIPv6ClientReachesIPv6Backend(t *testing.T) {
	t.Parallel()
	backend := h.NewBackendWith(t, "six", h.BackendOptions{Addr: "[" + h.PodIPv6 + "]:8080"})
	gateway := h.Site{}.Start(t, backend.Addr)
	echo := h.Get(t, strings.Replace(gateway.URL, "127.0.0.1", "[::1]", 1)).Echo()
	h.Equal(t, "X-Forwarded-For", echo.Header.Get("X-Forwarded-For"), "::1")
}

func TestAbsoluteTargetIsForwardedInOriginForm(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	echo := h.Dial(t, gateway.Addr).Get("http://a.test/x?y", "Host: b.test").Echo()
	h.Equal(t, "target and host", []string{echo.URI, echo.Host}, []string{"/x?y", "a.test"})
	h.Equal(t, "empty path", h.Dial(t, gateway.Addr).Get("http://a.test").Echo().URI, "/")
}
