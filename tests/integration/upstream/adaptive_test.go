package upstream

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// A fault is what a sick backend does with every request.
var faults = map[string]http.HandlerFunc{
	"503":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(503) },
	"reset": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	"slow": func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(500 * time.Millisecond): // the slowness is the input
		case <-r.Context().Done():
		}
	},
}

// sickly returns a backend that has a fault while sick is set, which at first it is.
func sickly(t *testing.T, fault http.HandlerFunc) (backend *h.Backend, sick *atomic.Bool) {
	sick = &atomic.Bool{}
	sick.Store(true)
	return h.Serve(t, "sick", func(w http.ResponseWriter, r *http.Request) {
		if sick.Load() {
			fault(w, r)
		}
	}), sick
}

func healthy(t *testing.T) string { return h.NewBackend(t, "healthy").Addr }

// sendAll sends n requests from each of some clients at once, which all have their own address.
func sendAll(t *testing.T, clients, n int, url string) {
	var group sync.WaitGroup
	for i := range clients {
		client := h.NewClient(t, h.ClientOptions{From: fmt.Sprint("10.9.0.", 100+i)})
		group.Go(func() {
			for range n {
				if _, err := client.Try("POST", url, "x"); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}

func wantFew(t *testing.T, got int64, of int) {
	t.Helper()
	t.Logf("the sick endpoint got %d of %d", got, of)
	if got*20 >= int64(of) {
		t.Error("that is 5 % or more")
	}
}

func TestASickEndpointGetsFewRequests(t *testing.T) {
	for name, fault := range faults {
		for _, clients := range []int{1, 20} {
			t.Run(fmt.Sprint(name, "/", clients), func(t *testing.T) {
				t.Parallel()
				sick, _ := sickly(t, fault)
				gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 4}}.Start(t, sick.Addr, healthy(t), healthy(t))
				total := max(600, 100*clients)
				sendAll(t, clients, total/clients, gateway.URL)
				wantFew(t, sick.Requests.Load(), total)
			})
		}
	}
}

func TestTheOneHealthyEndpointOfThreeGetsTheRequests(t *testing.T) {
	t.Parallel()
	a, _ := sickly(t, faults["503"])
	b, _ := sickly(t, faults["503"])
	sendAll(t, 1, 2000, h.Site{}.Start(t, a.Addr, b.Addr, healthy(t)).URL)
	wantFew(t, a.Requests.Load(), 2000)
	wantFew(t, b.Requests.Load(), 2000)
}

func TestAnEndpointThatNeverAnswersIsNoticedByItsWaitingRequests(t *testing.T) {
	t.Parallel()
	done := make(chan bool)
	hung := h.Serve(t, "hung", func(_ http.ResponseWriter, r *http.Request) {
		done <- true
		<-r.Context().Done()
	})
	gateway, client := h.Site{ProxyOptions: oneWorker}.Start(t, hung.Addr, healthy(t), healthy(t)), newClient(t)
	for range 200 {
		go func() {
			if response, err := client.Do(h.NewRequest(t.Context(), "GET", gateway.URL, nil)); err == nil {
				response.Body.Close()
				if response.StatusCode == 200 {
					done <- true
				}
			}
		}()
		h.Receive(t, "a request's arrival", done)
	}
	wantFew(t, hung.Requests.Load(), 200)
}

func TestAGRPCEndpointThatIsUnavailableGetsFewCalls(t *testing.T) {
	answer := func(status string, inTrailers bool) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/grpc")
			if !inTrailers {
				w.Header().Set("Grpc-Status", status)
				return
			}
			h.Flush(w)
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", status)
		}
	}
	for _, inTrailers := range []bool{false, true} {
		t.Run(fmt.Sprint("trailers=", inTrailers), func(t *testing.T) {
			t.Parallel()
			sick, ok := h.Serve(t, "sick", answer("14", inTrailers)), answer("0", true)
			gateway := h.Site{Cluster: h.HTTP2.Cluster()}.Start(t, sick.Addr, h.Serve(t, "a", ok).Addr, h.Serve(t, "b", ok).Addr)
			h.NewClient(t, h.ClientOptions{Version: h.HTTP2}).Tally(600, gateway.URL)
			wantFew(t, sick.Requests.Load(), 600)
		})
	}
}

func TestARelayAvoidsAnEndpointThatHangsUp(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", h.NewAddr())
	h.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	var accepted atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accepted.Add(1)
			conn.Close()
		}
	}()
	gateway := h.Site{Protocol: "TCP"}.Start(t, listener.Addr().String(), healthy(t), healthy(t))
	for range 600 {
		conn := h.Dial(t, gateway.Addr)
		_, _ = io.WriteString(conn, h.Head("GET / HTTP/1.0")) // either fails if the endpoint hangs up
		_, _ = io.ReadAll(conn)
		conn.Close()
	}
	wantFew(t, accepted.Load(), 600)
}

// wantEven requires that each of n backends has at least half of an equal share of these answers.
func wantEven(t *testing.T, counts map[string]int, n int) {
	t.Helper()
	h.Must(t, even(counts, n))
}

func even(counts map[string]int, n int) error {
	total := 0
	for _, count := range counts {
		total += count
	}
	for _, count := range counts {
		if len(counts) != n || 2*n*count < total {
			return fmt.Errorf("the shares are %v, want %d even ones", counts, n)
		}
	}
	return nil
}

func TestEqualEndpointsGetEqualShares(t *testing.T) {
	gateway, _ := abc(t, h.Site{})
	wantEven(t, newClient(t).Tally(300, gateway.URL), 3)
}

