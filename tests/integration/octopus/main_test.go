// Tests compatibility with Octopus's config file and resources, on `cuttle serve` with files alone.
package octopus

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// The providers of every site. "keys" knows a reader and a writer.
const (
	jwtSecret = "a secret of at least thirty-two bytes"
	providers = `
auth_providers:
  tokens: {type: jwt, secret: "` + jwtSecret + `"}
  keys:
    type: api_key
    keys:
    - {key: reader-key, name: reader, scopes: [read]}
    - {key: writer-key, name: writer, scopes: [read, write]}
`
	reader = "X-API-Key: reader-key"
	writer = "X-API-Key: writer-key"
)

// site is a gateway whose base.yaml has gateway.listen, the providers and the upstreams "app" and
// "other". A test lays config.yaml over that.
type site struct {
	*h.Server
	t          *testing.T
	dir, url   string
	port       int
	app, other *h.Backend
}

func newSite(t *testing.T) *site { return newSiteWith(t, h.ServeEcho) }

// newSiteWith gives "app" a handler.
func newSiteWith(t *testing.T, handler http.HandlerFunc) *site {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir(), port: h.NewPort(), app: h.Serve(t, "app", handler), other: h.NewBackend(t, "other")}
	s.url = "http://" + h.Local(s.port)
	s.write("base.yaml", fmt.Sprintf("gateway: {listen: %q}\nupstreams:\n- {name: app, instances: [%s]}\n- {name: other, instances: [%s]}\n%s",
		h.Local(s.port), target(s.app), target(s.other), providers))
	return s
}

func (s *site) write(name, content string) string { return h.WriteFile(s.t, s.dir, name, content) }

// inputs writes the files, and returns the flags that name them.
func (s *site) inputs(config string, manifests ...string) []string {
	return []string{
		"-c", filepath.Join(s.dir, "base.yaml"), "--config", s.write("config.yaml", config+"\n"),
		"--manifests", s.write("manifests.yaml", strings.Join(manifests, "")),
	}
}

func (s *site) start(config string, manifests ...string) *site {
	s.t.Helper()
	s.Server = h.StartAgent(s.t, s.inputs(config, manifests...)...)
	return s
}

func (s *site) validate(config string, manifests ...string) h.Result {
	return h.Try(s.t, "", h.AgentBinary(), append([]string{"validate"}, s.inputs(config, manifests...)...)...)
}

// tls switches the site to HTTPS, and returns the key for the config's gateway section.
func (s *site) tls(certificate *h.Cert, more string) string {
	s.url = "https://" + h.Local(s.port)
	return fmt.Sprintf("tls: {cert_file: %s, key_file: %s, %s}",
		s.write("tls.crt", certificate.PEM), s.write("tls.key", certificate.KeyPEM), more)
}

func (s *site) get(path string, headers ...string) *h.Response {
	s.t.Helper()
	return s.send("GET", path, "", headers...)
}

func (s *site) send(method, path, body string, headers ...string) *h.Response {
	s.t.Helper()
	return h.Send(s.t, method, s.url+path, body, headers...)
}

// expect requires that a GET is answered by the backend of a name, or by the gateway with a status.
func (s *site) expect(want any, path string, headers ...string) {
	s.t.Helper()
	h.Equal(s.t, fmt.Sprint("GET ", path, " ", headers), outcome(s.get(path, headers...)), fmt.Sprint(want))
}

// await repeats a GET until expect would hold.
func (s *site) await(want any, path string, headers ...string) {
	s.t.Helper()
	h.Await(s.t, func(r *h.Response, err error) error {
		if err == nil && outcome(r) != fmt.Sprint(want) {
			err = fmt.Errorf("got %v, want %v", r, want)
		}
		return err
	}, s.url+path, headers...)
}

func outcome(r *h.Response) string {
	if r.Backend() != "" {
		return r.Backend()
	}
	return fmt.Sprint(r.Status)
}

// wantJSON requires a status, and a body equal to some JSON.
func wantJSON(t *testing.T, r *h.Response, status int, want string) {
	t.Helper()
	var got, wanted any
	h.Must(t, json.Unmarshal([]byte(r.Want(status).Body), &got))
	h.Must(t, json.Unmarshal([]byte(want), &wanted))
	h.Equal(t, "body", got, wanted)
	h.Contains(t, "Content-Type", r.Header.Get("Content-Type"), "application/json")
}

// wantHeaders requires each "Name: value". An empty value means that there is no such header.
func wantHeaders(t *testing.T, header http.Header, lines ...string) {
	t.Helper()
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Equal(t, name, strings.Join(header.Values(name), "|"), value)
	}
}

func target(b *h.Backend) string {
	return fmt.Sprintf("{host: %s, port: %d}", h.HostOf(b.Addr), h.PortOf(b.Addr))
}

// object returns a resource of Octopus's API, named "name" or "namespace/name", with a spec in flow style.
func object(kind, name, spec string) string {
	return strings.Replace(h.ObjectYAML(kind, name, spec), "gateway.networking.k8s.io/v1", "gateway.octopus.io/v1alpha1", 1)
}

func route(name, spec string) string { return object("OctopusRoute", name, spec) }

func upstream(name string, b *h.Backend) string {
	return object("OctopusUpstream", name, "targets: ["+target(b)+"]")
}

// withMetadata adds members to the metadata of one document.
func withMetadata(document, members string) string {
	return strings.Replace(document, "metadata: {", "metadata: {"+members+", ", 1)
}

// gateway returns the Gateway "edge", on the config file's port.
func (s *site) gateway() string { return h.GatewayYAML("edge", h.HTTPListener(s.port)) }

// bearer returns a header with a token of the provider "tokens", for "ada".
func bearer(claims string) string { return bearerUntil(time.Now().Add(time.Hour), claims) }

func bearerUntil(expiry time.Time, claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	if claims != "" {
		claims += ", "
	}
	signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode(fmt.Appendf(nil, `{%s"sub": "ada", "exp": %d}`, claims, expiry.Unix()))
	mac := hmac.New(sha256.New, []byte(jwtSecret))
	mac.Write([]byte(signed))
	return "Authorization: Bearer " + signed + "." + encode(mac.Sum(nil))
}
