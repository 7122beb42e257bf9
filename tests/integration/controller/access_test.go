package controller

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	h "cuttle.dev/tests/harness"
)

const account = "system:serviceaccount:cuttle-system:cuttle"

// grantAsTheChartDoes makes the account, with the rights that the chart gives an agent whose config
// has these keys of the kubernetes section. With watch_namespaces those are Roles alone.
func (s *scene) grantAsTheChartDoes(keys string) {
	rbac := h.ChartRBAC(s, fmt.Sprintf("{operator: {enabled: false}, rbac: {clusterScoped: %t}, config: {kubernetes: {%s}}}",
		!strings.Contains(keys, "watch_namespaces"), keys))
	s.Apply(rbac)
	s.Cleanup(func() { s.Delete(rbac) })
}

func (s *scene) accountToken() string {
	return s.Kubectl("create", "token", "cuttle", "--namespace", "cuttle-system")
}

func (s *scene) accountMay(args ...string) bool {
	return s.TryKubectl("", append([]string{"auth", "can-i", "--as", account}, args...)...).Code == 0
}

// launchWithEnv runs an agent that is left to find its cluster.
func (s *scene) launchWithEnv(config string, env ...string) *h.Process {
	return h.Start(s, "env", append(env, h.AgentBinary(), "serve", "-c", config, "--workers", "1",
		"-c", h.WriteFile(s, s.TempDir(), "stop.yaml", "gateway: {pre_stop_delay: 0s}"),
		"--admin", "127.0.0.1:0", "--inspect", "127.0.0.1:0")...)
}

// useEveryKind applies an object of each kind that the agent reads, and waits for each status.
func (s *scene) useEveryKind() {
	s.Helper()
	ca, secure := h.NewCA(s), h.NewPort()
	const rules = "rules: [{" + toBlue + "}]"
	objects := s.service("blue") + s.service("vault") + s.route("app") +
		ca.Issue("a.example").SecretYAML(s.in("cert")) + ca.ConfigMapYAML(s.in("ca")) +
		h.ObjectYAML("Gateway", s.in("edge"), fmt.Sprintf(`gatewayClassName: octopus,
			allowedListeners: {namespaces: {from: Same}}, listeners: [%s, %s,
			{name: tls, protocol: TLS, port: %d, tls: {mode: Passthrough}},
			{name: tcp, protocol: TCP, port: %d}, {name: udp, protocol: UDP, port: %d}]`,
			h.HTTPListener(s.port), httpsListener("a", secure, "cert"), h.NewPort(), h.NewPort(), h.NewPort())) +
		h.ObjectYAML("ListenerSet", s.in("x"), "parentRef: {name: edge}, listeners: ["+h.HTTPListener(h.NewPort())+"]") +
		h.ObjectYAML("GRPCRoute", s.in("x"), "parentRefs: [{name: edge}], hostnames: [grpc.example], "+rules) +
		h.ObjectYAML("TLSRoute", s.in("x"), "parentRefs: [{name: edge}], hostnames: [tls.example], "+rules) +
		h.ObjectYAML("TCPRoute", s.in("x"), "parentRefs: [{name: edge}], "+rules) +
		h.ObjectYAML("UDPRoute", s.in("x"), "parentRefs: [{name: edge}], "+rules) +
		h.HTTPRouteYAML(s.in("vault"), "edge", "/vault", "vault") +
		h.ObjectYAML("BackendTLSPolicy", s.in("x"), `targetRefs: [{group: "", kind: Service, name: vault}],
			validation: {hostname: a.example, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}`)
	s.Apply(objects)
	s.Cleanup(func() { s.Delete(objects) })

	s.awaitServed("app")
	s.awaitCertificate(ca, "a", secure)
	s.awaitProgrammed()
	s.awaitCondition("listenerset/x", "", "Programmed", "True Programmed")
	for _, route := range []string{"httproute/app", "grpcroute/x", "tlsroute/x", "tcproute/x", "udproute/x"} {
		s.awaitCondition(route, ".parents[0]", "Accepted", "True Accepted")
	}
	s.awaitCondition("backendtlspolicy/x", ".ancestors[0]", "ResolvedRefs", "True ResolvedRefs")
}

