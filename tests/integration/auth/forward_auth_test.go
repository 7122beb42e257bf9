package auth

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// sessionService judges by the cookie, and passes on each request that it gets.
func sessionService(t *testing.T) (*h.Backend, <-chan *http.Request) {
	asked := make(chan *http.Request, 100)
	return h.Serve(t, "service", func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Clone(t.Context())
		switch session := r.Header.Get("Cookie"); session {
		case "alice", "bob":
			w.Header().Set("X-Auth-Subject", session)
			w.Header().Set("X-Auth-Role", "ops, admin")
			w.Header().Set("X-Auth-Scopes", "read")
			w.Header().Set("X-Internal", "private")
			w.Header()["X-Group"] = list{"a", "b"}
		case "renew":
			w.Header()["Set-Cookie"] = list{"a=1", "b=2"}
			w.WriteHeader(202)
		case "login":
			w.Header().Set("Set-Cookie", "csrf=1")
			http.Redirect(w, r, "https://login.test/", 302)
		case "banned":
			w.Header().Set("Set-Cookie", "session=")
			http.Error(w, "go away", 403)
		case "broken":
			http.Error(w, "stack trace", 500)
		default:
			w.Header().Set("WWW-Authenticate", "Negotiate")
			w.WriteHeader(401)
		}
	}), asked
}

func TestForwardAuthKeepsOctopusContract(t *testing.T) {
	t.Parallel()
	service, asked := sessionService(t)
	gateway := start(t, filter("forward_auth", object{"url": "http://" + service.Addr + "/verify?a=1", "relayDenials": false}))

	echo := h.Send(t, "POST", gateway.URL+"/orders?id=7", "body", "Host: shop.test", "Cookie: alice", "Authorization: x",
		"X-Other: 1", "X-Forwarded-For: 192.0.2.1", "X-Original-URI: /forged").Echo()
	h.Equal(t, "body", echo.Body, "body")
	wantHeaders(t, echo.Header, "X-Auth-Principal: alice", "X-Auth-Roles: ops,admin", "X-Auth-Scopes: read",
		"X-Auth-Subject: alice", "X-Internal:", "Cookie: alice")
	question := h.Receive(t, "the subrequest", asked)
	h.Equal(t, "subrequest", question.Method+" "+question.RequestURI, "GET /verify?a=1")
	wantHeaders(t, question.Header, "X-Original-URI: /orders?id=7", "X-Original-Method: POST", "X-Original-URL: http://shop.test/orders?id=7",
		"X-Forwarded-For: 127.0.0.1", "X-Forwarded-Host: shop.test", "X-Forwarded-Proto: http", "Authorization: x", "X-Other:")

	wantHeaders(t, h.Get(t, gateway.URL, "Cookie: renew").Echo().Header, "X-Auth-Principal: unknown")
	r := h.Get(t, gateway.URL)
	wantError(t, r, 401, "Authentication required")
	wantHeaders(t, r.Header, "WWW-Authenticate: Bearer")
	wantError(t, h.Get(t, gateway.URL, "Cookie: banned"), 401, "Refused by the authentication service")
	wantHeaders(t, h.Get(t, gateway.URL, "Cookie: login").Want(302).Header, "Location: https://login.test/")
	wantError(t, h.Get(t, gateway.URL, "Cookie: broken"), 401, "Authentication service unavailable")
	service.Kill()
	wantError(t, h.Get(t, gateway.URL, "Cookie: alice"), 401, "Authentication service unavailable")
}

func TestForwardAuthRelaysToTheBrowserAndCopiesChosenHeaders(t *testing.T) {
	t.Parallel()
	service, _ := sessionService(t)
	config := object{"url": "http://" + service.Addr, "responseHeaders": list{"X-Group", "Authorization"}}
	gateway := start(t, filter("forward_auth", config))

	wantHeaders(t, h.Get(t, gateway.URL, "Cookie: alice", "X-Group: forged").Echo().Header, "X-Group: a|b", "X-Auth-Subject:")
	r := h.Get(t, gateway.URL, "Cookie: renew", "X-Group: forged", "X_Group: forged", "Authorization: forged")
	wantHeaders(t, r.Echo().Header, "X-Group:", "X_Group:", "Authorization:", "Set-Cookie:")
	wantHeaders(t, r.Header, "Set-Cookie: a=1|b=2")

	wantHeaders(t, h.Get(t, gateway.URL, "Cookie: login").Want(302).Header, "Location: https://login.test/", "Set-Cookie: csrf=1")
	wantHeaders(t, h.Get(t, gateway.URL).Want(401).Header, "WWW-Authenticate: Negotiate")
	r = h.Get(t, gateway.URL, "Cookie: banned").Want(403)
	h.Equal(t, "body", r.Body, "go away\n")
	wantHeaders(t, r.Header, "Set-Cookie: session=")

	gateway.Apply(filter("forward_auth", with(config, object{"signInUrl": "/start?via=1"})))
	wantHeaders(t, h.Get(t, gateway.URL+"/a?b=c&d", "Host: shop.test").Want(302).Header,
		"Location: /start?via=1&rd=http%3A%2F%2Fshop.test%2Fa%3Fb%3Dc%26d")
	h.Send(t, "POST", gateway.URL, "").Want(401)
}

