package ingress

import (
	"crypto/tls"
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

const selfSignedName = "Cuttle Default Certificate"

// shakeHands verifies no certificate. An empty name sends no SNI.
func (s *site) shakeHands(name string, config *tls.Config) (*h.Conn, error) {
	config.ServerName, config.InsecureSkipVerify = name, true
	return h.Dial(s.t, s.HTTPS).TryTLS(config)
}

func (s *site) connectTo(name string) *h.Conn {
	s.t.Helper()
	conn, err := s.shakeHands(name, &tls.Config{})
	h.Must(s.t, err)
	return conn
}

func (s *site) certificateFor(name string) string {
	s.t.Helper()
	return s.connectTo(name).State().PeerCertificates[0].Subject.CommonName
}

// suiteFor names what TLS 1.2 settles on, or is "refused".
func (s *site) suiteFor(name string, offered ...uint16) string {
	conn, err := s.shakeHands(name, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: offered})
	if err != nil {
		return "refused"
	}
	return tls.CipherSuiteName(conn.State().CipherSuite)
}

func rootIngress(host string, options annotations) h.Ingress {
	return h.Ingress{Name: host, Host: host + ".test", Paths: []string{"/ app"}, Annotations: options}
}

func TestAHostGetsItsOwnCertificateOrElseTheDefault(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	withSecret := func(host, secret string) string {
		ingress := rootIngress(host, nil)
		ingress.Secret = secret
		return ingress.YAML()
	}
	yaml := echoServices(t, "app") + ca.Issue("listed.test").SecretYAML("listed") +
		ca.Issue("*.cover.test").SecretYAML("wild") + ca.Issue("fallback.test").SecretYAML("infra/fallback") +
		withSecret("listed", "listed") + withSecret("mismatched", "listed") + withSecret("missing", "nothing") +
		rootIngress("plain", nil).YAML() +
		h.Ingress{Name: "covered", Host: "a.cover.test", Paths: []string{"/ app"}, Spec: "tls: [{hosts: [other.test], secretName: wild}]"}.YAML() +
		h.Ingress{Name: "deep", Host: "a.b.cover.test", Paths: []string{"/ app"}, Spec: "tls: [{secretName: wild}]"}.YAML()

	for config, fallback := range map[string]string{"": selfSignedName, "default_certificate: infra/fallback": "fallback.test"} {
		s := serve(t, yaml, config)
		h.Equal(t, "listed", s.certificateFor("listed.test"), "listed.test")
		h.Equal(t, "covered", s.certificateFor("a.cover.test"), "*.cover.test")
		for _, name := range []string{"mismatched.test", "missing.test", "plain.test", "a.b.cover.test", "unknown.test", ""} {
			h.Equal(t, "the certificate for "+name, s.certificateFor(name), fallback)
		}
		h.Equal(t, "the default certificate of two hosts",
			s.connectTo("plain.test").State().PeerCertificates[0].Raw, s.connectTo("").State().PeerCertificates[0].Raw)
		s.wantAnswers(map[string]string{"https://missing.test/": "app", "https://plain.test/": "app", "https://unknown.test/": "404"})
		s.AwaitOutput("is not for mismatched.test")
	}
}

func TestAWildcardStandsForOneLabel(t *testing.T) {
	t.Parallel()
	s := serve(t, echoServices(t, "exact", "wild", "rest")+h.NewCA(t).Issue("*.shop.test").SecretYAML("wild")+
		h.Ingress{Name: "exact", Host: "www.shop.test", Paths: []string{"/only exact"}}.YAML()+
		h.Ingress{Name: "wild", Host: "*.shop.test", Paths: []string{"/ wild"}, Secret: "wild"}.YAML()+
		h.Ingress{Name: "rest", Paths: []string{"/ rest"}}.YAML())
	s.wantAnswers(map[string]string{
		"https://www.shop.test/only": "exact", "https://www.shop.test/": "404", "https://a.shop.test/": "wild",
		"https://a.b.shop.test/": "rest", "http://a.b.shop.test/": "rest", "http://shop.test/": "rest",
	})
	h.Equal(t, "certificates", []string{s.certificateFor("a.shop.test"), s.certificateFor("a.b.shop.test")},
		[]string{"*.shop.test", selfSignedName})
}

