package auth

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestTokenThatNamesAnAudienceNeedsItConfigured(t *testing.T) {
	t.Parallel()
	gateway := start(t, sharedJWT(nil))
	h.Get(t, gateway.URL, shared.header(nil)).Want(200)
	for _, audience := range []any{"bank", list{"bank", "shop"}, "*"} {
		h.Get(t, gateway.URL, shared.header(object{"aud": audience})).Want(401)
	}
	awaitStatus(gateway, "List yours in audiences")

	gateway.Apply(sharedJWT(object{"audiences": list{"shop"}}))
	wantError(t, h.Get(t, gateway.URL, shared.header(object{"aud": "*"})), 401, "Invalid JWT: it is for another audience")
	gateway.Apply(sharedJWT(object{"audiences": list{"*"}}))
	h.Get(t, gateway.URL, shared.header(object{"aud": "bank"})).Want(200)
	h.Get(t, gateway.URL, shared.header(nil)).Want(200)
}

func TestIntrospectedTokenThatNamesAnAudienceNeedsItConfigured(t *testing.T) {
	t.Parallel()
	service := h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		answerJSON(w, object{"active": true, "sub": "alice", "aud": r.PostFormValue("token")})
	})
	config := object{"url": "http://" + service.Addr, "clientId": "gateway"}
	gateway := start(t, filter("introspection", config))
	h.Get(t, gateway.URL, bearer("gateway")).Want(200)
	h.Get(t, gateway.URL, bearer("bank")).Want(401)
	awaitStatus(gateway, "List yours in audiences")
	gateway.Apply(filter("introspection", with(config, object{"audiences": list{"*"}})))
	h.Get(t, gateway.URL, bearer("bank")).Want(200)
}

func TestTokensForOtherPurposesAreRefused(t *testing.T) {
	t.Parallel()
	gateway := start(t, sharedJWT(nil))
	typed := func(typ any) *h.Response {
		return h.Get(t, gateway.URL, bearer(shared.raw(toJSON(with(object{"alg": "HS256"}, object{"typ": typ})), claims(nil))))
	}
	for _, typ := range []any{nil, "JWT", "jwt", "at+jwt", "application/AT+JWT", "JOSE"} {
		typed(typ).Want(200)
	}
	for _, typ := range []any{"logout+jwt", "application/secevent+jwt", "dpop+jwt", "", 1} {
		wantError(t, typed(typ), 401, "Invalid JWT: its typ header is not one of the accepted types")
	}
	logout := object{"events": object{"http://schemas.openid.net/event/backchannel-logout": object{}}}
	wantError(t, h.Get(t, gateway.URL, shared.header(logout)), 401, "Invalid JWT: it is a logout token")
	wantError(t, h.Get(t, gateway.URL, shared.header(object{"typ": "Refresh"})), 401, "Invalid JWT: it is a refresh token")

	gateway.Apply(sharedJWT(object{"types": list{"application/at+jwt", "Bearer"}}))
	typed("at+jwt").Want(200)
	typed("bearer").Want(200)
	typed("JWT").Want(401)
	typed(nil).Want(401)
}

func TestSecretIsAtLeastAsLongAsItsHash(t *testing.T) {
	t.Parallel()
	gateway := start(t, sharedJWT(nil))
	for size, algorithms := range map[int]any{32: nil, 48: list{"HS384"}, 64: list{"HS256", "HS512"}} {
		config := with(object{"secretCredential": "s"}, object{"algorithms": algorithms})
		failures := gateway.Offer(filter("jwt", config, h.Credential("s", strings.Repeat("k", size-1)))).Failures
		h.Contains(t, "the refusal", fmt.Sprint(failures), "secretCredential: is too short", fmt.Sprint("openssl rand -hex ", size))
		h.Get(t, gateway.URL).Want(500)
		gateway.Apply(filter("jwt", config, h.Credential("s", strings.Repeat("k", size))))
	}
}

func TestRefusalsOfTokensFollowRFC6750(t *testing.T) {
	t.Parallel()
	service := h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		answerJSON(w, object{"active": r.PostFormValue("token") != "bad", "sub": "alice", "scope": "read"})
	})
	needs := list{"read", "write"}
	for name, filters := range map[string][]h.Resource{
		"jwt":           {sharedJWT(object{"requiredScopes": needs})},
		"introspection": {filter("introspection", object{"url": "http://" + service.Addr, "requiredScopes": needs})},
		"authorization": {sharedJWT(object{"mode": "optional"}), filter("authorization", object{"scopes": needs})},
	} {
		t.Run(name, func(t *testing.T) {
			url := start(t, filters...).URL
			wantHeaders(t, h.Get(t, url).Want(401).Header, "WWW-Authenticate: Bearer")
			wantHeaders(t, h.Get(t, url, bearer("bad")).Want(401).Header, `WWW-Authenticate: Bearer error="invalid_token"`)
			wantHeaders(t, h.Get(t, url, shared.header(object{"scope": "read"})).Want(403).Header,
				`WWW-Authenticate: Bearer error="insufficient_scope", scope="read write"`)
		})
	}
}

func TestBoundTokenNeedsItsCertificate(t *testing.T) {
	t.Parallel()
	// RFC 8705 asks for no trusted issuer.
	ca, own, other := h.NewCA(t), h.NewCA(t).Issue("client"), h.NewCA(t).Issue("client")
	sum := sha256.Sum256(own.X509.Raw)
	thumbprint := base64.RawURLEncoding.EncodeToString(sum[:])
	service := h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		answerJSON(w, object{"active": true, "sub": "alice", "cnf": json.RawMessage(r.PostFormValue("token"))})
	})
	for name, c := range map[string]struct {
		filter h.Resource
		header func(cnf any) string
	}{
		"jwt":           {sharedJWT(nil), func(cnf any) string { return shared.header(object{"cnf": cnf}) }},
		"introspection": {filter("introspection", object{"url": "http://" + service.Addr}), func(cnf any) string { return bearer(toJSON(cnf)) }},
	} {
		t.Run(name, func(t *testing.T) {
			site := h.Filtered(c.filter)
			site.Cert = ca.Issue("gateway.test")
			site.Others = append(site.Others, h.Secret("clients", ca.PEM, ""))
			gateway := site.Start(t, h.NewBackend(t, "backend").Addr)
			gateway.Apply(h.Listener("site", gateway.Port, "HTTPS", `tls {certificates: "site" client_auth: CLIENT_AUTH_OPTIONAL client_cas: "clients"}`))
			get := func(cert *h.Cert, token string) *h.Response {
				config := ca.ClientConfig("gateway.test")
				if cert != nil {
					pair := cert.KeyPair()
					config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
				}
				return h.NewClient(t, h.ClientOptions{TLS: config}).Get(gateway.URL, token)
			}

			// The owner comes first, so that the token is in the cache.
			bound := c.header(object{"x5t#S256": thumbprint})
			get(own, bound).Want(200)
			for _, cert := range []*h.Cert{other, nil} {
				h.Contains(t, "body", get(cert, bound).Want(401).Body, "bound to a certificate that the client has not shown")
			}
			for _, cnf := range []any{object{"jkt": thumbprint}, object{"x5t#S256": thumbprint, "jkt": thumbprint}, object{"x5t#S256": ""}, thumbprint} {
				for _, cert := range []*h.Cert{own, nil} {
					h.Contains(t, "body", get(cert, c.header(cnf)).Want(401).Body, "bound to a key in a way that is not supported")
				}
			}
		})
	}
}
