package octopus

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestEveryStrategyReallyBalances(t *testing.T) {
	s := newSiteWith(t, func(w http.ResponseWriter, r *http.Request) {
		if h.Flush(w); r.URL.RawQuery == "hold" {
			<-r.Context().Done()
		}
	})
	targets := fmt.Sprintf("[%s, %s]", strings.Replace(target(s.app), "}", ", weight: 3}", 1), target(s.other))
	s.start(fmt.Sprintf(`
upstreams:
- {name: even, lb_policy: round_robin, instances: %[1]s}
- {name: weighted, lb_policy: weighted, instances: %[1]s}
- {name: least, lb_policy: least_conn, instances: %[1]s}
routes: [{path: /even, upstream: even}, {path: /weighted, upstream: weighted}, {path: /least, upstream: least}]`, targets),
		object("OctopusUpstream", "hash", "lbStrategy: ip_hash, targets: "+targets), route("hash", "path: /hash, upstream: hash"),
		object("OctopusUpstream", "random", "lbStrategy: random, targets: "+targets), route("random", "path: /random, upstream: random"))
	client := h.NewClient(t, h.ClientOptions{Version: h.HTTP2})
	h.Equal(t, "round robin", client.Tally(8, s.url+"/even"), map[string]int{"app": 4, "other": 4})
	h.Equal(t, "weighted", client.Tally(8, s.url+"/weighted"), map[string]int{"app": 6, "other": 2})
	h.Equal(t, "backends at random", len(client.Tally(64, s.url+"/random")), 2)

	chosen := map[string]bool{}
	for i := range 40 {
		tally := h.NewClient(t, h.ClientOptions{From: fmt.Sprint("127.0.0.", i+1), NoKeepAlive: true}).Tally(3, s.url+"/hash")
		h.Equal(t, "backends of one client", len(tally), 1)
		for name := range tally {
			chosen[name] = true
		}
	}
	h.Equal(t, "backends by address", chosen, map[string]bool{"app": true, "other": true})

	h.Eventually(t, func() error {
		if name := client.Open("GET", s.url+"/least?hold", nil).Header.Get("X-Backend"); name != "app" {
			return fmt.Errorf("%s answered, and holds nothing", name)
		}
		return nil
	})
	h.Equal(t, "while app is busy", client.Tally(6, s.url+"/least"), map[string]int{"other": 6})
}

func TestHealthChecksAndBreakersSetAnInstanceAside(t *testing.T) {
	s := newSiteWith(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/checked" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	s.start(fmt.Sprintf(`
upstreams:
- name: checked
  instances: [%[1]s, %[2]s]
  health_check: {type: http, path: /health, interval: 50ms, timeout: 30s, unhealthy_threshold: 1}
- name: broken
  instances: [%[1]s, %[2]s]
  circuit_breaker: {error_threshold: 50.0, min_requests: 2, timeout: 1h}
- {name: default, instances: [%[1]s, %[2]s]}
routes: [{path: /checked, upstream: checked}, {path: /broken, upstream: broken}, {path: /default, upstream: default}]`,
		target(s.app), target(s.other)))
	client := h.NewClient(t, h.ClientOptions{})
	for _, path := range []string{"/checked", "/broken", "/default"} {
		h.Eventually(t, func() error {
			if tally := client.Tally(4, s.url+path); tally["other"] != 4 {
				return fmt.Errorf("%s is answered by %v", path, tally)
			}
			return nil
		})
	}
}

func TestAURLThatAnswers500OpensNoBreakerByDefault(t *testing.T) {
	t.Parallel()
	handler := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "bad" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
	a, b := target(h.Serve(t, "a", handler)), target(h.Serve(t, "b", handler))
	port := h.NewPort()
	h.StartAgent(t, "-c", h.WriteFile(t, t.TempDir(), "config.yaml", fmt.Sprintf(`
gateway: {listen: %q}
upstreams:
- {name: one, instances: [%[2]s]}
- {name: two, instances: [%[2]s, %[3]s]}
- {name: turns, lb_policy: round_robin, instances: [%[2]s, %[3]s]}
routes: [{path: /one, upstream: one}, {path: /two, upstream: two}, {path: /turns, upstream: turns}]`, h.Local(port), a, b)))
	client := h.NewClient(t, h.ClientOptions{})
	for path, instances := range map[string]int{"/one": 1, "/two": 2, "/turns": 2} {
		url := "http://" + h.Local(port) + path
		for range 40 {
			client.Get(url + "?bad").Want(500)
		}
		client.Get(url).Want(200)
		h.Equal(t, "instances that serve "+path, len(client.Tally(20, url)), instances)
	}
}
