// Tests the console, in a real browser where that matters.
package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

type site struct {
	*h.Server
	dir, console string
}

func serve(t *testing.T, yaml string) *site {
	s, address := &site{dir: t.TempDir()}, h.Local(h.NewPort())
	h.WriteFile(t, s.dir, "all.yaml", yaml)
	s.Server, s.console = h.StartAgent(t, "--manifests", s.dir, "--console", address), "http://"+address
	return s
}

func route(name, gateway, hostname, match string, services ...string) string {
	return h.ObjectYAML("HTTPRoute", name, fmt.Sprintf(
		"parentRefs: [{name: %s, namespace: infra}], hostnames: [%s], rules: [{matches: [%s], backendRefs: [{name: %s, port: 80}]}]",
		gateway, hostname, match, strings.Join(services, ", port: 80}, {name: ")))
}

func gateway(name string, port int, hostname string) string {
	return h.GatewayYAML("infra/"+name, fmt.Sprintf(
		"{name: http, protocol: HTTP, port: %d, hostname: %q, allowedRoutes: {namespaces: {from: All}}}", port, hostname))
}

// shop is a small cluster with a few faults. Its ports are usual ones, for the picture in the docs.
func shop(t *testing.T) (yaml string) {
	for name, pods := range map[string]int{"shop/web": 3, "shop/cart": 2, "shop/cart-v2": 1, "shop/search": 0,
		"payments/api": 2, "docs/site": 1, "tools/grafana": 1, "tools/wiki": 1} {
		var addrs []string
		for range pods {
			addrs = append(addrs, h.NewBackend(t, name).Addr)
		}
		yaml += h.ServiceYAML(name, addrs...)
	}
	return yaml + gateway("public", 8080, "*.example.com") + gateway("internal", 8081, "*.corp.test") +
		route("shop/web", "public", "shop.example.com", "{path: {value: /}}", "web") +
		route("shop/cart", "public", "shop.example.com", "{path: {value: /cart}}", "cart", "cart-v2") +
		route("shop/cart-canary", "public", "shop.example.com", "{path: {value: /cart}, headers: [{name: x-canary, value: 'true'}]}", "cart-v2") +
		route("shop/search", "public", "shop.example.com", "{path: {value: /search}}", "search") +
		route("shop/outlet", "public", "outlet.example.org", "{path: {value: /}}", "web") +
		route("payments/api", "public", "pay.example.com", "{path: {value: /v1}, method: POST}", "api") +
		route("tools/grafana", "internal", "grafana.corp.test", "{path: {value: /}}", "grafana")
}

func TestABrowserShowsSearchesAndExplains(t *testing.T) {
	t.Parallel()
	s := serve(t, shop(t))
	b := openBrowser(t, s.console)
	b.await(".card.gateway", "infra/public", "HTTP :8080 *.example.com", "infra/internal")
	b.await(".card.route.good", "shop/web", "POST PathPrefix /v1")
	b.await(".card.route.bad", "shop/outlet", "NoMatchingListenerHostname", "shop/search", "NoReadyEndpoints")
	b.await(".card.backend", "3 of 3 endpoints healthy", "no ready endpoints")
	h.Equal(t, "lines from 6 attached routes to their Gateway and to 7 backends", b.count("#picture path[d]"), "13")
	b.await("#problems", "HTTPRoute shop/outlet", "Service shop/search")

	h.WriteFile(t, s.dir, "wiki.yaml", route("tools/wiki", "internal", "wiki.corp.test", "{path: {value: /}}", "wiki"))
	b.await("#changes", "HTTPRoute tools/wiki created")
	b.await(".card.route", "tools/wiki")

	b.fill("[name=url]", "http://shop.example.com:8080/cart/../cart/items")
	b.click("#ask button")
	b.await("#explanation", "Forwarded", "HTTPRoute shop/cart", "the winner's path is more specific",
		`it needs the header x-canary = "true"`, "GET /cart/items")
	b.fill("[name=url]", "ftp://shop.example.com")
	b.click("#ask button")
	b.await("#explanation", "scheme must be")
	b.fill("[name=url]", "http://shop.example.com:8080/search")
	b.click("#ask button")
	b.await("#explanation", "503 no_endpoint", "Service shop/search has no ready endpoints")

	client := h.NewClient(t, h.ClientOptions{})
	h.Eventually(t, func() error {
		for path, requests := range map[string]int{"/": 23, "/cart": 9, "/search": 1} {
			client.Tally(requests, "http://127.0.0.1:8080"+path, "Host: shop.example.com")
		}
		if rates := b.evaluate(`[...document.querySelectorAll(".rate")].map((node) => node.innerText)`); strings.Count(rates, "req/s") != 3 ||
			strings.Count(rates, "5xx") != 1 || !strings.Contains(rates, "100% 5xx") {
			return fmt.Errorf("the rates are %q", rates)
		}
		return nil
	})
	b.screenshot("console")
	b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": "dark"}]}`)
	b.screenshot("console-dark")

	b.click("#unhealthy")
	b.await("#range", "1–2 of 2")
	b.click("#unhealthy")
	b.fill("#search", "CART-V2 canary")
	b.await("#range", "1–1 of 1")
	b.await(".card.route", "shop/cart-canary")

	const markup = `<img src=x onerror="document.title='run'"><b id=injected>bold</b>`
	h.WriteFile(t, s.dir, "markup.yaml", route("shop/markup", "public", "shop.example.com",
		fmt.Sprintf("{headers: [{name: x-note, value: %q}]}", markup), "web"))
	b.fill("#search", "<img")
	b.await(".card.route code", markup)
	b.click("#ask button")
	b.await("#explanation", markup)
	h.Equal(t, "elements made of the markup", b.count("main img, #injected"), "0")
	h.Equal(t, "the title", b.evaluate("document.title"), "Cuttle console")
	b.screenshot("markup")

	h.Equal(t, "exceptions and breaches of the CSP", b.faults, nil)
	for _, url := range b.requests {
		if !strings.HasPrefix(url, s.console+"/") {
			t.Errorf("the page asked for %s", url)
		}
	}
	s.Stop()
	b.await("#notice:not([hidden])", "The agent does not answer")
}