func TestIngressHostsShareConnectionsButNotWithAGateway(t *testing.T) {
	t.Parallel()
	yaml := echoServices(t, "app") + rootIngress("a", nil).YAML() + rootIngress("b", nil).YAML()
	s := serve(t, yaml)
	h.WriteFile(t, s.Dir, "all.yaml", yaml+h.NewCA(t).Issue("gateway.test").SecretYAML("cert")+h.HTTPRouteYAML("web", "edge", "/", "app")+
		h.GatewayYAML("edge", fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, hostname: gateway.test, tls: {certificateRefs: [{name: cert}]}}", h.PortOf(s.HTTPS))))
	h.Eventually(t, func() error { return h.ServedBy("app")(s.get("https://gateway.test/"), nil) })
	for _, c := range [][3]string{
		{"a.test", "b.test", "app"}, {"", "b.test", "app"}, {"unknown.test", "a.test", "app"}, {"a.test", "unknown.test", "404"},
		{"a.test", "gateway.test", "421"}, {"", "gateway.test", "421"}, {"gateway.test", "a.test", "421"},
	} {
		h.Equal(t, c[1]+" after a handshake for "+c[0], answerOf(s.connectTo(c[0]).Get("/", "Host: "+c[1])), c[2])
	}
}

func TestNoSharedConnectionLeadsToOrFromAHostWithClientCertificates(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	s := serve(t, echoServices(t, "app")+rootIngress("open", nil).YAML()+
		fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {namespace: default, name: ca}\nstringData: {ca.crt: %q}\n", ca.PEM)+
		rootIngress("closed", annotations{"auth-tls-secret": "default/ca"}).YAML())
	for _, name := range []string{"open.test", ""} {
		s.connectTo(name).Get("/", "Host: closed.test").Want(421)
	}
	conn, err := s.shakeHands("closed.test", &tls.Config{Certificates: []tls.Certificate{ca.Issue("ann").KeyPair()}})
	h.Must(t, err)
	conn.Get("/", "Host: closed.test").Want(200)
	conn.Get("/", "Host: open.test").Want(421)
}

func TestCipherListsAndTheirOrder(t *testing.T) {
	t.Parallel()
	const (
		aes128 = tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256
		aes256 = tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
		cbc    = tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA
		rsa    = tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
		// Go's client ranks it below any AEAD.
		weakFirst = "ECDHE-ECDSA-AES128-SHA:ECDHE-ECDSA-AES256-GCM-SHA384"
	)
	s := serve(t, echoServices(t, "app")+controllerConfigMap(map[string]string{"ssl-ciphers": "ECDHE+AES256"})+
		rootIngress("default", nil).YAML()+
		rootIngress("server", annotations{"ssl-ciphers": weakFirst}).YAML()+
		rootIngress("client", annotations{"ssl-ciphers": weakFirst, "ssl-prefer-server-ciphers": "false"}).YAML()+
		rootIngress("syntax", annotations{"ssl-ciphers": "ALL:!aNULL:!EXPORT56:RC4+RSA:+HIGH:!AES256:!CBC:DHE-RSA-AES128-GCM-SHA256:@SECLEVEL=1"}).YAML()+
		rootIngress("rsa", annotations{"ssl-ciphers": "ECDHE-RSA-AES128-GCM-SHA256"}).YAML()+
		rootIngress("none", annotations{"ssl-ciphers": "RC4-MD5"}).YAML(), withConfigMap)
	name := tls.CipherSuiteName
	for _, c := range []struct {
		host    string
		offered []uint16
		want    string
	}{
		{"default", []uint16{aes128, aes256}, name(aes256)}, {"default", []uint16{aes128}, "refused"},
		{"server", []uint16{aes256, cbc}, name(cbc)}, {"client", []uint16{aes256, cbc}, name(aes256)},
		{"syntax", []uint16{aes128}, name(aes128)}, {"syntax", []uint16{aes256, cbc}, "refused"},
		{"rsa", []uint16{aes128, rsa}, name(rsa)},
		{"none", []uint16{aes128, aes256}, name(aes256)},
	} {
		h.Equal(t, fmt.Sprint(c.host, c.offered), s.suiteFor(c.host+".test", c.offered...), c.want)
	}
	s.AwaitOutput("Cuttle lacks RC4+RSA, DHE-RSA-AES128-GCM-SHA256,")
	s.AwaitOutput("it selects none of")
}

func TestTheConfigMapChoosesVersionsAndProtocolsAndRefusesUnknownNames(t *testing.T) {
	t.Parallel()
	start := func(keys map[string]string) *site {
		return serve(t, echoServices(t, "app")+rootIngress("a", nil).YAML()+controllerConfigMap(keys), withConfigMap)
	}
	settled := func(s *site, name string) string {
		conn, err := s.shakeHands(name, &tls.Config{NextProtos: []string{"h2", "http/1.1"}})
		if err != nil {
			return err.Error()
		}
		return tls.VersionName(conn.State().Version) + " " + conn.State().NegotiatedProtocol
	}
	s := start(map[string]string{"ssl-protocols": "TLSv1.1 TLSv1.2", "use-http2": "false"})
	h.Equal(t, "without TLS 1.3 and HTTP/2", settled(s, "a.test"), "TLS 1.2 http/1.1")

	s = start(map[string]string{"ssl-protocols": "TLSv1.3", "ssl-reject-handshake": "true"})
	h.Equal(t, "with TLS 1.3", settled(s, "a.test"), "TLS 1.3 h2")
	h.Equal(t, "a client of TLS 1.2", s.suiteFor("a.test"), "refused")
	for _, name := range []string{"unknown.test", ""} {
		h.Contains(t, "a handshake for "+name, settled(s, name), "unrecognized name")
	}
	s.get("http://unknown.test/healthz").Want(200)
}

func TestPassthroughLeavesTLSToTheBackend(t *testing.T) {
	t.Parallel()
	backend := h.NewBackendWith(t, "vault", h.BackendOptions{TLS: h.NewCA(t).Issue("backend").ServerConfig()})
	on := annotations{"ssl-passthrough": "true"}
	yaml := echoServices(t, "app") + h.ServiceYAML("vault", backend.Addr) + rootIngress("plain", nil).YAML() +
		h.Ingress{Name: "vault", Host: "vault.test", Paths: []string{"/ vault", "/ui app"},
			Annotations: annotations{"ssl-passthrough": "true", "denylist-source-range": "192.0.2.0/24", "server-alias": "alias.test"}}.YAML() +
		h.Ingress{Name: "rootless", Host: "rootless.test", Paths: []string{"/a app"}, Annotations: on}.YAML()

	s := serve(t, yaml, "ssl_passthrough: true")
	h.Equal(t, "certificates", []string{s.certificateFor("vault.test"), s.certificateFor("alias.test"), s.certificateFor("rootless.test")},
		[]string{"backend", selfSignedName, selfSignedName})
	s.wantAnswers(map[string]string{"https://vault.test/ui": "vault", "http://vault.test/ui": "app", "https://rootless.test/a": "app"})
	for _, name := range []string{"plain.test", ""} {
		s.connectTo(name).Get("/ui", "Host: vault.test").Want(421)
	}
	s.AwaitOutput("denylist-source-range]: TLS to vault.test is passed through")
	s.AwaitOutput("the host rootless.test has no path")

	s = serve(t, yaml)
	h.Equal(t, "the certificate with passthrough off", s.certificateFor("vault.test"), selfSignedName)
	s.AwaitOutput("turn on kubernetes.ingress.ssl_passthrough")
}
