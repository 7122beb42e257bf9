package tls

import (
	"crypto/tls"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Resuming would let a client in for as long as it kept renewing its ticket.
func TestRequiredClientCertificateIsCheckedOnEveryConnection(t *testing.T) {
	e := newEdge(t)
	clients := h.NewCA(t)
	e.Apply(h.Secret("clients", clients.PEM, ""))
	e.Apply(e.listener("a.test", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "clients"`, e.ca.Issue("a.test"))...)
	for _, version := range versions {
		config := showing(clients.Issue("client"), upTo(version, e.ca.ClientConfig("a.test")))
		config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		for range 3 {
			conn := e.dial(config)
			conn.Send(h.Head("GET / HTTP/1.1", "Host: a.test")).Response().Want(200)
			h.Equal(t, "resumed", conn.State().DidResume, false)
		}
	}
}

func TestSessionResumesOnlyUnderItsOwnName(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("*.test", "", e.ca.Issue("*.test"))...)
	for _, version := range versions {
		cache := anyName{tls.NewLRUClientSessionCache(1)}
		for i, name := range []string{"a.test", "a.test", "b.test"} {
			config := upTo(version, unverified(name))
			config.ClientSessionCache = cache
			conn := e.dial(config)
			conn.Get("/", "Host: "+name).Want(200)
			h.Equal(t, "resumed as "+name, conn.State().DidResume, i == 1)
		}
	}
}
