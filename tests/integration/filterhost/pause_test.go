package filterhost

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
	"golang.org/x/net/http2"
)

func TestAFilterThatNeverResumesMeetsItsDeadline(t *testing.T) {
	t.Parallel()
	gateway := puppets(t, "pause_timeout {nanos: 50000000}").Start(t, h.NewBackend(t, "app").Addr)
	eachVersion(t, func(t *testing.T, client *h.Client) {
		for _, orders := range []string{"qh:hang", "qb:hang", "sh:hang", "qh:timer qr:timer"} {
			client.Send("POST", gateway.URL, "abc", "x-a: "+orders).Want(504)
		}
		client.Get(gateway.URL, "x-a: qh:hang sh:hang", "x-b: sh:hang", "x-c: sh:hang").Want(504)
		if response, err := client.Try("GET", gateway.URL, "", "x-a: sb:hang"); err == nil {
			t.Errorf("a response that hung was whole: %v", response)
		}
	})
	h.Equal(t, "timeouts", gateway.Metric("cuttle_http_local_replies_total", "filter_timeout"), float64(9*len(h.AllVersions)))
}

func TestAResumeAfterTheClientHasLeftOrASecondOneIsHarmless(t *testing.T) {
	t.Parallel()
	backend := h.NewBackend(t, "app")
	gateway := puppets(t, "pause_timeout {seconds: 600}").Start(t, backend.Addr)
	first := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1", "x-a: qh:park"))
	second := h.Dial(t, gateway.Addr).AsHTTP2Client().Headers(1, true, h.RequestFields("GET", "/", "x-a: qh:park")...)
	gateway.AwaitMetric(2, "cuttle_filter_puppet_parked_total")
	first.Reset()
	h.Must(t, second.WriteRSTStream(1, http2.ErrCodeCancel))
	gateway.AwaitMetric(0, "cuttle_filter_puppet_exchanges")
	h.Get(t, gateway.URL, "x-a: qh:release").Want(200)
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 1)

	// The second resume of a's ticket must not end b's pause.
	waiting := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1", "x-a: qh:thread", "x-b: qh:park qr:mark"))
	gateway.AwaitMetric(3, "cuttle_filter_puppet_parked_total")
	h.Get(t, gateway.URL).Want(200)
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 2)
	h.Get(t, gateway.URL, "x-a: qh:release qh:release").Want(200)
	h.Equal(t, "resumes", seen(waiting.Response().Echo().Header), "b#1")
}

func TestAPauseHoldsTheSenderBack(t *testing.T) {
	t.Parallel()
	size := int64(96 << 20)
	if h.Sanitized() {
		size = 4 << 20
	}
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		io.CopyN(w, zeros{}, n)
	})
	gateway := puppets(t).Start(t, backend.Addr)
	eachVersion(t, func(t *testing.T, client *h.Client) {
		before := gateway.Memory("VmHWM")
		response := client.Open("PUT", gateway.URL, io.LimitReader(zeros{}, size), "x-a: qb:timer", "x-b: sb:timer")
		n, err := io.Copy(io.Discard, response.Body)
		h.Must(t, err)
		h.Equal(t, "bytes", n, size)
		if grown := gateway.Memory("VmHWM") - before; int64(grown) > size/8 && !h.Sanitized() {
			t.Errorf("memory grew by %d bytes", grown)
		}
	})
}

type zeros struct{}

func (zeros) Read(data []byte) (int, error) {
	clear(data)
	return len(data), nil
}

// randomOrders returns orders for one direction, and what they make of a body.
func randomOrders(random *rand.Rand, side, body string) (string, string) {
	pick := func(words ...string) string { return words[random.Intn(len(words))] }
	orders := ""
	switch random.Intn(4) {
	case 0:
		orders, body = "?b:upper", strings.ToUpper(body)
	case 1:
		var doubled strings.Builder
		for _, c := range body {
			doubled.WriteString(string([]rune{c, c}))
		}
		orders, body = "?h:forget ?b:double", doubled.String()
	}
	orders += pick("", " ?h:timer", " ?h:thread", " ?h:collect=10", " ?h:collect=30000", " ?h:collect=9000000")
	orders += pick("", "", " ?b:timer", " ?b:thread")
	return strings.TrimRight(" "+strings.ReplaceAll(orders, "?", side), " "), body
}

