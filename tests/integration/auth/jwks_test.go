package auth

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

// provider is an OpenID provider whose keys and faults a test controls.
type provider struct {
	*http.ServeMux
	URL     string
	fetches atomic.Int64
	keys    atomic.Pointer[http.HandlerFunc]
}

func newProvider(t *testing.T, ca *h.Cert, signers ...signer) *provider {
	p := &provider{ServeMux: http.NewServeMux()}
	options := h.BackendOptions{Addr: h.NewAddr(), Handler: p.ServeHTTP}
	p.URL = "http://" + options.Addr
	if ca != nil {
		options.TLS, p.URL = ca.Issue(h.PodIP).ServerConfig(), "https://"+options.Addr
	}
	p.publish(signers...)
	p.HandleFunc("/keys", func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		(*p.keys.Load())(w, r)
	})
	p.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		answerJSON(w, object{
			"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize",
			"token_endpoint": p.URL + "/token", "id_token_signing_alg_values_supported": list{"RS256"},
		})
	})
	h.NewBackendWith(t, "provider", options)
	return p
}

func (p *provider) serve(handler http.HandlerFunc) { p.keys.Store(&handler) }

func (p *provider) publish(signers ...signer) { p.serve(serveKeys(signers...)) }

func (p *provider) filter(refresh object) h.Resource {
	return filter("jwt", object{"jwksUrl": p.URL + "/keys", "refresh": refresh})
}

func serveKeys(signers ...signer) http.HandlerFunc {
	var keys []object
	for _, s := range signers {
		keys = append(keys, s.jwk())
	}
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, keySet(keys...)) }
}

// offer applies a filter that is to report trouble, which may be in the very first ACK.
func offer(gateway *h.Gateway, config h.Resource, trouble string) {
	if !reports(gateway.Offer(config), trouble) {
		awaitStatus(gateway, trouble)
	}
}

func TestDiscoveryFindsTheKeysOverTLS(t *testing.T) {
	t.Parallel()
	ca, key := h.NewCA(t), newSigner("RS256", "one")
	p := newProvider(t, ca, key)
	trust := fmt.Sprintf("ca_certificates: %q", ca.PEM)
	gateway := start(t, filter("jwt", object{"issuer": p.URL + "/", "discovery": true}, trust))
	h.Get(t, gateway.URL, key.header(object{"iss": p.URL})).Want(200)
	wantError(t, h.Get(t, gateway.URL, key.header(object{"iss": p.URL + "/x"})), 401, "Invalid JWT: it is from another issuer")

	for path, c := range map[string]struct{ issuer, keys, trouble string }{
		"/other": {p.URL, p.URL + "/keys", "names another issuer"},
		"/plain": {p.URL + "/plain", "http" + p.URL[5:] + "/keys", "is not https"},
	} {
		p.HandleFunc(path+"/", func(w http.ResponseWriter, _ *http.Request) {
			answerJSON(w, object{"issuer": c.issuer, "jwks_uri": c.keys})
		})
		offer(gateway, filter("jwt", object{"issuer": p.URL + path, "discovery": true}, trust), c.trouble)
		h.Get(t, gateway.URL, key.header(object{"iss": p.URL + path})).Want(401)
	}

	offer(gateway, p.filter(nil), "every token is refused") // Its CA is not trusted.
	h.Get(t, gateway.URL, key.header(nil)).Want(401)
}

