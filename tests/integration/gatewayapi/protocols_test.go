package gatewayapi

import (
	"crypto/tls"
	"errors"
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// httpsListener returns a listener that serves the Secret "cert".
func httpsListener(name string, port int, fields string) string {
	return fmt.Sprintf("{%s name: %s, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}}", fields, name, port)
}

func to(service string) string { return "backendRefs: [{name: " + service + ", port: 80}]" }

func TestHTTPSListenerFollowsItsSecretUnderLoad(t *testing.T) {
	t.Parallel()
	ca, port := h.NewCA(t), h.NewPort()
	dir := t.TempDir()
	h.WriteFile(t, dir, "secret.yaml", ca.Issue("a.test").SecretYAML("cert"))
	h.WriteFile(t, dir, "rest.yaml", h.GatewayYAML("edge", httpsListener("https", port, "hostname: a.test,"))+
		h.ServiceYAML("echo", h.NewBackend(t, "echo").Addr)+routeYAML("HTTPRoute", "", toEcho))
	h.StartPair(t, "--manifests", dir)

	config := ca.ClientConfig("a.test")
	open := h.Dial(t, h.Local(port)).TLS(config)
	load := h.StartHTTPLoad(t, "POST", "https://a.test", h.ClientOptions{TLS: config, Addr: h.Local(port)})
	for range 3 {
		next := ca.Issue("a.test")
		h.WriteFile(t, dir, "secret.yaml", next.SecretYAML("cert"))
		h.Eventually(t, func() error {
			if !h.Dial(t, h.Local(port)).TLS(config).State().PeerCertificates[0].Equal(next.X509) {
				return errors.New("the old certificate is served")
			}
			return nil
		})
		open.Get("/", "Host: a.test").Want(200)
	}
	load.Stop()
}

func TestGatewayDemandsClientCertificatesOnOnePort(t *testing.T) {
	t.Parallel()
	ca, clients, strict, lax := h.NewCA(t), h.NewCA(t), h.NewPort(), h.NewPort()
	const refs = `caCertificateRefs: [{group: "", kind: ConfigMap, name: clients}]`
	h.ServeManifests(t, ca.Issue("127.0.0.1").SecretYAML("cert")+clients.ConfigMapYAML("clients")+
		h.ServiceYAML("echo", h.NewBackend(t, "echo").Addr)+routeYAML("HTTPRoute", "", toEcho)+
		h.ObjectYAML("Gateway", "edge", fmt.Sprintf(`gatewayClassName: octopus, listeners: [%s, %s],
			tls: {frontend: {default: {validation: {%s}}, perPort: [{port: %d, tls: {validation: {mode: AllowInsecureFallback, %s}}}]}}`,
			httpsListener("strict", strict, ""), httpsListener("lax", lax, ""), refs, lax, refs)))
	served := func(port int, certificates ...tls.Certificate) bool {
		config := ca.ClientConfig("")
		config.Certificates = certificates
		return h.ServedBy("echo")(h.NewClient(t, h.ClientOptions{TLS: config}).Try("GET", "https://"+h.Local(port), "")) == nil
	}
	h.Equal(t, "served with a certificate", served(strict, clients.Issue("client").KeyPair()), true)
	h.Equal(t, "served without one", served(strict), false)
	h.Equal(t, "served without one on the other port", served(lax), true)
}

func TestBackendTLSPolicyAndTheGatewaysClientCertificate(t *testing.T) {
	t.Parallel()
	ca, port := h.NewCA(t), h.NewPort()
	config := ca.Issue("backend.test").ServerConfig()
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: config})
	service := func(name, hostname string) string {
		return h.ServiceYAML(name, backend.Addr) + h.ObjectYAML("BackendTLSPolicy", name, fmt.Sprintf(
			`targetRefs: [{group: "", kind: Service, name: %s}],
			validation: {hostname: %s, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}`, name, hostname))
	}
	h.ServeManifests(t, ca.ConfigMapYAML("ca")+ca.Issue("gateway").SecretYAML("own")+
		service("right", "backend.test")+service("wrong", "other.test")+
		routeYAML("HTTPRoute", "", to("right"), under("/wrong")+to("wrong"))+h.ObjectYAML("Gateway", "edge",
		"gatewayClassName: octopus, tls: {backend: {clientCertificateRef: {name: own}}}, listeners: ["+h.HTTPListener(port)+"]"))
	echo := h.Get(t, "http://"+h.Local(port)).Echo()
	h.Equal(t, "SNI and client", []string{echo.ServerName, echo.ClientName}, []string{"backend.test", "gateway"})
	h.Get(t, "http://"+h.Local(port)+"/wrong").Want(502)
}

func TestAppProtocolChoosesTheBackendsProtocol(t *testing.T) {
	t.Parallel()
	url := serveRules(t, h.ServiceYAMLWith("h2c", "TCP", "kubernetes.io/h2c", h.NewBackend(t, "h2c").Addr)+
		h.ServiceYAMLWith("ws", "TCP", "kubernetes.io/ws", h.Serve(t, "ws", h.ServeWebSocket).Addr),
		toEcho, under("/h2c")+to("h2c"), under("/ws")+to("ws"))
	h.Equal(t, "by default", h.Get(t, url).Echo().Proto, h.HTTP1)
	h.Equal(t, "with h2c", h.Get(t, url+"/h2c").Echo().Proto, h.HTTP2)
	h.DialWebSocket(t, url+"/ws", nil).PingPong("hello")
}

