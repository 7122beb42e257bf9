// Tests Gateway API's features with traffic, from manifest files.
package gatewayapi

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

const toEcho = "backendRefs: [{name: echo, port: 80}]"

// serveRules serves an HTTPRoute with these rules, the Service "echo" and further documents, and
// returns the URL.
func serveRules(t *testing.T, others string, rules ...string) string {
	port := h.NewPort()
	h.ServeManifests(t, h.GatewayYAML("edge", h.HTTPListener(port))+h.ServiceYAML("echo", h.NewBackend(t, "echo").Addr)+
		others+routeYAML("HTTPRoute", "", rules...))
	return "http://" + h.Local(port)
}

// routeYAML returns a route of the Gateway "edge", or of one of its listeners.
func routeYAML(kind, section string, rules ...string) string {
	parent, name := "name: edge", "app"
	if section != "" {
		parent, name = parent+", sectionName: "+section, section
	}
	return h.ObjectYAML(kind, name, "parentRefs: [{"+parent+"}], rules: [{"+strings.Join(rules, "}, {")+"}]")
}

func under(prefix string) string { return fmt.Sprintf("matches: [{path: {value: %s}}], ", prefix) }

func filter(kind, field, config string) string {
	return fmt.Sprintf("{type: %s, %s: {%s}}", kind, field, config)
}

func TestHeaderModifiersOnRulesAndBackends(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "own", func(w http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"X-Set", "X-Add", "X-Remove"} {
			w.Header()[name] = []string{"old", "older"}
		}
		h.ServeEcho(w, r)
	})
	both := func(edits string) string {
		return "filters: [" + filter("RequestHeaderModifier", "requestHeaderModifier", edits) + ", " +
			filter("ResponseHeaderModifier", "responseHeaderModifier", edits) + "]"
	}
	url := serveRules(t, h.ServiceYAML("own", backend.Addr),
		both(`set: [{name: x-set, value: "$host %s {{x}}"}, {name: x-who, value: rule}], add: [{name: X-ADD, value: new}], remove: [x-REMOVE]`)+
			", backendRefs: [{name: own, port: 80, "+both("set: [{name: x-who, value: backend}]")+"}]")
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		response := h.NewClient(t, h.ClientOptions{Version: version}).Get(url,
			"X-Set: old", "X-Set: older", "X-Add: old", "X-Add: older", "X-Remove: old", "X-Remove: older")
		for side, header := range map[string]http.Header{"request": response.Echo().Header, "response": response.Header} {
			values := func(name string) string { return strings.ReplaceAll(strings.Join(header[name], ","), ", ", ",") }
			h.Equal(t, "the "+side, []string{values("X-Set"), values("X-Add"), values("X-Remove"), values("X-Who")},
				[]string{"$host %s {{x}}", "old,older,new", "", "backend"})
		}
	}
}

func TestRedirectAndRewriteReplacePathsAlike(t *testing.T) {
	t.Parallel()
	cases := []struct{ prefix, replacement, request, want string }{
		{"/app", "/", "/app/x", "/x"},
		{"/app", "/", "/app", "/"},
		{"/app", "/", "/app/", "/"},
		{"/app", "", "/app/x?q=/app", "/x?q=/app"},
		{"/app", "/new", "/app", "/new"},
		{"/app", "/new", "/app/", "/new/"},
		{"/app/", "/new/", "/app/x", "/new/x"},
		{"/app/", "/new", "/app/x", "/new/x"},
		{"/", "/new", "/x", "/new/x"},
		{"/app", "/new", "/app/a%2Fb%20c", "/new/a%2Fb%20c"},
		{"/app", "/", "/app//other.test", "/other.test"},
	}
	var routes string
	for i, c := range cases {
		path := fmt.Sprintf("path: {type: ReplacePrefixMatch, replacePrefixMatch: %q}", c.replacement)
		for name, rule := range map[string]string{
			"redirect": "filters: [" + filter("RequestRedirect", "requestRedirect", "port: 80, "+path) + "]",
			"rewrite":  "filters: [" + filter("URLRewrite", "urlRewrite", path) + "], " + toEcho,
		} {
			routes += h.ObjectYAML("HTTPRoute", fmt.Sprint(name, i),
				fmt.Sprintf("parentRefs: [{name: edge}], hostnames: [%s%d.test], rules: [{%s%s}]", name, i, under(c.prefix), rule))
		}
	}
	url := serveRules(t, routes, toEcho)
	for i, c := range cases {
		host := fmt.Sprint("redirect", i, ".test")
		h.Equal(t, fmt.Sprint("redirect ", c), h.Get(t, url+c.request, "Host: "+host).Want(302).Header.Get("Location"), "http://"+host+c.want)
		h.Equal(t, fmt.Sprint("rewrite ", c), h.Get(t, url+c.request, fmt.Sprint("Host: rewrite", i, ".test")).Echo().URI, c.want)
	}
}

