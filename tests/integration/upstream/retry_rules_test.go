package upstream

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/status"
)

func TestDisabledRetriesRepeatNothing(t *testing.T) {
	t.Parallel()
	site := h.Site{ProxyOptions: oneWorker, Rule: "retry {disabled: true statuses: 503}", Cluster: roundRobin + noEjection}
	gateway := site.Start(t, failingFirst(t).Addr)
	h.Equal(t, "a listed status", h.Get(t, gateway.URL+"/?fail=1").Want(503).Body, "attempt 1")
	body := fmt.Sprintf("%01000000d", 0)
	h.Equal(t, "a body that is not held", h.Send(t, "POST", gateway.URL+"/post", body).Echo().Body == body, true)

	gateway.Apply(h.Endpoints("site", h.NewAddr(), h.NewBackend(t, "live").Addr))
	h.Equal(t, "beside an endpoint that refuses", newClient(t).Tally(10, gateway.URL), map[string]int{"live": 5, "502": 5})

	resetting := h.Serve(t, "resetting", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	gateway.Apply(h.Endpoints("site", resetting.Addr))
	h.Get(t, gateway.URL).Want(502)
	h.Equal(t, "attempts after a reset", resetting.Requests.Load(), 1)
}

func TestARejectedPostIsRepeatedButOneThatWasResetIsNot(t *testing.T) {
	t.Parallel()
	gateway := h.Site{Rule: "retry {attempts: 2 statuses: 503 rejections: true}"}.Start(t, failingFirst(t).Addr)
	h.Equal(t, "the last attempt", h.Send(t, "POST", gateway.URL+"/a?fail=2", "body").Echo().Body, "body")
	h.Equal(t, "out of attempts", h.Send(t, "POST", gateway.URL+"/b?fail=9", "body").Want(503).Body, "attempt 3")

	resetting := h.Serve(t, "resetting", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	gateway.Apply(h.Endpoints("site", resetting.Addr))
	h.Send(t, "POST", gateway.URL, "body").Want(502)
	h.Equal(t, "attempts after a reset", resetting.Requests.Load(), 1)
}

func TestOfGRPCsStatusesOnlyUnavailableIsARejection(t *testing.T) {
	t.Parallel()
	var code atomic.Int64
	backend := h.Serve(t, "grpc", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set("Grpc-Status", fmt.Sprint(code.Load()))
	})
	gateway := h.Site{Cluster: h.HTTP2.Cluster() + noEjection}.Start(t, backend.Addr)
	client := h.DialGRPC(t, gateway.Addr, nil)
	for _, c := range []struct {
		rejections     bool
		code, attempts int64
	}{{true, 14, 3}, {true, 13, 1}, {false, 14, 1}} {
		gateway.Apply(h.Route("site", fmt.Sprintf(`attachments {listener: "site"} rules {retry {attempts: 2 rejections: %t} %s}`, c.rejections, h.To("site"))))
		code.Store(c.code)
		backend.Requests.Store(0)
		_, err := client.UnaryCall(h.Context(t), &pb.SimpleRequest{})
		h.Equal(t, fmt.Sprintf("status and attempts of %+v", c), []int64{int64(status.Code(err)), backend.Requests.Load()}, []int64{c.code, c.attempts})
	}
}

func TestARetryPastTheClustersBudgetGets503(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "flaky", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/fail" {
			w.WriteHeader(500)
		}
	})
	gateway := h.Site{Rule: "retry {attempts: 1 statuses: 500 backoff {nanos: 1000000}}", Cluster: noEjection +
		" retry_budget {percent: 20 interval {seconds: 3600} min_retries: 2 min_interval {seconds: 3600}}"}.Start(t, backend.Addr)
	client := h.NewClient(t, h.ClientOptions{NoKeepAlive: true})
	h.Equal(t, "with the least rate alone", client.Tally(5, gateway.URL+"/fail"), map[string]int{"flaky": 2, "503": 3})
	h.Equal(t, "attempts", backend.Requests.Load(), 7)
	gateway.AwaitMetric(3, "cuttle_http_local_replies_total", "retry_budget")

	// A change of endpoints renews no budget.
	gateway.Apply(h.EndpointsWith("site", h.Endpoint(backend.Addr, "weight: 2")))
	h.Get(t, gateway.URL+"/fail").Want(503)

	// The third retry is the fifteenth attempt.
	client.Tally(5, gateway.URL)
	h.Equal(t, "after requests that needed none", client.Tally(2, gateway.URL+"/fail"), map[string]int{"flaky": 1, "503": 1})
}
