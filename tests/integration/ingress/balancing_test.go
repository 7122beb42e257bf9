package ingress

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// newPods starts backends named PREFIX0, PREFIX1 and so on, and returns their addresses too.
func newPods(t *testing.T, prefix string, count int) (pods map[string]*h.Backend, addrs []string) {
	pods = map[string]*h.Backend{}
	for i := range count {
		pod := h.NewBackend(t, fmt.Sprint(prefix, i))
		pods[pod.Name] = pod
		addrs = append(addrs, pod.Addr)
	}
	return pods, addrs
}

// sessionOf returns the Cookie header that continues the response's session.
func sessionOf(r *h.Response) string {
	pair, _, _ := strings.Cut(r.Header.Get("Set-Cookie"), ";")
	return "Cookie: " + pair
}

func TestLoadBalanceAndHashing(t *testing.T) {
	t.Parallel()
	_, addrs := newPods(t, "pod", 4)
	slow := h.Serve(t, "slow", func(http.ResponseWriter, *http.Request) { time.Sleep(40 * time.Millisecond) })
	yaml := h.ServiceYAML("ewma", addrs[0], addrs[1], slow.Addr) + toService("ewma", "ewma", annotations{"load-balance": "ewma"})
	for name, options := range map[string]annotations{
		"turns":   nil,
		"hash":    {"upstream-hash-by": "$http_x_user-$arg_a", "load-balance": "ewma"},
		"address": {"upstream-hash-by": "$binary_remote_addr"},
		"subset":  {"upstream-hash-by": "$http_x_user", "upstream-hash-by-subset": "true", "upstream-hash-by-subset-size": "2"},
	} {
		yaml += h.ServiceYAML(name, addrs...) + toService(name, name, options)
	}
	yaml += policyOnIngress("address", "balancing: {algorithm: roundRobin}")
	client := serve(t, yaml+toService("same-port", "hash", nil)).client("")

	h.Equal(t, "round robin", client.Tally(8, "http://turns.test"), map[string]int{"pod0": 2, "pod1": 2, "pod2": 2, "pod3": 2})
	h.Equal(t, "pods for one address", len(client.Tally(8, "http://address.test")), 1)
	h.Equal(t, "pods of a subset", len(client.Tally(60, "http://subset.test", "X-User: a")), 2)
	used := map[string]bool{}
	for i := range 30 {
		user := fmt.Sprint("X-User: ", i)
		pod := client.Get("http://hash.test", user).Backend()
		used[pod] = true
		h.Equal(t, "through another Ingress", client.Tally(2, "http://same-port.test", user), map[string]int{pod: 2})
	}
	h.Equal(t, "keys are spread", len(used) > 1, true)
	h.Eventually(t, func() error {
		if counts := client.Tally(15, "http://ewma.test"); counts["slow"] >= 4 {
			return fmt.Errorf("the slow pod keeps its share: %v", counts)
		}
		return nil
	})
}

