package ingress

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestRewriteTargetReplacesTheWholePath(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"strip": {annotations: annotations{"rewrite-target": "/$2", "x-forwarded-prefix": "/app"}, paths: []string{"/app(/|$)(.*)"}},
		"whole": {annotations: annotations{"rewrite-target": "/"}, paths: []string{"/a"}},
		"query": {annotations: annotations{"rewrite-target": "/$service_name/$id?from=$host$namespace?"}, paths: []string{`/(?<id>\d++)`}},
		"away":  {annotations: annotations{"rewrite-target": "https://new.test/$1"}, paths: []string{"/(.*)"}},
		"ahead": {annotations: annotations{"rewrite-target": "/ui/$2"}, paths: []string{"/(?!(api|auth)/)(.+)"}},
		"regex": {annotations: annotations{"use-regex": "true", "x-forwarded-prefix": "/v"}, paths: []string{`/v\d+/`}},
		"typo":  {annotations: annotations{"rewrite-target": "/$nothing"}},
	}, "")
	s.wantForwardedAs("http://strip.test/APP/a%20b?x=1", "/a%20b?x=1")
	s.wantFields(s.get("http://strip.test/app").Echo().Header, "X-Forwarded-Prefix: /app")
	s.wantForwardedAs("http://whole.test/abc/d", "/")
	s.wantForwardedAs("http://query.test/42/x?dropped", "/echo/42?from=query.testdefault")
	s.wantRedirect("http://away.test/a/b?c", 302, "https://new.test/a/b?c")
	s.wantForwardedAs("http://ahead.test/apis/x", "/ui/apis/x")
	s.get("http://ahead.test/api/x").Want(404)
	s.wantFields(s.get("http://regex.test/V12/x").Want(200).Echo().Header, "X-Forwarded-Prefix:")
	s.get("http://regex.test/vx/").Want(404)
	s.get("http://typo.test/").Want(500)
}

func TestHTTPIsRedirectedToHTTPS(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"tls":   {tls: true, paths: []string{"/", "=/.well-known/acme-challenge/token"}},
		"none":  {tls: true, annotations: annotations{"ssl-redirect": "false"}},
		"plain": {},
		"force": {annotations: annotations{"force-ssl-redirect": "true", "preserve-trailing-slash": "true", "use-port-in-redirects": "true"}},
		"strip": {tls: true, annotations: annotations{"rewrite-target": "/"}},
	}, "")
	s.wantRedirect("http://tls.test:8080/a/", 308, "https://tls.test/a")
	s.wantRedirect("http://tls.test/a/?b", 308, "https://tls.test/a/?b")
	s.wantRedirect("http://force.test/a/", 308, fmt.Sprintf("https://force.test:%d/a/", h.PortOf(s.HTTPS)))
	s.wantRedirect("http://strip.test/a", 308, "https://strip.test/a")
	for _, url := range []string{"https://tls.test/", "http://tls.test/.well-known/acme-challenge/token", "http://none.test/", "http://plain.test/"} {
		s.get(url).Want(200)
	}
}

func TestRedirectAnnotations(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"moved":    {annotations: annotations{"permanent-redirect": "https://new.test/"}},
		"coded":    {annotations: annotations{"permanent-redirect": "https://new.test$request_uri", "permanent-redirect-code": "308"}},
		"both":     {annotations: annotations{"permanent-redirect": "https://a.test", "temporal-redirect": "https://b.test"}},
		"soon":     {annotations: annotations{"temporal-redirect": "https://b.test", "temporal-redirect-code": "307"}},
		"typo":     {annotations: annotations{"permanent-redirect": "new.test"}},
		"root":     {annotations: annotations{"app-root": "/app"}},
		"bare":     {annotations: annotations{"from-to-www-redirect": "true"}},
		"alias":    {annotations: annotations{"server-alias": "other.test, ~^bad$"}},
		"slash":    {paths: []string{"/a/"}},
		"relative": {annotations: annotations{"relative-redirects": "true"}, paths: []string{"/a/"}},
		"port":     {annotations: annotations{"use-port-in-redirects": "true"}, paths: []string{"/a/"}},
	}, "")
	s.wantRedirect("http://moved.test/a?b", 301, "https://new.test/")
	s.wantRedirect("http://coded.test/a?b", 308, "https://new.test/a?b")
	s.wantRedirect("http://both.test/", 302, "https://b.test")
	s.wantRedirect("http://soon.test/", 307, "https://b.test")
	s.get("http://typo.test/").Want(500)
	s.wantRedirect("http://root.test:81/?a", 302, "http://root.test:81/app")
	s.wantForwardedAs("http://root.test/a", "/a")
	s.wantRedirect("http://www.bare.test/a/", 308, "http://bare.test:80/a")
	s.wantRedirect("https://www.bare.test/a?b", 308, "https://bare.test:443/a?b")
	s.get("http://other.test/").Want(200)
	s.AwaitOutput("an alias is no hostname")
	s.wantRedirect("http://slash.test:81/a?b", 301, "http://slash.test/a/?b")
	s.wantForwardedAs("http://slash.test/a/", "/a/")
	s.wantRedirect("http://relative.test/a", 301, "/a/")
	s.wantRedirect("http://port.test/a", 301, fmt.Sprintf("http://port.test:%d/a/", h.PortOf(s.HTTP)))
}

func TestTheConfigMapSetsTheDefaultsOfRedirects(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"any":  {paths: []string{"/", "/open/a/"}},
		"none": {tls: true, annotations: annotations{"force-ssl-redirect": "false"}},
	}, controllerConfigMap(map[string]string{
		"ssl-redirect": "false", "force-ssl-redirect": "true", "preserve-trailing-slash": "true", "use-port-in-redirects": "true",
		"relative-redirects": "true", "http-redirect-code": "301", "no-tls-redirect-locations": "/x, /open",
	}), withConfigMap)
	s.wantRedirect("http://any.test/a/", 301, fmt.Sprintf("https://any.test:%d/a/", h.PortOf(s.HTTPS)))
	s.get("http://any.test/open/a/").Want(200)
	s.wantRedirect("http://any.test/open/a", 301, "/open/a/")
	s.get("http://none.test/").Want(200)
}
