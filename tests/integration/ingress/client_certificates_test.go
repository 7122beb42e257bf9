package ingress

import (
	"crypto/tls"
	"fmt"
	"net/url"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// showing returns an HTTPS client that sends this certificate whatever the server asks for.
func (s *site) showing(certificate *h.Cert) *h.Client {
	return h.NewClient(s.t, h.ClientOptions{Addr: s.HTTPS, TLS: &tls.Config{InsecureSkipVerify: true,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair := certificate.KeyPair()
			return &pair, nil
		}}})
}

func TestClientCertificatesAreCheckedAfterTheHandshake(t *testing.T) {
	t.Parallel()
	ca := h.NewNamedCA(t, "staff")
	below := func(issuer *h.Cert, name string) *h.Cert {
		return issuer.IssueWith(h.CertOptions{Names: []string{name}, CA: true})
	}
	revoked := ca.Issue("ada")
	clients := []*h.Cert{
		ca.Issue("ada"), below(ca, "one").Issue("bob"), below(below(ca, "one"), "two").Issue("ada"),
		h.NewCA(t).Issue("ada"), ca.IssueWith(h.CertOptions{Names: []string{"ada"}, Expired: true}), revoked,
	}
	// For no certificate, and then for each of those.
	cases := []struct {
		options annotations
		want    string
	}{
		{annotations{}, "400 200 200 400 400 400 200"},
		{annotations{"auth-tls-secret": "default/with-crl", "auth-tls-verify-depth": "2"}, "400 200 200 200 400 400 400"},
		{annotations{"auth-tls-verify-client": "optional"}, "200 200 200 400 400 400 200"},
		{annotations{"auth-tls-verify-client": "optional_no_ca", "auth-tls-verify-depth": "2"}, "200 200 200 200 200 400 200"},
		{annotations{"auth-tls-verify-client": "off"}, "200 200 200 200 200 200 200"},
		{annotations{"auth-tls-match-cn": "CN=(ada|eve)$"}, "400 200 403 400 400 400 200"},
		{annotations{"auth-tls-error-page": "https://help.test/$ssl_client_verify"}, "302 200 200 302 302 302 200"},
	}
	yaml := guardedApp(t) + opaqueSecret("default", "ca", map[string]string{"ca.crt": ca.PEM}) +
		opaqueSecret("default", "with-crl", map[string]string{"ca.crt": ca.PEM, "ca.crl": ca.CRL(revoked)})
	for i, c := range cases {
		if c.options["auth-tls-secret"] == "" {
			c.options["auth-tls-secret"] = "default/ca"
		}
		yaml += guarded(fmt.Sprint("case", i), c.options)
	}
	s := serve(t, yaml)
	for i, c := range cases {
		url := fmt.Sprintf("https://case%d.test/", i)
		statuses := []string{fmt.Sprint(s.get(url).Status)}
		for _, client := range clients {
			statuses = append(statuses, fmt.Sprint(s.showing(client).Get(url).Status))
		}
		h.Equal(t, fmt.Sprint(c.options), strings.Join(statuses, " "), c.want)
	}
	h.Equal(t, "the error page", s.get("https://case6.test/").Header.Get("Location"), "https://help.test/NONE")
}

func TestNoClientCanForgeTheHeadersThatDescribeItsCertificate(t *testing.T) {
	t.Parallel()
	ca, auth := h.NewNamedCA(t, "staff"), newAuthService(t)
	s := serve(t, guardedApp(t)+opaqueSecret("default", "ca", map[string]string{"ca.crt": ca.PEM})+
		guarded("whole", annotations{"auth-tls-secret": "default/ca", "auth-tls-pass-certificate-to-upstream": "true",
			"auth-url": auth.url, "auth-snippet": "proxy_set_header X-Subject $ssl_client_s_dn;"})+
		guarded("open", annotations{"auth-tls-secret": "default/ca", "auth-tls-verify-client": "optional_no_ca"}))
	names := []string{"ssl-client-verify", "ssl-client-subject-dn", "ssl-client-issuer-dn", "ssl-client-cert", "ssl_client_verify"}
	sent := []string{"X-Answer: 200", "Connection: ssl-client-verify"}
	for _, name := range names {
		sent = append(sent, name+": forged")
	}
	seen := func(r *h.Response) string {
		var values []string
		for _, name := range names {
			value, _ := url.PathUnescape(strings.Join(r.Want(200).Echo().Header.Values(name), ","))
			values = append(values, value)
		}
		return strings.Join(values, "|")
	}
	ada := ca.Issue("ada")
	h.Equal(t, "verified", seen(s.showing(ada).Get("https://whole.test/", sent...)), "SUCCESS|CN=ada|CN=staff|"+ada.PEM+"|")
	asked := auth.last().Header
	h.Equal(t, "at the auth service", asked.Get("ssl-client-verify")+" "+asked.Get("X-Subject"), "SUCCESS CN=ada")
	h.Equal(t, "none", seen(s.get("https://open.test/", sent...)), "NONE||||")
	h.Equal(t, "plain HTTP", seen(s.get("http://open.test/", sent...)), "NONE||||")
	h.Equal(t, "another CA's", seen(s.showing(h.NewNamedCA(t, "own").Issue("eve")).Get("https://open.test/", sent...)),
		"FAILED:unable to get local issuer certificate|CN=eve|CN=own||")
}

func TestClientCertificatesHoldForEverythingOnTheHost(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	on := func(host, name string, created int, options annotations, paths ...string) string {
		return h.Ingress{Name: name, Host: host, Created: created, Annotations: options, Paths: paths}.YAML()
	}
	s := serve(t, guardedApp(t)+opaqueSecret("default", "ca", map[string]string{"ca.crt": ca.PEM})+
		on("shop.test", "older", 1, annotations{"server-alias": "alias.test",
			"server-snippet": "location /note { return 200 secret; }"}, "/old/ app")+
		on("shop.test", "guard", 2, annotations{"auth-tls-secret": "default/ca", "ssl-redirect": "false"}, "/new app")+
		on("shop.test", "solver", 3, nil, "/.well-known/acme-challenge/token app")+
		on("broken.test", "sound", 1, nil, "/ app")+
		on("broken.test", "broken", 2, annotations{"auth-tls-secret": "default/absent"}, "/new app")+
		guarded("public", nil))
	for path, status := range map[string]int{"/old/x": 200, "/old": 301, "/new": 200, "/note": 200, "/none": 404} {
		for _, host := range []string{"shop.test", "alias.test"} {
			s.showing(ca.Issue("ada")).Get("https://" + host + path).Want(status)
			s.get("https://" + host + path).Want(400)
			h.Equal(t, "plain HTTP", s.get("http://"+host+path+"?a").Want(308).Header.Get("Location"), "https://"+host+path+"?a")
		}
	}
	s.get("http://shop.test/.well-known/acme-challenge/token").Want(200)
	s.get("https://shop.test/.well-known/acme-challenge/token").Want(400)
	s.get("https://public.test/new", "Host: shop.test").Want(421)
	s.get("http://broken.test/").Want(500)
	s.get("https://broken.test/").Want(500)
}
