package upstream

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

const (
	often      = " interval {nanos: 100000000} timeout {seconds: 20} "
	noEjection = " ejection {disabled: true} "
	httpCheck  = `health_check {protocol: PROTOCOL_HTTP path: "/healthz" host: "check.test"` + often + "}"
)

// checked is a backend whose /healthz the test controls.
type checked struct {
	*h.Backend
	status, checks atomic.Int64
}

func newChecked(t *testing.T, name string) *checked {
	c := &checked{}
	c.status.Store(200)
	c.Backend = h.Serve(t, name, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" && r.Host == "check.test" {
			c.checks.Add(1)
			w.WriteHeader(int(c.status.Load()))
		}
	})
	return c
}

func (c *checked) awaitChecks(t *testing.T, n int64) {
	t.Helper()
	goal := c.checks.Load() + n
	h.Eventually(t, func() error {
		if left := goal - c.checks.Load(); left > 0 {
			return fmt.Errorf("%s is %d checks short", c.Name, left)
		}
		return nil
	})
}

func TestHTTPCheckTakesEndpointsOutAndBackIn(t *testing.T) {
	t.Parallel()
	a, b := newChecked(t, "a"), newChecked(t, "b")
	gateway := h.Site{Cluster: httpCheck}.Start(t, a.Addr, b.Addr)
	awaitOnly(t, gateway.URL, "a", "b")
	a.status.Store(500)
	awaitOnly(t, gateway.URL, "b")

	gateway.Apply(h.Forward("site", "site"), h.Cluster("site", httpCheck+" connect_timeout {seconds: 9}"), h.Endpoints("site", b.Addr, a.Addr))
	h.Equal(t, "shares after a swap", newClient(t).Tally(10, gateway.URL), map[string]int{"b": 10})

	b.status.Store(404)
	awaitOnly(t, gateway.URL, "503")
	a.status.Store(302)
	awaitOnly(t, gateway.URL, "a")
}

func TestCheckThatGetsNoAnswerFails(t *testing.T) {
	t.Parallel()
	deaf := h.Serve(t, "deaf", func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/healthz" {
			<-r.Context().Done()
		}
	})
	site := h.Site{Cluster: `health_check {protocol: PROTOCOL_HTTP path: "/healthz" interval {nanos: 100000000} timeout {nanos: 100000000}}`}
	awaitOnly(t, site.Start(t, deaf.Addr).URL, "503")
}

func TestTCPCheckFollowsTheSocket(t *testing.T) {
	t.Parallel()
	a := h.NewBackend(t, "a")
	gateway := h.Site{Cluster: "health_check {" + often + "}" + noEjection}.Start(t, a.Addr)
	awaitOnly(t, gateway.URL, "a")
	a.Kill()
	awaitOnly(t, gateway.URL, "503") // a failed connect would give 502
	a.Start()
	awaitOnly(t, gateway.URL, "a")
}

func TestGRPCCheckFollowsItsService(t *testing.T) {
	t.Parallel()
	a, b := h.NewGRPCBackend(t, "a"), h.NewGRPCBackend(t, "b")
	a.Health.SetServingStatus("shop", healthpb.HealthCheckResponse_SERVING)
	b.Health.SetServingStatus("shop", healthpb.HealthCheckResponse_NOT_SERVING)
	site := h.Site{Cluster: h.HTTP2.Cluster() + `health_check {protocol: PROTOCOL_GRPC service: "shop"` + often + "}"}
	client := h.DialGRPC(t, site.Start(t, a.Addr, b.Addr).Addr, nil)
	awaitServer := func(want string) {
		t.Helper()
		h.Eventually(t, func() error {
			for range 10 {
				if response, err := client.UnaryCall(t.Context(), &pb.SimpleRequest{}); response.GetServerId() != want {
					return fmt.Errorf("got %v and error %v, want only %s", response, err, want)
				}
			}
			return nil
		})
	}
	awaitServer("a")
	a.Health.SetServingStatus("shop", healthpb.HealthCheckResponse_NOT_SERVING)
	b.Health.SetServingStatus("shop", healthpb.HealthCheckResponse_SERVING)
	awaitServer("b")
}

