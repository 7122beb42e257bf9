package limits

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/net/http2"
)

var encode = base64.RawURLEncoding.EncodeToString

func TestTokenIsLimitedInLengthAndNesting(t *testing.T) {
	gateway := startCapped(t, h.Filtered(filter("jwt", `{"secretCredential": "s"}`)), h.NewBackend(t, "app").Addr)
	with := func(claim string) *h.Response {
		signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(`{"sub":"ada","exp":4000000000,"x":`+claim+"}"))
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte(signed))
		return h.Get(t, gateway.URL, "Authorization: Bearer "+signed+"."+encode(mac.Sum(nil)))
	}
	// The claims are a level themselves.
	nested := func(levels int) string { return strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) }
	with(nested(32)).Want(200)
	with(nested(33)).Want(401)
	with(nested(6000)).Want(401)
	// This makes a token of exactly 16 KiB.
	const longest = 12_204
	with(padded(longest, `"`, `"`)).Want(200)
	h.Contains(t, "the refusal", with(padded(longest+1, `"`, `"`)).Want(401).Body, "too long")
}

func TestClientsChainIsLimitedToTenCertificates(t *testing.T) {
	root := h.NewCA(t)
	site := h.Filtered(filter("mtls", fmt.Sprintf(`{"caCertificates": %q}`, root.PEM)))
	port := h.NewPort()
	site.Others = append(site.Others, root.Issue("a.test").Secret("cert"), h.Secret("ca", root.PEM, ""),
		h.Listener("tls", port, "HTTPS", `tls {certificates: "cert" client_auth: CLIENT_AUTH_OPTIONAL client_cas: "ca"}`),
		h.Route("tls", `attachments {listener: "tls"} rules {filters: "f" `+h.To("site")+"}"))
	startCapped(t, site, h.NewBackend(t, "app").Addr)
	// The root counts, though it is not sent.
	for length, status := range map[int]int{10: 200, 11: 401} {
		issuer := root
		for i := range length - 2 {
			issuer = issuer.IssueWith(h.CertOptions{Names: []string{fmt.Sprint("ca", i)}, CA: true})
		}
		config := root.ClientConfig("a.test")
		config.Certificates = append(config.Certificates, issuer.Issue("ada").KeyPair())
		h.Dial(t, h.Local(port)).TLS(config).Get("/", "Host: a.test").Want(status)
	}
}

func TestKeySetGives64KeysAndATokenWithoutAnIDTries8(t *testing.T) {
	var keys []ed25519.PrivateKey
	var jwks []string
	for i := range 65 {
		keys = append(keys, ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(i)}, ed25519.SeedSize)))
		jwks = append(jwks, fmt.Sprintf(`{"kty": "OKP", "crv": "Ed25519", "kid": "%d", "x": %q}`, i, encode(keys[i].Public().(ed25519.PublicKey))))
	}
	config := fmt.Sprintf(`{"jwks": %q}`, `{"keys": [`+strings.Join(jwks, ",")+"]}")
	gateway := startCapped(t, h.Filtered(filter("jwt", config)), h.NewBackend(t, "app").Addr)
	with := func(key int, id string) *h.Response {
		signed := encode([]byte(`{`+id+`"alg":"EdDSA"}`)) + "." + encode([]byte(`{"sub":"ada","exp":4000000000}`))
		return h.Get(t, gateway.URL, "Authorization: Bearer "+signed+"."+encode(ed25519.Sign(keys[key], []byte(signed))))
	}
	with(63, `"kid":"63",`).Want(200)
	with(64, `"kid":"64",`).Want(401)
	with(7, "").Want(200)
	with(8, "").Want(401)
}

func TestBasicCredentialsAreLimitedTo1KiB(t *testing.T) {
	hash, err := bcrypt.GenerateFromPassword([]byte("pw"), bcrypt.MinCost)
	h.Must(t, err)
	// Their headers have 1,022 and 1,026 bytes.
	fits, long := padded(759, "", ""), padded(762, "", "")
	users := h.Credential("users", fmt.Sprintf("%s:%s\n%s:%[2]s\n", fits, hash, long))
	gateway := startCapped(t, h.Filtered(h.Filter("f", "basic_auth", `{"htpasswdCredential": "users"}`, users)), h.NewBackend(t, "app").Addr)
	for user, status := range map[string]int{fits: 200, long: 401} {
		h.Get(t, gateway.URL, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(user+":pw"))).Want(status)
	}
}

func TestAtMost16384RequestsWaitForAKeySet(t *testing.T) {
	key, release := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), make(chan struct{})
	provider := h.Serve(t, "provider", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			fmt.Fprintf(w, `{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": %q}]}`, encode(key.Public().(ed25519.PublicKey)))
		case <-r.Context().Done():
		}
	})
	config := fmt.Sprintf(`{"jwksUrl": "http://%s", "refresh": {"timeout": "60s"}}`, provider.Addr)
	// With no endpoint, a request that is let in gets 503 and costs no connection.
	gateway := startCapped(t, h.Filtered(h.Filter("f", "jwt", config, "pause_timeout {seconds: 90}")))
	allow(gateway.Process, 8*headroom) // each request takes up to 18 KiB
	signed := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(`{"sub":"ada","exp":4000000000}`))
	token := "authorization: Bearer " + signed + "." + encode(ed25519.Sign(key, []byte(signed)))

	const streams = 128
	var waiting []*h.Frames
	for range 16_384 / streams {
		client := h.Dial(t, gateway.Addr).AsHTTP2Client()
		for i := range uint32(streams) {
			client.Headers(2*i+1, true, h.RequestFields("GET", "/", token)...)
		}
		settle(t, client, func(frame http2.Frame) {
			if frame.Header().StreamID != 0 {
				t.Fatalf("connection %d got %v while it should wait", len(waiting), frame)
			}
		})
		waiting = append(waiting, client)
	}
	h.Contains(t, "the refusal", h.Get(t, gateway.URL, token).Want(401).Body, "Authentication service unavailable")

	close(release)
	statuses := map[string]int{}
	for _, client := range waiting {
		for range streams {
			statuses[client.Await(http2.FrameHeaders).Fields[":status"]]++
		}
	}
	h.Equal(t, "the answers to those that waited", statuses, map[string]int{"503": 16_384})
}
