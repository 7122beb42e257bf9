// Tests how cuttle-proxy chooses endpoints, and what it does when they fail.
package upstream

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

var oneWorker = h.ProxyOptions{Workers: 1}

const roundRobin = " balancing {policy: POLICY_ROUND_ROBIN} "

// abc starts the backends "a", "b" and "c", and a site in front of them.
func abc(t *testing.T, site h.Site) (*h.Gateway, map[string]*h.Backend) {
	t.Parallel()
	a, b, c := h.NewBackend(t, "a"), h.NewBackend(t, "b"), h.NewBackend(t, "c")
	return site.Start(t, a.Addr, b.Addr, c.Addr), map[string]*h.Backend{"a": a, "b": b, "c": c}
}

func newClient(t *testing.T) *h.Client { return h.NewClient(t, h.ClientOptions{}) }

// awaitOnly waits until a run of requests is answered by these backends, and by each of them.
func awaitOnly(t *testing.T, url string, names ...string) {
	t.Helper()
	client := newClient(t)
	h.Eventually(t, func() error {
		counts := client.Tally(12, url)
		for _, name := range names {
			if counts[name] == 0 || len(counts) != len(names) {
				return fmt.Errorf("the answers are %v, want only %v", counts, names)
			}
		}
		return nil
	})
}

func TestRoundRobinTakesTurns(t *testing.T) {
	gateway, _ := abc(t, h.Site{ProxyOptions: oneWorker, Cluster: roundRobin})
	h.Equal(t, "shares", newClient(t).Tally(30, gateway.URL), map[string]int{"a": 10, "b": 10, "c": 10})
}

func TestWeightedRoundRobinFollowsWeights(t *testing.T) {
	gateway, backends := abc(t, h.Site{ProxyOptions: oneWorker, Cluster: "balancing {policy: POLICY_WEIGHTED_ROUND_ROBIN}"})
	gateway.Apply(h.EndpointsWith("site", h.Endpoint(backends["a"].Addr, "")+h.Endpoint(backends["b"].Addr, "weight: 2")+
		h.Endpoint(backends["c"].Addr, "weight: 7")))
	counts := newClient(t).Tally(200, gateway.URL)
	for name, want := range map[string]int{"a": 20, "b": 40, "c": 140} {
		if counts[name] < want-5 || counts[name] > want+5 {
			t.Errorf("the shares are %v, want %d for %s", counts, want, name)
		}
	}
}

func TestRandomReachesAllInNoFixedOrder(t *testing.T) {
	gateway, _ := abc(t, h.Site{ProxyOptions: oneWorker, Cluster: "balancing {policy: POLICY_RANDOM}"})
	client, order := newClient(t), ""
	for range 400 {
		order += client.Get(gateway.URL).Backend()
	}
	h.Contains(t, "the order", order, "aa", "bb", "cc", "ab", "ba")
}

func TestLeastConnectionsAvoidsABusyEndpoint(t *testing.T) {
	t.Parallel()
	stuck := h.Serve(t, "stuck", func(w http.ResponseWriter, r *http.Request) {
		h.Flush(w)
		<-r.Context().Done()
	})
	site := h.Site{ProxyOptions: oneWorker, Cluster: "balancing {policy: POLICY_LEAST_CONNECTIONS}"}
	gateway, client := site.Start(t, stuck.Addr, h.NewBackend(t, "quick").Addr), newClient(t)
	for range 60 {
		if response := client.Open("GET", gateway.URL, nil); response.Header.Get("X-Backend") == "quick" {
			h.ExpectText(t, response.Body, "{")
			response.Body.Close()
		}
	}
	if n := stuck.Requests.Load(); n > 2 {
		t.Errorf("the endpoint that finishes nothing got %d of 60 requests", n)
	}
}

