package explain

import (
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"

	h "cuttle.dev/tests/harness"
)

// dice draws from few values, so that routes overlap and requests often fit.
type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

// maybe returns text once in n times.
func (d dice) maybe(n int, text string) string {
	if d.IntN(n) == 0 {
		return text
	}
	return ""
}

func (d dice) path(segments ...string) (path string) {
	for range d.IntN(3) {
		path += "/" + d.pick(segments...)
	}
	if path == "" {
		return "/"
	}
	return path + d.maybe(5, "/")
}

func (d dice) match(prefixOnly bool) string {
	path := fmt.Sprintf("{type: PathPrefix, value: %q}", d.path("a", "b", "ab"))
	if !prefixOnly {
		path = d.pick(path, path, fmt.Sprintf("{type: Exact, value: %q}", d.path("a", "b", "ab")),
			fmt.Sprintf("{type: RegularExpression, value: %q}", d.pick("/a/.*", "/[ab]+", ".*/b")))
	}
	return "{path: " + path + d.maybe(4, ", method: "+d.pick("GET", "POST")) +
		d.maybe(3, ", headers: ["+d.pick("{name: x-a, value: '1'}", "{name: X-A, value: '1,2'}",
			"{name: x-b, type: RegularExpression, value: 'v.'}", "{name: x-forwarded-proto, value: https}",
			"{name: x-auth-subject, value: ada}")+"]") +
		d.maybe(4, ", queryParams: [{name: q, value: "+d.pick("one", "'a b'")+"}]") + "}"
}

// Each rule signs its responses, which shows the winner of real traffic.
func (d dice) rule(signature string) string {
	edit := d.pick("{type: ReplacePrefixMatch, replacePrefixMatch: "+d.pick("/", "/new", "/new/")+"}",
		"{type: ReplaceFullPath, replaceFullPath: /whole}")
	action := d.pick("", "", "", "",
		", {type: URLRewrite, urlRewrite: {path: "+edit+d.maybe(2, ", hostname: inner.test")+"}}",
		", {type: RequestRedirect, requestRedirect: {path: "+edit+d.maybe(2, ", scheme: https")+d.maybe(2, ", statusCode: 301")+"}}",
		", {type: RequestHeaderModifier, requestHeaderModifier: {remove: [x-a], set: [{name: x-set, value: v}]}}",
		", {type: CORS, cors: {allowOrigins: ['https://app.test']}}")
	matches := d.match(strings.Contains(action, "Prefix"))
	if !strings.Contains(action, "Prefix") {
		matches += d.maybe(3, ", "+d.match(false))
	}
	backend := func() string {
		return fmt.Sprintf("{name: %s, port: 80, weight: %s}",
			d.pick("blue", "blue", "blue", "green", "green", "green", "empty", "missing"), d.pick("0", "1", "1", "1", "1", "1", "3"))
	}
	backends := backend() + d.maybe(5, ", "+backend())
	if strings.Contains(action, "Redirect") {
		backends = ""
	}
	return fmt.Sprintf(`{matches: [%s], backendRefs: [%s], filters: [
		{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: x-rule, value: %q}]}}%s]}`, matches, backends, signature, action)
}

func (d dice) table(plain, secure int) (yaml string) {
	var listeners []string
	for i, hostname := range []string{"", "*.a.test", "x.a.test", "b.test"} {
		if hostname != "" {
			hostname = fmt.Sprintf(", hostname: %q", hostname)
		}
		if i == 1 || d.IntN(2) == 0 {
			listeners = append(listeners, fmt.Sprintf("{name: p%d, protocol: HTTP, port: %d%s}", i, plain, hostname),
				fmt.Sprintf("{name: s%d, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}%s}", i, secure, hostname))
		}
	}
	for i := range 14 {
		var rules []string
		for j := range 1 + d.IntN(3) {
			rules = append(rules, d.rule(fmt.Sprintf("r%d/%d", i, j)))
		}
		yaml += h.ObjectYAML("HTTPRoute", fmt.Sprint("r", i), fmt.Sprintf("parentRefs: [{name: edge%s}], hostnames: [%s], rules: [%s]",
			d.maybe(4, ", sectionName: "+d.pick("p0", "p1", "s1", "p2")),
			d.pick("", "", "'*.a.test'", "'*.test'", "x.a.test", "y.a.test, b.test"), strings.Join(rules, ", ")))
	}
	return yaml + h.GatewayYAML("edge", listeners...)
}

type request struct {
	method, serverName, target string
	secure                     bool
	headers                    []string
}

