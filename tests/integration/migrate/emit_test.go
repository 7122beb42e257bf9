package migrate

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"math/rand"
	"net/http"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// serveBoth starts one agent on the Ingresses, and one on their emitted form. Both get `rest`.
func serveBoth(t *testing.T, ingresses, rest string, config map[string]string) (before, after *site, emitted h.Result) {
	t.Helper()
	rest += dataObject("ConfigMap", "nginx/config", config)
	emitted = migrate(t, ingresses+rest, "--emit", "--configmap", "nginx/config")
	old, fresh := t.TempDir(), t.TempDir()
	h.WriteFile(t, old, "all.yaml", ingresses+rest)
	plain, secure := h.NewAddr(), h.NewAddr()
	moved := regexp.MustCompile(`(protocol: HTTP\s+port:) 80`).ReplaceAllString(emitted.Stdout, fmt.Sprint("$1 ", h.PortOf(plain)))
	h.WriteFile(t, fresh, "all.yaml", strings.ReplaceAll(moved, "port: 443\n", fmt.Sprintf("port: %d\n", h.PortOf(secure)))+rest)
	return serveIngresses(t, old, "config_map: nginx/config"), newSite(t, plain, secure, "--manifests", fresh), emitted
}

// outcome is all that a client and a backend see of a request, less what differs each time.
func outcome(r *h.Response) string {
	comparable := func(header http.Header) http.Header {
		for _, name := range []string{"X-Request-Id", "X-Forwarded-Port", "Cdn-Loop", "Date", "Content-Length", "Content-Type"} {
			if header.Get(name) != "" {
				header.Set(name, "set")
			}
		}
		return header
	}
	if r.Backend() == "" {
		r.Header.Del("Content-Type")
		return fmt.Sprint(r.Status, comparable(r.Header))
	}
	echo := r.Echo()
	return fmt.Sprint(r.Status, comparable(r.Header), echo.Proto, echo.Host, echo.URI, comparable(echo.Header))
}

var ada = "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("ada:open sesame"))

func pick[T any](random *rand.Rand, items ...T) T { return items[random.Intn(len(items))] }

func randomAnnotations(random *rand.Rand, regex bool, auth string) annotations {
	with := annotations{}
	options := []annotations{
		{"ssl-redirect": "false"},
		{"upstream-vhost": "inner.test"},
		{"permanent-redirect": "https://example.com/moved"},
		{"app-root": "/a"},
		{"enable-cors": "true", "cors-allow-origin": "https://app.test"},
		{"proxy-body-size": "16"},
		{"proxy-http-version": "1.0"},
		{"whitelist-source-range": pick(random, "10.0.0.0/8", "127.0.0.0/8")},
		{"auth-type": "basic", "auth-secret": "users"},
		{"auth-url": auth},
		{"limit-rpm": "100000", "limit-rps": "100000"},
		{"configuration-snippet": `more_set_headers "X-Seen: $uri"; if ($arg_debug) { return 403; }`},
		{"server-snippet": `location /b/c { return 204; } location ~ \.php$ { deny all; } rewrite ^/old/(.*) /a/$1 last;`},
	}
	if regex {
		options = append(options, annotations{"use-regex": "true"}, annotations{"rewrite-target": "/new/$1"}, annotations{"rewrite-target": "/"})
	}
	for range random.Intn(3) {
		for name, value := range pick(random, options...) {
			with[name] = value
		}
	}
	return with
}