func TestRewriteOfHostAndWholePathOnRulesAndBackends(t *testing.T) {
	t.Parallel()
	rewrite := "filters: [" + filter("URLRewrite", "urlRewrite", "hostname: inner.test, path: {type: ReplaceFullPath, replaceFullPath: /whole}") + "]"
	url := serveRules(t, "", under("/rule")+rewrite+", "+toEcho, under("/backend")+"backendRefs: [{name: echo, port: 80, "+rewrite+"}]")
	for _, path := range []string{"/rule", "/backend"} {
		echo := h.Get(t, url+path+"/x?q=1", "Host: outer.test").Echo()
		h.Equal(t, path, []string{echo.Host, echo.URI, echo.Header.Get("X-Forwarded-Host")}, []string{"inner.test", "/whole?q=1", "outer.test"})
	}
}

func TestRedirectTakesItsPortFromTheFilterTheSchemeOrTheListener(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	var rules []string
	for path, config := range map[string]string{
		"/same": "hostname: b.test", "/https": "scheme: https, statusCode: 301", "/http": "scheme: http, statusCode: 308",
		"/port": "port: 8000, path: {type: ReplaceFullPath, replaceFullPath: /whole}", "/443": "scheme: https, port: 443",
	} {
		rules = append(rules, under(path)+"filters: ["+filter("RequestRedirect", "requestRedirect", config)+"]")
	}
	rules = append(rules, under("/backend")+"backendRefs: [{name: echo, port: 80, filters: ["+filter("RequestRedirect", "requestRedirect", "hostname: c.test")+"]}]")
	h.ServeManifests(t, ca.Issue("127.0.0.1", "a.test").SecretYAML("cert")+h.ServiceYAML("echo", h.NewAddr())+routeYAML("HTTPRoute", "", rules...)+
		h.GatewayYAML("edge", h.HTTPListener(80), httpsListener("https", 443, ""), "{name: other, protocol: HTTP, port: 8080}"))
	client := h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("")})
	for url, want := range map[string]string{
		"http://127.0.0.1/same?q":      "302 http://b.test/same?q",
		"https://127.0.0.1/same":       "302 https://b.test/same",
		"http://127.0.0.1:8080/same":   "302 http://b.test:8080/same",
		"http://127.0.0.1:8080/https":  "301 https://a.test/https",
		"https://127.0.0.1/http":       "308 http://a.test/http",
		"https://127.0.0.1/port/x?q":   "302 https://a.test:8000/whole?q",
		"http://127.0.0.1:8080/443":    "302 https://a.test/443",
		"http://127.0.0.1/backend/x?q": "302 http://c.test/backend/x?q",
	} {
		response := client.Get(url, "Host: a.test:1234")
		h.Equal(t, url, fmt.Sprint(response.Status, " ", response.Header.Get("Location")), want)
	}
}

