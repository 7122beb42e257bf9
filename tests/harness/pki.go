package harness

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"
)

// Cert is a certificate with its key.
type Cert struct {
	// PEM is the certificate, followed by its issuers short of the root.
	PEM, KeyPEM string
	X509        *x509.Certificate

	t   testing.TB
	key crypto.Signer
	// What a certificate that this one issues must send along.
	chain string
}

// CertOptions shape a certificate.
type CertOptions struct {
	// DNS names, IP addresses and URIs. The first is also the common name.
	Names []string
	// The key is RSA instead of ECDSA.
	RSA     bool
	CA      bool
	Expired bool
}

// NewCA returns a new root.
func NewCA(t testing.TB) *Cert {
	t.Helper()
	return NewNamedCA(t, "ca-"+rand.Text())
}

// NewNamedCA returns a new root with this common name.
func NewNamedCA(t testing.TB, name string) *Cert {
	t.Helper()
	return (&Cert{t: t}).IssueWith(CertOptions{Names: []string{name}, CA: true})
}

// Issue returns an ECDSA certificate for servers and clients.
func (ca *Cert) Issue(names ...string) *Cert {
	ca.t.Helper()
	return ca.IssueWith(CertOptions{Names: names})
}

// IssueWith returns a certificate.
func (ca *Cert) IssueWith(options CertOptions) *Cert {
	t := ca.t
	t.Helper()
	c := &Cert{t: t}
	var err error
	if options.RSA {
		c.key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		c.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	Must(t, err)

	template := certTemplate(options)
	parent, signer := ca.X509, ca.key
	if parent == nil {
		parent, signer = template, c.key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, c.key.Public(), signer)
	Must(t, err)
	c.X509, err = x509.ParseCertificate(der)
	Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(c.key)
	Must(t, err)
	c.PEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})) + ca.chain
	c.KeyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	if ca.X509 != nil {
		c.chain = c.PEM
	}
	return c
}

func certTemplate(options CertOptions) *x509.Certificate {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: options.Names[0]},
		NotBefore:             time.Now().Add(-48 * time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		BasicConstraintsValid: true,
		IsCA:                  options.CA,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
	}
	if options.Expired {
		template.NotAfter = time.Now().Add(-24 * time.Hour)
	}
	if options.CA {
		return template
	}
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	for _, name := range options.Names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if uri, err := url.Parse(name); err == nil && strings.Contains(name, "://") {
			template.URIs = append(template.URIs, uri)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return template
}

// CRL returns the PEM of a list, good for a day, in which the CA revokes these certificates.
func (ca *Cert) CRL(revoked ...*Cert) string {
	ca.t.Helper()
	return ca.CRLUntil(time.Now().Add(24*time.Hour), revoked...)
}

// CRLUntil is CRL with the time at which the list is out of date.
func (ca *Cert) CRLUntil(nextUpdate time.Time, revoked ...*Cert) string {
	ca.t.Helper()
	list := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: ca.X509.NotBefore, NextUpdate: nextUpdate}
	for _, cert := range revoked {
		list.RevokedCertificateEntries = append(list.RevokedCertificateEntries,
			x509.RevocationListEntry{SerialNumber: cert.X509.SerialNumber, RevocationTime: list.ThisUpdate})
	}
	der, err := x509.CreateRevocationList(rand.Reader, list, ca.X509, ca.key)
	Must(ca.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "X509 CRL", Bytes: der}))
}

// KeyPair returns it as crypto/tls wants it.
func (c *Cert) KeyPair() tls.Certificate {
	pair, err := tls.X509KeyPair([]byte(c.PEM), []byte(c.KeyPEM))
	Must(c.t, err)
	return pair
}

// Pool returns a pool that trusts it alone.
func (c *Cert) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(c.X509)
	return pool
}

// ServerConfig serves it.
func (c *Cert) ServerConfig() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{c.KeyPair()}}
}

// ClientConfig trusts it, and asks for a server name.
func (c *Cert) ClientConfig(serverName string) *tls.Config {
	return &tls.Config{RootCAs: c.Pool(), ServerName: serverName}
}

// Files writes the certificate and the key, and returns their paths.
func (c *Cert) Files() (certificate, key string) {
	dir := c.t.TempDir()
	return WriteFile(c.t, dir, "tls.crt", c.PEM), WriteFile(c.t, dir, "tls.key", c.KeyPEM)
}