func TestEmittedObjectsServeAsTheIngressesDo(t *testing.T) {
	t.Parallel()
	hosts := []string{"a.test", "b.test", "c.test", "*.d.test", "x.d.test", ""}
	certificate := h.NewCA(t).Issue("a.test", "b.test")
	auth := h.Serve(t, "auth", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			w.WriteHeader(401)
		}
	})
	var rest string
	for _, namespace := range []string{"shop", "blog"} {
		for i := range 3 {
			rest += h.ServiceYAML(fmt.Sprintf("%s/s%d", namespace, i), h.NewBackend(t, fmt.Sprint(namespace, i)).Addr)
		}
		rest += certificate.SecretYAML(namespace+"/tls") + dataObject("Secret", namespace+"/users", map[string]string{"auth": htpasswd})
	}
	for seed := range int64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewSource(seed))
			ingresses := ingress("shop/rest", "", nil, "/ s0")
			namespaces := []string{"shop", "blog"}[:1+seed/2]
			// The first host has more rules than a route may.
			for i := range 30 {
				one := h.Ingress{Name: fmt.Sprintf("%s/i%d", pick(random, namespaces...), i), Host: pick(random, append(hosts, hosts[0], hosts[0])...), Created: i}
				regex := one.Host != "b.test" && one.Host != "" && seed > 0
				one.Annotations = randomAnnotations(random, regex, "http://"+auth.Addr+"/")
				paths := []string{"/", "/a", "/a/", "=/a", "/a/b", "/ab", "/b", "/b/c/", "=/b/c", "/c-d", "/c/d/e", "/c d"}
				if one.Annotations["use-regex"] != "" || one.Annotations["rewrite-target"] != "" {
					paths = append(paths, "/a/(.*)", "/([a-c])/[0-9]+$", "/(c|b)/d")
				}
				for range 1 + random.Intn(3) {
					one.Paths = append(one.Paths, fmt.Sprintf("%s s%d:%s", pick(random, paths...), random.Intn(2), pick(random, "80", "main")))
				}
				if one.Host == "a.test" || one.Host == "b.test" {
					one.Secret = "tls"
				}
				if one.Host == "c.test" {
					one.Annotations[pick(random, "server-alias", "from-to-www-redirect")] = "true"
				}
				ingresses += ofNginx(one.YAML())
				if random.Intn(6) == 0 {
					path := one.Paths[0][:strings.LastIndex(one.Paths[0], " ")]
					ingresses += ingress(one.Name+"-canary", one.Host, annotations{"canary": "true", "canary-by-header": "x-canary"}, path+" s2")
				}
			}
			ingresses = strings.ReplaceAll(ingresses, `server-alias":"true"`, `server-alias":"alias.test"`)
			if len(namespaces) > 1 {
				// A request that is routed again into another namespace loses its $request_uri.
				ingresses = strings.ReplaceAll(ingresses, "^/old/", "^/never/")
			}
			config := map[string]string{"hide-headers": "X-Powered-By"}
			if seed%2 == 0 {
				config["block-cidrs"] = "192.0.2.0/24"
			}
			before, after, emitted := serveBoth(t, ingresses, rest, config)
			if strings.Contains(emitted.Stdout, "answers 500") || strings.Contains(emitted.Stdout, "W8r/") {
				t.Fatal(emitted.Stderr)
			}
			statuses, faults := map[int]bool{}, 0
			for range 400 {
				url := pick(random, "https://a.test", "https://a.test", "https://b.test", "http://a.test", "http://b.test", "http://c.test",
					"http://www.c.test", "http://alias.test", "http://x.d.test", "http://y.d.test", "http://other.test")
				for range 1 + random.Intn(3) {
					url += "/" + pick(random, "a", "a", "b", "c", "d", "A", "ab", "7", "old", "c-d", "c%20d", "x.php")
				}
				url += pick(random, "", "", "/", "?debug=1", "?q=a%20b")
				method, body := pick(random, "GET", "GET", "POST", "OPTIONS"), ""
				if method == "POST" {
					body = pick(random, "short", "longer than sixteen bytes")
				}
				headers := []string{pick(random, ada, ada, "X-None: 1"), pick(random, "X-Canary: always", "Origin: https://app.test", "X_Under: 1")}
				got, want := after.send(method, url, body, headers...), before.send(method, url, body, headers...)
				statuses[want.Status] = true
				// Which other spellings of a guarded path are refused may differ, as --emit says.
				respelt := want.Status == 400 && strings.Contains(emitted.Stderr, "An Ingress answers 400") ||
					got.Status == 400 && (strings.Contains(url, "/A") || strings.HasSuffix(url, "/"))
				if !respelt && outcome(got) != outcome(want) {
					t.Errorf("%s %s %v\n got %s\nwant %s", method, url, headers, outcome(got), outcome(want))
					if faults++; faults == 3 {
						t.FailNow()
					}
				}
			}
			if len(statuses) < 5 {
				t.Errorf("only these statuses were seen: %v", statuses)
			}
		})
	}
}

func TestWhatCannotBeEmittedIsSaidAndGuardsClose(t *testing.T) {
	t.Parallel()
	web := h.NewBackend(t, "web")
	_, after, emitted := serveBoth(t,
		ingress("open", "a.test", annotations{"service-upstream": "true"}, "/ web")+
			ingress("waf", "a.test", annotations{"enable-modsecurity": "true"}, "/waf web")+
			ingress("unseen", "a.test", annotations{"auth-type": "basic", "auth-secret": "users"}, "/private web")+
			ingress("named", "a.test", nil, "/named other:http")+
			ingress("ahead", "b.test", annotations{"use-regex": "true"}, "/x/(?!public)(.*) web"),
		h.ServiceYAML("web", web.Addr), nil)
	h.Equal(t, "the exit code", emitted.Code, 1)
	for _, says := range []string{
		"/ of Ingress default/open: its requests go to the Service's pods",
		"/waf of Ingress default/waf answers 500: ", "Secret default/users does not exist",
		"a route needs the number of the port http", "its path has a lookaround",
		"a.test has no certificate",
	} {
		h.Contains(t, "standard error", emitted.Stderr, says)
		if !regexp.MustCompile(`(?m)^# .*` + regexp.QuoteMeta(says)).MatchString(emitted.Stdout) {
			t.Errorf("no comment says %q", says)
		}
	}
	after.get("http://a.test/").Want(200)
	for _, url := range []string{"http://a.test/waf", "http://a.test/private/x", "http://a.test/named", "http://b.test/x/secret"} {
		after.get(url).Want(500)
	}
	after.get("http://a.test/PRIVATE").Want(400)
}

