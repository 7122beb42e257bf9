// Tests TLS on either side of cuttle-proxy.
package tls

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// edge is a proxy with one port, and a backend for the HTTPS listeners that a test puts there.
type edge struct {
	*h.Proxy
	t       *testing.T
	ca      *h.Cert
	backend *h.Backend
	port    int
	addr    string
}

func newEdge(t *testing.T) *edge {
	t.Parallel()
	e := &edge{t: t, ca: h.NewCA(t), backend: h.NewBackend(t, "echo"), port: h.NewPort()}
	e.addr = h.Local(e.port)
	e.Proxy = h.StartProxy(t, h.Cluster("echo", ""), h.Endpoints("echo", e.backend.Addr))
	return e
}

// listener returns a listener named after its hostname, its route, and its secrets HOSTNAME-0, ...
func (e *edge) listener(hostname, tlsFields string, certs ...*h.Cert) []h.Resource {
	resources := []h.Resource{h.Forward("https:"+hostname, "echo")}
	for i, cert := range certs {
		name := fmt.Sprint(hostname, "-", i)
		tlsFields += fmt.Sprintf(" certificates: %q", name)
		resources = append(resources, cert.Secret(name))
	}
	return append(resources, h.Listener("https:"+hostname, e.port, "HTTPS", fmt.Sprintf("hostname: %q tls {%s}", hostname, tlsFields)))
}

func (e *edge) dial(config *tls.Config) *h.Conn {
	e.t.Helper()
	return h.Dial(e.t, e.addr).TLS(config)
}

// try returns the error of a handshake and a request: in TLS 1.3 a refusal comes after the former.
func (e *edge) try(config *tls.Config) error {
	client := h.NewClient(e.t, h.ClientOptions{TLS: config, Addr: e.addr, NoKeepAlive: true})
	response, err := client.Try("GET", "https://"+config.ServerName, "")
	if err == nil {
		response.Want(200)
	}
	return err
}

func (e *edge) refuses(what string, config *tls.Config) {
	e.t.Helper()
	if e.try(config) == nil {
		e.t.Errorf("served %s", what)
	}
}

func (e *edge) wantCert(config *tls.Config, want *h.Cert) {
	e.t.Helper()
	if got := e.dial(config).State().PeerCertificates[0]; !got.Equal(want.X509) {
		e.t.Errorf("for %q got the %v certificate of %v, want the %v one of %v", config.ServerName,
			got.PublicKeyAlgorithm, got.DNSNames, want.X509.PublicKeyAlgorithm, want.X509.DNSNames)
	}
}

func unverified(serverName string) *tls.Config {
	return &tls.Config{ServerName: serverName, InsecureSkipVerify: true}
}

func upTo(version uint16, config *tls.Config) *tls.Config {
	config.MinVersion, config.MaxVersion = tls.VersionTLS10, version
	return config
}

func showing(cert *h.Cert, config *tls.Config) *tls.Config {
	pair := cert.KeyPair()
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config
}

var versions = []uint16{tls.VersionTLS12, tls.VersionTLS13}

func TestVersionsAndALPN(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("a.test", "", e.ca.Issue("a.test"))...)
	e.Apply(e.listener("new.test", "min_version: VERSION_1_3", e.ca.Issue("new.test"))...)
	for _, version := range versions {
		for want, offered := range map[string][]string{"h2": {"http/1.1", "h2"}, "http/1.1": {"spdy/3", "http/1.1"}, "": nil} {
			config := upTo(version, e.ca.ClientConfig("a.test"))
			config.NextProtos = offered
			state := e.dial(config).State()
			h.Equal(t, "version", state.Version, version)
			h.Equal(t, "protocol", state.NegotiatedProtocol, want)
		}
	}
	e.refuses("TLS 1.1", upTo(tls.VersionTLS11, e.ca.ClientConfig("a.test")))
	e.refuses("TLS 1.2 below the minimum", upTo(tls.VersionTLS12, e.ca.ClientConfig("new.test")))
	h.Must(t, e.try(e.ca.ClientConfig("new.test")))
}

func TestHTTP2PrefaceWithoutALPNIsRefused(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("a.test", "", e.ca.Issue("a.test"))...)
	for _, offered := range [][]string{{"http/1.1"}, nil} {
		config := e.ca.ClientConfig("a.test")
		config.NextProtos = offered
		e.dial(config).Send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n").Expect("HTTP/1.1 505")
	}
}

