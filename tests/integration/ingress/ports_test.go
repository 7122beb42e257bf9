package ingress

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestTheTCPAndUDPConfigMapsOpenPorts(t *testing.T) {
	t.Parallel()
	db := h.Listen(t)
	plain, proxied, absent, malformed, dns := h.NewAddr(), h.NewAddr(), h.NewAddr(), h.NewAddr(), h.NewAddr()
	port := func(addr string) string { return fmt.Sprint(h.PortOf(addr)) }
	yaml := h.ServiceYAML("data/db", db.Addr) + h.ServiceYAMLWith("system/dns", "UDP", "", h.NewUDPBackend(t)) +
		controllerConfigMap(map[string]string{"proxy-real-ip-cidr": balancerIP, "proxy-stream-timeout": "1s"}) +
		configMap("infra", "udp", map[string]string{port(dns): "system/dns:80"})
	entries := map[string]string{port(plain): "data/db:main", port(proxied): "data/db:80:PROXY:proxy",
		port(absent): "data/nothing:80", port(malformed): "db", "ssh": "data/db:80"}
	s := serve(t, yaml+configMap("infra", "tcp", entries), withConfigMap, "tcp_services: infra/tcp", "udp_services: infra/udp")

	h.DialFrom(t, balancerIP, proxied).Send(proxyLine, "ping")
	db.Accept().Expect(proxyLine + "ping")
	client := h.Dial(t, plain).Send("ping")
	server := db.Accept()
	server.Expect("ping")
	server.Send("pong")
	client.Expect("pong")
	h.DialUDP(t, dns).PingPong("query")
	// It has been idle for a second.
	client.ExpectClosed()

	h.Must(t, h.Refuses(malformed))
	h.Must(t, h.Refuses(s.HTTP))
	s.AwaitOutput("data." + port(malformed) + ": the value is not NAMESPACE/SERVICE:PORT")
	s.AwaitOutput("data.ssh: the key is not a port")
	s.AwaitOutput("data." + port(absent) + ": Service data/nothing")

	delete(entries, port(plain))
	entries[port(s.HTTP)] = "data/db:80"
	h.WriteFile(t, s.Dir, "all.yaml", yaml+configMap("infra", "tcp", entries))
	s.AwaitOutput("that port is for Ingresses")
	h.Eventually(t, func() error { return h.Refuses(plain) })
}

func TestUnknownHostsGetHealthzAndTheDefaultBackend(t *testing.T) {
	t.Parallel()
	base := echoServices(t, "app", "infra/lost") + h.Ingress{Name: "a", Host: "a.test", Paths: []string{"/ app"}}.YAML()
	const config = "default_backend: infra/lost"
	for name, c := range map[string]struct {
		yaml, config string
		root, below  string
	}{
		"none":                   {"", "", "404", "404"},
		"the controller's":       {"", config, "infra/lost", "infra/lost"},
		"a missing one":          {"", "default_backend: infra/nothing", "503", "503"},
		"beside a hostless path": {h.Ingress{Name: "b", Paths: []string{"/below app"}}.YAML(), config, "infra/lost", "app"},
		"a hostless root":        {h.Ingress{Name: "b", Paths: []string{"/ app"}}.YAML(), config, "app", "app"},
		"an Ingress's":           {h.Ingress{Name: "b", Spec: onlyDefaultBackend}.YAML(), config, "app", "app"},
	} {
		t.Run(strings.ReplaceAll(name, "'", ""), func(t *testing.T) {
			t.Parallel()
			serve(t, base+c.yaml, c.config).wantAnswers(map[string]string{
				"http://unknown.test/": c.root, "https://unknown.test/below": c.below,
				"http://unknown.test/healthz": "200", "https://unknown.test/healthz": "200", "http://a.test/healthz": "app",
			})
		})
	}
}

func TestUnknownHostsMeetWhatTheConfigMapSetsForEveryServer(t *testing.T) {
	t.Parallel()
	s := serve(t, echoServices(t, "app", "infra/lost")+rootIngress("a", nil).YAML()+controllerConfigMap(map[string]string{
		"block-cidrs": strangerIP, "block-user-agents": "~*crawler", "server-snippet": "location = /ping { return 204; }",
		"whitelist-source-range": "192.0.2.0/24", "force-ssl-redirect": "true", "opentelemetry-trust-incoming-span": "perhaps",
		"use-forwarded-headers": "true",
	}), withConfigMap, "default_backend: infra/lost")
	s.wantAnswers(map[string]string{"http://unknown.test/": "infra/lost", "http://unknown.test/ping": "204", "https://a.test/": "403"})
	s.get("http://unknown.test/", "User-Agent: Crawler/1").Want(403)
	h.DialFrom(t, strangerIP, s.HTTP).Get("/", "Host: unknown.test").Want(403)
	s.AwaitOutput("data.opentelemetry-trust-incoming-span: the value is not true or false")
	s.AwaitOutput("only private and loopback addresses may name a client")
}
