package traffic

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"github.com/gorilla/websocket"
	"google.golang.org/grpc/codes"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
)

// limit returns a config under which no token comes back while a test runs.
func limit(requests int, more string) string {
	return fmt.Sprintf(`{"requests": %d, "window": "8000h" %s}`, requests, more)
}

// passing sends n requests, and returns how many did not get 429.
func passing(t *testing.T, client *h.Client, n int, url string, headers ...string) (passed int) {
	t.Helper()
	for range n {
		if response := client.Get(url, headers...); response.Status != 429 {
			response.Want(200)
			passed++
		}
	}
	return passed
}

// crowd sends 16 times 25 requests at once, spread over gateways, and counts them by status.
func crowd(t *testing.T, gateways ...*h.Gateway) map[int]int {
	var mutex sync.Mutex
	var group sync.WaitGroup
	statuses := map[int]int{}
	for i := range 16 {
		client := h.NewClient(t, h.ClientOptions{Version: []h.Version{h.HTTP1, h.HTTP2}[i/8]})
		group.Go(func() {
			for range 25 {
				response, err := client.Try("GET", gateways[i%len(gateways)].URL, "")
				if err != nil {
					t.Error(err)
					return
				}
				mutex.Lock()
				statuses[response.Status]++
				mutex.Unlock()
			}
		})
	}
	group.Wait()
	return statuses
}

func TestRefusalSaysWhenToRetry(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		config := `{"requests": 10, "window": "10h", "burst": 2}`
		gateway := h.Filtered(filter("rate_limit", config)).Start(t, h.NewBackend(t, "a").Addr)
		start := time.Now()
		wantHeaders(t, client.Get(gateway.URL).Want(200).Header, "X-RateLimit-Limit: ")
		client.Get(gateway.URL).Want(200)
		response := client.Get(gateway.URL).Want(429)
		wait, err := strconv.Atoi(response.Header.Get("Retry-After"))
		if err != nil || wait > 3600 || wait < 3599-int(time.Since(start).Seconds()) {
			t.Errorf("got %v, want to retry in an hour", response)
		}
		wantHeaders(t, response.Header, "X-RateLimit-Limit: 10", "X-RateLimit-Remaining: 0",
			fmt.Sprint("X-RateLimit-Reset: ", wait), "Content-Type: application/json")
		h.Equal(t, "body", response.Body,
			fmt.Sprintf(`{"error":"rate_limit_exceeded","message":"Rate limit exceeded","retry_after":%d}`, wait))
		gateway.AwaitMetric(1, "cuttle_filter_rate_limit_refused_total")
	})
}

func TestZeroRequestsRefusesAll(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		config := `{"requests": 0, "window": "1m", "errorFormat": "text"}`
		gateway := h.Filtered(filter("rate_limit", config)).Start(t, h.NewBackend(t, "a").Addr)
		response := client.Get(gateway.URL).Want(429)
		wantHeaders(t, response.Header, "Retry-After: 60", "X-RateLimit-Limit: 0")
		h.Equal(t, "body", response.Body, "Rate limit exceeded")
	})
}

func TestLimitIsExactAcrossWorkers(t *testing.T) {
	t.Parallel()
	backend := h.NewBackend(t, "a")
	site := h.Filtered(filter("rate_limit", limit(250, "")))
	site.Workers = 4
	h.Equal(t, "statuses", crowd(t, site.Start(t, backend.Addr)), map[int]int{200: 250, 429: 150})
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 250)
}

