package fairness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	mathrand "math/rand"
	"net/http"
	"strings"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
	"github.com/andybalholm/brotli"
	"golang.org/x/crypto/bcrypt"
)

func script(name, source, more string, fields ...string) h.Resource {
	return h.Filter(name, "rhai", fmt.Sprintf(`{"mode": "request", "script": %q %s}`, source, more), fields...)
}

// It takes about a millisecond.
const busy = `let n = 0; for i in 0..2400 { n += i }`

// It ends only when its time is up.
const endless = `let s = "a"; for i in 0..19 { s += s } loop { s.to_upper(); s.split("b"); s.index_of("ab"); s.len }`

func TestScriptsOfTwoNamespacesTakeTurns(t *testing.T) {
	t.Parallel()
	gateway := start(t, h.NewBackend(t, "app"), script("busy", busy, ""),
		tenant("costly", "", `filters: "busy"`+redirect), tenant("scripted", "", `filters: "busy"`+redirect))
	wantOvertaken(t, gateway, 100, "/neighbour", "302")
	wantOvertaken(t, gateway, 100, "/scripted", "302")
}

func TestAllScriptsOfARequestShareOneBudget(t *testing.T) {
	t.Parallel()
	var resources []h.Resource
	var rule string
	for i := range 16 {
		resources = append(resources, script(fmt.Sprint(i), endless, `, "timeout": "10ms", "continueOnError": true`))
		rule += fmt.Sprintf(` filters: "%d" `, i)
	}
	gateway := start(t, h.NewBackend(t, "app"), append(resources, tenant("costly", "", rule+redirect))...)
	// A script that was cut short by the budget is not passed over, even with continueOnError.
	h.Contains(t, "the answer", h.Get(t, gateway.URL+"/costly").Want(503).Body, "more processor time")
	if runs := gateway.Metric("cuttle_filter_rhai_errors_total"); runs < 1 || runs > 2 {
		t.Errorf("%v scripts ran, want the one or two that fit the budget", runs)
	}
}

func TestBudgetOutlastsRerouting(t *testing.T) {
	t.Parallel()
	var resources []h.Resource
	for i := range 6 {
		slow, move := fmt.Sprint("slow", i), fmt.Sprint("move", i)
		resources = append(resources, script(slow, endless, `, "timeout": "5ms", "continueOnError": true`),
			script(move, fmt.Sprintf(`uri = "/hop%d"`, i+1), ""),
			tenant(fmt.Sprint("hop", i), "", fmt.Sprintf(`filters: %q filters: %q`, slow, move)+redirect))
	}
	gateway := start(t, h.NewBackend(t, "app"), resources...)
	h.Get(t, gateway.URL+"/hop5").Want(200)
	h.Get(t, gateway.URL+"/hop0").Want(503)
}

func TestOnlyTheAdministratorExtendsTheBudget(t *testing.T) {
	t.Parallel()
	const keys = `, "continueOnError": true, "timeout": `
	gateway := start(t, h.NewBackend(t, "app"), script("slow", endless, keys+`"30ms"`), tenant("costly", "", `filters: "slow"`+redirect))
	h.Get(t, gateway.URL+"/costly").Want(302)

	const fromCluster = "refuse_local: true"
	h.Contains(t, "the report", fmt.Sprint(*gateway.Offer(script("slow", endless, keys+`"100ms"`, fromCluster))), "timeout: has no effect")
	h.Get(t, gateway.URL+"/costly").Want(503)
	// The agent passes this on only from a trusted namespace.
	gateway.Apply(script("slow", endless, keys+`"101ms"`, fromCluster))
	h.Get(t, gateway.URL+"/costly").Want(302)
}

func TestSignatureChecksYieldToANeighbour(t *testing.T) {
	t.Parallel()
	encode := base64.RawURLEncoding.EncodeToString
	var keys []string
	for range 8 {
		key, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
		h.Must(t, err)
		keys = append(keys, fmt.Sprintf(`{"kty": "EC", "crv": "P-384", "x": %q, "y": %q}`,
			encode(key.X.FillBytes(make([]byte, 48))), encode(key.Y.FillBytes(make([]byte, 48)))))
	}
	gateway := start(t, h.NewBackend(t, "app"), tenant("costly", "", `filters: "jwt"`+redirect),
		h.Filter("jwt", "jwt", fmt.Sprintf(`{"jwks": %q}`, `{"keys": [`+strings.Join(keys, ",")+`]}`)))
	forged := encode([]byte(`{"alg":"ES384"}`)) + ".e30." + encode([]byte(strings.Repeat("x", 96)))
	wantOvertaken(t, gateway, 64, "/neighbour", "401", "authorization: Bearer "+forged)
}

func TestLargeSetOfAuthorizationRulesYieldsToANeighbour(t *testing.T) {
	t.Parallel()
	// So that only a few requests fit into one turn, even on a fast machine.
	rule := fmt.Sprintf(`{"action": "deny", "paths": ["/a%[1]s", "/b%[1]s", "/c%[1]s", "/d%[1]s"]},`, strings.Repeat("x", 200))
	config := `{"allowAnonymous": true, "rules": [` + strings.Repeat(rule, 999) + `{"action": "allow"}]}`
	gateway := start(t, h.NewBackend(t, "app"), h.Filter("rules", "authorization", config), tenant("costly", "", `filters: "rules"`+redirect))
	wantOvertaken(t, gateway, 100, "/neighbour", "302")
}

