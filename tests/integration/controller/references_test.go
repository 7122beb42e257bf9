package controller

import (
	"fmt"
	"net/http"
	"strings"

	h "cuttle.dev/tests/harness"
)

// httpsListener returns a listener for NAME.example. A Secret may be "namespace/name".
func httpsListener(name string, port int, secrets ...string) string {
	var refs string
	for _, secret := range secrets {
		if ns, rest, found := strings.Cut(secret, "/"); found {
			secret = rest + ", namespace: " + ns
		}
		refs += "{name: " + secret + "},"
	}
	return fmt.Sprintf("{name: %s, hostname: %[1]s.example, protocol: HTTPS, port: %d, tls: {certificateRefs: [%s]}}", name, port, refs)
}

// handshake tells whether NAME.example answers with a certificate from ca.
func (s *scene) handshake(ca *h.Cert, name string, port int) error {
	client := h.NewClient(s, h.ClientOptions{TLS: ca.ClientConfig(name + ".example"), Addr: h.Local(port), NoKeepAlive: true})
	_, err := client.Try("GET", "https://"+name+".example/", "")
	return err
}

func (s *scene) awaitCertificate(ca *h.Cert, name string, port int) {
	s.Helper()
	h.Eventually(s, func() error { return s.handshake(ca, name, port) })
}

func (s *scene) awaitListenerMessage(text string) {
	s.Helper()
	h.Eventually(s, func() error {
		messages := s.field("gateway/edge", "{.status.listeners[*].conditions[*].message}")
		return check(strings.Contains(messages, text), "%q is not in %q", text, messages)
	})
}

func secretsAreNotReadWithoutTerminateTLS(s *scene) {
	s.Apply(h.NewCA(s).Issue("a.example").SecretYAML(s.in("cert")) + h.GatewayYAML(s.in("edge"), httpsListener("a", s.port, "cert")))
	s.startAgent("terminate_tls: false")
	s.awaitListenerMessage("terminate_tls")
	h.Equal(s, "requests for Secrets", len(s.front.seen("/secrets")), 0)
}

// The flag --kubeconfig changes that default, so this agent is left to find its cluster.
func terminateTLSIsOffByDefault(s *scene) {
	s.Apply(h.NewCA(s).Issue("a.example").SecretYAML(s.in("cert")) + h.GatewayYAML(s.in("edge"), httpsListener("a", s.port, "cert")))
	s.launchWithEnv(s.config(), "KUBECONFIG="+s.front.kubeconfig(s.adminToken))
	s.awaitListenerMessage("terminate_tls")
	h.Equal(s, "requests for Secrets", len(s.front.seen("/secrets")), 0)
}

func onlyReferencedConfigMapsAreFetched(s *scene) {
	const size = 200_000
	unrelated := func(name string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {a: %s}}\n",
			s.ns, name, strings.Repeat("x", size))
	}
	s.serveApp()
	s.Apply(unrelated("before") + h.ObjectYAML("BackendTLSPolicy", s.in("x"), `targetRefs: [{group: "", kind: Service, name: blue}],
		validation: {hostname: a.example, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}`))
	s.startAgent()
	s.awaitCondition("backendtlspolicy/x", ".ancestors[0]", "ResolvedRefs", "False InvalidCACertificateRef")
	s.front.await(1, "/configmaps?watch")
	// A watch keeps the order, so it has told of the first by the time that the second shows.
	s.Apply(unrelated("after") + h.NewCA(s).ConfigMapYAML(s.in("ca")))
	s.awaitCondition("backendtlspolicy/x", ".ancestors[0]", "ResolvedRefs", "True ResolvedRefs")

	var received int64
	for _, c := range s.front.seen("/configmaps") {
		received += c.bytes.Load()
	}
	if received == 0 || received >= size {
		s.Errorf("received %d bytes of ConfigMaps, where an unrelated one has %d", received, size)
	}
}

