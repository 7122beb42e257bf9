package auth

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestClientCertificateGivesIdentityAndRoles(t *testing.T) {
	t.Parallel()
	ca, listenerCA := h.NewCA(t), h.NewCA(t)
	config := object{"caCertificates": ca.PEM, "claimHeaders": object{"X-Subject": "subject", "X-Print": "fingerprint"}, "roles": object{
		"*": list{"any"}, "ops.test": list{"ops"}, "*.shop.test": list{"shop", "any"}, "spiffe://a/web/*": list{"web"},
	}}
	site := h.Filtered(filter("mtls", config))
	site.Cert = listenerCA.Issue("gateway.test")
	site.Others = append(site.Others, h.Secret("clients", listenerCA.PEM, ""))
	gateway := site.Start(t, h.NewBackend(t, "backend").Addr)
	gateway.Apply(h.Listener("site", gateway.Port, "HTTPS", `tls {certificates: "site" client_auth: CLIENT_AUTH_OPTIONAL client_cas: "clients"}`))
	get := func(cert *h.Cert) *h.Response {
		config := listenerCA.ClientConfig("gateway.test")
		if cert != nil {
			config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				pair := cert.KeyPair()
				return &pair, nil
			}
		}
		return h.NewClient(t, h.ClientOptions{TLS: config}).Get(gateway.URL)
	}

	for name, roles := range map[string]string{
		"ops.test": "any,ops", "a.ops.test": "any,ops", "devops.test": "any", "a.b.shop.test": "any,shop", "shop.test": "any",
	} {
		cert := ca.Issue(name)
		wantHeaders(t, get(cert).Echo().Header, "X-Auth-Principal: mtls:"+name, "X-Auth-Roles: "+roles,
			"X-Subject: CN="+name, fmt.Sprintf("X-Print: %x", sha256.Sum256(cert.X509.Raw)))
	}
	intermediate := ca.IssueWith(h.CertOptions{Names: list{"intermediate"}, CA: true})
	get(intermediate.Issue("client")).Want(200)

	wantError(t, get(nil), 401, "Authentication required")
	for _, cert := range []*h.Cert{
		listenerCA.Issue("ops.test"), h.NewCA(t), ca.Issue("leaf").Issue("ops.test"),
		ca.IssueWith(h.CertOptions{Names: list{"ops.test"}, Expired: true}),
	} {
		h.Contains(t, "body", get(cert).Want(401).Body, "Invalid client certificate: ")
	}

	deep := intermediate
	for i := range 11 {
		deep = deep.IssueWith(h.CertOptions{Names: list{fmt.Sprint("level", i)}, CA: true})
	}
	wantError(t, get(deep.Issue("client")), 401, "Invalid client certificate: its chain is too long")

	gateway.Apply(filter("mtls", with(config, object{"identity": "uriName"})))
	wantHeaders(t, get(ca.Issue("x", "spiffe://a/web/cart")).Echo().Header, "X-Auth-Principal: mtls:spiffe://a/web/cart", "X-Auth-Roles: any,web")
	wantHeaders(t, get(ca.Issue("x", "spiffe://a/webs/x.ops.test")).Echo().Header, "X-Auth-Roles: any")
	get(ca.Issue("ops.test")).Want(401)

	gateway.Apply(filter("mtls", with(config, object{"identity": "none", "caCertificates": intermediate.PEM})))
	wantHeaders(t, get(intermediate.Issue("ops.test")).Echo().Header, "X-Auth-Principal: mtls:verified", "X-Auth-Roles:")
	get(ca.Issue("ops.test")).Want(401)
}