func TestThePageStaysSmallAt5000Routes(t *testing.T) {
	t.Parallel()
	var routes, services strings.Builder
	for i := range 5000 {
		if i%10 == 0 {
			services.WriteString(h.ServiceYAML(fmt.Sprint("s", i/10), h.PodIP+":1"))
		}
		// JSON is much the quicker to read.
		fmt.Fprintf(&routes, `{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": "r%04d"}, "spec": {
 "parentRefs": [{"name": "public", "namespace": "infra"}], "hostnames": ["h%[1]d.example.com"], "rules": [{"backendRefs": [{"name": "s%d", "port": 80}]}]}}
`, i, i/10)
	}
	s := serve(t, gateway("public", h.NewPort(), "*.example.com")+services.String())
	h.WriteFile(t, s.dir, "routes.json", routes.String())
	b := openBrowser(t, s.console)
	b.await("#range", "1–25 of 5,000")
	h.Equal(t, "routes on the page", b.count(".card.route"), "25")
	b.screenshot("many")
	b.click("#next")
	b.await(".card.route", "default/r0025", "default/r0049")
	b.fill("#search", "h4321.example")
	b.await("#range", "1–1 of 1")
	b.await("#picture", "infra/public", "default/r4321", "default/s432")
}

func TestOnlyThisMachinesOwnPageGetsAnswers(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	s := serve(t, gateway("public", port, "a.test"))
	const json = "Content-Type: application/json"
	ask := func(body string, headers ...string) *h.Response {
		return h.Send(t, "POST", s.console+"/api/GetStatus", body, headers...)
	}
	for host, status := range map[string]int{"localhost:1": 200, "127.0.0.1": 200, "[::1]:9906": 200,
		"rebound.test": 403, "127.0.0.1.rebound.test:9906": 403, "localhost.rebound.test": 403, h.PodIP: 403} {
		h.Equal(t, "the page as "+host, h.Get(t, s.console, "Host: "+host).Status, status)
		h.Equal(t, "the API as "+host, ask("{}", json, "Host: "+host).Status, status)
	}
	h.Contains(t, "the status", ask("{}", json, "Origin: "+s.console).Want(200).Body, "public")
	ask("{}", json, "Origin: http://other.test").Want(403)
	ask("{}", "Content-Type: text/plain").Want(400)
	ask("{", json).Want(400)
	h.Send(t, "PUT", s.console, "").Want(400)
	h.Get(t, s.console+"/absent.js").Want(404)
	h.Contains(t, "the CSP", h.Get(t, s.console).Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")

	for _, path := range []string{"/", "/console.js", "/api/GetStatus"} {
		h.Equal(t, path+" on the admin port", s.Probe(path), http.StatusNotFound)
	}
	h.Must(t, h.Refuses(strings.Replace(s.console, "http://127.0.0.1", h.PodIP, 1)))
	for address, want := range map[string]string{":9906": "not on loopback", h.PodIP + ":9906": "not on loopback",
		strings.TrimPrefix(s.console, "http://"): "in use"} {
		agent := h.LaunchAgent(t, "--manifests", t.TempDir(), "--console", address)
		h.Equal(t, "the exit code", agent.Wait(), 1)
		h.Contains(t, "the log", agent.Output(), "--console", want)
	}
}

func TestTheDefaultPortIsTakenOnlyIfItIsFree(t *testing.T) {
	t.Parallel()
	start := func(args ...string) string {
		return h.StartAgent(t, append(args, "--manifests", t.TempDir())...).Output()
	}
	start("--console", "off")
	h.Must(t, h.Refuses("127.0.0.1:9906"))
	start()
	h.Contains(t, "the page", h.Get(t, "http://127.0.0.1:9906").Want(200).Body, "Cuttle console")
	h.Contains(t, "a second agent's log", start(), "going without a console")
}
