package upstream

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestNoIdempotentRequestFailsWhileOneOfThreeBackendsIsKilledAndRestarted(t *testing.T) {
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		t.Run(version.Name(), func(t *testing.T) {
			gateway, backends := abc(t, h.Site{Cluster: version.Cluster() + "ejection {duration {nanos: 100000000}}"})
			load := h.StartHTTPLoad(t, "PUT", gateway.URL, h.ClientOptions{})
			for range 5 {
				backends["b"].Kill()
				load.Await(100)
				backends["b"].Start()
				awaitOnly(t, gateway.URL, "a", "b", "c")
			}
			load.Stop()
		})
	}
}

// In a rollout the list of endpoints lags behind the pods.
func TestFailedConnectMovesOnEvenForAPost(t *testing.T) {
	t.Parallel()
	live := h.NewBackend(t, "live")
	gateway := h.Site{Cluster: noEjection}.Start(t, h.NewAddr(), live.Addr, h.NewAddr())
	load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
	for range 50 {
		gateway.Apply(h.Endpoints("site", h.NewAddr(), h.NewAddr(), live.Addr))
		load.Await(6)
	}
	load.Stop()
	body := strings.Repeat("x", 4<<20)
	for range 3 {
		h.Equal(t, "bytes of a large body", len(h.Send(t, "POST", gateway.URL, body).Echo().Body), len(body))
	}
}

func TestConnectTimeoutMovesOn(t *testing.T) {
	t.Parallel()
	site := h.Site{ProxyOptions: oneWorker, Cluster: "connect_timeout {nanos: 500000000}"}
	gateway := site.Start(t, h.BlackHole(t), h.NewBackend(t, "live").Addr)
	h.Equal(t, "failures", failedPosts(t, 4, gateway.URL), 0)
}

// failingFirst answers the first ?fail=N attempts at each path with 503 and "attempt N", and then echoes.
func failingFirst(t *testing.T) *h.Backend {
	var attempts sync.Map
	return h.Serve(t, "flaky", func(w http.ResponseWriter, r *http.Request) {
		counter, _ := attempts.LoadOrStore(r.URL.Path, &atomic.Int64{})
		var failures int64
		fmt.Sscan(r.URL.Query().Get("fail"), &failures)
		if attempt := counter.(*atomic.Int64).Add(1); attempt <= failures {
			io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusServiceUnavailable)
			fmt.Fprint(w, "attempt ", attempt)
			return
		}
		h.ServeEcho(w, r)
	})
}

func TestListedStatusesAreRetriedWithBackOffOnlyWhereThatIsSafe(t *testing.T) {
	t.Parallel()
	gateway := h.Site{Rule: `retry {attempts: 2 statuses: 503 backoff {nanos: 100000000}}
		actions {request_headers {add {name: "x-added" value: "once"}} rewrite {path {prefix: "/v1"}}}`}.Start(t, failingFirst(t).Addr)
	start := time.Now()
	echo := h.Send(t, "PUT", gateway.URL+"/put?fail=2", "body").Echo()
	if waited := time.Since(start); waited < 200*time.Millisecond {
		t.Errorf("two retries took %v", waited)
	}
	h.Equal(t, "the last attempt", []any{echo.URI, echo.Body, echo.Header["X-Added"], echo.Header["X-Forwarded-For"]},
		[]any{"/v1/put?fail=2", "body", []string{"once"}, []string{"127.0.0.1"}})

	h.Equal(t, "out of attempts", h.Get(t, gateway.URL+"/get?fail=9").Want(503).Body, "attempt 3")
	h.Equal(t, "a POST", h.Send(t, "POST", gateway.URL+"/post?fail=1", "body").Want(503).Body, "attempt 1")
	h.Equal(t, "a body too large to hold", h.Send(t, "PUT", gateway.URL+"/large?fail=1", strings.Repeat("x", 8<<20)).Want(503).Body, "attempt 1")

	for _, retry := range []string{"", "retry {attempts: 2 statuses: 500}"} {
		gateway.Apply(h.Route("site", `attachments {listener: "site"} rules {`+retry+h.To("site")+"}"))
		h.Equal(t, "an unlisted status", h.Get(t, fmt.Sprint(gateway.URL, "/", len(retry), "?fail=1")).Want(503).Body, "attempt 1")
	}
}

func TestRetriesInFlightStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	const requests = 40
	var arrivals, retries atomic.Int64
	allArrived, release := make(chan bool), make(chan bool)
	backend := h.Serve(t, "down", func(w http.ResponseWriter, _ *http.Request) {
		switch n := arrivals.Add(1); {
		case n == requests:
			close(allArrived)
		case n > requests:
			retries.Add(1)
			<-release
		}
		<-allArrived
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	defer close(release)
	gateway := h.Site{ProxyOptions: oneWorker, Rule: "retry {attempts: 1 statuses: 503}"}.Start(t, backend.Addr)
	var answered atomic.Int64
	client := newClient(t)
	for range requests {
		go func() {
			if response, err := client.Try("GET", gateway.URL, ""); err == nil && response.Backend() == "down" {
				answered.Add(1)
			}
		}()
	}
	h.Eventually(t, func() error {
		if answered.Load()+retries.Load() < requests {
			return fmt.Errorf("%d requests got the last answer, and %d a retry", answered.Load(), retries.Load())
		}
		return nil
	})
	if n := retries.Load(); n < 3 || n > requests/5 {
		t.Errorf("%d of %d requests were retried at once", n, requests)
	}
}

func TestAttemptTimeoutIsRetried(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{Rule: "timeouts {attempt {seconds: 2}} retry {attempts: 1}"}.Start(t, backend.Addr)
	client := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))
	backend.Accept().Rest()
	second := backend.Accept()
	second.Head()
	second.Send(h.OK("second"))
	h.Equal(t, "body", client.Response().Want(200).Body, "second")
	client.Send(h.Head("POST / HTTP/1.1", "Content-Length: 0")).Response().Want(504)
}

func TestRequestTimeoutCoversRetriesAndTheBody(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "slow", func(w http.ResponseWriter, r *http.Request) {
		for r.URL.Path == "/body" && r.Context().Err() == nil {
			io.WriteString(w, ".")
			h.Flush(w)
			time.Sleep(50 * time.Millisecond)
		}
		<-r.Context().Done()
	})
	gateway := h.Site{Rule: "timeouts {request {seconds: 1} attempt {nanos: 600000000}} retry {attempts: 1000}"}.Start(t, backend.Addr)
	h.Get(t, gateway.URL).Want(504)
	if n := backend.Requests.Load(); n > 2 {
		t.Errorf("%d attempts of 0.6 s fitted into 1 s", n)
	}

	gateway.Apply(h.Route("site", `attachments {listener: "site"} rules {timeouts {request {seconds: 2}}`+h.To("site")+"}"))
	_, err := io.ReadAll(newClient(t).Open("GET", gateway.URL+"/body", nil).Body)
	if err == nil || h.IsTimeout(err) || strings.Contains(err.Error(), "deadline") {
		t.Errorf("an endless body gave error %v, want a broken stream", err)
	}
}

func mirroredTo(t *testing.T, addr string) *h.Gateway {
	return h.Site{Rule: `actions {mirrors {cluster: "mirror"}}`, Others: []h.Resource{h.Cluster("mirror", ""), h.Endpoints("mirror", addr)}}.
		Start(t, h.NewBackend(t, "real").Addr)
}

func TestMirrorGetsACopyAndItsAnswerIsDropped(t *testing.T) {
	t.Parallel()
	mirror := h.Listen(t)
	gateway := mirroredTo(t, mirror.Addr)
	h.Equal(t, "backend", h.Send(t, "POST", gateway.URL+"/path?q", "body", "X-Own: 1").Want(200).Backend(), "real")
	copied := mirror.Accept().Request()
	h.Equal(t, "the copy", []string{copied.Method, copied.RequestURI, copied.Header.Get("X-Own")}, []string{"POST", "/path?q", "1"})
	h.ExpectText(t, copied.Body, "body")
}

func TestMirrorThatIsStuckOrDeadHoldsUpNoRequest(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("x", 16<<20) // more than the kernel takes for a peer that reads nothing
	gateway := mirroredTo(t, h.NewAddr())
	for _, addr := range []string{h.Listen(t).Addr, h.BlackHole(t), h.NewAddr()} {
		gateway.Apply(h.Cluster("mirror", "connect_timeout {seconds: 3600}"), h.Endpoints("mirror", addr))
		h.Equal(t, "bytes at the backend", len(h.Send(t, "POST", gateway.URL, body).Echo().Body), len(body))
		h.Equal(t, "answers", newClient(t).Tally(20, gateway.URL), map[string]int{"real": 20})
	}
}

func TestEachTimerIsCountedAndLoggedUnderItsOwnName(t *testing.T) {
	const brief = "{nanos: 200000000}"
	for cause, site := range map[string]h.Site{
		"request_timeout": {Rule: "timeouts {request " + brief + "}"},
		"attempt_timeout": {Rule: "timeouts {attempt " + brief + "}"},
		"idle_timeout":    {Rule: "timeouts {idle " + brief + "}"},
		"connect_timeout": {Cluster: "connect_timeout " + brief},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			backend := h.Listen(t).Addr
			if cause == "connect_timeout" {
				backend = h.BlackHole(t)
			}
			site.Debug = true
			gateway := site.Start(t, backend)
			h.Get(t, gateway.URL).Want(504)
			gateway.AwaitMetric(1, "cuttle_http_local_replies_total", cause)
			gateway.AwaitOutput("ended with " + cause)
		})
	}
}