func TestEmittedGuardsAndBackendsWork(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	rest := h.ServiceYAML("web", h.NewBackend(t, "web").Addr) + ca.Issue("mtls.test").SecretYAML("tls") +
		h.ServiceYAML("secure", h.NewBackendWith(t, "secure", h.BackendOptions{TLS: ca.Issue("pass.test").ServerConfig()}).Addr) +
		dataObject("Secret", "default/clients", map[string]string{"ca.crt": ca.PEM}) +
		dataObject("Secret", "default/users", map[string]string{"ada": strings.TrimSpace(htpasswd[4:])})
	_, after, emitted := serveBoth(t,
		ofNginx(h.Ingress{Name: "mtls", Host: "mtls.test", Secret: "tls", Paths: []string{"/ web"}, Annotations: annotations{"auth-tls-secret": "default/clients"}}.YAML())+
			ingress("pass", "pass.test", annotations{"ssl-passthrough": "true"}, "/ secure")+
			ingress("tls", "a.test", annotations{"backend-protocol": "HTTPS", "proxy-read-timeout": "3600", "proxy-connect-timeout": "120"}, "/tls secure")+
			ingress("limit", "a.test", annotations{"limit-rpm": "1", "limit-burst-multiplier": "1"}, "/one web", "/two web")+
			ingress("map", "a.test", annotations{"auth-type": "basic", "auth-secret": "users", "auth-secret-type": "auth-map"}, "/map web")+
			ingress("sticky", "a.test", annotations{"affinity": "cookie", "session-cookie-name": "route", "session-cookie-max-age": "172800"}, "/sticky web")+
			ingress("all", "regex.test", annotations{"use-regex": "true"}, "/.* web")+
			ingress("admin", "regex.test", annotations{"whitelist-source-range": "192.0.2.0/24"}, "/admin/a:b web")+
			ingress("policed", "a.test", nil, "/policed web"),
		rest+"---\n{apiVersion: cuttle.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: closed}, spec: {targetRefs: [{kind: Ingress, name: policed}], defaults: {ipRules: {allow: []}}}}\n", nil)
	if strings.Contains(emitted.Stdout, "BEGIN") || strings.Contains(emitted.Stdout, "W8r/") || emitted.Code == 1 {
		t.Errorf("it has a Secret's content, or a closed rule: %s", emitted.Stderr)
	}
	after.get("https://mtls.test/").Want(400)
	known := h.NewClient(t, h.ClientOptions{Addr: after.httpsAddr, TLS: &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{ca.Issue("ada").KeyPair()}}})
	known.Get("https://mtls.test/").Want(200)
	h.Equal(t, "passed through to", after.get("https://pass.test/").Want(200).Backend(), "secure")
	after.get("http://a.test/tls").Want(200)
	after.get("http://a.test/one").Want(200)
	after.get("http://a.test/one")
	after.get("http://a.test/two").Want(503)
	after.get("http://a.test/map").Want(401)
	after.get("http://a.test/map", ada).Want(200)
	h.Contains(t, "the cookie", after.get("http://a.test/sticky").Header.Get("Set-Cookie"), "route=", "Max-Age=172800", "Path=/sticky")
	after.get("http://a.test/policed").Want(403)
	for _, path := range []string{"/admin/a:b", "/ADMIN/a:b", "/admin%2fa:b", "/%61dmin/a%3Ab"} {
		after.get("http://regex.test" + path).Want(403)
	}
	after.get("http://a.test/none").Want(404)
}

// pastTheLimits has more listeners, rules and parents than one object may.
func pastTheLimits() (yaml string) {
	var paths, aliases []string
	for i := range 70 {
		yaml += ingress(fmt.Sprint("shop/h", i), fmt.Sprintf("h%d.test", i), nil, "/ web")
		paths = append(paths, fmt.Sprintf("/p%d web", i))
		aliases = append(aliases, fmt.Sprintf("alias%d.test", i))
	}
	return yaml + ingress("shop/wide", "wide.test", annotations{"server-alias": strings.Join(aliases, ",")}, paths...)
}

func TestEmittedObjectsKeepTheLimits(t *testing.T) {
	t.Parallel()
	_, after, emitted := serveBoth(t, pastTheLimits(), h.ServiceYAML("shop/web", h.NewBackend(t, "web").Addr), nil)
	h.Equal(t, "the Gateways", strings.Count(emitted.Stdout, "\nkind: Gateway\n"), 3)
	for _, url := range []string{"http://h69.test/", "http://wide.test/p0", "http://alias9.test/p69"} {
		after.get(url).Want(200)
	}
}