func TestSeveralMirrorsGetTheirShares(t *testing.T) {
	t.Parallel()
	backends, services := map[string]*h.Backend{}, ""
	mirror := func(name, share string) string {
		backends[name] = h.NewBackend(t, name)
		services += h.ServiceYAML(name, backends[name].Addr)
		return filter("RequestMirror", "requestMirror", "backendRef: {name: "+name+", port: 80}"+share)
	}
	rule := "filters: [" + strings.Join([]string{mirror("all", ""), mirror("none", ", percent: 0"), mirror("fifth", ", percent: 20"),
		mirror("half", ", fraction: {numerator: 1, denominator: 2}"),
		filter("RequestMirror", "requestMirror", "backendRef: {name: missing, port: 80}")}, ", ") +
		"], backendRefs: [{name: echo, port: 80, filters: [" + mirror("backends", "") + "]}]"
	url := serveRules(t, services, rule)
	h.Equal(t, "answers", h.NewClient(t, h.ClientOptions{}).Tally(400, url), map[string]int{"echo": 400})
	// Six standard deviations.
	for name, want := range map[string][2]int64{"all": {400, 400}, "backends": {400, 400}, "fifth": {32, 128}, "half": {140, 260}, "none": {0, 0}} {
		h.Eventually(t, func() error {
			if got := backends[name].Requests.Load(); got < want[0] || got > want[1] {
				return fmt.Errorf("the mirror %s got %d copies, want %v", name, got, want)
			}
			return nil
		})
	}
}

// accessControl returns a response's CORS headers, without their prefix or spaces.
func accessControl(response *h.Response) map[string]string {
	found := map[string]string{}
	for name, values := range response.Header {
		if rest, ok := strings.CutPrefix(name, "Access-Control-"); ok {
			found[rest] = strings.ReplaceAll(strings.Join(values, ","), " ", "")
		}
	}
	return found
}

func TestCORS(t *testing.T) {
	t.Parallel()
	cors := func(config string) string { return "filters: [" + filter("CORS", "cors", config) + "], " }
	listed := cors(`allowOrigins: ["https://app.test", "https://*.shop.test"], allowMethods: [PUT, DELETE], allowHeaders: [x-a, x-b],
		exposeHeaders: [x-c], maxAge: 600`)
	url := serveRules(t, h.ServiceYAML("empty"), listed+toEcho, under("/empty")+listed+"backendRefs: [{name: empty, port: 80}]",
		under("/any")+cors(`allowOrigins: ["*"], allowMethods: ["*"], allowHeaders: ["*"], allowCredentials: true`)+toEcho)
	preflight := func(path, origin string) map[string]string {
		t.Helper()
		response := h.Send(t, "OPTIONS", url+path, "", "Origin: "+origin, "Access-Control-Request-Method: PUT", "Access-Control-Request-Headers: x-a")
		if response.Backend() != "" || (response.Status != 200 && response.Status != 204) {
			t.Errorf("the preflight got %v", response)
		}
		found := accessControl(response)
		delete(found, "Expose-Headers") // means nothing there
		return found
	}
	for _, origin := range []string{"https://app.test", "https://a.b.shop.test"} {
		h.Equal(t, "preflight", preflight("/", origin),
			map[string]string{"Allow-Origin": origin, "Allow-Methods": "PUT,DELETE", "Allow-Headers": "x-a,x-b", "Max-Age": "600"})
		for path, status := range map[string]int{"/": 200, "/empty": 503} {
			response := h.Get(t, url+path, "Origin: "+origin).Want(status)
			found := accessControl(response)
			h.Equal(t, path, []string{found["Allow-Origin"], found["Expose-Headers"], found["Allow-Credentials"]}, []string{origin, "x-c", ""})
			h.Contains(t, "Vary", strings.ToLower(strings.Join(response.Header["Vary"], ",")), "origin")
		}
	}
	for _, origin := range []string{"http://app.test", "https://app.test:8443", "https://app.test.other.test", "https://shop.test", "https://myshop.test", "null"} {
		h.Equal(t, "preflight from "+origin, preflight("/", origin), map[string]string{})
		h.Equal(t, "request from "+origin, accessControl(h.Get(t, url, "Origin: "+origin).Want(200)), map[string]string{})
	}
	h.Equal(t, "wildcards with credentials", preflight("/any", "https://any.test"), map[string]string{"Allow-Origin": "https://any.test",
		"Allow-Methods": "PUT", "Allow-Headers": "x-a", "Allow-Credentials": "true", "Max-Age": "5"})
	h.Equal(t, "OPTIONS that is no preflight", h.Send(t, "OPTIONS", url, "", "Origin: https://app.test").Backend(), "echo")
}

