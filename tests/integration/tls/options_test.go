package tls

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func offering(config *tls.Config, protocols ...string) *tls.Config {
	config.NextProtos = protocols
	return config
}

func withSuites(config *tls.Config, suites ...uint16) *tls.Config {
	config.CipherSuites = suites
	return upTo(tls.VersionTLS12, config)
}

func TestListenerChoosesItsHTTPVersions(t *testing.T) {
	for option, want := range map[string]map[string]string{
		"h2":           {"http/1.1 h2": "h2", "http/1.1": "refused", "http/1.0": "refused", "": ""},
		"http/1.1":     {"h2 http/1.1": "http/1.1", "h2": "refused", "http/1.0": "http/1.0"},
		"http/1.1, h2": {"h2 http/1.1": "http/1.1", "h2": "h2"},
	} {
		t.Run(option, func(t *testing.T) {
			s := newSite(t, "", fmt.Sprintf("options: {cuttle.dev/alpn-protocols: %q}", option))
			s.start(h.ServiceYAML("web", h.NewBackend(t, "web").Addr))
			for offered, chosen := range want {
				conn, err := h.Dial(t, h.Local(s.port)).TryTLS(offering(s.ca.ClientConfig("a.test"), strings.Fields(offered)...))
				if chosen == "refused" {
					h.Contains(t, "the error for "+offered, fmt.Sprint(err), "no application protocol")
					continue
				}
				h.Must(t, err)
				h.Equal(t, "the choice of "+offered, conn.State().NegotiatedProtocol, chosen)
				if chosen == "h2" {
					h.NewClient(t, h.ClientOptions{Version: h.HTTP2, TLS: s.ca.ClientConfig("a.test"), Addr: h.Local(s.port)}).Get("https://a.test").Want(200)
				} else {
					conn.Get("/", "Host: a.test").Want(200)
				}
			}
		})
	}
}

func TestTerminatingListenerHasItsOwnProtocol(t *testing.T) {
	t.Parallel()
	ca, backend, port := h.NewCA(t), h.Listen(t), h.NewPort()
	h.ServeManifests(t, ca.Issue("db.test").SecretYAML("db")+h.ServiceYAML("db", backend.Addr)+
		h.GatewayYAML("edge", fmt.Sprintf(`{name: db, protocol: TLS, port: %d,
			tls: {mode: Terminate, certificateRefs: [{name: db}], options: {cuttle.dev/alpn-protocols: postgresql}}}`, port))+
		h.ObjectYAML("TLSRoute", "db", "parentRefs: [{name: edge}], hostnames: [db.test], rules: [{backendRefs: [{name: db, port: 80}]}]"))
	client := h.Dial(t, h.Local(port)).TLS(offering(ca.ClientConfig("db.test"), "h2", "postgresql"))
	h.Equal(t, "the protocol", client.State().NegotiatedProtocol, "postgresql")
	client.Send("hello")
	backend.Accept().Expect("hello")

	_, err := h.Dial(t, h.Local(port)).TryTLS(offering(ca.ClientConfig("db.test"), "h2"))
	h.Contains(t, "the error", fmt.Sprint(err), "no application protocol")
}

func TestListenerChoosesItsCipherSuites(t *testing.T) {
	s := newSite(t, "", `options: {cuttle.dev/cipher-suites: "ECDHE-RSA-AES256-GCM-SHA384:ECDHE-RSA-AES128-SHA, AES128-GCM-SHA256"}`)
	rsa := s.ca.IssueWith(h.CertOptions{Names: []string{"a.test"}, RSA: true})
	s.base = strings.Replace(s.base, "certificateRefs: [{name: edge}", "certificateRefs: [{name: edge}, {name: rsa}", 1)
	s.start(rsa.SecretYAML("rsa") + h.ServiceYAML("web", h.NewBackend(t, "web").Addr))
	unlisted := []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256}
	listed := []uint16{tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_128_GCM_SHA256}
	for i, want := range listed {
		conn := h.Dial(t, h.Local(s.port)).TLS(withSuites(s.ca.ClientConfig("a.test"), append(unlisted, listed[i:]...)...))
		h.Equal(t, "the suite", tls.CipherSuiteName(conn.State().CipherSuite), tls.CipherSuiteName(want))
		conn.Get("/", "Host: a.test").Want(200)
	}
	_, err := h.Dial(t, h.Local(s.port)).TryTLS(withSuites(s.ca.ClientConfig("a.test"), unlisted...))
	h.Contains(t, "the error", fmt.Sprint(err), "handshake failure")

	modern := h.Dial(t, h.Local(s.port)).TLS(s.ca.ClientConfig("a.test")).State()
	h.Equal(t, "TLS 1.3's key", modern.PeerCertificates[0].PublicKeyAlgorithm.String(), "ECDSA")
}

func TestSessionDoesNotResumeWithASuiteThatWasTakenOffTheList(t *testing.T) {
	e := newEdge(t)
	cert := e.ca.Issue("a.test")
	config := withSuites(e.ca.ClientConfig("a.test"), tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA)
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	e.Apply(e.listener("a.test", `cipher_suites: "ECDHE-ECDSA-AES128-SHA"`, cert)...)
	h.Must(t, e.try(config))
	e.Apply(e.listener("a.test", "", cert)...)
	e.refuses("CBC by default", config)
}

func TestBadOptionRefusesItsListener(t *testing.T) {
	for option, why := range map[string]string{
		`cuttle.dev/alpn-protocols: "h2,h3"`:                 "protocol 2 is neither h2 nor http/1.1",
		`cuttle.dev/alpn-protocols: ""`:                      "protocol 1 is neither h2 nor http/1.1",
		`cuttle.dev/cipher-suites: "AES128-SHA:HIGH:!aNULL"`: "cipher suite 2 is none of ECDHE-ECDSA-AES128-GCM-SHA256, ",
		`cuttle.dev/cipher-suites: TLS_AES_128_GCM_SHA256`:   "cipher suite 1 is none of",
		`cuttle.dev/ciphers: AES128-SHA`:                     "the options are cuttle.dev/min-tls-version, ",
	} {
		t.Run(option, func(t *testing.T) {
			s := newSite(t, "", "options: {"+option+"}")
			agent := s.start(h.ServiceYAML("web", h.NewBackend(t, "web").Addr))
			status := h.Try(t, "", h.AgentBinary(), "status", "--inspect", agent.Inspect)
			h.Contains(t, "the status", strings.Join(strings.Fields(status.Stdout), " "), "UnsupportedValue", "spec.listeners[0].tls.options", why)
			h.Must(t, noHandshake(s.get(s.ca)))
		})
	}
}