func TestHashingIsStableOverWorkersAndMovesOnlyTheKeysOfALostEndpoint(t *testing.T) {
	const consistent = "policy: POLICY_CONSISTENT_HASH "
	type ask func(conn func(from string) *h.Conn, key, noise int) *h.Response
	for balancing, ask := range map[string]ask{
		"policy: POLICY_IP_HASH": func(conn func(string) *h.Conn, key, noise int) *h.Response {
			return conn(fmt.Sprint("10.9.0.", 100+key)).Get(fmt.Sprint("/", noise))
		},
		consistent: func(conn func(string) *h.Conn, key, noise int) *h.Response {
			return conn("").Get(fmt.Sprint("/", key, "?", noise))
		},
		consistent + `header: "X-Key"`: func(conn func(string) *h.Conn, key, noise int) *h.Response {
			return conn("").Get(fmt.Sprint("/", noise), fmt.Sprint("x-key: ", key))
		},
		consistent + `cookie: "key"`: func(conn func(string) *h.Conn, key, noise int) *h.Response {
			return conn("").Get("/", fmt.Sprintf("Cookie: monkey=%d; key=%d", noise, key))
		},
		consistent + `query: "key"`: func(conn func(string) *h.Conn, key, noise int) *h.Response {
			return conn("").Get(fmt.Sprintf("/?monkey=%d&key=%d", noise, key))
		},
	} {
		t.Run(balancing[15:], func(t *testing.T) {
			gateway, backends := abc(t, h.Site{Cluster: "balancing {" + balancing + "}"})
			owners := func(noise int) (owners string) {
				for key := range 60 {
					owners += ask(func(from string) *h.Conn { return h.DialFrom(t, from, gateway.Addr) }, key, noise).Want(200).Backend()
				}
				return owners
			}
			before := owners(1)
			h.Contains(t, "the owners", before, "a", "b", "c")
			h.Equal(t, "the owners, asked again", owners(2), before)

			gateway.Apply(h.Endpoints("site", backends["c"].Addr, backends["a"].Addr))
			for key, owner := range []byte(owners(3)) {
				if owner == 'b' || (before[key] != 'b' && owner != before[key]) {
					t.Errorf("key %d went from %c to %c", key, before[key], owner)
				}
			}
		})
	}
}

func TestRequestsWithoutTheHashKeyTakeTurns(t *testing.T) {
	gateway, _ := abc(t, h.Site{ProxyOptions: oneWorker, Cluster: `balancing {policy: POLICY_CONSISTENT_HASH header: "x-key"}`})
	h.Equal(t, "shares", newClient(t).Tally(30, gateway.URL), map[string]int{"a": 10, "b": 10, "c": 10})
}

// cookieOf returns the request header that sends a response's cookie back.
func cookieOf(t *testing.T, response *h.Response) string {
	t.Helper()
	cookie, err := http.ParseSetCookie(response.Header.Get("Set-Cookie"))
	h.Must(t, err)
	return "Cookie: other=1; " + cookie.Name + "=" + cookie.Value
}

func TestAffinityHoldsUntilTheEndpointIsGone(t *testing.T) {
	for carrier, token := range map[string]func(*testing.T, *h.Response) string{
		"cookie": cookieOf,
		"header": func(_ *testing.T, r *h.Response) string { return "Session: " + r.Header.Get("Session") },
	} {
		t.Run(carrier, func(t *testing.T) {
			gateway, backends := abc(t, h.Site{Rule: "affinity {" + carrier + `: "session"}`})
			client := h.NewClient(t, h.ClientOptions{NoKeepAlive: true})
			first := client.Get(gateway.URL)
			gateway.Apply(h.Endpoints("site", backends["c"].Addr, h.NewBackend(t, "d").Addr, backends["b"].Addr, backends["a"].Addr))
			h.Equal(t, "shares", client.Tally(20, gateway.URL, token(t, first)), map[string]int{first.Backend(): 20})
			if strings.Contains(token(t, first), h.PodIP) {
				t.Errorf("the token shows the endpoint: %s", token(t, first))
			}

			backends[first.Backend()].Kill()
			second := client.Get(gateway.URL, token(t, first)).Want(200)
			h.Equal(t, "shares with the new token", client.Tally(20, gateway.URL, token(t, second)), map[string]int{second.Backend(): 20})
			client.Get(gateway.URL, "Cookie: session=%%%", "Session: "+strings.Repeat("f", 500)).Want(200)
		})
	}
}

func TestAffinityTokenExpires(t *testing.T) {
	gateway, _ := abc(t, h.Site{ProxyOptions: oneWorker, Rule: `affinity {cookie: "session" lifetime {seconds: 1} permanent_cookie: true}`})
	client := newClient(t)
	first := client.Get(gateway.URL)
	h.Contains(t, "the cookie", first.Header.Get("Set-Cookie"), "Max-Age=1", "HttpOnly")
	time.Sleep(2 * time.Second)
	h.Equal(t, "backends for an expired token", len(client.Tally(6, gateway.URL, cookieOf(t, first))), 3)
}

func TestDualStackEndpointUsesAnAddressWithARouteAndCountsOnce(t *testing.T) {
	gateway, backends := abc(t, h.Site{ProxyOptions: oneWorker, Cluster: roundRobin})
	gateway.Apply(h.EndpointsWith("site", h.Endpoint(backends["b"].Addr, "")+
		fmt.Sprintf(`endpoints {addresses: ["2001:db8::1", %q] port: %d}`, h.PodIP, h.PortOf(backends["a"].Addr))))
	h.Equal(t, "shares", newClient(t).Tally(20, gateway.URL), map[string]int{"a": 10, "b": 10})
}
