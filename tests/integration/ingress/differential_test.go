package ingress

// Random Ingresses are served by Cuttle, and by an nginx that is configured as ingress-nginx would
// configure it. Both get the same random requests. CUTTLE_DIFFERENTIAL_SEEDS tries more seeds.

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

const hostsPerSeed, requestsPerHost = 60, 40

// An observation is what a client and a backend can tell of one request.
type observation struct {
	Status                   int
	Location, Text           string
	Backend, Target          string
	SentHeader, AddedHeaders string
	BackendsHeader           bool
}

// An observer sends targets exactly as they are written.
type observer struct {
	t    *testing.T
	addr string
	conn *h.Conn
}

func (o *observer) observe(host *randomHost, r randomRequest) observation {
	if o.conn == nil {
		o.conn = h.Dial(o.t, o.addr)
	}
	response := o.conn.Send(h.Head(r.method+" "+r.target()+" HTTP/1.1", append(r.headers, "Host: "+host.name)...)).Response()
	if response.Close {
		o.conn.Close()
		o.conn = nil
	}
	seen := observation{Status: response.Status, Location: response.Header.Get("Location"),
		AddedHeaders: strings.Join(response.Header.Values("X-Added"), " | "), BackendsHeader: response.Header.Get("X-Inner") != ""}
	if response.Status == 200 && response.Backend() != "" {
		echo := response.Echo()
		seen.Backend, seen.Target, seen.SentHeader = response.Backend(), echo.URI, strings.Join(echo.Header.Values("X-Sent"), " | ")
	} else if strings.HasPrefix(response.Body, "text:") || response.Status == 400 && strings.Contains(response.Body, "path") {
		seen.Text = response.Body
	}
	return seen
}

var repeatedSlashes = regexp.MustCompile(`//+`)

// withSlashesMerged does that to the backend's path, and to $uri, which the snippets put in <>.
func (o observation) withSlashesMerged() observation {
	merge := func(text string) string { return repeatedSlashes.ReplaceAllString(text, "/") }
	o.Target = regexp.MustCompile(`^[^?]*`).ReplaceAllStringFunc(o.Target, merge)
	uri := regexp.MustCompile(`<.*>`)
	o.SentHeader, o.AddedHeaders = uri.ReplaceAllStringFunc(o.SentHeader, merge), uri.ReplaceAllStringFunc(o.AddedHeaders, merge)
	return o
}

func (r randomRequest) inNormalForm() randomRequest {
	r.path = repeatedSlashes.ReplaceAllString(strings.NewReplacer("%41", "A", "%61", "a").Replace(r.path), "/")
	return r
}

// deliberateDifference names the reason for which Cuttle is meant to give another answer, if any.
func deliberateDifference(host *randomHost, r randomRequest, cuttle, nginx observation, ask *observer) string {
	redirectedTo, _, _ := strings.Cut(strings.TrimPrefix(nginx.Location, "http://"+host.name), "?")
	refused := cuttle.Status == 400 && cuttle.Text != ""
	switch {
	case nginx.Target != r.target() && nginx.withSlashesMerged() == cuttle:
		// URL parsers read "//a/b" as a host and a path.
		return "a rewritten path has its slashes merged"
	case strings.Contains(strings.ToUpper(r.path), "%2F") && !host.regexMode:
		// APIs use it for a slash within a name, and every other route reads it so.
		return "outside regex mode, an escaped slash separates no segments"
	case nginx.Status == 301 && strings.HasSuffix(redirectedTo, "/") && host.hasExactLocation(redirectedTo):
		// The Ingress conformance suite wants no match.
		return "the Exact path /a/ does not redirect /a"
	case strings.Contains(host.oldestWith("server-snippet"), "location "+regexLocation) && strings.HasPrefix(r.path, "/v1/") &&
		host.hasExactLocation(r.inNormalForm().path):
		// nginx would let "/a" past a snippet that denies it, and not "/a/".
		return "a snippet's regular expression beats a Prefix path that is the whole path"
	case host.mayRefuse() && ask.observe(host, r.inNormalForm()) == cuttle:
		// Otherwise "/%61dmin" would be one path to a guard, and another to some backends.
		return "on a guarded path, an escaped letter or a leading // gives the normal form"
	case refused && host.mayRefuse():
		// Backends ignore case and decode slashes, so "/ADMIN" would get round the guard of "/admin".
		return "a path that a backend could take for a guarded one is refused"
	}
	return ""
}

func TestNginxGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(os.Getenv("CUTTLE_DIFFERENTIAL_SEEDS"))
	if err != nil {
		seeds = 6
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { compareWithNginx(t, chance{rand.New(rand.NewPCG(uint64(seed), 0))}) })
	}
}

func compareWithNginx(t *testing.T, c chance) {
	nginxAddr := h.NewAddr()
	yaml, config := "", nginxDefaults
	for _, name := range randomServices {
		backend := h.Serve(t, name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Inner", "1")
			h.ServeEcho(w, r)
		})
		yaml += h.ServiceYAML(name, backend.Addr)
		config += nginxUpstream(name, backend.Addr)
	}
	config += nginxUpstream(defaultBackend, h.Serve(t, defaultBackend, http.NotFound).Addr)
	var hosts []*randomHost
	for i := range hostsPerSeed {
		host := c.host(fmt.Sprintf("h%d.test", i))
		hosts = append(hosts, host)
		yaml += host.yaml()
		config += nginxServer(host, nginxAddr)
	}
	s := serve(t, yaml)
	h.StartNginxWith(t, nginxAddr, config)

	ours, theirs := &observer{t: t, addr: s.HTTP}, &observer{t: t, addr: nginxAddr}
	agreed, excused, failedHosts := map[int]int{}, map[string]int{}, 0
	for _, host := range hosts {
		for range requestsPerHost {
			r := c.request(host)
			// Cuttle removes dot segments before anything reads the path, so that a guard and a backend
			// cannot resolve them differently. nginx passes them on, in $request_uri too.
			cuttle := ours.observe(host, r.withDotSegments(c))
			nginx := theirs.observe(host, r)
			if cuttle == nginx {
				agreed[nginx.Status]++
			} else if reason := deliberateDifference(host, r, cuttle, nginx, theirs); reason != "" {
				excused[reason]++
			} else {
				t.Errorf("%s %s %q\nCuttle: %+v\nnginx:  %+v\n%s", r.method, r.target(), r.headers, cuttle, nginx, nginxServer(host, nginxAddr))
				failedHosts++
				break
			}
		}
		if failedHosts == 5 {
			t.FailNow()
		}
	}
	t.Logf("agreed, by status: %v; deliberate differences: %v", agreed, excused)

	// Neither the generator nor the exceptions may hollow the test out.
	for _, status := range []int{200, 301, 302, 403, 404} {
		if agreed[status] == 0 {
			t.Errorf("no request got %d from both", status)
		}
	}
	for reason, count := range excused {
		if count > hostsPerSeed*requestsPerHost/15 {
			t.Errorf("%d requests are excused because %s", count, reason)
		}
	}
}
