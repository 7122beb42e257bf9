package octopus

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestProbesAndMetricsAreOnTheTrafficPort(t *testing.T) {
	s := newSite(t).start("routes: [{path: /a, upstream: app}]")
	for path, probe := range map[string]string{"/livez": "live", "/readyz": "ready", "/startupz": "started", "/health": "ready", "/healthz": "ready"} {
		r := s.get(path)
		wantJSON(t, r, 200, fmt.Sprintf(`{"status": "ok", "probe": %q}`, probe))
		wantHeaders(t, r.Header, "Cache-Control: no-store")
	}
	s.expect(404, "/metrics")
	s.expect(404, "/__metrics")
	s.write("config.yaml", "observability: {metrics: {enabled: true}}")
	s.await(200, "/metrics")
	for _, path := range []string{"/metrics", "/__metrics"} {
		text := s.get(path).Want(200).Body
		h.Contains(t, path, text, "\noctopus_requests_total ", "\noctopus_active_connections ",
			`octopus_requests_duration_seconds_bucket{le="0.005"}`, `octopus_requests_duration_seconds_bucket{le="10"}`)
		h.Equal(t, "Cuttle's own metrics in "+path, strings.Contains(text, "cuttle_"), false)
	}
	s.expect(404, "/admin")
	s.expect(404, "/__admin")

	s.write("config.yaml", "gateway: {probes: {enabled: false}}\nobservability: {metrics: {enabled: false, endpoint: /metrics}}")
	s.await(404, "/livez")
	for _, path := range []string{"/health", "/metrics", "/__metrics"} {
		s.expect(404, path)
	}
}

func TestOnlyProbesAndTheInternalPrefixComeBeforeRoutes(t *testing.T) {
	s := newSite(t).start(`
gateway: {probes: {liveness_path: /alive}, internal_route_prefix: internal/}
observability: {metrics: {endpoint: /stats}}
routes: [{path: "/*", priority: 1000, upstream: app}]`)
	for _, path := range []string{"/alive", "/readyz", "/internal/metrics"} {
		s.expect(200, path)
	}
	for _, path := range []string{"/livez", "/health", "/healthz", "/metrics", "/stats", "/__metrics", "/admin", "/admin/routes", "/__admin"} {
		s.expect("app", path)
	}
	s.write("config.yaml", "observability: {metrics: {endpoint: /stats}}")
	s.await(200, "/stats")
	s.expect(404, "/metrics")
}

func TestHostMustMatchSNIForEveryKindOfRequest(t *testing.T) {
	s, ca := newSite(t), h.NewCA(t)
	const routes = "}\nroutes: [{path: /a, upstream: app}]"
	gateway := "gateway: {" + s.tls(ca.Issue("a.test", "b.test"), "")
	s.start(gateway + routes)
	client := h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("a.test"), NoKeepAlive: true})
	client.Get(s.url+"/a", "Host: A.test:443").Want(200)
	for _, headers := range append(streams, nil) {
		client.Get(s.url+"/a", append(headers, "Host: b.test")...).Want(421)
	}
	s.write("config.yaml", gateway+", enforce_sni_check: false"+routes)
	h.Eventually(t, func() error { return h.ServedBy("app")(client.Try("GET", s.url+"/a", "", "Host: b.test")) })
}

// handshake sends a probe over a new connection.
func (s *site) handshake(config *tls.Config) error {
	return h.HasStatus(200)(h.NewClient(s.t, h.ClientOptions{TLS: config, NoKeepAlive: true}).Try("GET", s.url+"/livez", ""))
}

func TestCertificatesAreReloadedOnlyAsAWholePair(t *testing.T) {
	s, old, next := newSite(t), h.NewCA(t), h.NewCA(t)
	s.start("gateway: {" + s.tls(old.Issue("127.0.0.1"), "") + "}")
	renewed := next.Issue("127.0.0.1")
	s.write("tls.crt", renewed.PEM)
	s.AwaitOutput("the last good config stays in force")
	h.Must(t, s.handshake(old.ClientConfig("")))
	s.write("tls.key", renewed.KeyPEM)
	h.Eventually(t, func() error { return s.handshake(next.ClientConfig("")) })
}