func TestANewEndpointStartsSlowly(t *testing.T) {
	t.Parallel()
	old, fresh := healthy(t), h.NewBackend(t, "new").Addr
	gateway, client := h.Site{}.Start(t, old), newClient(t)
	// It shows once the other endpoint is some seconds older.
	h.Eventually(t, func() error {
		gateway.Apply(h.Endpoints("site", old))
		gateway.Apply(h.Endpoints("site", old, fresh))
		if counts := client.Tally(20, gateway.URL); counts["new"] == 0 || counts["new"] > 6 {
			return fmt.Errorf("the shares are %v", counts)
		}
		return nil
	})
}

func TestWhatIsKnownOfAnEndpointOutlastsSwapsUntilItRecovers(t *testing.T) {
	t.Parallel()
	backend, sick := sickly(t, faults["503"])
	a, b := h.NewBackend(t, "a").Addr, h.NewBackend(t, "b").Addr
	gateway, client := h.Site{}.Start(t, backend.Addr, a, b), newClient(t)
	for i := range 60 {
		gateway.Apply(h.Cluster("site", fmt.Sprintf("connect_timeout {seconds: %d}", 10+i)), h.Endpoints("site", a, b, backend.Addr))
		client.Tally(10, gateway.URL)
	}
	wantFew(t, backend.Requests.Load(), 600)
	sick.Store(false)
	h.Eventually(t, func() error { return even(client.Tally(60, gateway.URL), 3) })
}

func TestRoundRobinKeepsASickEndpointUnlessEjectionCountsStatuses(t *testing.T) {
	t.Parallel()
	sick, _ := sickly(t, faults["503"])
	gateway, client := h.Site{Cluster: roundRobin}.Start(t, sick.Addr, healthy(t)), newClient(t)
	h.Equal(t, "shares", client.Tally(40, gateway.URL), map[string]int{"sick": 20, "healthy": 20})
	gateway.Apply(h.Cluster("site", roundRobin+"ejection {server_errors: true duration {seconds: 600}}"))
	h.Equal(t, "shares", client.Tally(40, gateway.URL), map[string]int{"sick": 5, "healthy": 35})
}

// touchy starts n backends that have each of the faults at a path of its name.
func touchy(t *testing.T, n int) (addrs []string) {
	for i := range n {
		addrs = append(addrs, h.Serve(t, fmt.Sprint("b", i), func(w http.ResponseWriter, r *http.Request) {
			if fault := faults[r.URL.Path[1:]]; fault != nil {
				fault(w, r)
			}
		}).Addr)
	}
	return addrs
}

func TestAURLThatFailsEverywhereSetsNoEndpointAside(t *testing.T) {
	for path, requests := range map[string]int{"reset": 25, "503": 40} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			gateway, client := h.Site{}.Start(t, touchy(t, 10)...), newClient(t)
			client.Tally(requests, gateway.URL+"/"+path)
			h.Equal(t, "ejections", gateway.Metric("cuttle_backend_ejections_total"), 0)
			wantEven(t, client.Tally(200, gateway.URL), 10)
		})
	}
}

func TestAClientThatFailsOnOneEndpointSteersNobodyElse(t *testing.T) {
	for _, path := range []string{"reset", "503"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			gateway := h.Site{Rule: `affinity {cookie: "session"}`}.Start(t, touchy(t, 3)...)
			clumsy := h.NewClient(t, h.ClientOptions{From: "10.9.0.100"})
			cookie := cookieOf(t, clumsy.Get(gateway.URL))
			for range 5 {
				for range 7 {
					clumsy.Send("POST", gateway.URL+"/"+path, "x", cookie)
				}
				wantEven(t, newClient(t).Tally(30, gateway.URL), 3)
			}
		})
	}
}

func TestAtMostAThirdAreEjectedForResets(t *testing.T) {
	t.Parallel()
	addrs := []string{healthy(t), healthy(t), healthy(t), healthy(t), healthy(t)}
	for range 4 {
		sick, _ := sickly(t, faults["reset"])
		addrs = append(addrs, sick.Addr)
	}
	gateway := h.Site{Cluster: roundRobin + "ejection {duration {seconds: 600}}"}.Start(t, addrs...)
	failedPosts(t, 300, gateway.URL)
	h.Equal(t, "ejections", gateway.Metric("cuttle_backend_ejections_total"), 3)
}

func TestEqualHashPoliciesShareTheirTables(t *testing.T) {
	t.Parallel()
	var endpoints strings.Builder
	for i := range 5000 {
		// No request is sent to them.
		endpoints.WriteString(h.Endpoint(fmt.Sprintf("%s:%d", h.PodIP, 1000+i), ""))
	}
	gateway := h.Site{}.Start(t, healthy(t))
	before := gateway.Memory("VmRSS")
	gateway.CapMemory(gateway.Memory("VmData") + 256<<20)
	resources := []h.Resource{h.EndpointsWith("many", endpoints.String())}
	for i := range 100 {
		resources = append(resources, h.ClusterOn(fmt.Sprint("hashed", i), "many",
			fmt.Sprintf(`balancing {policy: POLICY_CONSISTENT_HASH header: "x-key-%d"}`, i)))
	}
	gateway.Apply(resources...)
	grown := gateway.Memory("VmRSS") - before
	t.Logf("the proxy grew by %d KiB", grown>>10)
	if grown > 32<<20 && !h.Sanitized() {
		t.Error("that is more than 32 MiB")
	}
}
