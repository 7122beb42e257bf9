package auth

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Most of these pause the request, so its body has to wait in the codec.
func TestEachFilterJudgesInEveryVersion(t *testing.T) {
	t.Parallel()
	ca, issuer := h.NewCA(t), newSigner("ES256", "")
	sessions, _ := sessionService(t)
	introspection := h.Serve(t, "introspection", func(w http.ResponseWriter, r *http.Request) {
		answerJSON(w, object{"active": r.PostFormValue("token") == "good", "sub": "alice"})
	})
	backend := h.Serve(t, "backend", func(w http.ResponseWriter, r *http.Request) {
		if size, err := io.Copy(io.Discard, r.Body); err != nil || size != 1<<20 {
			t.Errorf("the backend got %d bytes: %v", size, err)
		}
		io.WriteString(w, r.Header.Get("X-Auth-Principal"))
	})
	body := strings.Repeat("a", 1<<20)
	for name, c := range map[string]struct {
		filter               h.Resource
		good, bad, principal string
	}{
		"jwt":           {filter("jwt", object{"publicKey": issuer.pem()}), issuer.header(object{"sub": "alice"}), newSigner("ES256", "").header(nil), "alice"},
		"api_key":       {oneAPIKey("api_key", nil), "X-API-Key: key", "X-API-Key: other", "apikey:billing"},
		"basic_auth":    {basicAuth(nil, htpasswdLine("alice", "a", 4)), basic("alice:a"), basic("alice:b"), "alice"},
		"forward_auth":  {filter("forward_auth", object{"url": "http://" + sessions.Addr}), "Cookie: alice", "Cookie: eve", "alice"},
		"introspection": {filter("introspection", object{"url": "http://" + introspection.Addr}), bearer("good"), bearer("bad"), "alice"},
		"mtls":          {filter("mtls", object{"caCertificates": ca.PEM}), "X-Any: 1", "X-Auth-Principal: mtls:alice", "mtls:alice"},
	} {
		t.Run(name, func(t *testing.T) {
			site := h.Filtered(c.filter)
			site.Cert = ca.Issue("127.0.0.1")
			gateway := site.Start(t, backend.Addr)
			gateway.Apply(h.Listener("site", gateway.Port, "HTTPS", `clients {http3: true} tls {certificates: "site" client_auth: CLIENT_AUTH_OPTIONAL}`))
			for _, version := range h.AllVersions {
				config := ca.ClientConfig("")
				h.NewClient(t, h.ClientOptions{Version: version, TLS: config}).Get(gateway.URL, c.bad).Want(401)
				config.Certificates = []tls.Certificate{ca.Issue("alice").KeyPair()}
				response := h.NewClient(t, h.ClientOptions{Version: version, TLS: config}).Send("POST", gateway.URL, body, c.good)
				h.Equal(t, "the version", response.Proto, version)
				h.Equal(t, "the principal", response.Want(200).Body, c.principal)
			}
		})
	}
}
