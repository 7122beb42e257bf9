package upstream

import (
	"net/http"
	"testing"

	h "cuttle.dev/tests/harness"
)

const quickTimeout = "timeouts {request {nanos: 200000000}}"

func TestEndpointThatOutlastsTheRequestTimeoutInConnectingIsEjected(t *testing.T) {
	t.Parallel()
	site := h.Site{Rule: quickTimeout, Cluster: "connect_timeout {seconds: 3600} ejection {consecutive_failures: 1}"}
	gateway := site.Start(t, h.BlackHole(t))
	h.Get(t, gateway.URL).Want(504)
	gateway.AwaitMetric(1, "cuttle_backend_ejections_total")
}

func TestRequestTimeoutsOpenTheBreakerButAClientsDeadlinesDoNot(t *testing.T) {
	t.Parallel()
	silent := h.Serve(t, "silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site := h.Site{Rule: quickTimeout, Cluster: "circuit_breaker {failure_ratio: 1 min_requests: 1 open_duration {seconds: 3600}}"}
	gateway := site.Start(t, silent.Addr)
	call := h.Get(t, gateway.URL, "Content-Type: application/grpc", "grpc-timeout: 1m")
	h.Equal(t, "grpc-status", call.Header.Get("grpc-status"), "4")
	h.Get(t, gateway.URL).Want(504)
	h.Get(t, gateway.URL).Want(503)
}