func TestCertificatesStayWithoutCertReload(t *testing.T) {
	s, old := newSite(t), h.NewCA(t)
	gateway := "gateway: {" + s.tls(old.Issue("127.0.0.1"), "enable_cert_reload: false") + "}\n"
	s.start(gateway)
	s.tls(h.NewCA(t).Issue("127.0.0.1"), "")
	s.write("config.yaml", gateway+"routes: [{path: /a, upstream: app}]")
	client := h.NewClient(t, h.ClientOptions{TLS: old.ClientConfig(""), NoKeepAlive: true})
	h.Eventually(t, func() error { return h.ServedBy("app")(client.Try("GET", s.url+"/a", "")) })
}

func TestNamedFilesAreReadHoweverTheyWereSaved(t *testing.T) {
	s, ca := newSite(t), h.NewCA(t)
	saved := *ca.Issue("127.0.0.1")
	saved.PEM, saved.KeyPEM = h.AsPowerShellSaves(saved.PEM), h.AsNotepadSaves(saved.KeyPEM)
	s.start("gateway: {" + s.tls(&saved, "") + "}\nroutes: [{path: /a, upstream: app}]")
	h.Must(t, h.ServedBy("app")(h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("")}).Try("GET", s.url+"/a", "")))
}

func TestAQuotedNumberIsTakenInTheConfigFileAndNamedInAManifest(t *testing.T) {
	s := newSite(t)
	h.Equal(t, "exit code", s.validate(`gateway: {max_connections: "7"}`).Code, 0)
	result := s.validate("", h.GatewayYAML("edge", `{name: http, protocol: HTTP, port: "80"}`))
	h.Contains(t, "the fault", result.Stdout+result.Stderr, "spec.listeners[0].port: must be a whole number, and is text. Remove the quotes.")
}

func TestAGatewaysListenerIsNoWayAroundTheFilesTLS(t *testing.T) {
	s, ca := newSite(t), h.NewCA(t)
	s.start("gateway: {"+s.tls(ca.Issue("a.test"), "min_tls_version: 1.3, require_client_cert: true, client_ca_file: "+s.write("ca.crt", ca.PEM))+
		"}\nroutes: [{path: /file, upstream: app}]",
		ca.Issue("b.test").SecretYAML("b"), h.ServiceYAML("other", s.other.Addr), h.HTTPRouteYAML("web", "edge", "/web", "other"),
		h.GatewayYAML("edge", fmt.Sprintf("{name: b, hostname: b.test, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: b}]}}", s.port)))
	try := func(host, path string, version uint16, certificates ...tls.Certificate) (*h.Response, error) {
		config := &tls.Config{RootCAs: ca.Pool(), ServerName: host, MaxVersion: version, Certificates: certificates}
		return h.NewClient(t, h.ClientOptions{TLS: config}).Try("GET", s.url+path, "", "Host: "+host)
	}
	pair := ca.Issue("client").KeyPair()
	h.Must(t, h.ServedBy("other")(try("b.test", "/web", tls.VersionTLS13, pair)))
	h.Must(t, h.HasStatus(404)(try("a.test", "/web", tls.VersionTLS13, pair)))
	for _, host := range []string{"a.test", "b.test"} {
		h.Must(t, h.ServedBy("app")(try(host, "/file", tls.VersionTLS13, pair)))
		if r, err := try(host, "/file", tls.VersionTLS13); err == nil {
			t.Errorf("%s needs no certificate: %v", host, r)
		}
		if r, err := try(host, "/file", tls.VersionTLS12, pair); err == nil {
			t.Errorf("%s speaks TLS 1.2: %v", host, r)
		}
	}
}

