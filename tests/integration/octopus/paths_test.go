package octopus

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// bothWays runs a test on routes of the config file, and on the same as OctopusRoutes. They are
// written as the latter.
func bothWays(t *testing.T, handler http.HandlerFunc, specs []string, test func(*site)) {
	t.Parallel()
	t.Run("config file", func(t *testing.T) {
		snake := strings.NewReplacer("Prefix", "_prefix", "Mode", "_mode", "Redirects", "_redirects", "CookiePath", "_cookie_path")
		test(newSiteWith(t, handler).start("routes: [{" + snake.Replace(strings.Join(specs, "}, {")) + "}]"))
	})
	t.Run("OctopusRoute", func(t *testing.T) {
		var manifests []string
		for i, spec := range specs {
			manifests = append(manifests, route(fmt.Sprint("r", i), spec))
		}
		test(newSiteWith(t, handler).start("", manifests...))
	})
}

func TestPatternsMatchBySegment(t *testing.T) {
	bothWays(t, h.ServeEcho, []string{
		`path: /orders, upstream: app`,
		`path: "/users/:id", upstream: app`,
		`path: "/files/*tail", upstream: app`,
		`path: /slash/, upstream: app`,
		`path: /read, methods: [GET], upstream: app`,
	}, func(s *site) {
		for _, path := range []string{"/orders", "/orders/", "//orders", "/orders?a=b", "/users/7", "/files/7", "/files/7/x", "/slash/"} {
			s.expect("app", path)
		}
		for _, path := range []string{"/orders/7", "/Orders", "/ordersx", "/users", "/users/7/x", "/files", "/files/", "/"} {
			s.expect(404, path)
		}
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"} {
			s.send(method, "/orders", "").Want(200)
		}
		s.send("PURGE", "/orders", "").Want(404)
		s.send("POST", "/read", "").Want(404)
		s.send("HEAD", "/read", "").Want(404)
	})
}

func TestPriorityBeatsTheMoreLiteralPattern(t *testing.T) {
	bothWays(t, h.ServeEcho, []string{
		`path: "/a/*", upstream: other`,
		`path: "/a/:x/c", upstream: app`,
		`path: "/a/b/:y", upstream: other`,
		`path: "/p/*", priority: 5, upstream: app`,
		`path: /p/exact, upstream: other`,
		`path: /low, priority: -1, upstream: other`,
		`path: "/:any", upstream: app`,
	}, func(s *site) {
		s.expect("app", "/a/z/c")
		s.expect("other", "/a/b/c")
		s.expect("other", "/a/z/z")
		s.expect("app", "/p/exact")
		s.expect("app", "/low")
	})
}

func TestRootMatchesPrefixesAreWholeSegmentsAndDotsAreResolved(t *testing.T) {
	bothWays(t, h.ServeEcho, []string{
		`path: "/*", upstream: app, stripPrefix: /api`,
		`path: "/secret/*", upstream: other`,
	}, func(s *site) {
		for path, want := range map[string]string{"/": "/", "/api": "/", "/api/x": "/x", "/apiary": "/apiary", "/a/../b": "/b"} {
			h.Equal(s.t, path, s.get(path).Echo().URI, want)
		}
		s.expect("other", "/public/../secret/x")
		s.expect("other", "/public/%2e%2e/secret/x")
	})
}

func TestRewritesStripThenAddAndKeepTheQuery(t *testing.T) {
	bothWays(t, h.ServeEcho, []string{
		`path: "/both/*", upstream: app, stripPrefix: /both, addPrefix: /v2/`,
		`path: "/add/*", upstream: app, addPrefix: /v2`,
		`path: "/as-is/*", upstream: app, stripPrefix: /as-is, addPrefix: /v2, pathMode: passthrough`,
	}, func(s *site) {
		for path, want := range map[string]string{
			"/both/a%2Fb?q=%20&q": "/v2/a%2Fb?q=%20&q", "/both/a/": "/v2/a/", "/add/a": "/v2/add/a", "/as-is/a": "/as-is/a",
		} {
			h.Equal(s.t, path, s.get(path).Echo().URI, want)
		}
	})
}

// relocating answers with the headers that the request asks for. BACKEND stands for its own address.
func relocating(w http.ResponseWriter, r *http.Request) {
	for _, name := range []string{"Location", "Content-Location", "Refresh", "Set-Cookie"} {
		if value := r.Header.Get("Want-" + name); value != "" {
			w.Header().Set(name, strings.ReplaceAll(value, "BACKEND", r.Host))
		}
	}
	h.ServeEcho(w, r)
}