// checkAlgorithms holds for either scope. config completes the JSON.
func checkAlgorithms(t *testing.T, config func(algorithm string) string) {
	gateway := h.Site{}.Start(t, h.NewBackend(t, "a").Addr)
	client := h.NewClient(t, h.ClientOptions{})
	for _, algorithm := range []string{"tokenBucket", "fixedWindow"} {
		gateway.Apply(route(algorithm, h.To("site")+fmt.Sprintf("filters: %q", algorithm)), h.Filter(algorithm, "rate_limit",
			fmt.Sprintf(`{"requests": 2, "window": "2s", "algorithm": %q %s}`, algorithm, config(algorithm))))
	}

	// However slow the machine, no more can pass than the time allows, and a refusal ends.
	start, passed, refused := time.Now(), 0, 0
	h.Eventually(t, func() error {
		n := passing(t, client, 4, gateway.URL+"/tokenBucket")
		if passed, refused = passed+n, refused+4-n; passed < 4 || refused == 0 {
			return fmt.Errorf("%d passed and %d were refused", passed, refused)
		}
		return nil
	})
	if elapsed := time.Since(start); passed > 2+int(elapsed.Seconds()) {
		t.Errorf("%d requests passed in %v", passed, elapsed)
	}

	// A window that began with the first request, an odd second, would still be shut.
	h.Eventually(t, func() error {
		if time.Now().Unix()%2 == 0 {
			return fmt.Errorf("the second is even")
		}
		window := time.Now().Unix() / 2
		passing(t, client, 2, gateway.URL+"/fixedWindow")
		last := client.Get(gateway.URL + "/fixedWindow")
		if time.Now().Unix()/2 != window {
			return fmt.Errorf("the window ended too soon")
		}
		wantHeaders(t, last.Want(429).Header, "Retry-After: 2", "X-RateLimit-Reset: 2")
		time.Sleep(time.Until(time.Unix(2*window+2, 0)))
		h.Equal(t, "in the next window", passing(t, client, 2, gateway.URL+"/fixedWindow"), 2)
		return nil
	})
}

func TestTokensReturnAndWindowsFollowTheEpoch(t *testing.T) {
	t.Parallel()
	checkAlgorithms(t, func(string) string { return "" })
}

func TestWhatTellsBucketsApart(t *testing.T) {
	t.Parallel()
	type step struct {
		path    string
		headers []string
		passes  bool
	}
	with := func(passes bool, headers ...string) step { return step{"/", headers, passes} }
	from := func(passes bool, ip string) step { return with(passes, "X-Forwarded-For: "+ip) }
	at := func(passes bool, path string, headers ...string) step { return step{path, headers, passes} }
	for more, steps := range map[string][]step{
		``:                 {at(true, "/"), at(false, "/x"), at(true, "/one"), at(false, "/two")},
		`, "by": ["rule"]`: {at(true, "/"), at(true, "/one"), at(true, "/two"), at(false, "/one")},
		`, "by": []`:       {at(true, "/"), at(false, "/one")},
		`, "by": ["clientAddress"]`: {
			from(true, "10.9.0.2"), from(true, "10.9.0.3"), from(false, "::ffff:10.9.0.2"),
			from(true, "fd09:0:0:1::1"), from(false, "fd09:0:0:1:ffff::2"), from(true, "fd09:0:0:2::1"),
		},
		`, "by": ["clientAddress"], "ipv4Prefix": 24, "ipv6Prefix": 128`: {
			from(true, "10.9.0.2"), from(false, "10.9.0.3"), from(true, "fd09::1"), from(true, "fd09::2"),
		},
		`, "by": ["header", "route"], "header": "X-Key"`: {
			with(true, "X-Key: a"), with(false, "X-Key: a"), with(true, "X-Key: b,c"), at(true, "/one", "X-Key: a"),
			with(true), with(false), with(false, "X-Key: a", "X-Key: padding"),
		},
		`, "by": ["header"], "header": "Host"`: {with(true, "Host: a.test"), with(false, "Host: A.test:80"), with(true, "Host: b.test")},
	} {
		site := behindBalancer(filter("rate_limit", limit(1, more)))
		rule := h.To("site") + `filters: "rate_limit"`
		site.Others = append(site.Others, h.Route("other", `attachments {listener: "site"}
			rules {matches {path_prefix: "/one"}`+rule+`} rules {matches {path_prefix: "/two"}`+rule+`}`))
		gateway := site.Start(t, h.NewBackend(t, "a").Addr)
		client := h.NewClient(t, h.ClientOptions{})
		for _, s := range steps {
			h.Equal(t, fmt.Sprint(more, s), passing(t, client, 1, gateway.URL+s.path, s.headers...) == 1, s.passes)
		}
	}
}