// refused returns the paths for which the front saw a 403.
func (f *front) refused() map[string]bool {
	paths := map[string]bool{}
	for _, c := range f.seen() {
		if c.status.Load() == http.StatusForbidden {
			paths[c.url.Path] = true
		}
	}
	return paths
}

func clusterWideRBACIsEnoughAndNoMore(s *scene) {
	s.grantAsTheChartDoes("")
	h.Eventually(s, func() error { return check(s.accountMay("list", "services"), "the role is not in force") })

	h.StartAgent(s, "--kubeconfig", s.front.kubeconfig(s.accountToken()))
	s.useEveryKind()
	s.Apply(strings.Replace(h.GatewayClassYAML, "name: octopus", "name: spare", 1))
	s.awaitCondition("gatewayclass/spare", "", "Accepted", "True Accepted")
	h.Equal(s, "refused requests", s.front.refused(), map[string]bool{})

	// The only writes that it may make are to status, Events, its Lease and the Ingress record.
	rules := s.Kubectl("auth", "can-i", "--list", "--no-headers", "--as", account, "--namespace", "cuttle-system")
	for line := range strings.Lines(rules) {
		resource := strings.Fields(line)[0]
		for verb := range strings.FieldsSeq(strings.Trim(line[strings.LastIndex(line, "["):], "[]\n")) {
			allowed := verb == "get" || verb == "list" || verb == "watch" || strings.HasPrefix(resource, "selfsubject") ||
				verb == "patch" && strings.HasSuffix(resource, "/status") ||
				(verb == "create" || verb == "update") && strings.HasPrefix(resource, "leases.") ||
				(verb == "create" || verb == "patch") && (resource == "events" || strings.Contains(line, "[cuttle-octopus-ingress]"))
			if !allowed {
				s.Errorf("the account may %s %s", verb, resource)
			}
		}
	}
	h.Contains(s, "the rules", rules, "httproutes.gateway.networking.k8s.io/status")
}

func rolesInTwoNamespacesAreEnough(s *scene) {
	second, unwatched := s.newNamespace(), s.newNamespace()
	s.grantAsTheChartDoes(fmt.Sprintf("watch_namespaces: [%s, %s]", s.ns, second))
	h.Eventually(s, func() error {
		return check(s.accountMay("list", "services", "--namespace", second) && !s.accountMay("list", "namespaces"), "the roles are not in force")
	})
	secondPort, unwatchedPort := h.NewPort(), h.NewPort()
	s.Apply(h.GatewayYAML(second+"/edge", h.HTTPListener(secondPort)) + h.GatewayYAML(unwatched+"/edge", h.HTTPListener(unwatchedPort)))

	config := s.config(fmt.Sprintf("watch_namespaces: [%s, %s]", s.ns, second), "leader_election: true", "lease_namespace: cuttle-system")
	agent := h.StartAgent(s, "-c", config, "--kubeconfig", s.front.kubeconfig(s.accountToken()))
	s.useEveryKind()
	h.Await(s, h.HasStatus(404), "http://"+h.Local(secondPort))
	h.Must(s, h.Refuses(h.Local(unwatchedPort)))
	h.Contains(s, "the log", agent.Output(), "doing without GatewayClasses", "doing without Namespaces")
	h.Equal(s, "refused requests", s.front.refused(), map[string]bool{
		"/api/v1/namespaces":                                      true,
		"/apis/networking.k8s.io/v1/ingressclasses":               true,
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions": true,
		"/apis/gateway.networking.k8s.io/v1/gatewayclasses":       true,
	})
}

