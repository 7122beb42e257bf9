package filterhost

import (
	"context"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// mirrored returns a version of a route whose rule runs a and b, retries, and copies to "copy".
func mirrored(name, prefix string, version int) h.Resource {
	return h.Route(name, fmt.Sprintf(`created: %d attachments {listener: "site"} rules {matches {path_prefix: %q}
		filters: "a" filters: "b" retry {attempts: 2 statuses: 503 backoff {nanos: 1000000}}
		actions {mirrors {cluster: "copy"} request_headers {set {name: "x-route" value: %q}}} %s}`,
		version, prefix, name+strings.Repeat(".", 40), h.To("site")))
}

// Only ASan is sure to notice if the route has been freed.
func TestAMirrorThatStartsAfterItsRouteWasReplacedOutlivesTheNextSwap(t *testing.T) {
	t.Parallel()
	mirror := h.Listen(t)
	site := puppets(t, "pause_timeout {seconds: 600}")
	site.Workers = 1
	site.Others = append(site.Others, mirrored("app", "/app", 0), h.Cluster("copy", ""), h.Endpoints("copy", mirror.Addr))
	gateway := site.Start(t, h.NewBackend(t, "app").Addr)

	waiting := h.Dial(t, gateway.Addr).Send(h.Head("GET /app HTTP/1.1", "x-a: qh:park"))
	gateway.AwaitMetric(1, "cuttle_filter_puppet_parked_total")
	gateway.Apply(mirrored("app", "/app", 1))
	h.Get(t, gateway.URL, "x-a: qh:release").Want(200)
	waiting.Response().Want(200)
	copied := mirror.Accept()
	copied.Head()

	// Only the mirror, which waits for its answer, still needs the first version.
	for range 3 {
		gateway.Apply(h.Endpoints("unused"))
	}
	copied.Send(h.OK(""))
	h.Get(t, gateway.URL+"/app").Want(200)
}

// Whatever starts after a pause may find that its route has been replaced. Under ASan, this finds
// what then still points to the old one.
func TestRandomPausesSwapsMirrorsRetriesAndReroutes(t *testing.T) {
	t.Parallel()
	var seen sync.Map
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, again := seen.LoadOrStore(r.Header.Get("x-id"), true); !again && r.Header.Get("x-flaky") == "true" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprint(w, strings.TrimRight(r.Header.Get("x-route"), "."), " ", string(body))
	})
	mirror := h.Serve(t, "copy", func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Millisecond) })
	auth := h.Serve(t, "auth", func(http.ResponseWriter, *http.Request) { time.Sleep(3 * time.Millisecond) })
	resources := func(version int) []h.Resource {
		copies := h.Cluster("copy", []h.Version{h.HTTP1, h.HTTP2}[version/2%2].Cluster())
		if version%7 == 6 {
			copies = copies.Removed()
		}
		return []h.Resource{mirrored("one", "/one", version), mirrored("two", "/two", version), copies,
			h.Filter("a", "forward_auth", fmt.Sprintf(`{"url": "http://%s/%d"}`, auth.Addr, version/3))}
	}
	gateway := h.Site{ProxyOptions: h.ProxyOptions{FilterDir: modules(t)},
		Others: append(resources(0), puppet("b"), h.Endpoints("copy", mirror.Addr))}.Start(t, backend.Addr)

	var senders sync.WaitGroup
	var left atomic.Int64
	for seed := range 3 {
		client := h.NewClient(t, h.ClientOptions{Version: h.AllVersions[seed%3]})
		left.Add(1)
		senders.Go(func() {
			defer left.Add(-1)
			random := rand.New(rand.NewSource(int64(seed)))
			pick := func(words ...string) string { return words[random.Intn(len(words))] }
			for id := range 80 {
				route, body := pick("one", "two"), strings.Repeat("abc", random.Intn(3)*500)
				url, orders := gateway.URL+"/"+route, pick("qh:", "qh:timer qr:", "qh:thread qr:", "qh:collect=9000 qr:")
				if route = pick(route, "one", "two"); random.Intn(3) == 0 && strings.HasSuffix(url, route) {
					orders += "mark"
				} else {
					orders += "path=/" + route + "/moved"
				}
				headers := []string{"x-b: " + orders, fmt.Sprint("x-id: ", seed, "-", id), "x-flaky: " + pick("true", "false"),
					"Authorization: " + pick("Bearer a", "NTLM a")}
				if random.Intn(5) == 0 {
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Intn(8000))*time.Microsecond)
					if response, err := client.Do(h.NewRequest(ctx, "PUT", url, strings.NewReader(body), headers...)); err == nil {
						response.Body.Close()
					}
					cancel()
					continue
				}
				// A request that was given up may still hold one of the three retries of the budget.
				response, err := client.Try("PUT", url, body, headers...)
				if err != nil || response.Body != route+" "+body && response.Status != http.StatusServiceUnavailable {
					t.Errorf("%s %q: %v, %.200v", url, headers, err, response)
					return
				}
			}
		})
	}
	for version := 1; left.Load() > 0; version++ {
		gateway.Apply(resources(version)...)
		time.Sleep(time.Millisecond)
	}
	senders.Wait()
	gateway.AwaitMetric(0, "cuttle_filter_puppet_exchanges")
	if mirror.Requests.Load() == 0 || gateway.Metric("cuttle_backend_retries_total") == 0 {
		t.Error("nothing was mirrored, or nothing retried")
	}
}
