package tls

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// issueFor returns a certificate for peer.test, for servers and clients, with a key of any kind.
func issueFor(t *testing.T, ca *h.Cert, key crypto.Signer, signature x509.SignatureAlgorithm) tls.Certificate {
	t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "peer.test"}, DNSNames: []string{"peer.test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), SignatureAlgorithm: signature}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.X509, key.Public(), ca.KeyPair().PrivateKey)
	h.Must(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

func withPair(pair tls.Certificate, config *tls.Config) *tls.Config {
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config
}

func TestPeersNeedStrongKeysAndSignaturesOfAnyKnownKind(t *testing.T) {
	must := func(key crypto.Signer, err error) crypto.Signer {
		h.Must(t, err)
		return key
	}
	for name, peer := range map[string]struct {
		key       crypto.Signer
		signature x509.SignatureAlgorithm
		weak      bool
	}{
		"P-384":    {key: must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))},
		"P-521":    {key: must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader))},
		"Ed25519":  {key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))},
		"RSA-2048": {key: must(rsa.GenerateKey(rand.Reader, 2048))},
		"RSA-1024": {key: must(rsa.GenerateKey(rand.Reader, 1024)), weak: true},
		"SHA-1":    {key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), signature: x509.ECDSAWithSHA1, weak: true},
	} {
		t.Run(name+" client", func(t *testing.T) {
			e := newEdge(t)
			pair, own := issueFor(t, e.ca, peer.key, peer.signature), e.ca.Issue("a.test")
			e.Apply(append(e.listener("a.test", `client_auth: CLIENT_AUTH_OPTIONAL client_cas: "ca"`, own), h.Secret("ca", e.ca.PEM, ""))...)
			open := e.dial(withPair(pair, e.ca.ClientConfig("a.test")))
			open.Get("/", "Host: a.test").Want(200)

			e.Apply(e.listener("a.test", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "ca"`, own)...)
			h.Equal(t, "misdirected on the open connection", open.Get("/", "Host: a.test").Status == 421, peer.weak)
			for _, version := range versions {
				err := e.try(withPair(pair, upTo(version, e.ca.ClientConfig("a.test"))))
				h.Equal(t, "refused in "+tls.VersionName(version), err != nil, peer.weak)
			}
		})
		t.Run(name+" backend", func(t *testing.T) {
			t.Parallel()
			ca := h.NewCA(t)
			config := &tls.Config{Certificates: []tls.Certificate{issueFor(t, ca, peer.key, peer.signature)}}
			gateway := startWithOneWorker(t, h.NewBackendWith(t, "secure", h.BackendOptions{TLS: config}), h.Secret("ca", ca.PEM, ""))
			gateway.Apply(h.Cluster("site", `tls {server_name: "peer.test" cas: "ca"}`))
			h.Get(t, gateway.URL).Want(map[bool]int{false: 200, true: 502}[peer.weak])
		})
	}
}

func TestBackendNameWithALeadingDotIsNoWildcard(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: ca.Issue("backend.test").ServerConfig()})
	gateway := startWithOneWorker(t, backend, h.Secret("ca", ca.PEM, ""))
	gateway.Apply(h.Cluster("site", `tls {server_name: "backend.test" cas: "ca" dns_names: ".test"}`))
	h.Get(t, gateway.URL).Want(502)
}

// lastRecordLate keeps back the last record of its first write of over 16 KiB.
type lastRecordLate struct {
	net.Conn
	late []byte
}

func (c *lastRecordLate) Write(data []byte) (int, error) {
	if c.late != nil || len(data) <= 16<<10 {
		return c.Conn.Write(data)
	}
	last := 0
	for at := 0; at < len(data); at += 5 + int(binary.BigEndian.Uint16(data[at+3:])) {
		last = at
	}
	c.late = append(c.late, data[last:]...)
	_, err := c.Conn.Write(data[:last])
	return len(data), err
}

func TestRequestWaitsForTheRestOfABackendsLongTicket(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), h.Listen(t)
	gateway := h.Site{Others: []h.Resource{h.Secret("ca", ca.PEM, "")},
		Cluster: `tls {server_name: "backend.test" cas: "ca"}`}.Start(t, backend.Addr)
	// The body is far more than a connection stages, so its sender must be paused and woken.
	body := strings.Repeat("a", 2<<20)
	client := h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", fmt.Sprint("Content-Length: ", len(body))))
	go client.Write([]byte(body))

	// Go sends the ticket with its handshake. This one needs two records, and is within the
	// 16 KiB that BoringSSL allows a message.
	config := ca.Issue("backend.test").ServerConfig()
	config.WrapSession = func(tls.ConnectionState, *tls.SessionState) ([]byte, error) { return make([]byte, 16370), nil }
	wire := &lastRecordLate{Conn: backend.Accept()}
	secure := tls.Server(wire, config)
	// The proxy's Finished leaves in the pass of its loop in which it tries to send the request.
	if err := secure.Handshake(); err != nil {
		t.Fatalf("with %d bytes kept back: %v", len(wire.late), err)
	}
	if len(wire.late) == 0 || len(wire.late) > 100 {
		t.Fatalf("kept back %d bytes, which is not the tail of the ticket", len(wire.late))
	}
	_, err := wire.Write(wire.late)
	h.Must(t, err)

	server := h.NewConn(t, secure)
	received, err := io.ReadAll(server.Request().Body)
	h.Must(t, err)
	h.Equal(t, "the request's size", len(received), len(body))
	server.Send(h.OK("late"))
	h.Equal(t, "the body", client.Response().Want(200).Body, "late")
}
