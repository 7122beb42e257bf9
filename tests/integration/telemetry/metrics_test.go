package telemetry

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestARoutesSeriesComeWithItsFirstRequestAndGoWithIt(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/web/missing" {
			w.WriteHeader(404)
		}
		fmt.Fprint(w, "12345")
	})
	gateway := start(t, "", backend.Addr)
	h.Equal(t, "series at first", strings.Contains(gateway.Metrics(), "cuttle_route_requests_total{"), false)

	for i := range 10 {
		h.Send(t, "POST", fmt.Sprint(gateway.URL, "/web/marker", i), "abc", "Host: marker.test").Want(200)
	}
	h.Get(t, gateway.URL+"/web/missing").Want(404)
	h.Get(t, gateway.URL+"/marker").Want(404)
	const labels = `gateway="Gateway/shop/edge",route="HTTPRoute/shop/web",backend="Service/shop/app"`
	gateway.AwaitMetric(12, "octopus_requests_total")
	h.Contains(t, "metrics", gateway.Metrics(), "cuttle_route_requests_total{"+labels+`,code="2xx"} 10`+"\n",
		"cuttle_route_requests_total{"+labels+`,code="4xx"} 1`+"\n", "cuttle_route_request_bytes_total{"+labels+"} 30\n",
		"cuttle_route_response_bytes_total{"+labels+"} 55\n", "cuttle_route_request_duration_seconds_count{"+labels+"} 11\n",
		"octopus_active_connections 0\n", "octopus_requests_duration_seconds_count 12\n")
	h.Equal(t, "a request's text in a label", strings.Contains(gateway.Metrics(), "marker"), false)

	gateway.Apply(route("web", h.To("site")+"timeouts {request {seconds: 99}}"), h.Settings(h.QuickStop+"omit_route_histograms: true"))
	h.Equal(t, "after an edit", gateway.Metric("cuttle_route_requests_total"), 11)
	h.Equal(t, "histograms", strings.Contains(gateway.Metrics(), "cuttle_route_request_duration_seconds_"), false)

	gateway.Apply(route("web", h.To("next")), h.Cluster("next", source("Service", "next")), h.Endpoints("next", backend.Addr))
	h.Get(t, gateway.URL+"/web").Want(200)
	gateway.AwaitMetric(1, "cuttle_route_requests_total", "Service/shop/next")
	h.Equal(t, "the old backend", strings.Contains(gateway.Metrics(), "Service/shop/app"), false)

	gateway.Apply(route("web", "").Removed())
	h.Equal(t, "the removed route", strings.Contains(gateway.Metrics(), "HTTPRoute/shop/web"), false)
}

func TestAProxyReportsTrafficAndUnwellEndpointsToAnAgentThatAsks(t *testing.T) {
	t.Parallel()
	proxy, port, dead := h.NewProxy(t, h.ProxyOptions{}), h.NewPort(), h.NewAddr()
	proxy.Stream.Send(`epoch: "e" version: 1 wants_reports: true`, h.Settings(h.QuickStop), h.Listener("site", port, "HTTP", ""),
		route("web", h.To("app")), h.Cluster("app", "ejection {consecutive_failures: 1 duration {seconds: 600}}"), h.Endpoints("app", dead))
	proxy.Stream.AwaitAck(1)
	h.Get(t, "http://"+h.Local(port)+"/web").Want(502)
	h.Contains(t, "report", strings.Join(strings.Fields(string(*proxy.Stream.Next().Report)), ""), `"kind":"HTTPRoute","namespace":"shop","name":"web"`,
		`"requests":"1","errors":"1"`, `"cluster":"app","address":"`+dead+`","state":"STATE_EJECTED"`)
}

func TestTheLogLevelChangesAtRunTimeButOnlyFromLoopback(t *testing.T) {
	t.Parallel()
	gateway := start(t, "")
	url := "http://" + gateway.Admin + "/loglevel?level="
	h.NewClient(t, h.ClientOptions{From: h.PodIP}).Send("PUT", url+"debug", "").Want(403)
	h.Send(t, "PUT", url+"debug", "", "X-Forwarded-For: 192.0.2.1").Want(403)
	h.Get(t, url+"debug").Want(405)
	h.Send(t, "PUT", url+"loud", "").Want(400)
	h.Get(t, gateway.URL+"/nowhere").Want(404)

	h.Send(t, "PUT", url+"debug", "").Want(200)
	h.Get(t, gateway.URL+"/web").Want(503)
	gateway.AwaitOutput("ended with no_endpoint")
	h.Equal(t, "debug lines from before", strings.Contains(gateway.Output(), "no_route"), false)
}
