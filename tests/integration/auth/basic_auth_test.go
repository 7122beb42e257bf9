package auth

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"golang.org/x/crypto/bcrypt"
)

func basic(pair string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}

func htpasswdLine(user, password string, cost int) string {
	return fmt.Sprintf("%s:%s\n", user, must(bcrypt.GenerateFromPassword([]byte(password), cost)))
}

func basicAuth(config object, file string) h.Resource {
	return filter("basic_auth", with(object{"htpasswdCredential": "users"}, config),
		h.Credential("users", file), "pause_timeout {seconds: 300}")
}

func TestBasicAuth(t *testing.T) {
	t.Parallel()
	bob := strings.Replace(htpasswdLine("bob", "pässword", 4), "$2a$", "$2y$", 1)
	gateway := start(t, basicAuth(object{"realm": `The "shop"`, "roles": object{"alice": list{"admin"}}},
		"# staff of J\xfcrgen, in Latin-1\r\n"+htpasswdLine("alice", "open:sesame", 4)+"\n"+bob))
	for range 2 { // The second time, from the cache.
		wantHeaders(t, h.Get(t, gateway.URL, basic("alice:open:sesame")).Echo().Header, "X-Auth-Principal: alice", "X-Auth-Roles: admin")
		wantHeaders(t, h.Get(t, gateway.URL, basic("bob:pässword")).Echo().Header, "X-Auth-Principal: bob", "X-Auth-Roles:")
		for _, header := range (list{
			basic("alice:open"), basic("alice:"), basic("alice"), basic("Alice:open:sesame"), basic("alice:open:sesame\x00x"),
			// One of these has the password of the user whose hash the unknown name borrows.
			basic("carol:open:sesame"), basic("carol:pässword"),
			basic("alice:" + strings.Repeat("x", 600)), "Authorization: Basic !!!",
		}) {
			wantError(t, h.Get(t, gateway.URL, header), 401, "Invalid user name or password")
		}
	}
	r := h.Get(t, gateway.URL, bearer("x"))
	wantError(t, r, 401, "Authentication required")
	wantHeaders(t, r.Header, `WWW-Authenticate: Basic realm="The \"shop\"", charset="UTF-8"`)

	gateway.Apply(basicAuth(nil, bob))
	h.Get(t, gateway.URL, basic("alice:open:sesame")).Want(401)
}

// Processor time, unlike the clock's, does not depend on what else the machine is doing.
func TestUnknownUserCostsAHashAndACachedOneDoesNot(t *testing.T) {
	t.Parallel()
	gateway := start(t, basicAuth(nil, htpasswdLine("alice", "right", 12)))
	cost := func(pair string, status int) time.Duration {
		before := gateway.CPU()
		h.Get(t, gateway.URL, basic(pair)).Want(status)
		return gateway.CPU() - before
	}
	known := cost("alice:right", 200)
	if unknown := cost("nobody:wrong", 401); unknown < known/4 {
		t.Errorf("an unknown user took %v, and a known one %v", unknown, known)
	}
	if cached := cost("alice:right", 200); cached > known/2 {
		t.Errorf("a cached user took %v, and a hash %v", cached, known)
	}
}

func TestFloodOfGuessesIsBoundedAndBlocksNoWorker(t *testing.T) {
	t.Parallel()
	site := h.Filtered(basicAuth(object{"cache": object{"ttl": "1h"}}, htpasswdLine("alice", "right", 12)))
	site.Workers = 1
	gateway := site.Start(t, h.NewBackend(t, "backend").Addr)
	h.Get(t, gateway.URL, basic("alice:right")).Want(200)

	var conns []*h.Conn
	for range 400 {
		conns = append(conns, h.Dial(t, gateway.Addr))
	}
	lines := make(chan string, len(conns))
	for i, conn := range conns {
		conn.Send(h.Head("GET / HTTP/1.1", "Host: a", basic(fmt.Sprint("alice:", i))))
		go func() {
			line := make([]byte, len("HTTP/1.1 503"))
			conn.Read(line)
			lines <- string(line)
		}()
	}
	for h.Receive(t, "a 503", lines) != "HTTP/1.1 503" {
	}
	h.Get(t, gateway.URL, basic("alice:right")).Want(200)
	if refused := gateway.Metric("cuttle_filter_basic_auth_refused_total"); refused >= 400 {
		t.Errorf("the cached user had to wait for all %v guesses", refused)
	}

	for _, conn := range conns {
		conn.Reset()
	}
	h.Await(t, h.HasStatus(401), gateway.URL, basic("alice:wrong"))
}