// Filters pause, collect and edit at random, while clients leave and configs are swapped. This is
// where a sanitizer finds the faults of lifetime that orderly tests miss.
func TestRandomPausesAbortsAndSwapsCorruptNoBodyAndLeakNothing(t *testing.T) {
	for _, back := range []h.Version{h.HTTP1, h.HTTP2} {
		t.Run(back.Name(), func(t *testing.T) {
			t.Parallel()
			site := puppets(t, "pause_timeout {seconds: 600}")
			site.Cluster = back.Cluster()
			gateway := site.Start(t, h.Serve(t, "mirror", func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				w.Write(body)
			}).Addr)

			var senders sync.WaitGroup
			for seed := range 6 {
				client := h.NewClient(t, h.ClientOptions{Version: h.AllVersions[seed%3]})
				senders.Go(func() {
					random := rand.New(rand.NewSource(int64(seed)))
					for range 60 {
						body := strings.Repeat("abcdefg", []int{0, 1, 900, 12000}[random.Intn(4)])
						want, headers := body, []string{"x-a: none", "x-b: none", "x-c: none"}
						for i := range 6 {
							var orders string
							orders, want = randomOrders(random, "qs"[i/3:][:1], want)
							headers[i%3] += orders
						}
						if random.Intn(4) == 0 {
							headers[random.Intn(3)] += []string{"", " qr:reply=400", " sr:fail", " qb:reply=413", " sh:reply=404"}[random.Intn(5)]
							ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Intn(5000))*time.Microsecond)
							if response, err := client.Do(h.NewRequest(ctx, "POST", gateway.URL, strings.NewReader(body), headers...)); err == nil {
								response.Body.Close()
							}
							cancel()
						} else if response, err := client.Try("POST", gateway.URL, body, headers...); err != nil || response.Body != want {
							t.Errorf("%q with %d bytes: %v, %.200v", headers, len(body), err, response)
							return
						}
					}
				})
			}
			done := make(chan struct{})
			go func() {
				senders.Wait()
				close(done)
			}()
			for version := 0; ; version++ {
				gateway.Apply(h.Filter("b", "puppet", fmt.Sprintf(`"b/%d"`, version), "pause_timeout {seconds: 600}"),
					h.Route("site", fmt.Sprintf(`priority: %d attachments {listener: "site"} rules {%s}`, version, site.Rule+h.To("site"))))
				select {
				case <-time.After(5 * time.Millisecond):
					continue
				case <-done:
				}
				break
			}
			gateway.AwaitMetric(0, "cuttle_filter_puppet_exchanges")
			gateway.AwaitMetric(3, "cuttle_filter_puppet_configs")
		})
	}
}

func TestALeftOverTimerEndsNoLaterPause(t *testing.T) {
	t.Parallel()
	gateway := puppets(t, "pause_timeout {nanos: 200000000}").Start(t, h.NewBackend(t, "app").Addr)
	// The head and the body arrive together, so the body has paused when the head's timer fires.
	h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 1", "x-a: qh:stray qb:hang"), "a").Response().Want(504)
	h.Get(t, gateway.URL, "x-a: qh:stray qr:fail", "x-b: qh:hang").Want(500)
	h.Get(t, gateway.URL, "x-a: qh:stray qh:cancel qr:fail", "x-b: qh:hang").Want(504)
	// Asking for the body again and again must not spin the worker.
	h.Send(t, "POST", gateway.URL, "abc", "x-a: qh:collect=9 qr:collect=9").Want(500)
}