func TestSNIChoosesTheListenerAndThenTheCertificate(t *testing.T) {
	e := newEdge(t)
	exact, wild, named := e.ca.Issue("a.shop.test"), e.ca.Issue("*.shop.test"), e.ca.Issue("b.shop.test")
	e.Apply(e.listener("a.shop.test", "", exact)...)
	e.Apply(e.listener("*.shop.test", "", wild, named)...)
	e.wantCert(unverified("a.shop.test"), exact)
	e.wantCert(unverified("A.Shop.Test"), exact)
	e.wantCert(unverified("b.shop.test"), named)
	e.wantCert(unverified("c.shop.test"), wild)
	e.refuses("a name of no listener", unverified("other.test"))

	fallback := e.ca.Issue("fallback.test")
	e.Apply(e.listener("", "", fallback)...)
	e.wantCert(unverified("other.test"), fallback)
	e.wantCert(unverified(""), fallback)
}

func TestRSAServesBesideECDSA(t *testing.T) {
	e := newEdge(t)
	rsa, ecdsa := e.ca.IssueWith(h.CertOptions{Names: []string{"a.test"}, RSA: true}), e.ca.Issue("a.test")
	e.Apply(e.listener("a.test", "", rsa, ecdsa)...)
	for suite, want := range map[uint16]*h.Cert{
		tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256:   rsa,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256: ecdsa,
	} {
		config := upTo(tls.VersionTLS12, e.ca.ClientConfig("a.test"))
		config.CipherSuites = []uint16{suite}
		e.wantCert(config, want)
	}
	e.wantCert(e.ca.ClientConfig("a.test"), ecdsa)
	result := h.Try(t, "", "openssl", "s_client", "-connect", e.addr, "-servername", "a.test", "-tls1_3", "-sigalgs", "rsa_pss_rsae_sha256")
	h.Contains(t, "what a TLS 1.3 client without ECDSA got", result.Stdout, rsa.PEM)
}

func TestOpenSSLClientVerifiesRequestsAndResumes(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("a.test", "", e.ca.Issue("a.test"))...)
	caFile, _ := e.ca.Files()
	for flag, version := range map[string]string{"-tls1_2": "TLSv1.2", "-tls1_3": "TLSv1.3"} {
		session := filepath.Join(t.TempDir(), "session")
		for _, step := range [][2]string{{"-sess_out", "New, "}, {"-sess_in", "Reused, "}} {
			result := h.Try(t, h.Head("GET / HTTP/1.1", "Host: a.test", "Connection: close"), "openssl", "s_client",
				"-connect", e.addr, "-servername", "a.test", "-CAfile", caFile, "-verify_return_error", "-ign_eof", "-tlsextdebug", flag, step[0], session)
			h.Contains(t, "the output", result.Stdout, step[1]+version, "HTTP/1.1 200")
			if step[0] == "-sess_out" {
				h.Contains(t, "the extensions", result.Stdout, `TLS server extension "server name"`)
			}
			h.Equal(t, "exit code, which needs close_notify, with "+result.Stderr, result.Code, 0)
		}
	}
}

func TestSessionsResumeAcrossWorkersAndSwaps(t *testing.T) {
	e := newEdge(t)
	listener := e.listener("a.test", "", e.ca.Issue("a.test"))
	e.Apply(listener...)
	for _, version := range versions {
		config := upTo(version, e.ca.ClientConfig("a.test"))
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		for i := range 16 {
			conn := e.dial(config)
			conn.Get("/", "Host: a.test").Want(200)
			h.Equal(t, fmt.Sprint("connection ", i, " resumed"), conn.State().DidResume, i > 0)
			e.Apply(append(listener, e.listener("b.test", "", e.ca.Issue("b.test"))...)...)
		}
	}
}

func TestCertificatesRotateUnderLoadWithoutAFailedRequest(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("a.test", "", e.ca.Issue("a.test"))...)
	config := e.ca.ClientConfig("a.test")
	open := e.dial(config)
	load := h.StartHTTPLoad(t, "POST", "https://a.test", h.ClientOptions{TLS: config, Addr: e.addr})
	for range 30 {
		next := e.ca.Issue("a.test")
		e.Apply(next.Secret("a.test-0"))
		e.wantCert(config, next)
		open.Get("/", "Host: a.test").Want(200)
		load.Await(6)
	}
	load.Stop()
}

func TestChainIsServedAsGivenEvenWithAnExpiredLeaf(t *testing.T) {
	e := newEdge(t)
	intermediate := e.ca.IssueWith(h.CertOptions{Names: []string{"intermediate"}, CA: true})
	expired := intermediate.IssueWith(h.CertOptions{Names: []string{"old.test"}, Expired: true})
	e.Apply(append(e.listener("old.test", "", expired), e.listener("a.test", "", intermediate.Issue("a.test"))...)...)
	h.Equal(t, "the chain", e.dial(unverified("old.test")).State().PeerCertificates, []*x509.Certificate{expired.X509, intermediate.X509})
	h.Must(t, e.try(e.ca.ClientConfig("a.test")))
}