func TestForwardAuthCachesByAllThatTheServiceSees(t *testing.T) {
	t.Parallel()
	service, _ := sessionService(t)
	gateway := start(t, filter("forward_auth", object{"url": "http://" + service.Addr, "cache": object{"ttl": "1h"}}))
	for range 2 {
		for _, user := range (list{"alice", "bob"}) {
			wantHeaders(t, h.Get(t, gateway.URL, "Cookie: "+user).Echo().Header, "X-Auth-Principal: "+user)
		}
		h.Get(t, gateway.URL+"/other", "Cookie: alice").Want(200)
		h.Get(t, gateway.URL, "Cookie: alice", "Host: other.test").Want(200)
		h.Get(t, gateway.URL, "Cookie: renew").Want(200)
		h.Get(t, gateway.URL, "Cookie: banned").Want(403)
	}
	h.Equal(t, "calls", service.Requests.Load(), 4+2*2)
}

func TestForwardAuthTakesTheSchemeFromTrustedProxiesOnly(t *testing.T) {
	t.Parallel()
	service, asked := sessionService(t)
	gateway := start(t, filter("forward_auth", object{"url": "http://" + service.Addr, "signInUrl": "/start"}))
	want := func(scheme string) {
		t.Helper()
		r := h.Get(t, gateway.URL, "Host: shop.test", "X-Forwarded-Proto: https")
		wantHeaders(t, r.Header, "Location: /start?rd="+scheme+"%3A%2F%2Fshop.test%2F")
		wantHeaders(t, h.Receive(t, "the subrequest", asked).Header, "X-Forwarded-Proto: "+scheme)
	}
	want("http")
	gateway.Apply(h.Listener("site", gateway.Port, "HTTP", `clients {forwarded_headers_from: "127.0.0.0/8"}`))
	want("https")
}

func TestClientCannotFloodTheLogByMakingCallsFail(t *testing.T) {
	t.Parallel()
	service, _ := sessionService(t)
	gateway := start(t, filter("forward_auth", object{"url": "http://" + service.Addr}))
	started := time.Now()
	for range 20 {
		h.Get(t, gateway.URL, "Cookie: broken").Want(401)
		h.Get(t, gateway.URL, "Cookie: alice").Want(200)
	}
	const line = "the authentication service is failing"
	gateway.AwaitOutput(line)
	gateway.AwaitMetric(20, "cuttle_filter_forward_auth_errors_total")
	// The proxy may log the report as well.
	if lines, most := strings.Count(gateway.Output(), line), 2*(1+int(time.Since(started)/(10*time.Second))); lines > most {
		t.Errorf("%d lines were logged, want at most %d", lines, most)
	}
}

func TestSilentServiceTimesOutClosed(t *testing.T) {
	t.Parallel()
	gateway := start(t, filter("forward_auth", object{"url": "http://" + h.Listen(t).Addr, "timeout": "100ms"}))
	wantError(t, h.Get(t, gateway.URL, "Cookie: alice"), 401, "Authentication service unavailable")
	awaitStatus(gateway, "the authentication service is failing")
}

func TestBrowserSignsInThroughRealOAuth2Proxy(t *testing.T) {
	t.Parallel()
	key := newSigner("RS256", "one")
	p := newProvider(t, nil, key)
	p.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=1&state="+url.QueryEscape(r.FormValue("state")), 302)
	})
	p.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		answerJSON(w, object{"access_token": "opaque", "token_type": "Bearer", "expires_in": 3600, "id_token": key.token(object{
			"iss": p.URL, "aud": "shop", "email": "alice@shop.test", "email_verified": true, "groups": list{"ops", "admin"},
		})})
	})

	addr := h.Local(h.NewPort())
	config := object{
		"url": "http://" + addr + "/oauth2/auth", "signInUrl": "/oauth2/start", "responseHeaders": list{"X-Auth-Request-Email"},
		"principalFrom": object{"subject": "X-Auth-Request-User", "roles": "X-Auth-Request-Groups"},
	}
	gateway := start(t, filter("forward_auth", config), filter("authorization", object{"roles": list{"admin"}}))
	gateway.Apply(h.Cluster("oauth2", ""), h.Endpoints("oauth2", addr),
		h.Route("oauth2", `attachments {listener: "site"} rules {matches {path_prefix: "/oauth2"}`+h.To("oauth2")+`}`))
	h.Start(t, "oauth2-proxy", "--http-address", addr, "--provider=oidc", "--oidc-issuer-url", p.URL, "--client-id=shop",
		"--client-secret=secret", "--cookie-secret", (rand.Text() + rand.Text())[:32], "--cookie-secure=false", "--email-domain=*",
		"--reverse-proxy", "--set-xauthrequest", "--skip-provider-button", "--upstream=static://202",
		"--whitelist-domain", gateway.Addr, "--redirect-url", gateway.URL+"/oauth2/callback")
	h.Await(t, h.HasStatus(200), "http://"+addr+"/ping")

	signIn := func() {
		t.Helper()
		h.Get(t, gateway.URL, "Cookie: _oauth2_proxy=forged").Want(302)
		browser := h.NewClient(t, h.ClientOptions{})
		browser.CheckRedirect, browser.Jar = nil, must(cookiejar.New(nil))
		echo := browser.Get(gateway.URL+"/orders?a=1&b=2", "X-Auth-Request-Email: forged").Echo()
		h.Equal(t, "where the browser ends", echo.URI, "/orders?a=1&b=2")
		wantHeaders(t, echo.Header, "X-Auth-Principal: alice", "X-Auth-Roles: ops,admin", "X-Auth-Request-Email: alice@shop.test")
	}
	signIn()

	// Asked at its root, oauth2-proxy makes the redirect itself, with a cookie that must reach the browser.
	gateway.Apply(filter("forward_auth", with(config, object{"url": fmt.Sprintf("http://%s/", addr), "signInUrl": nil})))
	signIn()
}