func onlyReferencedSecretsAreFetchedAndTheyRotate(s *scene) {
	const size = 500_000
	unrelated := func(name string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}, stringData: {a: %s}}\n",
			s.ns, name, strings.Repeat("x", size))
	}
	s.Apply(unrelated("before") + h.GatewayYAML(s.in("edge"), httpsListener("a", s.port, "cert"),
		httpsListener("not-a-name", s.port, `"before?"`)))
	s.startAgent()
	s.awaitCondition("gateway/edge", ".listeners[0]", "ResolvedRefs", "False InvalidCertificateRef")

	s.Apply(unrelated("after"))
	for range 2 {
		ca := h.NewCA(s)
		s.Apply(ca.Issue("a.example").SecretYAML(s.in("cert")))
		s.awaitCertificate(ca, "a", s.port)
	}

	// A change that no watch saw is found too.
	s.front.set(on("/secrets?watch", fail(410)))
	s.front.cut()
	ca := h.NewCA(s)
	s.Apply(ca.Issue("a.example").SecretYAML(s.in("cert")))
	s.awaitCertificate(ca, "a", s.port)
	s.front.set(nil)

	s.Kubectl("delete", "--namespace", s.ns, "secret/cert")
	s.awaitCondition("gateway/edge", ".listeners[0]", "ResolvedRefs", "False InvalidCertificateRef")
	var received int64
	for _, c := range s.front.seen("/secrets") {
		received += c.bytes.Load()
	}
	if received == 0 || received >= size {
		s.Errorf("received %d bytes of Secrets, where an unrelated one has %d", received, size)
	}
}

func refusedSecretShowsInStatusUntilItIsGranted(s *scene) {
	kubectl := func(args string) string { return s.Kubectl(strings.Fields(args + " --namespace " + s.ns)...) }
	s.grantAsTheChartDoes("terminate_tls: false, watch_namespaces: [" + s.ns + "]")
	ca := h.NewCA(s)
	s.Apply(ca.Issue("a.example").SecretYAML(s.in("cert")) + h.GatewayYAML(s.in("edge"), httpsListener("a", s.port, "cert")))
	h.StartAgent(s, "-c", s.config(), "--kubeconfig", s.front.kubeconfig(s.accountToken()))
	s.awaitListenerMessage("forbidden")

	// With leave to get this one Secret and to watch none, the agent polls.
	kubectl("create role cert --verb get --resource secrets --resource-name cert")
	kubectl("create rolebinding cert --role cert --serviceaccount cuttle-system:cuttle")
	s.awaitCertificate(ca, "a", s.port)
	ca = h.NewCA(s)
	s.Apply(ca.Issue("a.example").SecretYAML(s.in("cert")))
	s.awaitCertificate(ca, "a", s.port)
}

func unreadableSecretDoesNotHoldUpTheRest(s *scene) {
	ca, secure := h.NewCA(s), h.NewPort()
	s.Apply(ca.Issue("a.example").SecretYAML(s.in("cert")) + s.service("blue") + s.route("app") +
		h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port), httpsListener("a", secure, "cert")))
	s.front.set(on("/secrets/cert", fail(500)))
	s.startAgent()
	s.awaitServed("app")
	s.awaitListenerMessage("answered 500")
	s.front.set(nil)
	s.awaitCertificate(ca, "a", secure)

	// Once it has been read, no fault takes it away.
	for _, code := range []int{500, 403} {
		s.front.set(on("/secrets/cert", fail(code)))
		reads := len(s.front.seen("/secrets/cert"))
		s.Kubectl("label", "--namespace", s.ns, "secret/cert", fmt.Sprint("code-", code, "=yes"))
		s.front.await(reads+2, "/secrets/cert")
		h.Must(s, s.handshake(ca, "a", secure))
	}
}