func TestManyPasswordFilesGiveANamespaceNoMoreTurns(t *testing.T) {
	t.Parallel()
	guard := func(name, password string, cost int) h.Resource {
		hash, err := bcrypt.GenerateFromPassword([]byte(password), cost)
		h.Must(t, err)
		return h.Filter(name, "basic_auth", `{"htpasswdCredential": "users"}`,
			h.Credential("users", "alice:"+string(hash)), "pause_timeout {seconds: 300}")
	}
	resources := []h.Resource{guard("login", "sesame", 4), tenant("login", "", `filters: "login"`+redirect)}
	var backends string
	for i := range 48 {
		resources = append(resources, guard(fmt.Sprint(i), "other", 7))
		backends += fmt.Sprintf(`backends {cluster: "site" weight: 1 filters: "%d"} `, i)
	}
	gateway := start(t, h.NewBackend(t, "app"), append(resources, tenant("costly", "", backends))...)
	wantOvertaken(t, gateway, 80, "/login", "401", "authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("alice:sesame")))
}

func prose(size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "%x ", mathrand.Intn(5000)*7919)
	}
	return text.String()
}

func TestBrotliDownloadsYieldToANeighbour(t *testing.T) {
	t.Parallel()
	const downloads = 128
	page := prose(48 << 10)
	var arrived, ended sync.WaitGroup
	arrived.Add(downloads)
	release := make(chan struct{})
	gateway := start(t, h.Serve(t, "app", func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		<-release
		w.Header().Set("Content-Type", "text/plain")
		io.WriteString(w, page)
	}), h.Filter("br", "compression", `{"level": 9}`), tenant("costly", "", `filters: "br"`+h.To("site")))

	client := h.NewClient(t, h.ClientOptions{Version: h.HTTP2})
	client.Get(gateway.URL + "/neighbour").Want(302)
	responses := make(chan *h.Response, downloads)
	for range downloads {
		ended.Go(func() {
			response, err := client.Try("GET", gateway.URL+"/costly", "", "Accept-Encoding: br")
			if err != nil {
				t.Error(err)
			}
			responses <- response
		})
	}
	arrived.Wait()
	neighbour, answered := h.Dial(t, gateway.Addr), 0
	for close(release); len(responses) < downloads; answered++ {
		neighbour.Get("/neighbour").Want(302)
	}
	ended.Wait()
	t.Logf("the neighbour was answered %d times", answered)
	if answered < 32 {
		t.Errorf("the neighbour was answered %d times during %d downloads", answered, downloads)
	}
	for range downloads {
		if body, err := io.ReadAll(brotli.NewReader(strings.NewReader((<-responses).Want(200).Body))); err != nil || string(body) != page {
			t.Fatalf("decoded %d bytes of %d: %v", len(body), len(page), err)
		}
	}
}

// Only what traffic holds makes memory short, so this also tests that a module's hold_memory counts.
func TestCompressionDoesNotStartWhileMemoryIsShort(t *testing.T) {
	t.Parallel()
	if h.Sanitized() {
		t.Skip("a sanitizer's memory is not the budget's")
	}
	page := prose(4096)
	site := h.Site{Rule: `filters: "br"`, Others: []h.Resource{
		h.Filter("br", "compression", ""), h.Filter("hoard", "hoard", ""), tenant("hoard", "", `filters: "hoard"`+redirect),
		h.Settings(h.QuickStop + fmt.Sprint("max_memory: ", 256<<20)),
	}}
	site.Workers, site.FilterDir = 1, buildModule(t, "tests/integration/fairness/testdata/hoard.c")
	gateway := site.Start(t, h.Serve(t, "app", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		io.WriteString(w, page)
	}).Addr)
	await := func(coding string) {
		t.Helper()
		h.Eventually(t, func() error {
			if got := h.Get(t, gateway.URL, "Accept-Encoding: br").Want(200).Header.Get("Content-Encoding"); got != coding {
				return fmt.Errorf("the coding is %q, want %q", got, coding)
			}
			return nil
		})
	}
	await("br")
	hoarder := h.Dial(t, gateway.Addr).Send(h.Head("GET /hoard HTTP/1.1", fmt.Sprint("X-Bytes: ", 200<<20-gateway.Memory("RssAnon"))))
	await("")
	if gateway.Metric("cuttle_overload_actions_total", `action="skip_filter"`) == 0 {
		t.Error("the action was not counted")
	}
	hoarder.Reset()
	await("br")
}

func TestScriptThatEditsTheLargestBodyFitsTheBudget(t *testing.T) {
	t.Parallel()
	if h.Sanitized() {
		t.Skip("a sanitizer makes each copy of the body far dearer")
	}
	gateway := start(t, h.NewBackend(t, "app"), script("edit", `body.replace("abc", "xyz")`, ""), tenant("costly", "", `filters: "edit"`+h.To("site")))
	body := prose(1 << 20)[:1<<20]
	got := h.NewClient(t, h.ClientOptions{}).Send("POST", gateway.URL+"/costly", body).Want(200).Echo().Body
	h.Equal(t, "whether the body was edited", got == strings.ReplaceAll(body, "abc", "xyz"), true)
}