func TestRequestsWaitForTheFirstKeys(t *testing.T) {
	t.Parallel()
	key, release := newSigner("ES256", "one"), make(chan struct{})
	p := newProvider(t, nil)
	p.serve(func(w http.ResponseWriter, r *http.Request) {
		<-release
		serveKeys(key)(w, r)
	})
	gateway := start(t, filter("jwt", object{"jwksUrl": p.URL + "/keys", "refresh": object{"timeout": "60s"}}, "pause_timeout {seconds: 90}"))
	var conns []*h.Conn
	for range 10 {
		conns = append(conns, h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1", "Host: a", key.header(nil))))
	}
	conns[0].Reset()
	h.Get(t, gateway.URL).Want(401) // It has no token, and so does not wait.
	close(release)
	for _, conn := range conns[1:] {
		conn.Response().Want(200)
	}
	h.Equal(t, "fetches", p.fetches.Load(), 1)
}

func TestUnknownKeyIdRefetchesAtALimitedRate(t *testing.T) {
	t.Parallel()
	old, rotated := newSigner("ES256", "old"), newSigner("EdDSA", "new")
	p := newProvider(t, nil, old)
	gateway := start(t, p.filter(object{"minInterval": "1h"}))
	cached := old.header(nil)
	h.Get(t, gateway.URL, cached).Want(200)

	p.publish(rotated)
	client := h.NewClient(t, h.ClientOptions{})
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			if err := h.HasStatus(200)(client.Try("GET", gateway.URL, "", rotated.header(nil))); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	wantError(t, h.Get(t, gateway.URL, cached), 401, "Invalid JWT: its key is unknown")
	for i := range 20 {
		client.Get(gateway.URL, newSigner("ES256", fmt.Sprint(i)).header(nil)).Want(401)
	}
	h.Equal(t, "fetches", p.fetches.Load(), 2)
}

func TestKeyPublishedDuringAFetchIsFound(t *testing.T) {
	t.Parallel()
	old, rotated := newSigner("ES256", "old"), newSigner("ES256", "new")
	begun, release := make(chan bool), make(chan bool)
	p := newProvider(t, nil)
	p.serve(func(w http.ResponseWriter, r *http.Request) {
		close(begun)
		<-release
		serveKeys(old)(w, r)
	})
	site := h.Filtered(p.filter(object{"timeout": "60s"}))
	site.Workers = 1
	gateway := site.Start(t, h.NewBackend(t, "backend").Addr)
	h.Receive(t, "the first fetch", begun)
	p.publish(rotated)
	conn := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1", "Host: a", rotated.header(nil)))
	h.Get(t, gateway.URL).Want(401) // By now the worker has read the other.
	close(release)
	conn.Response().Want(200)
}

func TestLastGoodKeysOutlastAnOutageAndAConfigChange(t *testing.T) {
	t.Parallel()
	key := newSigner("ES256", "one")
	p := newProvider(t, nil, key)
	gateway := start(t, p.filter(object{"interval": "1s"}))
	h.Get(t, gateway.URL, key.header(nil)).Want(200)

	for trouble, fault := range map[string]http.HandlerFunc{
		"it answered 503":         func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) },
		"not a JSON object":       func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		"no usable signature key": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"keys":[]}`) },
	} {
		p.serve(fault)
		awaitStatus(gateway, trouble)
		h.Get(t, gateway.URL, key.header(nil)).Want(200) // ECDSA makes each token a new one.
	}
	p.publish(key)
	awaitStatus(gateway, "")

	p.serve(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	offer(gateway, p.filter(object{"timeout": "100ms"}), "the last good keys stay in use")
	h.Get(t, gateway.URL, key.header(nil)).Want(200)
}

func TestStaleKeysAreDroppedInTheEnd(t *testing.T) {
	t.Parallel()
	key := newSigner("ES256", "one")
	p := newProvider(t, nil, key)
	gateway := start(t, filter("jwt", object{
		"jwksUrl": p.URL + "/keys", "refresh": object{"interval": "1s", "maxStale": "1s"}, "cache": object{"ttl": "1h"},
	}))
	cached := key.header(nil)
	h.Await(t, h.HasStatus(200), gateway.URL, cached)
	p.serve(http.NotFound)
	awaitStatus(gateway, "every token is refused")
	wantError(t, h.Get(t, gateway.URL, cached), 401, "Authentication service unavailable")
}

func TestFailedFirstFetchAffectsOnlyItsRoutesAndIsRetriedSoon(t *testing.T) {
	t.Parallel()
	key := newSigner("ES256", "one")
	p := newProvider(t, nil)
	p.serve(http.NotFound)
	gateway := start(t, sharedJWT(nil))
	gateway.Apply(h.Route("open", `attachments {listener: "site"} rules {matches {path_prefix: "/open"}`+h.To("site")+`}`))

	offer(gateway, p.filter(nil), "every token is refused, as the signing keys cannot be fetched: it answered 404")
	wantError(t, h.Get(t, gateway.URL, key.header(nil)), 401, "Authentication service unavailable")
	h.Get(t, gateway.URL+"/open").Want(200)

	p.publish(key)
	awaitStatus(gateway, "")
	h.Get(t, gateway.URL, key.header(nil)).Want(200)
}