func tokenRotatesInAPod(s *scene) {
	// This hides nothing from the machine: the tests have a mount namespace of their own.
	h.Must(s, syscall.Mount("tmpfs", "/var/run", "tmpfs", 0, ""))
	s.Cleanup(func() { h.Must(s, syscall.Unmount("/var/run", syscall.MNT_DETACH)) })
	const dir = "/var/run/secrets/kubernetes.io/serviceaccount"
	h.Must(s, os.MkdirAll(dir, 0o700))

	// The API server issues no token for under ten minutes, but one ends with the object it is bound to.
	s.Kubectl("create", "secret", "generic", s.ns)
	short := strings.TrimSpace(s.Kubectl("create", "token", "admin", "--bound-object-kind", "Secret", "--bound-object-name", s.ns))
	h.WriteFile(s, dir, "token", short)
	h.WriteFile(s, dir, "ca.crt", s.front.ca.PEM)
	h.WriteFile(s, dir, "namespace", s.ns)
	config := h.WriteFile(s, s.TempDir(), "c.yaml", "kubernetes: {enabled: true, watch_namespaces: ["+s.ns+"]}")
	agent := s.launchWithEnv(config, "KUBERNETES_SERVICE_HOST=127.0.0.1", fmt.Sprint("KUBERNETES_SERVICE_PORT=", h.PortOf(s.front.addr)))
	s.serveApp()
	s.awaitAccepted("app")
	agent.AwaitOutput("holds Lease " + s.in("cuttle-octopus"))

	h.WriteFile(s, dir, "token", s.adminToken)
	s.Kubectl("delete", "secret", s.ns)
	kubeconfig := writeKubeconfig(s, "server: '"+s.apiServer()+"', insecure-skip-tls-verify: true", "token: "+short)
	h.Eventually(s, func() error {
		return check(h.Try(s, "", "kubectl", "--kubeconfig", kubeconfig, "get", "--raw", "/api").Code != 0, "the old token still works")
	})
	s.front.cut()
	s.Apply(s.route("after"))
	s.awaitServed("after")
	s.awaitAccepted("after")
	if output := agent.Output(); strings.Contains(output, "answered 401") || strings.Contains(output, short) {
		s.Error("the log speaks of the old token")
	}
}

func caRotates(s *scene) {
	dir := s.TempDir()
	kubeconfig := writeKubeconfig(s, fmt.Sprintf("server: 'https://%s', certificate-authority: %s",
		s.front.addr, h.WriteFile(s, dir, "ca.crt", s.front.ca.PEM)), "token: "+s.adminToken)
	agent := h.StartAgent(s, "-c", s.config(), "--kubeconfig", kubeconfig)

	s.front.useCA(h.NewCA(s))
	s.front.cut()
	agent.AwaitOutput("certificate")
	s.serveApp()
	h.Must(s, h.Refuses(h.Local(s.port)))

	h.WriteFile(s, dir, "ca.crt", s.front.ca.PEM)
	s.awaitServed("app")
}

func contextAndExecPluginComeFromTheKubeconfigVariable(s *scene) {
	// Only tls-server-name makes this certificate fit.
	pair := s.front.ca.Issue("api.example").KeyPair()
	s.front.cert.Store(&pair)

	dir := s.TempDir()
	h.Must(s, os.Chmod(h.WriteFile(s, dir, "plugin", `#!/bin/sh
		echo "$KUBERNETES_EXEC_INFO" > "$0.info"
		echo "{\"kind\": \"ExecCredential\", \"status\": {\"token\": \"$(cat "$1")\"}}"`), 0o700))
	token := h.WriteFile(s, dir, "token", "stale")
	contexts := h.WriteFile(s, dir, "contexts", `
current-context: elsewhere
contexts: [{name: here, context: {cluster: here, user: plugin}}]`)
	rest := h.WriteFile(s, dir, "rest", fmt.Sprintf(`
clusters: [{name: here, cluster: {server: 'https://%s', tls-server-name: api.example, certificate-authority-data: %s}}]
users: [{name: plugin, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin,
  args: [%s], provideClusterInfo: true}}}]`, s.front.addr, encode(s.front.ca.PEM), token))

	// A server on loopback is reached without the environment's proxy, which here never answers.
	agent := s.launchWithEnv(s.config("context: here"), "KUBECONFIG="+contexts+":"+dir+"/missing:"+rest, "https_proxy=http://"+h.Listen(s).Addr, "no_proxy=", "NO_PROXY=")
	agent.AwaitOutput("answered 401")
	h.WriteFile(s, dir, "token", s.adminToken)
	s.serveApp()
	s.awaitServed("app")
	agent.Stop()
	info, err := os.ReadFile(filepath.Join(dir, "plugin.info"))
	h.Must(s, err)
	h.Contains(s, "KUBERNETES_EXEC_INFO", string(info), `"server":"https://`+s.front.addr)
}

