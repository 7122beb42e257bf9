package upstream

import (
	"net/http"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestAnEndpointsOwnBreakerLeavesTheOthersServing(t *testing.T) {
	t.Parallel()
	bad := h.Serve(t, "bad", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(500) })
	good := h.NewBackend(t, "good")
	gateway := h.Site{Cluster: roundRobin + "endpoint_as_host: true circuit_breaker {per_endpoint: true failure_ratio: 0.5 min_requests: 3 open_duration {seconds: 600}}"}.Start(t, bad.Addr, good.Addr)
	client := h.NewClient(t, h.ClientOptions{})
	client.Tally(20, gateway.URL)
	h.Equal(t, "answers", client.Tally(10, gateway.URL), map[string]int{"good": 10})
	h.Equal(t, "Host", client.Get(gateway.URL).Echo().Host, good.Addr)

	gateway.Apply(h.Endpoints("site", bad.Addr))
	h.Contains(t, "with none left", client.Get(gateway.URL).Want(503).Body, "circuit breaker")
}

func TestTheTimeoutForAResponsesHeadSparesItsBody(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{Rule: "timeouts {response_head {seconds: 1}}"}.Start(t, backend.Addr)
	streaming := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))
	server := backend.Accept()
	server.Request()
	server.Send(h.Head("HTTP/1.1 200 OK", "Transfer-Encoding: chunked"))
	streaming.ResponseHead()

	// Its time runs out after the first request's would have.
	h.Get(t, gateway.URL).Want(504)
	server.Send("0\r\n\r\n")
	streaming.Expect("0\r\n\r\n")
}

func TestAClientThatUsesUpTheTimeItselfOpensNoBreaker(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{Rule: "timeouts {request {seconds: 3}}", Cluster: "circuit_breaker {failure_ratio: 0.5 min_requests: 1}"}.Start(t, backend.Addr)
	client := h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 1"))
	backend.Accept()
	time.Sleep(2 * time.Second) // the client's slowness is the input
	client.Send("a").Response().Want(504)

	client = h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))
	backend.Accept().Send(h.OK(""))
	client.Response().Want(200)
}