func TestEndpointIsCheckedOnceForAllClustersAndWorkersAndOnlyWhileListed(t *testing.T) {
	t.Parallel()
	shared, other := newChecked(t, "shared"), newChecked(t, "other")
	var clusters []h.Resource
	for _, name := range []string{"x", "y", "z"} {
		clusters = append(clusters, h.Cluster(name, httpCheck), h.Endpoints(name, shared.Addr))
	}
	start := time.Now()
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 4}, Cluster: httpCheck, Others: clusters}.Start(t, shared.Addr, other.Addr)
	shared.awaitChecks(t, 20)
	if checks, intervals := shared.checks.Load(), time.Since(start).Milliseconds()/100; checks > intervals*3/2 {
		t.Errorf("%d checks in %d intervals", checks, intervals)
	}

	gateway.Apply(h.Endpoints("x"), h.Endpoints("y"), h.Endpoints("z"), h.Endpoints("site", other.Addr))
	before := shared.checks.Load()
	other.awaitChecks(t, 10)
	if n := shared.checks.Load() - before; n > 1 {
		t.Errorf("%d checks of an endpoint that is gone", n)
	}
}

// breakable is a backend that drops each request's connection while broken is set.
func breakable(t *testing.T, name string) (*h.Backend, *atomic.Bool) {
	broken := &atomic.Bool{}
	broken.Store(true)
	return h.Serve(t, name, func(http.ResponseWriter, *http.Request) {
		if broken.Load() {
			panic(http.ErrAbortHandler)
		}
	}), broken
}

// failedPosts counts failures, which no retry hides from a POST.
func failedPosts(t *testing.T, n int, url string) (failed int) {
	client := newClient(t)
	for range n {
		if client.Send("POST", url, "x").Status != 200 {
			failed++
		}
	}
	return failed
}

func TestFailingEndpointIsEjectedByDefault(t *testing.T) {
	t.Parallel()
	bad, _ := breakable(t, "bad")
	gateway := h.Site{ProxyOptions: oneWorker, Cluster: roundRobin}.Start(t, bad.Addr, h.NewBackend(t, "good").Addr)
	// Five in a row eject it, and at most five more if it is let back in meanwhile.
	if failed := failedPosts(t, 60, gateway.URL); failed < 5 || failed > 10 {
		t.Errorf("%d of 60 requests failed", failed)
	}
	gateway.Apply(h.Cluster("site", roundRobin+noEjection))
	h.Equal(t, "failures with ejection off", failedPosts(t, 20, gateway.URL), 10)
}

func TestEjectedEndpointReturns(t *testing.T) {
	t.Parallel()
	bad, broken := breakable(t, "bad")
	gateway := h.Site{Cluster: "ejection {consecutive_failures: 1 duration {seconds: 1}}"}.Start(t, bad.Addr, h.NewBackend(t, "good").Addr)
	awaitOnly(t, gateway.URL, "good")
	broken.Store(false)
	awaitOnly(t, gateway.URL, "good", "bad")
}

func TestEjectionNeverLeavesAClusterEmpty(t *testing.T) {
	t.Parallel()
	a, broken := breakable(t, "a")
	gateway := h.Site{Cluster: "ejection {consecutive_failures: 1 duration {seconds: 3600}}"}.Start(t, a.Addr)
	h.Equal(t, "failures", failedPosts(t, 5, gateway.URL), 5)
	broken.Store(false)
	h.Get(t, gateway.URL).Want(200)
}

func TestBreakerLimitsRequestsInFlightOverAllWorkers(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 4}, Cluster: "circuit_breaker {max_requests: 3}"}.Start(t, backend.Addr)
	hold := func() (client, server *h.Conn) {
		client = h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))
		return client, backend.Accept()
	}
	hold()
	hold()
	client, server := hold()
	h.Equal(t, "answers at the limit", h.NewClient(t, h.ClientOptions{NoKeepAlive: true}).Tally(10, gateway.URL), map[string]int{"503": 10})
	server.Head()
	server.Send(h.OK("", "Connection: close"))
	client.Response().Want(200)
	client.Send(h.Head("GET / HTTP/1.1"))
	backend.Accept().Head()
}

func TestBreakerOpensOnFailuresAndOneRequestDecidesWhenItCloses(t *testing.T) {
	t.Parallel()
	var status atomic.Int64
	status.Store(500)
	backend := h.Serve(t, "a", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	gateway := h.Site{Cluster: "circuit_breaker {failure_ratio: 0.5 min_requests: 4 open_duration {seconds: 2}}"}.Start(t, backend.Addr)
	client := newClient(t)
	h.Equal(t, "answers before it opens", client.Tally(4, gateway.URL), map[string]int{"a": 4})
	client.Get(gateway.URL).Want(503)

	h.Await(t, h.HasStatus(500), gateway.URL)
	client.Get(gateway.URL).Want(503)
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 5)

	status.Store(200)
	h.Await(t, h.HasStatus(200), gateway.URL)
	h.Equal(t, "answers once it has closed", client.Tally(10, gateway.URL), map[string]int{"a": 10})
}
