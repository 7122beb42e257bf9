package fairness

import (
	"fmt"
	"math/rand"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

// costlyRegex has about n instructions, and no automaton that RE2 could keep. It fits the bits
// whose last n+1 begin with a 1.
func costlyRegex(n int) string { return fmt.Sprintf("[01]*1[01]{%d}", n) }

func onHeader(regex string) string { return fmt.Sprintf(`headers {name: "x" regex: %q}`, regex) }

// bits returns a value of this size that fits costlyRegex(n), or does not.
func bits(size, n int, fits bool) string {
	value := make([]byte, size)
	for i := range value {
		value[i] = "01"[rand.Intn(2)]
	}
	value[size-n-1] = map[bool]byte{true: '1', false: '0'}[fits]
	return string(value)
}

func TestCostlyRegexesYieldToANeighbour(t *testing.T) {
	t.Parallel()
	for name, route := range map[string]h.Resource{
		"match":   tenant("costly", onHeader(costlyRegex(900)), redirect),
		"guarded": tenant("costly", onHeader(costlyRegex(900)), `failure: "closed"`),
	} {
		t.Run(name, func(t *testing.T) {
			gateway := start(t, h.NewBackend(t, "app"))
			gateway.Offer(route)
			wantOvertaken(t, gateway, 48, "/neighbour", map[string]string{"match": "302", "guarded": "500"}[name], "x: "+bits(1000, 900, true))
		})
	}
}

// In each case the wider rule "site" would take a request that counted as no match.
func TestRegexThatIsNotEvaluatedRefusesTheRequest(t *testing.T) {
	t.Parallel()
	app := h.NewBackend(t, "app")
	gateway := start(t, app)
	long := bits(20_000, 900, true)
	rewrite := fmt.Sprintf(`actions {rewrite {path {regex {pattern: %q substitution: "x"}}}}`, costlyRegex(900))
	var many strings.Builder
	for range 200 {
		fmt.Fprintf(&many, `matches {path_prefix: "/costly" %s}`, onHeader(costlyRegex(900)))
	}
	for i, c := range []struct {
		route          h.Resource
		target, header string
	}{
		{tenant("costly", onHeader(costlyRegex(900)), redirect), "/costly", "X: " + long},
		{tenant("costly", fmt.Sprintf(`query {name: "x" regex: %q}`, costlyRegex(900)), redirect), "/costly?x=" + long, "X: 1"},
		{tenant("costly", "", rewrite+h.To("site")), "/costly/" + long, "X: 1"},
		// Only the search for guards tries this one, as a backend may read the other spelling.
		{tenant("costly", onHeader(costlyRegex(900)), ""), "/COSTLY", "X: " + long},
		// Each of these is allowed, and their sum is not.
		{tenant("costly", `method: "PUT"`, many.String()+redirect), "/costly", "X: " + bits(4000, 900, false)},
	} {
		gateway.Apply(c.route)
		h.Contains(t, fmt.Sprint("answer ", i), h.Get(t, gateway.URL+c.target, c.header).Want(503).Body, "more processor time")
		h.Get(t, gateway.URL+"/neighbour", "X: "+long).Want(302)
	}
	h.Equal(t, "refusals", gateway.Metric("cuttle_overload_actions_total", `resource="cpu"`, `action="refuse"`), 5)
	gateway.AwaitOutput("short of cpu: refused a request to the namespace 'costly'")
}

// A filter lets them all go at once, when they can no longer wait for a turn.
func TestBurstOfCostlyRewritesIsCutShort(t *testing.T) {
	t.Parallel()
	site := h.Site{Others: []h.Resource{h.Filter("delay", "delay", `{"milliseconds": 200}`), tenant("costly", "",
		fmt.Sprintf(`filters: "delay" actions {redirect {path {regex {pattern: %q substitution: "x"}}}}`, costlyRegex(900)))}}
	site.Workers, site.FilterDir = 1, buildModule(t, "filters/examples/delay.c")
	frames := h.Dial(t, site.Start(t, h.NewBackend(t, "app").Addr).Addr).AsHTTP2Client()
	for i := range uint32(100) {
		frames.Headers(2*i+1, true, h.RequestFields("GET", "/costly/"+bits(1000, 900, true))...)
	}
	answers := map[string]int{}
	for range 100 {
		fields := frames.Await(http2.FrameHeaders).Fields
		answers[fields[":status"]+" "+fields["retry-after"]]++
	}
	if answers["302 "] == 0 || answers["503 1"] == 0 {
		t.Errorf("the answers are %v, want some redirects and some refusals", answers)
	}
}

func TestManyMatchesOnALongQueryAreBudgetedToo(t *testing.T) {
	t.Parallel()
	var matches strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&matches, `matches {path_prefix: "/costly" query {name: "q" exact: "%d"}}`, i)
	}
	gateway := start(t, h.NewBackend(t, "app"), tenant("costly", `method: "PUT"`, matches.String()+redirect))
	h.Get(t, gateway.URL+"/costly?q=7").Want(302)
	h.Get(t, gateway.URL+"/costly?"+strings.Repeat("%61=1&", 10_000)).Want(503)
}

// Their worst case is a hundred budgets, but the time that they take is what counts.
func TestManyOrdinaryRegexesOnALongValueAreServed(t *testing.T) {
	t.Parallel()
	var matches strings.Builder
	for i := range 100 {
		fmt.Fprintf(&matches, `matches {path_prefix: "/costly" %s}`, onHeader(fmt.Sprintf("v%d=[a-z]{1,200}(;.*)?", i)))
	}
	gateway := start(t, h.NewBackend(t, "app"), tenant("costly", `method: "PUT"`, matches.String()+redirect))
	h.Get(t, gateway.URL+"/costly", "X: v99=a;"+strings.Repeat("b", 8000)).Want(302)
	h.Get(t, gateway.URL+"/costly", "X: "+strings.Repeat("b", 8000)).Want(200)
}

func TestRequestKeepsItsBodyWhileItsLookupWaits(t *testing.T) {
	t.Parallel()
	gateway := start(t, h.NewBackend(t, "app"), tenant("costly", onHeader(costlyRegex(900)), h.To("site")+
		`actions {request_headers {set {name: "x-matched" value: "yes"}}}`))
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		client := h.NewClient(t, h.ClientOptions{Version: version})
		failures := make(chan error)
		for i := range 32 {
			go func() {
				fits, body := i%2 == 0, strings.Repeat(fmt.Sprint(i), 50_000)
				response, err := client.Try("POST", gateway.URL+"/costly", body, "X: "+bits(1000, 900, fits))
				if err == nil && (response.Status != 200 || response.Echo().Body != body || (response.Echo().Header.Get("X-Matched") != "") != fits) {
					err = fmt.Errorf("request %d: wrong body or rule, or status %d", i, response.Status)
				}
				failures <- err
			}()
		}
		for range 32 {
			h.Must(t, h.Receive(t, "an answer", failures))
		}
	}
}
