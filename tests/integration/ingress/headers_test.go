package ingress

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestEveryIngressGetsTheDefaultHeaders(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{"a": {}, "vhost": {annotations: annotations{"upstream-vhost": "$service_name.internal"}}}, "")
	r := s.get("https://a.test:8443/", "Proxy: evil", "X-Scheme: http", "X-Forwarded-For: 192.0.2.1", "X-Request-ID: my own",
		"Reply-Server: backend", "Reply-X-Accel-Redirect: /files").Want(200)
	echo := r.Echo()
	h.Equal(t, "Host", echo.Host, "a.test:8443")
	s.wantFields(echo.Header, "Proxy:", "X-Scheme: https", "X-Forwarded-Scheme: https", "X-Forwarded-Proto: https", "X-Original-URI:",
		"X-Forwarded-Host: a.test:8443", "X-Forwarded-For: "+echo.Header.Get("X-Real-IP"), "X-Request-ID: my own")
	s.wantFields(r.Header, "Server:", "X-Accel-Redirect:", "X-Request-ID:", "Strict-Transport-Security: max-age=31536000; includeSubDomains")

	r = s.get("http://vhost.test/")
	s.wantFields(r.Header, "Strict-Transport-Security:")
	h.Equal(t, "Host", r.Echo().Host, "echo.internal")
	s.wantFields(r.Echo().Header, "X-Forwarded-Host: vhost.test")
	if id := r.Echo().Header.Get("X-Request-ID"); !regexp.MustCompile("^[0-9a-f]{32}$").MatchString(id) {
		t.Errorf("X-Request-ID is %q", id)
	}
}

func TestTheConfigMapEditsHeaders(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"a":       {},
		"custom":  {annotations: annotations{"custom-headers": "default/allowed"}},
		"refused": {annotations: annotations{"custom-headers": "refused"}},
		"foreign": {annotations: annotations{"custom-headers": "other/allowed"}},
		"missing": {annotations: annotations{"custom-headers": "missing"}},
	}, controllerConfigMap(map[string]string{
		"proxy-set-headers": "other/request", "add-headers": "other/response", "hide-headers": "X-Powered-By, X-Debug",
		"generate-request-id": "false", "server-tokens": "true", "allow-backend-server-header": "true",
		"proxy-add-original-uri-header": "true", "global-allowed-response-headers": "X-Price",
		"hsts-max-age": "60", "hsts-include-subdomains": "false", "hsts-preload": "true",
	})+configMap("other", "request", map[string]string{"X-Ingress": "$namespace/$ingress_name $req_id"})+
		configMap("other", "response", map[string]string{"X-Method": "$request_method"})+
		configMap("other", "allowed", map[string]string{"X-Price": "1"})+
		configMap("default", "allowed", map[string]string{"X-Price": "$5"})+
		configMap("default", "refused", map[string]string{"X-Other": "1"}), withConfigMap)
	r := s.get("https://a.test/a?b", "X-Ingress: forged", "Reply-Server: backend", "Reply-X-Debug: 1").Want(200)
	s.wantFields(r.Echo().Header, "X-Ingress: default/a", "X-Request-ID:", "X-Original-URI: /a?b")
	s.wantFields(r.Header, "Server: backend", "X-Debug:", "X-Method: GET", "Strict-Transport-Security: max-age=60; preload")
	s.wantFields(s.get("http://custom.test/").Want(200).Header, "X-Price: $5")
	for _, host := range []string{"refused", "foreign", "missing"} {
		s.get("http://" + host + ".test/").Want(500)
	}
}

func TestLocationAndCookiesAreReplaced(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"own": {annotations: annotations{"proxy-redirect-from": `~^http://pod:\d+/(.*)`, "proxy-redirect-to": "/app/$1",
			"proxy-cookie-domain": "pod $host", "proxy-cookie-path": "/ /app/"}},
		"shared": {},
		"none":   {annotations: annotations{"proxy-redirect-from": "off", "proxy-cookie-path": "off"}},
	}, controllerConfigMap(map[string]string{"proxy-redirect-from": "http://", "proxy-redirect-to": "https://",
		"proxy-cookie-domain": "pod all.test", "proxy-cookie-path": "/a /b", "hsts": "false"}), withConfigMap)
	reply := []string{"Reply-Location: http://pod:80/x", "Reply-Set-Cookie: s=1; Domain=pod; Path=/a"}
	s.wantFields(s.get("http://own.test/", reply...).Header, "Location: http://own.test/app/x", "Set-Cookie: s=1; Domain=own.test; Path=/app/a")
	s.wantFields(s.get("https://shared.test/", reply...).Header, "Location: https://pod:80/x", "Set-Cookie: s=1; Domain=all.test; Path=/b",
		"Strict-Transport-Security:")
	s.wantFields(s.get("http://none.test/", reply...).Header, "Location: http://pod:80/x", "Set-Cookie: s=1; Domain=all.test; Path=/a")
}

