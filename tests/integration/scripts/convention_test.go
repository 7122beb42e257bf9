package scripts

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/dns/dnsmessage"
)

// startNameServer gives h.PodIP for every name that ends in .svc, but for the service "missing".
func startNameServer(t *testing.T) string {
	addr := h.NewAddr()
	socket, err := net.ListenPacket("udp", addr)
	h.Must(t, err)
	t.Cleanup(func() { socket.Close() })
	go func() {
		buffer := make([]byte, 1500)
		for {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(buffer[:n]) != nil || len(message.Questions) != 1 {
				continue
			}
			question := message.Questions[0]
			message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
			if name := question.Name.String(); !strings.HasSuffix(name, ".svc.") || strings.HasPrefix(name, "missing.") {
				message.RCode = dnsmessage.RCodeNameError
			} else if question.Type == dnsmessage.TypeA {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 60},
					Body:   &dnsmessage.AResource{A: netip.MustParseAddr(h.PodIP).As4()},
				}}
			}
			packet, _ := message.Pack()
			socket.WriteTo(packet, from)
		}
	}()
	return addr
}

// tenants serves *.corp.test by a host script and a convention. Every name leads to the same two
// backends, so the Host that they get tells which name was derived.
type tenants struct {
	*h.Gateway
	t               *testing.T
	port, otherPort int
}

func startTenants(t *testing.T, config keys) *tenants {
	t.Parallel()
	s := &tenants{t: t, port: h.PortOf(h.NewBackend(t, "usual").Addr), otherPort: h.PortOf(h.NewBackend(t, "other").Addr)}
	site := h.Filtered(script("host", "()"), s.convention(config))
	site.Others = append(site.Others, h.Settings(h.QuickStop+fmt.Sprintf("dns_servers: %q", startNameServer(t))))
	s.Gateway = site.Start(t, h.NewBackend(t, "placeholder").Addr)
	return s
}

func (s *tenants) convention(config keys) h.Resource {
	return filter("convention", "convention", keys{"baseDomain": "corp.test", "layout": []string{"service", "namespace"}, "port": s.port}, config)
}

// want takes requests such as "a.b.corp.test/x", each with a status or the like of "a.b.svc/x usual".
func (s *tenants) want(cases map[string]string) {
	s.t.Helper()
	for request, want := range cases {
		host, path, _ := strings.Cut(request, "/")
		response := h.Get(s.t, s.URL+"/"+path, "Host: "+host)
		got := fmt.Sprint(response.Status)
		if response.Status == 200 {
			name, _, _ := net.SplitHostPort(response.Echo().Host)
			got = name + response.Echo().URI + " " + response.Backend()
		}
		h.Equal(s.t, request, got, want)
	}
}

func TestLayoutDerivesTheBackend(t *testing.T) {
	s := startTenants(t, keys{"layout": []string{"service", "ignore", "tenant"}})
	s.want(map[string]string{
		"cart.eu.blue.corp.test/a?b":                   "cart.blue.svc/a?b usual",
		"Cart.EU.Red.corp.test:8080":                   "cart.red.svc/ usual",
		"missing.eu.blue.corp.test":                    "503",
		"cart.blue.corp.test":                          "404",
		"x.cart.eu.blue.corp.test":                     "404",
		"corp.test":                                    "404",
		"cart.eu.bluecorp.test":                        "404",
		"cart.eu.blue.corp.example":                    "404",
		"cart_1.eu.blue.corp.test":                     "404",
		"cart.eu.-blue.corp.test":                      "404",
		strings.Repeat("a", 64) + ".eu.blue.corp.test": "404",
	})
	s.AwaitMetric(8, "cuttle_filter_convention_unresolved_total")
}

func TestServiceIsNeededOnlyAtTheEnd(t *testing.T) {
	config := keys{"layout": []string{"namespace"}, "routeRules": []keys{{"pathPrefix": "/api", "serviceOverride": "api"}}}
	s := startTenants(t, config)
	s.want(map[string]string{"blue.corp.test/api": "api.blue.svc/api usual", "blue.corp.test/": "404"})
	s.Apply(s.convention(keys{"layout": config["layout"], "routeRules": config["routeRules"], "defaultService": "web"}))
	s.want(map[string]string{"blue.corp.test/api": "api.blue.svc/api usual", "blue.corp.test/": "web.blue.svc/ usual"})
}

func TestFirstRouteRuleWithWholeSegmentsApplies(t *testing.T) {
	s := startTenants(t, nil)
	rules := []keys{
		{"pathPrefix": "/api/", "stripPrefix": true, "addPrefix": "/v2/", "serviceOverride": "api", "portOverride": s.otherPort},
		{"pathPrefix": "/api/late", "serviceOverride": "late"},
		{"pathPrefix": "/bare", "stripPrefix": true},
		{"pathPrefix": "/shop/admin", "addPrefix": "/rule"},
	}
	s.Apply(s.convention(keys{"routeRules": rules}))
	s.want(map[string]string{
		"web.blue.corp.test/api/late?a=1": "api.blue.svc/v2/late?a=1 other",
		"web.blue.corp.test/api":          "api.blue.svc/v2 other",
		"web.blue.corp.test/api/":         "api.blue.svc/v2/ other",
		"web.blue.corp.test/apiary":       "web.blue.svc/apiary usual",
		"web.blue.corp.test/bare":         "web.blue.svc/ usual",
	})

	// A rule is chosen by the original path, and applied after the route's rewrite.
	s.Apply(s.convention(keys{"routeRules": rules, "stripPrefix": "/shop", "addPrefix": "/route"}))
	s.want(map[string]string{
		"web.blue.corp.test/shop/admin/x": "web.blue.svc/rule/route/admin/x usual",
		"web.blue.corp.test/shop/api":     "web.blue.svc/route/api usual",
		"web.blue.corp.test/shopping":     "web.blue.svc/route/shopping usual",
	})

	s.Apply(s.convention(keys{"routeRules": rules, "addPrefix": "/route", "pathMode": "passthrough"}))
	s.want(map[string]string{"web.blue.corp.test/api/x": "api.blue.svc/api/x other"})
}

