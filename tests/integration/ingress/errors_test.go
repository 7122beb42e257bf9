package ingress

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// errorServices has "status", which answers /404 with 404, "empty", "down", and "pages" in two
// namespaces, which answers with the status in X-Code and tells what it was asked.
func errorServices(t *testing.T) string {
	status := h.Serve(t, "status", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Etag", `"old"`)
		w.WriteHeader(code)
		_, _ = w.Write([]byte("the backend's"))
	})
	pages := func(name string) string {
		return h.Serve(t, name, func(w http.ResponseWriter, r *http.Request) {
			told := []string{r.Method, r.Host, r.RequestURI}
			for _, name := range []string{"X-Format", "X-Original-URI", "X-Namespace", "X-Ingress-Name", "X-Service-Name", "X-Service-Port", "Cookie"} {
				told = append(told, r.Header.Get(name))
			}
			if code, err := strconv.Atoi(r.Header.Get("X-Code")); err == nil {
				w.WriteHeader(code + 10)
			}
			_, _ = w.Write([]byte(strings.Join(told, " ")))
		}).Addr
	}
	return h.ServiceYAML("status", status.Addr) + h.ServiceYAML("empty") + h.ServiceYAML("down", h.NewAddr()) +
		h.ServiceYAML("pages", pages("pages")) + h.ServiceYAML("admin/pages", pages("admin"))
}

func (s *site) wantSources(sources map[string]string) {
	s.t.Helper()
	for url, want := range sources {
		r := s.get("http://" + url)
		h.Equal(s.t, url, strings.TrimSpace(strconv.Itoa(r.Status)+" "+r.Backend()), want)
	}
}

func TestDefaultBackendsAndErrorPages(t *testing.T) {
	t.Parallel()
	s := serve(t, errorServices(t)+
		toService("empty", "empty", nil)+toService("absent", "nothing", nil)+
		h.Ingress{Name: "part", Host: "part.test", Paths: []string{"/a status"}}.YAML()+
		toService("standby", "empty", annotations{"default-backend": "pages"})+
		toService("no-grant", "empty", annotations{"default-backend": "admin/pages", "custom-http-errors": "503"})+
		toService("pages", "status", annotations{"default-backend": "pages", "custom-http-errors": "404, 500"})+
		toService("ours", "down", annotations{"default-backend": "pages", "custom-http-errors": "502", "disable-proxy-intercept-errors": "true"})+
		toService("theirs", "status", annotations{"default-backend": "pages", "custom-http-errors": "502", "disable-proxy-intercept-errors": "true"})+
		toService("guarded", "status", annotations{"default-backend": "pages", "custom-http-errors": "403", "allowlist-source-range": "192.0.2.0/24"})+
		toService("no-pages", "status", annotations{"default-backend": "down", "custom-http-errors": "404"})+
		toService("policy", "status", nil)+policyOnIngress("policy", "errorPages: {service: {name: pages, port: 80, statuses: [400-499]}}")+
		toService("foreign", "status", nil)+policyOnIngress("foreign", "errorPages: {service: {name: pages, namespace: admin, port: 80, statuses: [404]}}"))
	s.wantSources(map[string]string{
		"empty.test": "503", "absent.test": "503", "part.test": "404", "standby.test": "200 pages", "no-grant.test": "503",
		"pages.test/200": "200 status", "pages.test/403": "403 status", "pages.test/500": "510 pages",
		"ours.test": "512 pages", "theirs.test/502": "502 status", "no-pages.test/404": "404 status",
		"policy.test/403": "413 pages", "foreign.test/200": "500",
	})
	page := s.client("").Send("POST", "http://pages.test/404?a=b", "body", "Accept: text/html", "Cookie: secret=1").Want(414)
	h.Equal(t, "the page", page.Body, "GET pages.test / text/html /404?a=b default pages status 80 ")
	h.Equal(t, "its ETag", page.Header.Get("Etag"), "")
	h.Contains(t, "the page of a refusal", s.get("http://guarded.test/a?key=secret").Want(413).Body, " /a default ")
	h.Equal(t, "after HEAD", s.client("").Send("HEAD", "http://pages.test/404", "").Want(414).Body, "")
}

func TestTheAdministratorsDefaultBackendNeedsNoGrant(t *testing.T) {
	t.Parallel()
	s := serve(t, errorServices(t)+controllerConfigMap(annotations{"custom-http-errors": "500,503"})+
		h.Ingress{Name: "part", Host: "part.test", Paths: []string{"/a status"}, Annotations: annotations{"backend-protocol": "HTTPS"}}.YAML()+
		toService("usual", "status", nil)+toService("absent", "nothing", nil)+
		toService("own", "status", annotations{"custom-http-errors": "404"}),
		withConfigMap, "default_backend: admin/pages")
	s.wantSources(map[string]string{
		"part.test": "200 admin", "usual.test/500": "510 admin", "usual.test/404": "404 status",
		"absent.test": "513 admin", "own.test/404": "414 admin", "own.test/500": "500 status",
	})
}