func proxyURLAndImpersonationAreHonoured(s *scene) {
	// Only the tunnel knows where the server of this kubeconfig is.
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", s.front.addr)
		if err != nil {
			return
		}
		defer server.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go io.Copy(client, server)
		io.Copy(server, client)
	}))
	s.Cleanup(tunnel.Close)
	kubeconfig := writeKubeconfig(s, fmt.Sprintf("server: 'https://api.example:1', proxy-url: '%s', certificate-authority-data: %s",
		tunnel.URL, encode(s.front.ca.PEM)), "as: "+s.ns+", token: "+s.adminToken)
	agent := h.LaunchAgent(s, "-c", s.config(), "--kubeconfig", kubeconfig)

	// A namespaced kind that it may not list is waited for, and never taken for empty.
	agent.AwaitOutput(`User "` + s.ns + `" cannot list resource "httproutes"`)
	h.Equal(s, "readiness", agent.Probe("/readyz"), 503)
	s.Kubectl("create", "rolebinding", "all", "--namespace", s.ns, "--clusterrole", "cluster-admin", "--user", s.ns)
	s.serveApp()
	s.awaitServed("app")

	agent.Stop()
	s.launchWithEnv(s.config(), "KUBECONFIG="+kubeconfig, "no_proxy=*")
	s.awaitServed("app")
}

func kubernetesIsOffUntilEnabled(s *scene) {
	kubeconfig := "KUBECONFIG=" + s.front.kubeconfig(s.adminToken)
	off := s.launchWithEnv(h.WriteFile(s, s.TempDir(), "c.yaml", "kubernetes: {watch_namespaces: ["+s.ns+"]}"), kubeconfig)
	off.AwaitOutput("published the first snapshot")
	off.Stop()
	h.Equal(s, "requests", len(s.front.seen()), 0)

	s.launchWithEnv(s.config(), kubeconfig)
	s.serveApp()
	s.awaitServed("app")
}

func settingsReloadAndTheRestAsksForARestart(s *scene) {
	dir := s.config()
	agent := h.StartAgent(s, "-c", dir, "--kubeconfig", s.Kubeconfig)
	awaitLimit := func(limit string) {
		s.Helper()
		h.Eventually(s, func() error {
			return check(strings.Contains(agent.CallInspect("GetSnapshot"), `"max_connections": `+limit), "the limit is not %s", limit)
		})
	}
	h.WriteFile(s, dir, "3.yaml", "farp: {}\ngateway: {max_connections: 77}")
	awaitLimit("77")

	h.WriteFile(s, dir, "3.yaml", "farp: {}\ngateway: {max_connections: many}")
	agent.AwaitOutput("3.yaml:2: gateway.max_connections: must be")
	awaitLimit("77")

	h.WriteFile(s, dir, "3.yaml", "farp: {}\ngateway: {max_connections: 88}\nkubernetes: {gateway_class: other}")
	awaitLimit("88")
	agent.AwaitOutput("only after a restart")
	h.Equal(s, "warnings", strings.Count(agent.Output(), "farp: has no effect"), 1)
}