func TestHostScriptBeatsTheLayoutUnlessItDeclines(t *testing.T) {
	s := startTenants(t, keys{"routeRules": []keys{{"pathPrefix": "/api", "serviceOverride": "api"}}})
	s.Apply(script("host", fmt.Sprintf(`
		let l = host.split(".");
		if l[0].starts_with("pr-") { return #{namespace: l[0], service: "preview"} }
		switch l[0] {
			"port" => #{namespace: "n", service: "s", port: %d},
			"range" => #{namespace: "n", service: "s", port: 65536 + %[1]d},
			"dotted" => #{namespace: "n", service: "a.b"},
			"half" => #{namespace: "n"},
			"number" => 1,
			"error" => throw "no",
		}`, s.otherPort)))
	s.want(map[string]string{
		"pr-7.corp.test":        "preview.pr-7.svc/ usual",
		"pr-7.blue.corp.test":   "preview.pr-7.svc/ usual",
		"pr-7.corp.test/api":    "api.pr-7.svc/api usual",
		"port.blue.corp.test":   "s.n.svc/ other",
		"range.blue.corp.test":  "404",
		"dotted.blue.corp.test": "404",
		"half.blue.corp.test":   "half.blue.svc/ usual",
		"number.blue.corp.test": "number.blue.svc/ usual",
		"error.blue.corp.test":  "error.blue.svc/ usual",
		"unit.blue.corp.test":   "unit.blue.svc/ usual",
		"unit.corp.test":        "404",
	})
	s.AwaitOutput("script host: Runtime error: no")
}

func TestSystemNamespacesAreOutOfReachUnlessAllowed(t *testing.T) {
	s := startTenants(t, keys{"systemNamespaces": []string{"vault", "infra-*"}, "allowedSystemNamespaces": []string{"kube-public"}})
	s.Apply(script("host", `switch host {
		"script.corp.test" => #{namespace: "kube-system", service: "a"},
		"upper.corp.test" => #{namespace: "KUBE-SYSTEM", service: "a"},
	}`))
	s.want(map[string]string{
		"a.kube-system.corp.test":   "404",
		"a.cuttle-system.corp.test": "404",
		"a.vault.corp.test":         "404",
		"a.infra-db.corp.test":      "404",
		"script.corp.test":          "404",
		"upper.corp.test":           "404",
		"a.kube-public.corp.test":   "a.kube-public.svc/ usual",
		"a.vaults.corp.test":        "a.vaults.svc/ usual",
	})
	s.AwaitMetric(5, "cuttle_filter_convention_refused_total")
}

func TestEndpointSliceStrategyBalancesOverKnownEndpoints(t *testing.T) {
	s := startTenants(t, keys{"backendStrategy": "EndpointSlice", "port": 80})
	s.Apply(h.Cluster("cart", `alias: "cart.blue.svc:80"`), h.Endpoints("cart", h.NewBackend(t, "one").Addr, h.NewBackend(t, "two").Addr))
	answers := h.NewClient(t, h.ClientOptions{}).Tally(10, s.URL, "Host: cart.blue.corp.test")
	if answers["one"] == 0 || answers["two"] == 0 || len(answers) != 2 {
		t.Errorf("the answers are %v, want one's and two's", answers)
	}

	s.Apply(s.convention(keys{"backendStrategy": "EndpointSlice"}))
	s.want(map[string]string{"cart.blue.corp.test": "503"}) // not on this port, though DNS would answer
}

func TestBadConventionIsRefusedWithItsKey(t *testing.T) {
	s := startTenants(t, nil)
	for reason, config := range map[string]keys{
		"baseDomain: must be a DNS name":       {"baseDomain": "*.corp.test"},
		`layout: "region" is not`:              {"layout": []string{"region"}},
		"layout: more than one":                {"layout": []string{"namespace", "tenant"}},
		"defaultService: must be a DNS label":  {"defaultService": "a.b"},
		"port: ":                               {"port": 0},
		"backendStrategy: ":                    {"backendStrategy": "Magic"},
		"addPrefix: must be":                   {"addPrefix": "/a/../b"},
		"routeRules[0].pathPrefix: ":           {"routeRules": []keys{{"addPrefix": "/a"}}},
		`systemNamespaces: "*-system" is neit`: {"systemNamespaces": []string{"*-system"}},
		"script: ":                             {"script": "1"},
	} {
		wantRefused(t, s.Gateway, s.convention(config), reason)
	}
}