func TestGRPCRouteMatchesMethodsAndHeaders(t *testing.T) {
	t.Parallel()
	ca, plain, secure := h.NewCA(t), h.NewPort(), h.NewPort()
	const unary = "method: {service: grpc.testing.TestService, method: UnaryCall}"
	h.ServeManifests(t, ca.Issue("a.test").SecretYAML("cert")+h.GatewayYAML("edge", h.HTTPListener(plain), httpsListener("https", secure, ""))+
		h.ServiceYAML("stable", h.NewGRPCBackend(t, "stable").Addr)+h.ServiceYAML("canary", h.NewGRPCBackend(t, "canary").Addr)+
		routeYAML("GRPCRoute", "",
			"matches: [{"+unary+`}, {method: {type: RegularExpression, method: "Full.*"}}], `+to("stable"),
			"matches: [{"+unary+", headers: [{name: x-track, value: canary}]}], "+to("canary"),
			"matches: [{method: {method: EmptyCall}}], "+to("missing")))
	for _, client := range []pb.TestServiceClient{h.DialGRPC(t, h.Local(plain), nil), h.DialGRPC(t, h.Local(secure), ca.ClientConfig("a.test"))} {
		for _, track := range []string{"stable", "canary"} {
			response, err := client.UnaryCall(metadata.AppendToOutgoingContext(h.Context(t), "x-track", track), &pb.SimpleRequest{})
			h.Must(t, err)
			h.Equal(t, "server", response.ServerId, track)
		}
		stream, err := client.FullDuplexCall(h.Context(t))
		h.Must(t, err)
		h.PingPong(t, stream, "hello")

		_, err = client.EmptyCall(h.Context(t), &pb.Empty{})
		h.Equal(t, "with a missing Service", status.Code(err), codes.Unavailable)
		_, err = client.CacheableUnaryCall(h.Context(t), &pb.SimpleRequest{})
		h.Equal(t, "without a rule", status.Code(err), codes.Unimplemented)
	}
}

func TestTCPUDPAndTLSRoutes(t *testing.T) {
	t.Parallel()
	ca, port, tlsPort := h.NewCA(t), h.NewPort(), h.NewPort()
	stream, through := h.Listen(t), h.NewBackendWith(t, "through", h.BackendOptions{TLS: ca.Issue("through.test").ServerConfig()})
	tlsRoute := func(name, service string) string {
		return h.ObjectYAML("TLSRoute", name, fmt.Sprintf("parentRefs: [{name: edge, sectionName: %s}], hostnames: [%[1]s.test], rules: [{%s}]", name, to(service)))
	}
	h.ServeManifests(t, ca.Issue("ended.test").SecretYAML("cert")+h.GatewayYAML("edge",
		fmt.Sprintf("{name: tcp, protocol: TCP, port: %d}, {name: udp, protocol: UDP, port: %[1]d}", port),
		fmt.Sprintf("{name: through, protocol: TLS, port: %d, hostname: through.test, tls: {mode: Passthrough}}", tlsPort),
		fmt.Sprintf("{name: ended, protocol: TLS, port: %d, hostname: ended.test, tls: {mode: Terminate, certificateRefs: [{name: cert}]}}", tlsPort))+
		h.ServiceYAML("stream", stream.Addr)+h.ServiceYAML("through", through.Addr)+h.ServiceYAMLWith("datagrams", "UDP", "", h.NewUDPBackend(t))+
		routeYAML("TCPRoute", "tcp", to("stream"))+routeYAML("UDPRoute", "udp", to("datagrams"))+tlsRoute("through", "through")+tlsRoute("ended", "stream"))

	h.DialUDP(t, h.Local(port)).PingPong("datagram")
	h.Equal(t, "SNI at the backend", h.Dial(t, h.Local(tlsPort)).TLS(ca.ClientConfig("through.test")).Get("/").Echo().ServerName, "through.test")
	converse := func(client *h.Conn) {
		client.Send("ping")
		stream.Accept().Send("pong").Expect("ping")
		client.Expect("pong")
	}
	converse(h.Dial(t, h.Local(port)))
	converse(h.Dial(t, h.Local(tlsPort)).TLS(ca.ClientConfig("ended.test")))
}

func TestListenerSetAndReferenceGrantCarryAnotherNamespacesTraffic(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	url := "http://" + h.Local(port)
	_, dir := h.ServeManifests(t, h.ServiceYAML("store/echo", h.NewBackend(t, "echo").Addr)+
		h.ObjectYAML("Gateway", "edge", "gatewayClassName: octopus, allowedListeners: {namespaces: {from: All}}, listeners: ["+h.HTTPListener(h.NewPort())+"]")+
		h.ObjectYAML("ListenerSet", "team/own", "parentRef: {name: edge, namespace: default}, listeners: ["+h.HTTPListener(port)+"]")+
		h.ObjectYAML("HTTPRoute", "team/app", "parentRefs: [{kind: ListenerSet, name: own}], rules: [{backendRefs: [{namespace: store, name: echo, port: 80}]}]"))
	h.Get(t, url).Want(500)
	h.WriteFile(t, dir, "grant.yaml", h.ObjectYAML("ReferenceGrant", "store/team",
		`from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: team}], to: [{group: "", kind: Service}]`))
	h.Await(t, h.ServedBy("echo"), url)
	h.WriteFile(t, dir, "grant.yaml", "# revoked\n")
	h.Await(t, h.HasStatus(500), url)
}