func badSecretFailsOnlyItsListener(s *scene) {
	ca := h.NewCA(s)
	mismatched := *ca.Issue("bad.example")
	mismatched.KeyPEM = ca.Issue("bad.example").KeyPEM
	s.Apply(ca.Issue("good.example", "partly.example").SecretYAML(s.in("good")) + mismatched.SecretYAML(s.in("bad")) +
		h.GatewayYAML(s.in("edge"), httpsListener("good", s.port, "good"), httpsListener("bad", s.port, "bad"),
			httpsListener("partly", s.port, "missing", "good")))
	s.startAgent()

	// Readiness waits for the Secrets, so these need no second try.
	h.Must(s, s.handshake(ca, "good", s.port))
	h.Must(s, s.handshake(ca, "partly", s.port))
	if s.handshake(ca, "bad", s.port) == nil {
		s.Error("the listener with the bad Secret answers")
	}
	s.awaitField("gateway/edge", "{.status.listeners[*].conditions[?(@.type=='ResolvedRefs')].reason}",
		"ResolvedRefs InvalidCertificateRef InvalidCertificateRef")
}

func grantIsNeededAndRevokedAtOnce(s *scene) {
	other, ca, secure := s.newNamespace(), h.NewCA(s), h.NewPort()
	s.Apply(h.ServiceYAML(other+"/blue", h.NewBackend(s, "blue").Addr) + ca.Issue("a.example").SecretYAML(other+"/cert") +
		h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port), httpsListener("a", secure, other+"/cert")) +
		h.HTTPRouteYAML(s.in("app"), "edge", "/app", "blue, namespace: "+other))
	s.startAgent(fmt.Sprintf("watch_namespaces: [%s, %s]", s.ns, other))
	awaitRefused := func() {
		s.Helper()
		h.Await(s, h.HasStatus(500), s.url+"/app")
		h.Eventually(s, func() error { return check(s.handshake(ca, "a", secure) != nil, "the certificate is served") })
		s.awaitCondition("httproute/app", ".parents[0]", "ResolvedRefs", "False RefNotPermitted")
		s.awaitCondition("gateway/edge", ".listeners[1]", "ResolvedRefs", "False RefNotPermitted")
	}
	awaitRefused()
	h.Equal(s, "requests for Secrets", len(s.front.seen("/secrets")), 0)

	grant := h.ObjectYAML("ReferenceGrant", other+"/grant", fmt.Sprintf(`to: [{group: "", kind: Service}, {group: "", kind: Secret}],
		from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: %s},
		       {group: gateway.networking.k8s.io, kind: Gateway, namespace: %[1]s}]`, s.ns))
	s.Apply(grant)
	s.awaitServed("app")
	s.awaitCertificate(ca, "a", secure)
	s.Delete(grant)
	awaitRefused()
}

func grantIsWatchedAtV1beta1WhereV1LacksIt(s *scene) {
	s.front.set(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/apis/gateway.networking.k8s.io/v1" {
			return false
		}
		fmt.Fprint(w, `{"kind": "APIResourceList", "resources": [{"name": "gatewayclasses"}, {"name": "gateways"}, {"name": "httproutes"}]}`)
		return true
	})
	other := s.newNamespace()
	s.Apply(h.ServiceYAML(other+"/blue", h.NewBackend(s, "blue").Addr) + h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) +
		h.HTTPRouteYAML(s.in("app"), "edge", "/app", "blue, namespace: "+other))
	s.startAgent(fmt.Sprintf("watch_namespaces: [%s, %s]", s.ns, other))
	h.Await(s, h.HasStatus(500), s.url+"/app")
	s.front.await(1, "/v1beta1/namespaces/"+other+"/referencegrants?watch")

	s.Apply(h.ObjectYAML("ReferenceGrant", other+"/grant",
		`to: [{group: "", kind: Service}], from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: `+s.ns+`}]`))
	s.awaitServed("app")
	h.Equal(s, "requests for grants at v1", len(s.front.seen("/gateway.networking.k8s.io/v1/", "/referencegrants")), 0)
}