func TestSessionCookies(t *testing.T) {
	t.Parallel()
	_, addrs := newPods(t, "pod", 3)
	s := serve(t, h.ServiceYAML("plain", addrs...)+h.ServiceYAML("full", addrs...)+h.ServiceYAML("none", addrs...)+
		h.Ingress{Name: "plain", Host: "plain.test", Paths: []string{"/shop plain"}, Annotations: annotations{"affinity": "cookie"}}.YAML()+
		toService("follower", "plain", nil)+
		toService("full", "full", annotations{"affinity": "cookie", "session-cookie-name": "route", "session-cookie-path": "/a",
			"session-cookie-domain": "full.test", "session-cookie-samesite": "Strict", "session-cookie-secure": "true",
			"session-cookie-max-age": "600", "session-cookie-expires": "7200"})+
		toService("none", "none", annotations{"affinity": "cookie", "session-cookie-samesite": "None",
			"session-cookie-conditional-samesite-none": "true"}))

	first := s.get("http://plain.test/shop")
	name, rest, _ := strings.Cut(first.Header.Get("Set-Cookie"), "=")
	h.Equal(t, "the cookie", name+rest[strings.Index(rest, ";"):], "INGRESSCOOKIE; Path=/shop; HttpOnly")
	for _, url := range []string{"http://plain.test/shop", "http://follower.test"} {
		h.Equal(t, url, s.client("").Tally(6, url, sessionOf(first)), map[string]int{first.Backend(): 6})
		h.Equal(t, "a new cookie", s.get(url, sessionOf(first)).Header.Get("Set-Cookie"), "")
	}
	h.Equal(t, "the follower's cookie", s.get("http://follower.test").Header.Get("Set-Cookie"), "")
	h.Contains(t, "over TLS", s.get("https://plain.test/shop").Header.Get("Set-Cookie"), "; Secure")

	cookie, err := http.ParseSetCookie(s.get("http://full.test").Header.Get("Set-Cookie"))
	h.Must(t, err)
	h.Equal(t, "the attributes",
		[]any{cookie.Name, cookie.Path, cookie.Domain, cookie.SameSite, cookie.Secure, cookie.MaxAge, time.Until(cookie.Expires).Round(time.Hour)},
		[]any{"route", "/a", "full.test", http.SameSiteStrictMode, true, 600, 2 * time.Hour})
	for agent, want := range map[string]bool{"Chrome/120.0": true, "Chrome/60.0": false, "CPU iPhone OS 12_4": false} {
		h.Equal(t, agent, strings.Contains(s.get("http://none.test", "User-Agent: "+agent).Header.Get("Set-Cookie"), "SameSite=None"), want)
	}
}

func TestNewPodsTakeSessionsUnlessThoseArePersistent(t *testing.T) {
	t.Parallel()
	_, addrs := newPods(t, "pod", 3)
	yaml := func(addrs ...string) string {
		return h.ServiceYAML("balanced", addrs...) + h.ServiceYAML("persistent", addrs...) +
			toService("balanced", "balanced", annotations{"affinity": "cookie"}) +
			toService("persistent", "persistent", annotations{"affinity": "cookie", "affinity-mode": "persistent"})
	}
	// A token is good at any replica.
	before, after := serve(t, yaml(addrs[:2]...)).client(""), serve(t, yaml(addrs...)).client("")
	for mode, moves := range map[string]bool{"balanced": true, "persistent": false} {
		moved := 0
		for range 60 {
			first := before.Get("http://" + mode + ".test")
			if pod := after.Get("http://"+mode+".test", sessionOf(first)).Backend(); pod != first.Backend() {
				h.Equal(t, "where a session moves", pod, "pod2")
				moved++
			}
		}
		h.Equal(t, "some "+mode+" sessions move", moved > 0 && moved < 60, moves)
	}
}

func TestASessionMovesAfterAFailureOnlyIfAskedTo(t *testing.T) {
	t.Parallel()
	for _, change := range []bool{false, true} {
		pods, addrs := newPods(t, "pod", 2)
		s := serve(t, h.ServiceYAML("web", addrs...)+
			toService("web", "web", annotations{"affinity": "cookie", "session-cookie-change-on-failure": fmt.Sprint(change)}))
		first := s.get("http://web.test")
		pods[first.Backend()].Kill()
		second := s.get("http://web.test", sessionOf(first)).Want(200)
		h.Equal(t, "a new cookie", second.Header.Get("Set-Cookie") != "", change)
		if change {
			pods[first.Backend()].Start()
			h.Equal(t, "afterwards", s.client("").Tally(4, "http://web.test", sessionOf(second)), map[string]int{second.Backend(): 4})
		}
	}
}

// withCanary is NAME.test, with a Service of that name and a canary for it.
func withCanary(name, mainAddr, service string, main, canary annotations) string {
	canary["canary"] = "true"
	return h.ServiceYAML(name, mainAddr) + toService(name, name, main) +
		h.Ingress{Name: name + "-canary", Host: name + ".test", Paths: []string{"/ " + service}, Annotations: canary, Created: 1}.YAML()
}