func TestGatewaysComeAndGoOnTheFilesPortAndNeverTakeIt(t *testing.T) {
	s := newSite(t).start("routes: [{path: /file, upstream: app}]")
	load := h.StartHTTPLoad(t, "POST", s.url+"/file", h.ClientOptions{})
	web := h.ServiceYAML("other", s.other.Addr) + h.HTTPRouteYAML("web", "edge", "/web", "other")
	s.write("manifests.yaml", s.gateway()+web)
	s.await("other", "/web")
	s.expect(200, "/livez")
	h.Must(t, h.Refuses(fmt.Sprint("127.0.0.2:", s.port)))

	s.write("manifests.yaml", h.GatewayYAML("edge", fmt.Sprintf("{name: tcp, protocol: TCP, port: %d}", s.port))+web)
	s.await(404, "/web")
	s.AwaitOutput("the config file's gateway.listen has port")
	load.Stop()
}

func TestAllowedIPsGuardTheAdminPortsMetrics(t *testing.T) {
	s := newSite(t).start("admin: {auth_provider: keys, allowed_ips: [127.0.0.5-127.0.0.9, '::1', 10.0.0.0/8]}")
	for ip, status := range map[string]int{"127.0.0.4": 403, "127.0.0.5": 200, "127.0.0.9": 200, "127.0.0.10": 403} {
		h.NewClient(t, h.ClientOptions{From: ip}).Get("http://" + s.Admin + "/metrics").Want(status)
	}
	h.Contains(t, "the log", s.Output(), "admin.auth_provider: has no effect")
	s.write("config.yaml", "admin: {allowed_ips: [127.0.0.1]}")
	s.AwaitProbe("/metrics", 200)
}

func TestMetricsNeedTheTokenUnlessTheirClientsAreListed(t *testing.T) {
	s, secret, tlsDir := newSite(t), t.TempDir(), t.TempDir()
	flag, discovery := "--metrics-token-file="+secret+"/token", h.Local(h.NewPort())
	agent := h.StartAgent(t, append(s.inputs("admin: {}"), flag, "--proxy", "external", "--tls-dir", tlsDir, "--discovery", discovery)...)
	proxy := h.LaunchProxy(t, discovery, tlsDir, flag)
	proxy.AwaitProbe("/readyz", 200)
	want := func(status int, authorizations ...string) {
		t.Helper()
		for _, server := range []*h.Server{agent, proxy} {
			for _, value := range authorizations {
				body := h.Get(t, "http://"+server.Admin+"/metrics", "Authorization: "+value).Want(status).Body
				h.Equal(t, "metrics for "+value, strings.Contains(body, "cuttle_"), status == 200)
			}
			h.Equal(t, "a probe", server.Probe("/livez"), 200)
		}
	}
	want(401, "Bearer", "Bearer first")
	h.WriteFile(t, secret, "token", "\n")
	want(401, "Bearer", "Bearer first")
	h.WriteFile(t, secret, "token", "first\n")
	want(200, "Bearer first", "bearer first")
	want(401, "Bearer firs", "Bearer first1", "Bearer worst", "Digest first")
	h.Equal(t, "the status without a header", proxy.Probe("/metrics"), 401)
	h.WriteFile(t, secret, "token", "second")
	want(401, "Bearer first")
	want(200, "Bearer second")

	s.write("config.yaml", "admin: {allowed_ips: [127.0.0.1]}")
	agent.AwaitProbe("/metrics", 200)
	proxy.AwaitProbe("/metrics", 200)
}

func TestAllowedIPsGuardASeparateProxysMetrics(t *testing.T) {
	s := newSite(t)
	proxy := h.StartPair(t, s.inputs("admin: {allowed_ips: [127.0.0.5]}")...).Proxy
	h.Equal(t, "the status for another address", proxy.Probe("/metrics"), 403)
	h.NewClient(t, h.ClientOptions{From: "127.0.0.5"}).Get("http://" + proxy.Admin + "/metrics").Want(200)
	s.write("config.yaml", "admin: {}")
	proxy.AwaitProbe("/metrics", 200)
}
