package tls

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func subordinate(ca *h.Cert, name string) *h.Cert {
	return ca.IssueWith(h.CertOptions{Names: []string{name}, CA: true})
}

func derOf(text string) []byte {
	block, _ := pem.Decode([]byte(text))
	return block.Bytes
}

func TestCRLsRefuseTheSamePeersOnEitherSide(t *testing.T) {
	t.Parallel()
	root, other, twin, twinToo := h.NewCA(t), h.NewCA(t), h.NewNamedCA(t, "twin"), h.NewNamedCA(t, "twin")
	middle := subordinate(root, "middle")
	low := subordinate(middle, "low")
	issue := func(ca *h.Cert) *h.Cert { return ca.Issue("peer.test") }
	ofRoot, ofMiddle, ofLow, ofTwin, ofTwinToo := issue(root), issue(middle), issue(low), issue(twin), issue(twinToo)
	lapsed := root.IssueWith(h.CertOptions{Names: []string{"lapsed"}, CA: true, Expired: true})
	belowLapsed := subordinate(lapsed, "below")
	yesterday := time.Now().Add(-24 * time.Hour)
	for name, c := range map[string]struct {
		bundle          string
		served, refused *h.Cert
	}{
		"a leaf":                       {root.PEM + root.CRL(ofRoot), issue(root), ofRoot},
		"in the second of two lists":   {root.CRL() + root.PEM + root.CRL(ofRoot), issue(root), ofRoot},
		"an intermediate":              {root.PEM + root.CRL(middle), ofRoot, ofMiddle},
		"an intermediate that is a CA": {root.PEM + middle.PEM + root.CRL(middle), ofRoot, ofMiddle},
		"the issuer of such a one":     {root.PEM + middle.PEM + low.PEM + root.CRL(middle), ofRoot, ofLow},
		"an issuer that has expired":   {root.PEM + lapsed.PEM + belowLapsed.PEM + root.CRL(lapsed), ofRoot, issue(belowLapsed)},
		"an intermediate's leaf":       {middle.PEM + middle.CRL(ofMiddle), issue(middle), ofMiddle},
		"a list that is out of date":   {root.PEM + other.PEM + root.CRLUntil(yesterday), issue(other), ofRoot},
		"and an intermediate below it": {root.PEM + other.PEM + root.CRLUntil(yesterday), issue(other), ofMiddle},
		"a serial of a namesake":       {twin.PEM + twinToo.PEM + twinToo.CRL(ofTwin, ofTwinToo), ofTwin, ofTwinToo},
		"a namesake's old list":        {twin.PEM + twinToo.PEM + twin.CRLUntil(yesterday), ofTwinToo, ofTwin},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEdge(t)
			e.Apply(append(e.listener("a.test", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "ca"`, e.ca.Issue("a.test")), h.Secret("ca", c.bundle, ""))...)
			for _, version := range versions {
				h.Must(t, e.try(showing(c.served, upTo(version, e.ca.ClientConfig("a.test")))))
				e.refuses("the client", showing(c.refused, upTo(version, e.ca.ClientConfig("a.test"))))
			}
			e.Apply(h.Cluster("echo", `tls {server_name: "peer.test" cas: "ca"}`))
			client := e.dial(showing(c.served, e.ca.ClientConfig("a.test")))
			for cert, status := range map[*h.Cert]int{c.served: 200, c.refused: 502} {
				e.Apply(h.Endpoints("echo", h.NewBackendWith(t, "secure", h.BackendOptions{TLS: cert.ServerConfig()}).Addr))
				client.Get("/", "Host: a.test").Want(status)
			}
		})
	}
}

// site is an agent with one HTTPS listener for a.test, which forwards to the Service web.
type site struct {
	t         *testing.T
	ca        *h.Cert
	port      int
	dir, base string
}

// newSite takes more fields of the Gateway's spec and of its listener's tls. write must follow.
func newSite(t *testing.T, spec, listenerTLS string) *site {
	t.Parallel()
	s := &site{t: t, ca: h.NewCA(t), port: h.NewPort(), dir: t.TempDir()}
	s.base = h.ObjectYAML("Gateway", "edge", fmt.Sprintf(`gatewayClassName: octopus,
		listeners: [{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: edge}], %s}}], %s`, s.port, listenerTLS, spec)) +
		s.ca.Issue("a.test").SecretYAML("edge") + h.HTTPRouteYAML("web", "edge", "/", "web")
	return s
}

func (s *site) write(yaml string) { h.WriteFile(s.t, s.dir, "all.yaml", s.base+yaml) }

func (s *site) start(yaml string) *h.Server {
	s.write(yaml)
	return h.StartAgent(s.t, "--manifests", s.dir)
}

func (s *site) get(cert *h.Cert) (*h.Response, error) {
	options := h.ClientOptions{TLS: showing(cert, s.ca.ClientConfig("a.test")), Addr: h.Local(s.port), NoKeepAlive: true}
	return h.NewClient(s.t, options).Try("GET", "https://a.test", "")
}

func (s *site) await(cert *h.Cert, expect h.Expectation) {
	s.t.Helper()
	h.Eventually(s.t, func() error { return expect(s.get(cert)) })
}

func (s *site) wantFault(parts ...string) {
	s.t.Helper()
	result := h.Try(s.t, "", h.AgentBinary(), "validate", "--manifests", s.dir)
	h.Equal(s.t, "validate's exit code", result.Code, 1)
	h.Contains(s.t, "validate's output", result.Stdout+result.Stderr, parts...)
}

func noHandshake(_ *h.Response, err error) error {
	if err == nil {
		return errors.New("the handshake succeeded")
	}
	return nil
}

func awaitOn(t *testing.T, open *h.Conn, status int) {
	t.Helper()
	h.Eventually(t, func() error { return h.HasStatus(status)(open.Get("/", "Host: a.test"), nil) })
}

// authority returns the Secret or ConfigMap "ca".
func authority(kind, certificates, crls string) string {
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata: {name: ca}\n%s: {ca.crt: %q, ca.crl: %q}\n",
		kind, map[string]string{"Secret": "data", "ConfigMap": "binaryData"}[kind], encode([]byte(certificates)), encode([]byte(crls)))
}

const (
	frontend    = "tls: {frontend: {default: {validation: {mode: %s, caCertificateRefs: [{group: '', kind: %s, name: ca}]}}}}"
	policyYAML  = "---\napiVersion: cuttle.dev/v1alpha1\nkind: TrafficPolicy\nmetadata: {name: mtls}\nspec: {targetRefs: [{kind: Gateway, name: edge}], defaults: {mtls: {%s}}}\n"
	backendSpec = "targetRefs: [{group: '', kind: Service, name: web}], validation: {hostname: web.test, caCertificateRefs: [{group: '', kind: ConfigMap, name: ca}]}"
)

func TestNewCRLOfAGatewayReachesOpenConnections(t *testing.T) {
	for _, kind := range []string{"ConfigMap", "Secret"} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t, fmt.Sprintf(frontend, "AllowValidOnly", kind), "")
			ca, web := h.NewCA(t), h.ServiceYAML("web", h.NewBackend(t, "web").Addr)
			ada, eve := ca.Issue("ada"), ca.Issue("eve")
			s.start(web + authority(kind, ca.PEM, ca.CRL()))
			ofAda := h.Dial(t, h.Local(s.port)).TLS(showing(ada, s.ca.ClientConfig("a.test")))
			ofEve := h.Dial(t, h.Local(s.port)).TLS(showing(eve, s.ca.ClientConfig("a.test")))
			ofEve.Get("/", "Host: a.test").Want(200)

			s.write(web + authority(kind, h.AsPowerShellSaves(ca.PEM), h.AsNotepadSaves(ca.CRL(eve))))
			awaitOn(t, ofEve, 421)
			ofAda.Get("/", "Host: a.test").Want(200)
			h.Must(t, noHandshake(s.get(eve)))
		})
	}
}

func TestUnusableCRLIsReportedAndFailsClosed(t *testing.T) {
	t.Parallel()
	ca, stranger := h.NewNamedCA(t, "ca"), h.NewNamedCA(t, "ca")
	client, good := ca.Issue("ada"), ca.CRL()
	backend := h.NewBackendWith(t, "web", h.BackendOptions{TLS: ca.Issue("web.test").ServerConfig()})
	secure := h.ServiceYAML("web", backend.Addr) + h.ObjectYAML("BackendTLSPolicy", "web", backendSpec)
	plain := h.ServiceYAML("web", h.NewBackend(t, "web").Addr)
	for name, user := range map[string]struct {
		spec, objects string
		closed        h.Expectation
	}{
		"listener": {fmt.Sprintf(frontend, "AllowValidOnly", "ConfigMap"), plain, noHandshake},
		"backend":  {"", secure, h.HasStatus(500)},
		"mtls": {fmt.Sprintf(frontend, "AllowInsecureFallback", "Secret"),
			plain + authority("Secret", ca.PEM, good) + fmt.Sprintf(policyYAML, "caCertificateRef: {name: ca}"), h.HasStatus(500)},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, user.spec, "")
			s.start(user.objects + authority("ConfigMap", ca.PEM, good))
			for _, bad := range [][2]string{
				{string(derOf(good)), "a CRL is DER"},
				{"", "there is no PEM CRL"},
				{"<html>Not Found</html>", "there is no PEM CRL"},
				{good + stranger.CRL(), "CRL 2 is not signed by any of the CA certificates"},
				{good + good[:len(good)/2], "CRL 2 is malformed"},
				// Whoever serves a CRL for download must not get to add a CA.
				{good + stranger.PEM, "there is a certificate among the CRLs"},
			} {
				s.write(user.objects + authority("ConfigMap", ca.PEM, good))
				s.await(client, h.HasStatus(200))
				s.write(user.objects + authority("ConfigMap", ca.PEM, bad[0]))
				s.wantFault("ConfigMap default/ca", "ca.crl", bad[1])
				s.await(client, user.closed)
			}
		})
	}
}

func TestMTLSPolicyRefusesARevokedCertificateThatItHasCached(t *testing.T) {
	s := newSite(t, fmt.Sprintf(frontend, "AllowInsecureFallback", "ConfigMap"), "")
	ca, web := h.NewCA(t), h.ServiceYAML("web", h.NewBackend(t, "web").Addr)
	ada, eve := ca.Issue("ada"), ca.Issue("eve")
	byRef := web + fmt.Sprintf(policyYAML, "caCertificateRef: {name: ca}")
	s.start(byRef + authority("ConfigMap", ca.PEM, ca.CRL()))
	open := h.Dial(t, h.Local(s.port)).TLS(showing(eve, s.ca.ClientConfig("a.test")))
	open.Get("/", "Host: a.test").Want(200)

	s.write(byRef + authority("ConfigMap", ca.PEM, ca.CRL(eve)))
	awaitOn(t, open, 401)
	h.Contains(t, "the body", open.Get("/", "Host: a.test").Body, "certificate revoked")
	h.Must(t, h.HasStatus(200)(s.get(ada)))

	// Eve is let in again, until time alone ends that.
	inline := fmt.Sprintf("caCertificates: %q", ca.PEM+ca.CRLUntil(time.Now().Add(8*time.Second)))
	s.write(web + fmt.Sprintf(policyYAML, inline) + ca.ConfigMapYAML("ca"))
	awaitOn(t, open, 200)
	awaitOn(t, open, 401)
	h.Contains(t, "the body", open.Get("/", "Host: a.test").Body, "CRL has expired")
}

func TestRevokedBackendLosesItsPooledConnections(t *testing.T) {
	s := newSite(t, "", "")
	ca := h.NewCA(t)
	cert := ca.Issue("web.test")
	web := h.ServiceYAML("web", h.NewBackendWith(t, "web", h.BackendOptions{TLS: cert.ServerConfig()}).Addr) +
		h.ObjectYAML("BackendTLSPolicy", "web", backendSpec)
	agent := s.start(web + authority("ConfigMap", ca.PEM, ca.CRL()))
	open := h.Dial(t, h.Local(s.port)).TLS(s.ca.ClientConfig("a.test"))
	open.Get("/", "Host: a.test").Want(200)
	s.write(web + authority("ConfigMap", ca.PEM, ca.CRL(cert)))
	awaitOn(t, open, 502)
	agent.AwaitOutput("its certificate: certificate revoked")
}

func TestClientCAFileMayHoldCRLs(t *testing.T) {
	t.Parallel()
	s := &site{t: t, ca: h.NewCA(t), port: h.NewPort(), dir: t.TempDir()}
	ada, eve := s.ca.Issue("ada"), s.ca.Issue("eve")
	certificate, key := s.ca.Issue("a.test").Files()
	config := h.WriteFile(t, s.dir, "config.yaml", fmt.Sprintf(
		"gateway: {listen: %q, tls: {cert_file: %s, key_file: %s, client_ca_file: %s, require_client_cert: true}}",
		h.Local(s.port), certificate, key, h.WriteFile(t, s.dir, "ca.crt", s.ca.PEM+s.ca.CRL(eve))))
	h.StartAgent(t, "-c", config)
	h.Must(t, h.HasStatus(404)(s.get(ada)))
	h.Must(t, noHandshake(s.get(eve)))

	h.WriteFile(t, s.dir, "ca.crt", s.ca.PEM+s.ca.CRL(ada))
	s.await(ada, noHandshake)
	h.Must(t, h.HasStatus(404)(s.get(eve)))

	// CAs publish DER, and `cat ca.crt ca.crl` must not pass for a file without a CRL.
	h.WriteFile(t, s.dir, "ca.crt", s.ca.PEM+string(derOf(s.ca.CRL(ada))))
	result := h.Try(t, "", h.AgentBinary(), "validate", "-c", config)
	h.Contains(t, "validate's output", result.Stdout+result.Stderr, "client_ca_file", "this is not UTF-8")
}