func (d dice) request() request {
	host := func() string {
		return d.pick("x.a.test", "x.a.test", "y.a.test", "y.a.test", "z.y.a.test", "b.test", "c.test", "X.A.Test.")
	}
	r := request{method: d.pick("GET", "GET", "POST", "OPTIONS"), serverName: strings.ToLower(strings.TrimSuffix(host(), ".")), secure: d.IntN(3) == 0}
	r.target = d.path("a", "a", "b", "b", "ab", "c", "%61", "..", "", "a%2Fb") + d.maybe(40, "%zz") +
		d.pick("", "", "?q=one", "?q=a%20b", "?q=two&q=one")
	r.headers = []string{"Host: " + d.pick(r.serverName, r.serverName, r.serverName+":8000", host())}
	for _, header := range []string{"X-A: 1", "x-a: 2", "X-B: v1", "X-Forwarded-Proto: https", "X-Forwarded-For: 203.0.113.9",
		"X-Auth-Subject: ada", "Connection: x-b", "Origin: https://app.test", "Access-Control-Request-Method: GET"} {
		if d.IntN(3) == 0 || (r.method == "OPTIONS" && strings.ContainsAny(header[:1], "OA")) {
			r.headers = append(r.headers, header)
		}
	}
	return r
}

// send returns nil if the handshake fails.
func (r request) send(t *testing.T, port int) *h.Response {
	conn := h.Dial(t, h.Local(port))
	defer conn.Close()
	if r.secure {
		var err error
		if conn, err = conn.TryTLS(&tls.Config{ServerName: r.serverName, InsecureSkipVerify: true}); err != nil {
			return nil
		}
	}
	return conn.Send(h.Head(r.method+" "+r.target+" HTTP/1.1", r.headers...)).Response()
}

// agrees tells whether the response is what the share foretells.
func (s share) agrees(response *h.Response) bool {
	if s.Result.Outcome != "OUTCOME_FORWARDED" {
		return response.Backend() == "" && response.Status == s.Result.Status && response.Header.Get("Location") == s.Result.Location
	}
	if response.Backend() != s.Backend.Source.Name {
		return false
	}
	echo, foretold := response.Echo(), http.Header{}
	for _, header := range s.Request.Headers {
		name, value, _ := strings.Cut(header, ": ")
		foretold.Add(name, strings.Replace(value, "[redacted]", "v", 1))
	}
	return echo.Method == s.Request.Method && echo.Host == s.Request.Host && echo.URI == s.Request.Target &&
		fmt.Sprint(echo.Header) == fmt.Sprint(foretold)
}

func TestExplainAgreesWithRealTrafficOnRandomTables(t *testing.T) {
	t.Parallel()
	base := h.ServiceYAML("blue", h.NewBackend(t, "blue").Addr) + h.ServiceYAML("green", h.NewBackend(t, "green").Addr) +
		h.ServiceYAML("empty") + h.NewCA(t).Issue("a.test").SecretYAML("cert")
	seen := map[string]int{}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d, ports := dice{rand.New(rand.NewPCG(seed, 9))}, map[bool]int{false: h.NewPort(), true: h.NewPort()}
			agent, dir := h.ServeManifests(t, base+d.table(ports[false], ports[true]))
			channel, err := grpc.NewClient(agent.Inspect, grpc.WithTransportCredentials(insecure.NewCredentials()))
			h.Must(t, err)
			defer channel.Close()

			for i := range 150 {
				r := d.request()
				url := fmt.Sprintf("%s://%s:%d%s", map[bool]string{false: "http", true: "https"}[r.secure], r.serverName, ports[r.secure], r.target)
				question := fmt.Sprintf(`url: %q method: %q client_address: "127.0.0.1"`, url, r.method)
				args := []string{"explain", "--manifests", dir, "-o", "json", "-X", r.method, "--from", "127.0.0.1", url}
				for _, header := range r.headers {
					question += fmt.Sprintf(" headers: %q", header)
					args = append(args, "-H", header)
				}
				answer := h.NewMessage(t, "Explanation", "")
				h.Must(t, channel.Invoke(h.Context(t), "/cuttle.v1.Inspect/Explain", h.NewMessage(t, "ExplainRequest", question), answer))
				e := parse(t, protojson.Format(answer))
				if i%50 == 0 {
					h.Equal(t, "offline", parse(t, h.Run(t, h.AgentBinary(), args...)), e)
				}
				seen[fmt.Sprint(strings.TrimPrefix(e.Result.Outcome, "OUTCOME_"), " ", e.Result.Status)]++

				response, winner := r.send(t, ports[r.secure]), ""
				if e.Winner.Rule != "" {
					winner = e.Winner.Route.Name + "/" + e.Winner.Rule
				}
				if len(e.Backends) == 0 {
					e.Backends = []share{{Result: e.Result}}
				}
				if (response == nil) != (e.Result.Outcome == "OUTCOME_NOT_CONNECTED") || response != nil && (response.Header.Get("x-rule") != winner ||
					!slices.ContainsFunc(e.Backends, func(s share) bool { return s.agrees(response) })) {
					t.Fatalf("%s\ngot %v\nbut the explanation is %s", question, response, protojson.Format(answer))
				}
			}
		})
	}
	t.Log(seen)
	for _, outcome := range []string{"FORWARDED 0", "ANSWERED 204", "ANSWERED 301", "ANSWERED 302", "REFUSED 400", "REFUSED 404",
		"REFUSED 421", "REFUSED 500", "REFUSED 503", "NOT_CONNECTED 0"} {
		if seen[outcome] == 0 {
			t.Errorf("no request was %s", outcome)
		}
	}
}