func TestExpiryIsAWarningAndAMetric(t *testing.T) {
	const metric = "cuttle_tls_certificate_expiry_timestamp_seconds"
	e := newEdge(t)
	expired, renewed := e.ca.IssueWith(h.CertOptions{Names: []string{"a.test"}, Expired: true}), e.ca.Issue("a.test")
	e.Apply(e.listener("a.test", "", expired)...)
	e.AwaitOutput("the certificate of secret a.test-0 has expired")
	e.AwaitMetric(float64(expired.X509.NotAfter.Unix()), metric, `secret="a.test-0"`)

	e.Apply(renewed.Secret("a.test-0"))
	e.AwaitMetric(float64(renewed.X509.NotAfter.Unix()), metric, `secret="a.test-0"`)
}

func TestKeyThatDoesNotFitFailsOnlyItsOwnListener(t *testing.T) {
	e := newEdge(t)
	mismatched := e.ca.Issue("bad.test", "mixed.test")
	mismatched.KeyPEM = e.ca.Issue("other").KeyPEM
	e.Apply(e.listener("", "", e.ca.Issue("good.test"))...)
	ack := e.Offer(append(e.listener("bad.test", "", mismatched), e.listener("mixed.test", "", mismatched, e.ca.Issue("mixed.test"))...)...)
	h.Contains(t, "the failures", fmt.Sprint(ack.Failures), "bad.test")
	e.refuses("a listener without a usable certificate", unverified("bad.test"))
	h.Must(t, e.try(e.ca.ClientConfig("mixed.test")))
	h.Must(t, e.try(e.ca.ClientConfig("good.test")))
}

func TestClientCertificateIsRequiredOrOptional(t *testing.T) {
	e := newEdge(t)
	clients := h.NewCA(t)
	expiredCA := clients.IssueWith(h.CertOptions{Names: []string{"expired"}, CA: true, Expired: true})
	e.Apply(h.Secret("clients", expiredCA.PEM+clients.PEM, ""))
	e.Apply(e.listener("required.test", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "clients"`, e.ca.Issue("required.test"))...)
	e.Apply(e.listener("optional.test", `client_auth: CLIENT_AUTH_OPTIONAL client_cas: "clients"`, e.ca.Issue("optional.test"))...)
	good, foreign := clients.Issue("client"), e.ca.Issue("client")
	expired := clients.IssueWith(h.CertOptions{Names: []string{"client"}, Expired: true})
	for _, version := range versions {
		to := func(name string) *tls.Config { return upTo(version, e.ca.ClientConfig(name)) }
		h.Must(t, e.try(showing(good, to("required.test"))))
		e.refuses("no certificate", to("required.test"))
		e.refuses("another CA's certificate", showing(foreign, to("required.test")))
		e.refuses("an expired certificate", showing(expired, to("required.test")))
		h.Must(t, e.try(to("optional.test")))
		h.Must(t, e.try(showing(foreign, to("optional.test"))))
	}
	e.Offer(h.Secret("clients", "", "").Removed())
	e.refuses("a client while the CAs are missing", showing(good, e.ca.ClientConfig("required.test")))
}

// anyName offers its one session to every server name.
type anyName struct{ tls.ClientSessionCache }

func (c anyName) Get(string) (*tls.ClientSessionState, bool) { return c.ClientSessionCache.Get("") }
func (c anyName) Put(_ string, session *tls.ClientSessionState) {
	c.ClientSessionCache.Put("", session)
}

func TestClientAuthenticationHoldsForOtherHostsAndOldSessions(t *testing.T) {
	e := newEdge(t)
	cert, clients := e.ca.Issue("*.test"), h.NewCA(t)
	e.Apply(e.listener("open.test", "", cert)...)
	e.Apply(append(e.listener("closed.test", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "clients"`, cert), h.Secret("clients", clients.PEM, ""))...)
	e.dial(unverified("open.test")).Get("/", "Host: closed.test").Want(421)

	for _, version := range versions {
		config := upTo(version, unverified("open.test"))
		config.ClientSessionCache = anyName{tls.NewLRUClientSessionCache(1)}
		h.Must(t, e.try(config))
		config.ServerName = "closed.test"
		e.refuses("the session of another listener", config)

		e.Apply(h.Secret("clients", clients.PEM, ""))
		h.Must(t, e.try(showing(clients.Issue("client"), config)))
		e.Apply(h.Secret("clients", h.NewCA(t).PEM, ""))
		e.refuses("the session of a CA that is no longer trusted", config)
	}
}

