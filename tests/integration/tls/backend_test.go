package tls

import (
	"crypto/tls"
	"testing"

	h "cuttle.dev/tests/harness"
)

// One worker has one pool, so a connection that was verified for other settings would be found.
func startWithOneWorker(t *testing.T, backend *h.Backend, secrets ...h.Resource) *h.Gateway {
	return h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}, Others: secrets}.Start(t, backend.Addr)
}

func TestBackendCertificateIsCheckedAgainstTheCAsAndNames(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: ca.Issue("backend.test", "spiffe://cluster/sa/app").ServerConfig()})
	gateway := startWithOneWorker(t, backend, h.Secret("ca", ca.PEM, ""), h.Secret("other", h.NewCA(t).PEM, ""))
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		serves := func(sni, fields string) {
			t.Helper()
			gateway.Apply(h.Cluster("site", version.Cluster()+`tls {server_name: "`+sni+`" `+fields+"}"))
			echo := h.Get(t, gateway.URL).Echo()
			h.Equal(t, "SNI and version", echo.ServerName+string(echo.Proto), sni+string(version))
		}
		for _, fields := range []string{
			`server_name: "backend.test" cas: "other"`,
			`server_name: "backend.test"`,
			`server_name: "backend.test" cas: "absent"`,
			`server_name: "other.test" cas: "ca"`,
			`server_name: "backend.test" cas: "ca" dns_names: "other.test"`,
			`server_name: "backend.test" cas: "ca" uris: "spiffe://cluster/sa/other"`,
		} {
			serves("backend.test", `cas: ["other", "ca"]`)
			gateway.Offer(h.Cluster("site", version.Cluster()+"tls {"+fields+"}"))
			if response := h.Get(t, gateway.URL); response.Status < 500 {
				t.Errorf("with %s got %v", fields, response)
			}
		}
		serves("sni.test", `cas: "ca" dns_names: ["other.test", "backend.test"]`)
		serves("sni.test", `cas: "ca" dns_names: "other.test" uris: "spiffe://cluster/sa/app"`)
	}
	gateway.Apply(h.Secret("ca", h.NewCA(t).PEM, ""))
	h.Get(t, gateway.URL).Want(502)
}

func TestBackendNameMayEndInADot(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: ca.Issue("backend.test").ServerConfig()})
	gateway := startWithOneWorker(t, backend, h.Secret("ca", ca.PEM, ""))
	gateway.Apply(h.Cluster("site", `tls {server_name: "backend.test." cas: "ca"}`))
	h.Equal(t, "SNI", h.Get(t, gateway.URL).Echo().ServerName, "backend.test")
}

func TestHTTP2IsNotSpokenToABackendThatDidNotChooseIt(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), h.Listen(t)
	gateway := h.Site{Others: []h.Resource{h.Secret("ca", ca.PEM, "")},
		Cluster: h.HTTP2.Cluster() + `tls {server_name: "backend.test" cas: "ca"}`}.Start(t, backend.Addr)
	client := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))
	config := ca.Issue("backend.test").ServerConfig()
	config.NextProtos = nil
	if n, _ := tls.Server(backend.Accept(), config).Read(make([]byte, 1)); n > 0 {
		t.Fatal("the backend was sent a preface")
	}
	client.Response().Want(502)
}

func TestExpiredBackendCertificateIsRefused(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	cert := ca.IssueWith(h.CertOptions{Names: []string{"backend.test"}, Expired: true})
	backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: cert.ServerConfig()})
	gateway := startWithOneWorker(t, backend, h.Secret("ca", ca.PEM, ""))
	gateway.Apply(h.Cluster("site", `tls {server_name: "backend.test" cas: "ca"}`))
	h.Get(t, gateway.URL).Want(502)
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 0)
}

func TestProxyShowsItsCurrentCertificateToTheBackend(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	config := ca.Issue("backend.test").ServerConfig()
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, ca.Pool()
	gateway := startWithOneWorker(t, h.NewBackendWith(t, "secure", h.BackendOptions{TLS: config}), h.Secret("ca", ca.PEM, ""))
	for _, name := range []string{"first", "second"} {
		gateway.Apply(ca.Issue(name).Secret("own"), h.Cluster("site", `tls {server_name: "backend.test" cas: "ca" client_certificate: "own"}`))
		h.Equal(t, "the client's name", h.Get(t, gateway.URL).Echo().ClientName, name)
	}
	gateway.Apply(h.Cluster("site", `tls {server_name: "backend.test" cas: "ca"}`))
	h.Get(t, gateway.URL).Want(502)
}