func TestRuleWithAnUnknownFilterKeepsItsMatchAndAnswers500(t *testing.T) {
	t.Parallel()
	url := serveRules(t, "", toEcho,
		under("/guarded")+"filters: ["+filter("ExtensionRef", "extensionRef", "group: example.test, kind: Guard, name: g")+"], "+toEcho)
	h.Get(t, url+"/guarded").Want(500)
	h.Get(t, url).Want(200)
}

func TestTimeoutsAndRetries(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int64
	backend := h.Serve(t, "moody", func(w http.ResponseWriter, r *http.Request) {
		switch attempt := attempts.Add(1); {
		case r.URL.Path == "/unlimited":
			time.Sleep(300 * time.Millisecond)
		case r.URL.Path == "/retry" && attempt <= 2, r.URL.Path == "/retry/never":
			w.WriteHeader(http.StatusBadGateway)
		case r.URL.Path != "/retry":
			<-r.Context().Done()
		}
	})
	const to = "backendRefs: [{name: moody, port: 80}]"
	url := serveRules(t, h.ServiceYAML("moody", backend.Addr),
		under("/request")+"timeouts: {request: 200ms}, "+to,
		under("/attempt")+"timeouts: {backendRequest: 200ms}, "+to,
		under("/unlimited")+"timeouts: {request: 0s, backendRequest: 0s}, "+to,
		under("/retry")+"retry: {codes: [502], attempts: 2, backoff: 100ms}, "+to)
	for path, status := range map[string]int{"/retry": 200, "/retry/never": 502} {
		attempts.Store(0)
		start := time.Now()
		h.Get(t, url+path).Want(status)
		h.Equal(t, "attempts at "+path, attempts.Load(), 3)
		if waited := time.Since(start); waited < 200*time.Millisecond {
			t.Errorf("two retries took %v", waited)
		}
	}
	for path, status := range map[string]int{"/request": 504, "/attempt": 504, "/unlimited": 200} {
		h.Equal(t, path, h.Get(t, url+path).Status, status)
	}
}

func TestSessionPersistenceOutranksWeights(t *testing.T) {
	t.Parallel()
	const to = "backendRefs: [{name: echo, port: 80}, {name: pair, port: 80}]"
	url := serveRules(t, h.ServiceYAML("pair", h.NewBackend(t, "a").Addr, h.NewBackend(t, "b").Addr),
		under("/default")+"sessionPersistence: {}, "+to,
		under("/permanent")+"sessionPersistence: {sessionName: visit, absoluteTimeout: 1h, cookieConfig: {lifetimeType: Permanent}}, "+to,
		under("/header")+"sessionPersistence: {type: Header, sessionName: X-Visit}, "+to)
	client := h.NewClient(t, h.ClientOptions{NoKeepAlive: true})
	for _, path := range []string{"/default", "/permanent", "/header"} {
		h.Equal(t, "backends without a session", len(client.Tally(80, url+path)), 3)
		for range 4 {
			first := client.Get(url + path).Want(200)
			token := "X-Visit: " + first.Header.Get("X-Visit")
			if path != "/header" {
				cookie, err := http.ParseSetCookie(first.Header.Get("Set-Cookie"))
				h.Must(t, err)
				token = "Cookie: " + cookie.Name + "=" + cookie.Value
				h.Equal(t, fmt.Sprint(cookie, " is named and permanent"), cookie.Name == "visit" && cookie.MaxAge == 3600, path == "/permanent")
			}
			h.Equal(t, path, client.Tally(10, url+path, token), map[string]int{first.Backend(): 10})
		}
	}
}
