package octopus

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

// slow answers /slow only when the request is given up, and echoes otherwise.
func slow(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, "/slow") {
		_, _ = io.Copy(io.Discard, r.Body) // or net/http would not notice the close
		<-r.Context().Done()
		return
	}
	h.ServeEcho(w, r)
}

func TestFailuresHaveOctopussStatusAndText(t *testing.T) {
	s := newSite(t)
	s.start(fmt.Sprintf(`
upstreams: [{name: empty, instances: []}, {name: down, instances: [{host: 127.0.0.1, port: %d}]}]
routes: [{path: /empty, upstream: empty}, {path: /down, upstream: down}]`, h.NewPort()),
		route("unknown", "path: /unknown, upstream: nobody"))
	for _, c := range []struct {
		path   string
		status int
		text   string
	}{
		{"/nothing", 404, "Route not found"},
		{"/empty", 503, "No healthy upstream available"},
		{"/unknown", 503, "No healthy upstream available"},
		{"/down", 502, "Upstream error"},
	} {
		r := s.get(c.path)
		h.Equal(t, c.path, fmt.Sprint(r.Status, " ", strings.TrimSpace(r.Body)), fmt.Sprint(c.status, " ", c.text))
		h.Contains(t, "Content-Type", r.Header.Get("Content-Type"), "text/plain")
	}
}

func TestRateLimitsAnswerWithTheWholeWindow(t *testing.T) {
	s := newSite(t).start(`
routes:
- {path: /one, upstream: app, rate_limit: {requests_per_window: 1, window_size: 365d}}
- {path: /none, upstream: app, rate_limit: {requests_per_window: 0, window_size: 1m}}`)
	wantHeaders(t, s.get("/one").Want(200).Header, "X-RateLimit-Limit: ")
	s.send("POST", "/one", "", "Host: another.test").Want(429)
	r := s.get("/none")
	wantJSON(t, r, 429, `{"error": "rate_limit_exceeded", "message": "Rate limit exceeded", "retry_after": 60}`)
	wantHeaders(t, r.Header, "Retry-After: 60", "X-RateLimit-Reset: 60", "X-RateLimit-Limit: 0", "X-RateLimit-Remaining: 0")
}

func TestForwardedHeadersAreTrueAndHopByHopOnesStop(t *testing.T) {
	s, ca := newSite(t), h.NewCA(t)
	s.start("gateway: {" + s.tls(ca.Issue("a.test"), "") + "}\nroutes: [{path: /a, upstream: app}]")
	echo := h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("a.test")}).Get(s.url+"/a", "Host: a.test",
		"X-Forwarded-For: 192.0.2.1", "X-Forwarded-Proto: gopher", "X-Forwarded-Host: evil.test", "Connection: X-Hop", "X-Hop: 1").Echo()
	h.Equal(t, "Host", echo.Host, s.app.Addr)
	wantHeaders(t, echo.Header, "X-Forwarded-Proto: https", "X-Forwarded-For: 127.0.0.1", "X-Forwarded-Host: a.test", "X-Hop: ")
}

func TestOnlyIdempotentRequestsAreRetriedAndTimeoutsAre504(t *testing.T) {
	var seen atomic.Int64
	s := newSiteWith(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == "POST" || r.URL.Path == "/busy" {
			seen.Add(1)
		}
		if r.URL.Path == "/busy" {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		slow(w, r)
	}).start(`routes: [{path: /busy, upstream: app}, {path: /slow, upstream: app, timeout: 300ms}]`)
	s.get("/busy").Want(429)
	h.Equal(t, "attempts of a GET", seen.Swap(0), 4)
	s.send("POST", "/busy", "x").Want(429)
	h.Equal(t, "attempts of a POST", seen.Swap(0), 1)
	s.send("POST", "/slow", "x").Want(504)
	if seen.Load() > 1 {
		t.Errorf("a POST that timed out was sent %d times", seen.Load())
	}
}

func TestBodiesStreamAndOutliveTheTimeoutOfTheHead(t *testing.T) {
	s := newSiteWith(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			slow(w, r)
			return
		}
		_ = http.NewResponseController(w).EnableFullDuplex() // a failure shows as a stall
		w.Header().Set("Content-Type", "application/octet-stream")
		for piece := make([]byte, 64); ; h.Flush(w) {
			n, err := r.Body.Read(piece)
			if _, _ = w.Write(piece[:n]); err != nil {
				return
			}
		}
	}).start("gateway: {request_timeout: 1s}\nroutes: [{path: '/*', upstream: app}]")
	body, send := io.Pipe()
	go fmt.Fprint(send, "first")
	response := h.NewClient(t, h.ClientOptions{Version: h.HTTP2}).Open("POST", s.url+"/", body)
	h.ExpectText(t, response.Body, "first")
	s.send("POST", "/slow", "").Want(504)
	go fmt.Fprint(send, "second")
	h.ExpectText(t, response.Body, "second")
	send.Close()
}

func TestTimeoutsOfRoutesAndGatewaysReplaceTheDefault(t *testing.T) {
	s := newSiteWith(t, slow).start("gateway: {request_timeout: 1h}\nroutes: [{path: /file/slow, upstream: app, timeout: 200ms}]",
		route("own", "path: /own/slow, upstream: app, timeoutSeconds: 1"),
		object("OctopusGateway", "quick", "hostnames: [a.test], defaultPolicy: {timeoutSeconds: 1}"),
		route("inherited", "path: /inherited/slow, upstream: app, parentRefs: [quick]"))
	for _, path := range []string{"/file/slow", "/own/slow", "/inherited/slow"} {
		s.send("POST", path, "", "Host: a.test").Want(504)
	}
}