func TestRedirectsAndCookiesGetTheTrueSchemePortAndPrefix(t *testing.T) {
	bothWays(t, relocating, []string{
		`path: "/shop/*", upstream: app, stripPrefix: /shop, addPrefix: /v2, rewriteRedirects: true`,
		`path: "/jar/*", upstream: app, stripPrefix: /jar, rewriteCookiePath: true`,
	}, func(s *site) {
		for _, c := range []struct{ path, name, sent, want string }{
			{"/shop/x", "Location", "/v2/login?a=1", "/shop/login?a=1"},
			{"/shop/x", "Location", "http://BACKEND/v2/login", s.url + "/shop/login"},
			{"/shop/x", "Location", "https://elsewhere.test/login", "https://elsewhere.test/login"},
			{"/shop/x", "Content-Location", "/doc", "/shop/doc"},
			{"/shop/x", "Refresh", "5; url=/next", "5; url=/shop/next"},
			{"/shop/x", "Set-Cookie", "a=1; Path=/", "a=1; Path=/"},
			{"/jar/x", "Set-Cookie", "a=1; Path=/; Domain=a.test", "a=1; Path=/jar/; Domain=a.test"},
			{"/jar/x", "Location", "/login", "/login"},
		} {
			h.Equal(s.t, c.path+" "+c.sent, s.get(c.path, "Want-"+c.name+": "+c.sent).Header.Get(c.name), c.want)
		}
	})
}

func TestTheFileBeatsAnOctopusRouteWhichBeatsAnHTTPRoute(t *testing.T) {
	s := newSite(t)
	exact := func(name, path string) string {
		return h.ObjectYAML("HTTPRoute", name, fmt.Sprintf(
			"parentRefs: [{name: edge}], rules: [{matches: [{method: GET, path: {type: Exact, value: %s}}], backendRefs: [{name: web, port: 80}]}]", path))
	}
	s.start("routes: [{path: /all, upstream: app}, {path: /outranked, upstream: app}]",
		s.gateway(), h.ServiceYAML("web", h.NewBackend(t, "web").Addr), exact("all", "/all"), exact("two", "/two"), exact("one", "/one"),
		route("all", "path: /all, upstream: other"), route("two", "path: /two, upstream: other"),
		route("outranks", "path: /outranked, priority: 1, upstream: other"))
	s.expect("app", "/all")
	s.expect("other", "/two")
	s.expect("web", "/one")
	s.expect("other", "/outranked")
}

func TestOriginsBeatUpstreamsAndAreVerified(t *testing.T) {
	s := newSite(t)
	secure := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: h.NewCA(t).Issue(h.PodIP).ServerConfig()})
	s.start(fmt.Sprintf("routes: [{path: /file, upstream: app, upstream_origin: 'http://%s'}]", s.other.Addr),
		route("checked", fmt.Sprintf("path: /checked, upstream: app, upstreamOrigin: 'https://%s'", secure.Addr)),
		route("unchecked", fmt.Sprintf("path: /unchecked, upstream: none, upstreamOrigin: 'https://%s', tlsVerify: false", secure.Addr)))
	s.expect("other", "/file")
	s.expect(502, "/checked")
	h.Equal(t, "Host", s.get("/unchecked").Echo().Host, secure.Addr)
}

func TestAnnotationsGiveAnHTTPRouteTheSameMeanings(t *testing.T) {
	s := newSiteWith(t, relocating)
	secure := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: h.NewCA(t).Issue(h.PodIP).ServerConfig()})
	stripping := func(name, annotations string) string {
		return withMetadata(h.ObjectYAML("HTTPRoute", name, `parentRefs: [{name: edge}], rules: [{
			matches: [{path: {value: /`+name+`}}], backendRefs: [{name: app, port: 80}],
			filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]}]`),
			"annotations: {"+annotations+"}")
	}
	origin := fmt.Sprintf("octopus.io/upstream-origin: 'https://%s'", secure.Addr)
	s.start("", s.gateway(), h.ServiceYAML("app", s.app.Addr),
		stripping("plain", "octopus.io/rewrite-redirects: 'yes'"),
		stripping("as-is", "octopus.io/path-mode: passthrough"),
		stripping("shop", "octopus.io/rewrite-redirects: 'true', octopus.io/rewrite-cookie-path: 'true'"),
		stripping("checked", origin), stripping("unchecked", origin+", octopus.io/tls-verify: 'false'"))
	wanted := []string{"Want-Location: /login", "Want-Set-Cookie: a=1; Path=/"}
	wantHeaders(t, s.get("/plain/x", wanted...).Header, "Location: /login", "Set-Cookie: a=1; Path=/")
	wantHeaders(t, s.get("/shop/x", wanted...).Header, "Location: /shop/login", "Set-Cookie: a=1; Path=/shop/")
	h.Equal(t, "stripped", s.get("/shop/x").Echo().URI, "/x")
	h.Equal(t, "passed through", s.get("/as-is/x").Echo().URI, "/as-is/x")
	s.expect(502, "/checked/x")
	s.expect("secure", "/unchecked/x")
}
