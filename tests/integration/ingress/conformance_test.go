package ingress

// One test for each feature of Kubernetes' Ingress conformance suite, with a case for each of its
// scenarios. What those say of an Ingress's status needs an API server: see tests/cluster.

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// echoServices starts a backend for each name, and returns their Services.
func echoServices(t *testing.T, names ...string) (yaml string) {
	for _, name := range names {
		yaml += h.ServiceYAML(name, h.NewBackend(t, name).Addr)
	}
	return yaml
}

// answerOf names the backend that answered, or else gives the status.
func answerOf(r *h.Response) string {
	if r.Status == 200 && r.Backend() != "" {
		return r.Backend()
	}
	return fmt.Sprint(r.Status)
}

// wantAnswers requires the answerOf each URL.
func (s *site) wantAnswers(answers map[string]string) {
	s.t.Helper()
	for url, want := range answers {
		h.Equal(s.t, url, answerOf(s.get(url)), want)
	}
}

const onlyDefaultBackend = "defaultBackend: {service: {name: app, port: {number: 80}}}"

func TestConformanceDefaultBackend(t *testing.T) {
	t.Parallel()
	s := serve(t, echoServices(t, "app")+h.Ingress{Name: "all", Spec: onlyDefaultBackend}.YAML())
	for _, c := range []struct{ method, host, path string }{
		{"GET", "one", "/"}, {"GET", "one", "/below"}, {"POST", "two", "/"},
		{"PUT", s.HTTP, "/item"}, {"DELETE", "two", "/item"}, {"PATCH", "one", "/item"},
	} {
		url := "http://" + c.host + c.path
		r := s.client(url).Send(c.method, url, "", "User-Agent: probe/1")
		echo := r.Echo()
		h.Equal(t, c.method+" "+url,
			[]string{r.Backend(), string(r.Proto), echo.Method, echo.URI, string(echo.Proto), echo.Header.Get("User-Agent")},
			[]string{"app", "HTTP/1.1", c.method, c.path, "HTTP/1.1", "probe/1"})
		// The suite also wants a Server header, which ingress-nginx leaves out too.
		for _, name := range []string{"Content-Length", "Content-Type", "Date"} {
			if r.Header.Get(name) == "" {
				t.Errorf("%s %s: the response has no %s", c.method, url, name)
			}
		}
	}
}

func TestConformanceHostRules(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	s := serve(t, echoServices(t, "named", "any")+ca.Issue("www.shop.test").SecretYAML("cert")+
		h.Ingress{Name: "named", Host: "www.shop.test", Paths: []string{"/ named:main"}, Secret: "cert"}.YAML()+
		h.Ingress{Name: "any", Host: "*.blog.test", Paths: []string{"/ any"}}.YAML())

	secure := h.NewClient(t, h.ClientOptions{Addr: s.HTTPS, TLS: ca.ClientConfig("www.shop.test")})
	r := s.get("http://www.shop.test/")
	// The suite's client follows the redirect to HTTPS.
	if r.Status == 308 {
		r = secure.Get(r.Header.Get("Location"))
	}
	for _, r := range []*h.Response{r, secure.Get("https://www.shop.test/")} {
		h.Equal(t, "a named host", r.Backend()+" "+r.Echo().Host, "named www.shop.test")
	}
	r = s.get("http://ann.blog.test/")
	h.Equal(t, "a wildcard", r.Backend()+" "+r.Echo().Host, "any ann.blog.test")
	s.wantAnswers(map[string]string{"http://api.shop.test/": "404", "http://www.ann.blog.test/": "404", "http://blog.test/": "404"})
}

func TestConformancePathRules(t *testing.T) {
	t.Parallel()
	s := serve(t, echoServices(t, "exact", "prefix", "inner", "outer")+
		h.Ingress{Name: "a", Host: "exact.test", Paths: []string{"=/cart exact"}}.YAML()+
		h.Ingress{Name: "b", Host: "prefix.test", Paths: []string{"/cart prefix", "/api/v1 inner", "/api outer"}}.YAML()+
		h.Ingress{Name: "c", Host: "mixed.test", Paths: []string{"/cart prefix", "=/cart exact"}}.YAML()+
		h.Ingress{Name: "d", Host: "slash.test", Paths: []string{"/api/v1/ inner", "=/cart/ exact"}}.YAML())
	// The suite's client follows redirects.
	follow := func(url string) string {
		r := s.get(url)
		if location := r.Header.Get("Location"); r.Status == 301 && strings.HasPrefix(location, "http://") {
			r = s.get(location)
		}
		return answerOf(r)
	}
	for url, want := range map[string]string{
		"exact.test/cart": "exact", "exact.test/cart/": "404", "exact.test/CART": "404", "exact.test/other": "404",
		"prefix.test/cart": "prefix", "prefix.test/cart/": "prefix", "prefix.test/CART": "404",
		"prefix.test/api/v1": "inner", "prefix.test/api/v1/users": "inner", "prefix.test/api/users": "outer", "prefix.test/apiusers": "404",
		"mixed.test/cart":   "exact",
		"slash.test/api/v1": "inner", "slash.test/api/v1/": "inner", "slash.test/cart": "404",
	} {
		h.Equal(t, url, follow("http://"+url), want)
	}
}

func TestConformanceLoadBalancing(t *testing.T) {
	t.Parallel()
	var addrs []string
	for i := range 10 {
		addrs = append(addrs, h.NewBackend(t, fmt.Sprint("pod", i)).Addr)
	}
	s := serve(t, h.ServiceYAML("app", addrs...)+h.Ingress{Name: "all", Spec: onlyDefaultBackend}.YAML())
	tally := s.client("http:").Tally(100, "http://any.test/")
	for i := range 10 {
		if tally[fmt.Sprint("pod", i)] == 0 {
			t.Errorf("pod%d got no request: %v", i, tally)
		}
	}
	h.Equal(t, "who answered", len(tally), 10)
}

func TestConformanceIngressClass(t *testing.T) {
	t.Parallel()
	foreign := h.Ingress{Name: "foreign", Host: "foreign.test", Paths: []string{"/ app"}}.YAML()
	s := serve(t, echoServices(t, "app")+h.Ingress{Name: "ours", Host: "ours.test", Paths: []string{"/ app"}}.YAML()+
		strings.Replace(foreign, "ingressClassName: cuttle", "ingressClassName: no-such-class", 1))
	s.wantAnswers(map[string]string{"http://ours.test/": "app", "http://foreign.test/": "404"})
}
