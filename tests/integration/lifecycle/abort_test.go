package lifecycle

import (
	"context"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

var moods = []string{"/whole", "/whole", "/whole", "/die", "/die-midway", "/early", "/stall", "/stall-midway", "/unavailable"}

// serveMoodily returns the request's body, unless the path asks for a way to fail.
func serveMoodily(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/early" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	body, err := io.ReadAll(r.Body)
	if strings.HasSuffix(r.URL.Path, "-midway") {
		w.Write(body[:len(body)/2])
		h.Flush(w)
	}
	if strings.HasPrefix(r.URL.Path, "/stall") {
		select {
		case <-r.Context().Done():
		case <-time.After(time.Second):
		}
	}
	switch {
	case r.URL.Path == "/unavailable":
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/whole" && err == nil:
		w.Write(body)
	default:
		panic(http.ErrAbortHandler)
	}
}

// Clients and backends give up at random moments, amid retries, mirrors, timeouts and swaps. This
// is where a sanitizer finds the faults of lifetime that orderly tests miss.
func TestAbortsAtRandomMomentsMixUpNoResponseAndLeakNothing(t *testing.T) {
	for _, back := range []h.Version{h.HTTP1, h.HTTP2} {
		t.Run(back.Name(), func(t *testing.T) {
			t.Parallel()
			ca, port := h.NewCA(t), h.NewPort()
			a, b := h.Serve(t, "a", serveMoodily), h.Serve(t, "b", serveMoodily)
			backends := []string{a.Addr, h.NewAddr(), b.Addr}
			const senders = 8
			cluster := func(limit int) string {
				return back.Cluster() + fmt.Sprintf("circuit_breaker {max_requests: %d}", limit)
			}
			gateway := h.Site{Cluster: cluster(1000),
				Rule:   `timeouts {attempt {nanos: 200000000}} retry {attempts: 1 statuses: 503} actions {mirrors {cluster: "site" numerator: 1 denominator: 4}}`,
				Others: []h.Resource{ca.Issue("127.0.0.1").Secret("cert"), h.Listener("tls", port, "HTTPS", `tls {certificates: "cert"}`), h.Forward("tls", "site")},
			}.Start(t, backends...)
			before := gateway.Descriptors()

			t.Run("traffic", func(t *testing.T) {
				var group sync.WaitGroup
				for seed := range int64(senders) {
					client := h.NewClient(t, h.ClientOptions{Version: []h.Version{h.HTTP1, h.HTTP2}[seed%2], TLS: ca.ClientConfig("")})
					url := []string{gateway.URL, "https://" + h.Local(port)}[seed/2%2]
					group.Go(func() { sendAndAbort(t, rand.New(rand.NewSource(seed)), client, url) })
				}
				for i := range 40 {
					gateway.Apply(h.Endpoints("site", backends[i%3], backends[(i+1)%3]), h.Cluster("site", cluster(1000+i)))
					time.Sleep(50 * time.Millisecond) // spreads the swaps over the traffic
				}
				group.Wait()
			})

			gateway.Apply(h.Cluster("site", cluster(1)), h.Endpoints("site", backends[0]), h.Forward("site", "site"))
			h.Await(t, h.ServedBy("a"), gateway.URL+"/whole") // so the breaker counts nothing in flight

			a.Kill() // which empties the pools
			b.Kill()
			h.Eventually(t, func() error {
				if now := gateway.Descriptors(); now > before {
					return fmt.Errorf("%d descriptors are open, and %d were before", now, before)
				}
				return nil
			})
		})
	}
}

func sendAndAbort(t *testing.T, random *rand.Rand, client *h.Client, url string) {
	for range 60 {
		mood, limit := moods[random.Intn(len(moods))], h.Patience
		if strings.HasPrefix(mood, "/stall") || random.Intn(3) == 0 {
			limit = time.Duration(random.Intn(1<<random.Intn(19))) * time.Microsecond
		}
		body := strings.Repeat(fmt.Sprint(random.Int63()), random.Intn(1<<random.Intn(16)))
		var reader io.Reader = strings.NewReader(body)
		if random.Intn(2) == 0 {
			reader = io.MultiReader(reader) // hides the length
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		if response, err := client.Do(h.NewRequest(ctx, "PUT", url+mood, reader)); err == nil {
			if got, err := io.ReadAll(response.Body); err == nil && response.StatusCode == 200 && (mood != "/whole" || string(got) != body) {
				t.Errorf("%s with %d bytes got a whole response of %d others", mood, len(body), len(got))
			}
		}
		if limit == h.Patience && ctx.Err() != nil {
			t.Errorf("%s with %d bytes hung", mood, len(body))
		}
		cancel()
	}
}