func TestLimitByPrincipal(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		keys := filter("api_key", `{"keys": [{"name": "a", "keyCredential": "a"}, {"name": "b", "keyCredential": "b"}]}`,
			h.Credential("a", "key-a"), h.Credential("b", "key-b"))
		gateway := h.Filtered(keys,
			h.Filter("only-a", "rate_limit", limit(1, `, "principals": ["apikey:a"]`)),
			h.Filter("each", "rate_limit", limit(3, `, "by": ["principal"]`)),
		).Start(t, h.NewBackend(t, "a").Addr)
		h.Equal(t, "a", passing(t, client, 5, gateway.URL, "X-API-Key: key-a"), 1)
		h.Equal(t, "b", passing(t, client, 5, gateway.URL, "X-API-Key: key-b"), 3)
	})
}

func TestCountsSurviveAConfigChange(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("rate_limit", limit(3, ""))).Start(t, h.NewBackend(t, "a").Addr)
		h.Equal(t, "at first", passing(t, client, 5, gateway.URL), 3)
		gateway.Apply(filter("rate_limit", limit(5, `, "maxKeys": 64`)))
		h.Equal(t, "with two more allowed", passing(t, client, 5, gateway.URL), 2)
	})
}

func TestFloodOfKeysNeitherResetsNorDodgesALimit(t *testing.T) {
	t.Parallel()
	config := limit(2, `, "by": ["header"], "header": "X-Key", "maxKeys": 32`)
	gateway := h.Filtered(filter("rate_limit", config)).Start(t, h.NewBackend(t, "a").Addr)
	client := h.NewClient(t, h.ClientOptions{})
	h.Equal(t, "spent", passing(t, client, 3, gateway.URL, "X-Key: spent"), 2)
	h.Equal(t, "half spent", passing(t, client, 1, gateway.URL, "X-Key: half"), 1)
	flood := 0
	for i := range 300 {
		flood += passing(t, client, 1, gateway.URL, fmt.Sprint("X-Key: ", i))
	}
	// 30 free buckets, and 2 requests for each of 16 overflow buckets.
	if flood < 30 || flood > 62 {
		t.Errorf("%d of the new keys passed", flood)
	}
	h.Equal(t, "spent, after the flood", passing(t, client, 3, gateway.URL, "X-Key: spent"), 0)
	h.Equal(t, "half spent, after the flood", passing(t, client, 3, gateway.URL, "X-Key: half"), 1)
	if n := gateway.Metric("cuttle_filter_rate_limit_overflow_total"); n < 270 {
		t.Errorf("%v requests overflowed", n)
	}
}

func TestEveryProtocolIsLimited(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, backend, cluster string) *h.Gateway {
		t.Parallel()
		site := h.Filtered(filter("rate_limit", limit(1, "")))
		site.Cluster = cluster
		return site.Start(t, backend)
	}
	t.Run("WebSocket", func(t *testing.T) {
		gateway := start(t, h.Serve(t, "a", h.ServeWebSocket).Addr, "")
		first := h.DialWebSocket(t, gateway.URL, nil)
		_, response, err := (&websocket.Dialer{}).DialContext(h.Context(t), "ws://"+gateway.Addr, nil)
		if response == nil || response.StatusCode != 429 {
			t.Errorf("the second handshake got %v, %v", response, err)
		}
		first.PingPong("messages are not requests")
	})
	t.Run("gRPC", func(t *testing.T) {
		client := h.DialGRPC(t, start(t, h.NewGRPCBackend(t, "a").Addr, h.HTTP2.Cluster()).Addr, nil)
		_, err := client.UnaryCall(h.Context(t), &pb.SimpleRequest{})
		h.Must(t, err)
		_, err = client.UnaryCall(h.Context(t), &pb.SimpleRequest{})
		h.Equal(t, "code", status.Code(err), codes.ResourceExhausted)
	})
	t.Run("event stream", func(t *testing.T) {
		gateway := start(t, puppet(t).Addr, "")
		headers := []string{"Accept: text/event-stream", "Say: Content-Type: text/event-stream"}
		h.Get(t, gateway.URL, headers...).Want(200)
		h.Get(t, gateway.URL, headers...).Want(429)
	})
}