func TestCanaries(t *testing.T) {
	t.Parallel()
	main := h.NewBackend(t, "main").Addr
	s := serve(t, h.ServiceYAML("canary", h.NewBackend(t, "canary").Addr)+h.ServiceYAML("empty")+
		h.ServiceYAML("deeper", h.NewBackend(t, "deeper").Addr)+
		withCanary("header", main, "canary", nil, annotations{"canary-by-header": "X-Canary", "canary-by-cookie": "beta"})+
		h.Ingress{Name: "deeper", Host: "header.test", Paths: []string{"/deeper deeper"}}.YAML()+
		h.Ingress{Name: "second", Host: "header.test", Paths: []string{"/ deeper"}, Created: 2,
			Annotations: annotations{"canary": "true", "canary-weight": "100"}}.YAML()+
		toService("elsewhere", "header", nil)+
		withCanary("value", main, "canary", nil, annotations{"canary-by-header": "X-Canary", "canary-by-header-value": "yes", "canary-by-header-pattern": "."})+
		withCanary("pattern", main, "canary", annotations{"use-regex": "true"}, annotations{"canary-by-header": "X-Canary", "canary-by-header-pattern": "v[23]$"})+
		withCanary("all", main, "canary", nil, annotations{"canary-weight": "100", "canary-by-cookie": "beta"})+
		withCanary("half", main, "canary", nil, annotations{"canary-weight": "500", "canary-weight-total": "1000"})+
		withCanary("guarded", main, "canary", annotations{"allowlist-source-range": "192.0.2.0/24"}, annotations{"canary-by-header": "X-Canary"})+
		withCanary("allowed", main, "canary", annotations{"allowlist-source-range": "0.0.0.0/0"}, annotations{"canary-by-header": "X-Canary"})+
		withCanary("gone", main, "empty", nil, annotations{"canary-weight": "100"})+
		withCanary("absent", main, "nothing", nil, annotations{"canary-weight": "100"}))

	for _, c := range [][]string{
		{"main", "header.test"},
		{"canary", "header.test", "X-Canary: always"},
		{"deeper", "header.test/deeper", "X-Canary: always"},
		{"canary", "header.test", "X-Canary: other", "Cookie: a=b; beta=always; c=d"},
		{"main", "header.test", "X-Canary: never", "Cookie: beta=always"},
		{"main", "header.test", "Cookie: alphabeta=always; beta=always-not"},
		{"canary", "elsewhere.test", "X-Canary: always"},
		{"canary", "value.test", "X-Canary: yes"},
		{"main", "value.test", "X-Canary: always"},
		{"canary", "pattern.test", "X-Canary: app-v2"},
		{"main", "pattern.test", "X-Canary: v2-app"},
		{"canary", "all.test"},
		{"main", "all.test", "Cookie: beta=never"},
		{"403", "guarded.test", "X-Canary: always"},
		{"canary", "allowed.test", "X-Canary: always"},
		{"main", "allowed.test", "X-Canary: ALWAYS"},
		{"main", "gone.test"},
		{"main", "absent.test"},
	} {
		h.Equal(t, fmt.Sprint(c[1:]), s.client("").Tally(3, "http://"+c[1], c[2:]...), map[string]int{c[0]: 3})
	}
	counts := s.client("").Tally(300, "http://half.test")
	h.Equal(t, fmt.Sprint("halves: ", counts), counts["canary"] > 90 && counts["main"] > 90, true)
}

func TestASessionKeepsItsSideOfACanary(t *testing.T) {
	t.Parallel()
	main, sticky := h.NewBackend(t, "main").Addr, annotations{"affinity": "cookie"}
	s := serve(t, h.ServiceYAML("canary", h.NewBackend(t, "canary").Addr)+
		withCanary("sticky", main, "canary", sticky, annotations{"canary-by-header": "X-Canary"})+
		withCanary("legacy", main, "canary", sticky, annotations{"canary-by-header": "X-Canary", "affinity-canary-behavior": "legacy"}))
	onCanary := sessionOf(s.get("http://sticky.test", "X-Canary: always"))
	h.Equal(t, "a session of the canary", s.get("http://sticky.test", onCanary).Backend(), "canary")
	h.Equal(t, "one of the main", s.get("http://sticky.test", sessionOf(s.get("http://sticky.test")), "X-Canary: always").Backend(), "main")
	h.Equal(t, "legacy", s.get("http://legacy.test", onCanary).Backend(), "main")
	h.Equal(t, "its cookie", s.get("http://legacy.test", "X-Canary: always").Header.Get("Set-Cookie"), "")
}