func TestCoalescedRequestIsServedMisdirectedOrNotFound(t *testing.T) {
	e := newEdge(t)
	cert := e.ca.Issue("*.shop.test")
	e.Apply(append(e.listener("*.shop.test", "", cert), e.listener("own.shop.test", "", cert)...)...)
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		client := h.NewClient(t, h.ClientOptions{Version: version, TLS: e.ca.ClientConfig("a.shop.test"), Addr: e.addr})
		for host, want := range map[string]int{"a.shop.test": 200, "a.shop.test:8443": 200, "b.shop.test": 200,
			"own.shop.test": 421, "own.shop.test:8443": 421, "other.test": 404} {
			h.Equal(t, host, client.Get("https://a.shop.test", "Host: "+host).Status, want)
		}
	}
}

func TestSlowOrPlainClientIsDroppedWhileOthersAreServed(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), h.NewBackend(t, "echo")
	gateway := h.Site{Cert: ca.Issue("a.test"), Listener: "clients {head_timeout {seconds: 3}}"}.Start(t, backend.Addr)
	var bad []*h.Conn
	for _, start := range []string{"", "\x16\x03\x01\x02\x00\x01", "\x16\x03\x01\x00\x04\x01\x00\x00\x00", h.Head("GET / HTTP/1.1")} {
		bad = append(bad, h.Dial(t, gateway.Addr).Send(start))
	}
	h.Dial(t, gateway.Addr).TLS(ca.ClientConfig("a.test")).Get("/").Want(200)
	for _, conn := range bad {
		conn.Rest()
	}
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 1)
}

func TestTLSListenerTerminatesOrPassesThroughBesideHTTPS(t *testing.T) {
	e := newEdge(t)
	own := e.ca.Issue("*.through.test")
	through, plain := h.NewBackendWith(t, "through", h.BackendOptions{TLS: own.ServerConfig()}), h.Listen(t)
	e.Apply(append(e.listener("web.test", "", e.ca.Issue("web.test")),
		h.Listener("through", e.port, "TLS", `hostname: "*.through.test"`), h.Cluster("through", ""), h.Endpoints("through", through.Addr),
		h.Route("through", `attachments {listener: "through" hostnames: "a.through.test"} rules {`+h.To("through")+"}"),
		h.Listener("plain", e.port, "TLS", `hostname: "plain.test" tls {certificates: "plain"}`), e.ca.Issue("plain.test").Secret("plain"),
		h.Forward("plain", "plain"), h.Cluster("plain", ""), h.Endpoints("plain", plain.Addr))...)
	h.Must(t, e.try(e.ca.ClientConfig("web.test")))

	e.wantCert(e.ca.ClientConfig("a.through.test"), own)
	e.refuses("a name without a route", unverified("b.through.test"))
	trickled := tls.Client(byteByByte{h.Dial(t, e.addr)}, e.ca.ClientConfig("a.through.test"))
	h.Equal(t, "SNI at the backend", h.NewConn(t, trickled).Get("/").Echo().ServerName, "a.through.test")

	client := e.dial(e.ca.ClientConfig("plain.test"))
	server := plain.Accept().Send("220 the server speaks first\r\n")
	client.Expect("220 the server speaks first\r\n")
	client.Send("QUIT\r\n").CloseWrite()
	h.Equal(t, "what the backend read", server.Rest(), "QUIT\r\n")
	server.Send("221\r\n").Close()
	rest, err := io.ReadAll(client)
	h.Must(t, err)
	h.Equal(t, "what the client read", string(rest), "221\r\n")
}

func TestUnknownNameGetsAnAlertFromHTTPSAndACloseFromTLS(t *testing.T) {
	e := newEdge(t)
	relays := h.NewPort()
	e.Apply(append(e.listener("web.test", "", e.ca.Issue("web.test")), h.Listener("through", relays, "TLS", `hostname: "through.test"`))...)
	handshake := func(addr string) error { return tls.Client(h.Dial(t, addr), unverified("other.test")).Handshake() }

	h.Contains(t, "the error from the HTTPS port", fmt.Sprint(handshake(e.addr)), "unrecognized name")
	if err := handshake(h.Local(relays)); !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the TLS port gave %v, want a closed connection", err)
	}
}

type byteByByte struct{ *h.Conn }

func (c byteByByte) Write(data []byte) (int, error) {
	for i := range data {
		c.Send(string(data[i : i+1]))
	}
	return len(data), nil
}