func TestGatewayAPIRoutesTakeOnlyWhatTheFileSays(t *testing.T) {
	s := newSite(t)
	s.start("routes: [{path: /file, upstream: app}]", s.gateway(), h.ServiceYAML("app", s.app.Addr), h.HTTPRouteYAML("web", "edge", "/web", "app"))
	long := strings.Repeat("a", 2000)
	encoding := func(path string) string {
		return s.send("POST", path, long, "Accept-Encoding: gzip").Want(200).Header.Get("Content-Encoding")
	}
	h.Equal(t, "the file's route", encoding("/file"), "gzip")
	h.Equal(t, "the HTTPRoute", encoding("/web"), "")
	h.Equal(t, "the HTTPRoute's Host", s.get("/web", "Host: a.test").Echo().Host, "a.test")
	tooLong := h.Head("POST /file HTTP/1.1", "Host: a.test", fmt.Sprint("Content-Length: ", 10<<20+1))
	h.Dial(t, h.Local(s.port)).Send(tooLong).Response().Want(413)
	s.send("POST", "/web", strings.Repeat("a", 10<<20+1)).Want(200)

	s.write("config.yaml", "gateway: {max_body_size: 2000, compression: {enabled: true}}\nroutes: [{path: /new, upstream: app}]")
	s.await("app", "/new")
	h.Equal(t, "the HTTPRoute, once compression is written", encoding("/web"), "gzip")
	s.send("POST", "/web", long+"a").Want(413)
	s.send("POST", "/new", long+"a").Want(413)
}

func TestCompressionAndSecurityHeadersFollowTheirKeys(t *testing.T) {
	s := newSiteWith(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("X-Frame-Options", "ALLOWALL")
		_, _ = io.Copy(w, r.Body) // the client checks it
	}).start(`
gateway:
  compression: {min_size: 100, algorithms: [gzip, br]}
  security_headers: {enabled: true, csp: null, permissions_policy: camera=()}
routes: [{path: /a, upstream: app}, {path: /closed, upstream: app, auth_provider: keys}]`)
	text := strings.Repeat("a", 100)
	wantHeaders(t, s.send("POST", "/a", text[1:], "Accept-Encoding: gzip").Header, "Content-Encoding: ")
	wantHeaders(t, s.send("POST", "/a", text, "Accept-Encoding: zstd").Header, "Content-Encoding: ")
	unzipped, err := gzip.NewReader(strings.NewReader(s.send("POST", "/a", text, "Accept-Encoding: br, gzip").Body))
	h.Must(t, err)
	h.ExpectText(t, unzipped, text)
	for _, path := range []string{"/a", "/closed"} {
		wantHeaders(t, s.get(path).Header, "X-Frame-Options: DENY", "Content-Security-Policy: ", "Permissions-Policy: camera=()",
			"Strict-Transport-Security: max-age=31536000; includeSubDomains")
	}
}

func (s *site) preflight(path, origin string, headers ...string) *h.Response {
	s.t.Helper()
	return s.send("OPTIONS", path, "", append(headers, "Origin: "+origin, "Access-Control-Request-Method: PUT")...)
}

func TestCORSOfARouteReplacesTheGlobalBlock(t *testing.T) {
	s := newSite(t).start(`
cors: {allowed_origins: ["https://*.a.test"], exposed_headers: [X-Total], allow_credentials: true}
routes:
- {path: /global, methods: [GET, PUT], upstream: app, auth_provider: keys}
- {path: /own, upstream: app, cors: {allowed_origins: ["https://b.test"], allowed_methods: [PUT], max_age: 7}}
- {path: /any, upstream: app, cors: {allowed_origins: ["*"], allow_credentials: true}}`)
	r := s.preflight("/global", "https://x.a.test").Want(204)
	wantHeaders(t, r.Header, "Access-Control-Allow-Origin: https://x.a.test", "Access-Control-Allow-Credentials: true", "Access-Control-Max-Age: 3600")
	h.Contains(t, "methods", r.Header.Get("Access-Control-Allow-Methods"), "PUT")
	wantHeaders(t, s.get("/global", "Origin: https://x.a.test").Want(401).Header, "Access-Control-Allow-Origin: https://x.a.test")
	wantHeaders(t, s.get("/global", "Origin: https://evil.test", reader).Header, "Access-Control-Allow-Origin: ")

	wantHeaders(t, s.preflight("/own", "https://b.test").Want(204).Header, "Access-Control-Max-Age: 7", "Access-Control-Allow-Credentials: ")
	wantHeaders(t, s.get("/own", "Origin: https://x.a.test").Header, "Access-Control-Allow-Origin: ")
	wantHeaders(t, s.get("/own", "Origin: https://b.test").Header, "Access-Control-Expose-Headers: X-Total")

	wantHeaders(t, s.get("/any", "Origin: https://evil.test").Header, "Access-Control-Allow-Credentials: ")
	h.Contains(t, "the log", s.Output(), "routes[2].cors.allow_credentials: has no effect")
}