func TestRequestBodiesAreLimitedAndBuffered(t *testing.T) {
	t.Parallel()
	hosts := annotatedHosts{
		"usual": {},
		"small": {annotations: annotations{"proxy-body-size": "1k", "proxy-request-buffering": "on", "client-body-buffer-size": "1k"}},
		"any":   {annotations: annotations{"proxy-body-size": "0", "proxy-request-buffering": "off"}},
	}
	plain := serveHosts(t, hosts, "")
	configured := serveHosts(t, hosts, controllerConfigMap(map[string]string{"proxy-body-size": "10", "proxy-request-buffering": "off"}), withConfigMap)
	for _, c := range []struct {
		s        *site
		host     string
		most     int
		buffered bool
	}{{plain, "usual", 1 << 20, true}, {plain, "any", 2 << 20, false}, {configured, "usual", 10, false}, {configured, "small", 1024, true}} {
		url := "http://" + c.host + ".test/"
		c.s.client(url).Send("POST", url, strings.Repeat("a", c.most)).Want(200)
		if c.host != "any" {
			c.s.client(url).Send("POST", url, strings.Repeat("a", c.most+1), "Expect: 100-continue").Want(413)
		}
		chunked, err := c.s.client(url).Do(h.NewRequest(context.Background(), "POST", url, io.MultiReader(strings.NewReader("abc"))))
		h.Must(t, err)
		echo, err := io.ReadAll(chunked.Body)
		h.Must(t, err)
		h.Must(t, chunked.Body.Close())
		h.Equal(t, c.host+" sends a length", strings.Contains(string(echo), `"Content-Length":["3"]`), c.buffered)
	}
}

func TestCORS(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"any": {tls: true, annotations: annotations{"enable-cors": "true"}},
		"some": {annotations: annotations{"enable-cors": "true", "cors-allow-origin": "https://a.test, https://*.b.test:8443",
			"cors-allow-methods": "PUT", "cors-allow-headers": "X-In", "cors-expose-headers": "X-Out",
			"cors-allow-credentials": "false", "cors-max-age": "5"}},
		"typo": {annotations: annotations{"enable-cors": "true", "cors-allow-origin": "a.test"}},
	}, "")
	options := func(url string, headers ...string) *h.Response {
		return s.client(url).Send("OPTIONS", url, "", headers...)
	}
	// It comes before the redirect to HTTPS.
	s.wantFields(options("http://any.test/").Want(204).Header, "Access-Control-Allow-Origin: *", "Access-Control-Allow-Credentials: true",
		"Access-Control-Allow-Methods: GET, PUT, POST, DELETE, PATCH, OPTIONS", "Access-Control-Max-Age: 1728000")
	s.wantFields(s.get("https://any.test/", "Reply-Access-Control-Allow-Origin: own").Want(200).Header, "Access-Control-Allow-Origin: *")
	for _, origin := range []string{"https://a.test", "https://X.b.test:8443"} {
		for _, r := range []*h.Response{options("http://some.test/", "Origin: "+origin).Want(204), s.get("http://some.test/", "Origin: "+origin).Want(200)} {
			s.wantFields(r.Header, "Access-Control-Allow-Origin: "+origin, "Access-Control-Allow-Credentials:", "Access-Control-Max-Age: 5",
				"Access-Control-Allow-Methods: PUT", "Access-Control-Allow-Headers: X-In", "Access-Control-Expose-Headers: X-Out")
		}
	}
	for _, origin := range []string{"https://a.test.evil", "https://aatest", "https://x.y.b.test:8443", "https://x.b.test"} {
		s.wantFields(options("http://some.test/", "Origin: "+origin).Want(200).Header, "Access-Control-Allow-Origin:")
	}
	s.wantFields(s.get("http://typo.test/", "Origin: https://a.test").Want(200).Header, "Access-Control-Allow-Origin:")
}

func TestTheConfigMapBlocksClientsAndWords(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"a":       {annotations: annotations{"from-to-www-redirect": "true"}},
		"word":    {annotations: annotations{"upstream-vhost": "kubernetes.default"}},
		"snippet": {annotations: annotations{"configuration-snippet": "return 200;"}},
	}, controllerConfigMap(map[string]string{
		"block-user-agents": `Bad/1.0, "Worse Bot", ~*crawl(er)?$`, "block-referers": `~^https://(?!good\.)`,
		"annotation-value-word-blocklist": "load_module, kubernetes,", "allow-snippet-annotations": "false",
	}), withConfigMap)
	for header, status := range map[string]int{
		"User-Agent: bad/1.0": 403, "User-Agent: Bad/1x0": 200, "User-Agent: Bad/1.01": 200, "User-Agent: Worse Bot": 403,
		"User-Agent: a CRAWLER": 403, "Referer: https://evil.test": 403, "Referer: https://good.test": 200,
	} {
		s.get("http://a.test/", header).Want(status)
	}
	s.get("http://www.a.test/", "User-Agent: crawl").Want(403)
	s.get("http://word.test/").Want(500)
	s.get("http://snippet.test/").Want(500)
}
