package telemetry

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

const (
	traceID  = "0af7651916cd43dd8448eb211c80319c"
	parentID = "b7ad6b7169203331"
)

type collector struct {
	otlp.UnimplementedTraceServiceServer
	spans chan *trace.Span
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				span.Attributes = append(span.Attributes, resource.Resource.Attributes...)
				c.spans <- span
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

// startCollector returns the fields of Tracing that lead to it.
func startCollector(t *testing.T, protocol string) (*collector, string) {
	c := &collector{spans: make(chan *trace.Span, 100)}
	if protocol == "http" {
		server := h.Serve(t, "collector", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if request := new(otlp.ExportTraceServiceRequest); r.URL.Path == "/v1/traces" && proto.Unmarshal(body, request) == nil {
				c.Export(r.Context(), request)
			}
		})
		return c, fmt.Sprintf(`endpoint: "http://%s" protocol: PROTOCOL_HTTP`, server.Addr)
	}
	socket, err := net.Listen("tcp", h.NewAddr())
	h.Must(t, err)
	server := grpc.NewServer()
	otlp.RegisterTraceServiceServer(server, c)
	go server.Serve(socket)
	t.Cleanup(server.Stop)
	return c, fmt.Sprintf(`endpoint: "http://%s"`, socket.Addr())
}

func attributes(span *trace.Span) map[string]string {
	all := map[string]string{}
	for _, attribute := range span.Attributes {
		all[attribute.Key] = attribute.Value.GetStringValue()
	}
	return all
}

func TestASpanIsTheChildOfTheClientsAndTheParentOfTheBackends(t *testing.T) {
	for _, protocol := range []string{"grpc", "http"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			collector, fields := startCollector(t, protocol)
			gateway := start(t, `tracing {sample_ratio: 1 service_name: "edge" `+fields+`}`, h.NewBackend(t, "app").Addr)
			client := h.Dial(t, gateway.Addr)

			sent := client.Get("/web/unsampled", "traceparent: 00-"+traceID+"-"+parentID+"-00").Echo().Header.Get("Traceparent")
			h.Equal(t, "an unsampled trace", sent[:36]+sent[52:], "00-"+traceID+"--00")

			echo := client.Get("/web/a?key=secret", "traceparent: 00-"+traceID+"-"+parentID+"-01", "tracestate: a=b", "User-Agent: \xff").Echo()
			span := h.Receive(t, "a span", collector.spans)
			h.Equal(t, "span", []string{span.Name, span.Kind.String(), hex.EncodeToString(span.TraceId), hex.EncodeToString(span.ParentSpanId), span.TraceState},
				[]string{"GET HTTPRoute/shop/web", "SPAN_KIND_SERVER", traceID, parentID, "a=b"})
			h.Equal(t, "at the backend", echo.Header.Get("Traceparent")+" "+echo.Header.Get("Tracestate"), fmt.Sprintf("00-%s-%x-01 a=b", traceID, span.SpanId))
			all := attributes(span)
			h.Equal(t, "attributes", []string{all["service.name"], all["url.path"], all["cuttle.backend"]}, []string{"edge", "/web/a", "Service/shop/app"})

			gateway.Apply(h.Endpoints("site"))
			client.Get("/web").Want(503)
			span = h.Receive(t, "a span", collector.spans)
			h.Equal(t, "a root span that failed", fmt.Sprint(len(span.ParentSpanId), " ", span.Status.Code, " ", span.Status.Message), "0 STATUS_CODE_ERROR no_endpoint")
		})
	}
}

func TestAMalformedTraceparentBeginsANewTraceAndTheRatioHolds(t *testing.T) {
	t.Parallel()
	// No collector listens, which must cost no request.
	gateway := start(t, fmt.Sprintf(`tracing {sample_ratio: 0.25 endpoint: "http://%s"}`, h.NewAddr()), h.NewBackend(t, "app").Addr)
	client, valid := h.Dial(t, gateway.Addr), "00-"+traceID+"-"+parentID+"-01"
	for _, bad := range []string{valid[:54], valid + "-more", "ff" + valid[2:], strings.ToUpper(valid), valid + "," + valid,
		"00-" + strings.Repeat("0", 32) + valid[35:], valid[:36] + strings.Repeat("0", 16) + "-01"} {
		header := client.Get("/web", "traceparent: "+bad, "tracestate: a=b").Echo().Header
		if sent := header.Get("Traceparent"); len(sent) != 55 || sent[3:35] == strings.ToLower(bad[3:35]) || header.Get("Tracestate") != "" {
			t.Errorf("%s became %v", bad, header)
		}
	}
	h.Contains(t, "a later version", client.Get("/web", "traceparent: 01"+valid[2:]+"-more").Echo().Header.Get("Traceparent"), "00-"+traceID)

	sampled := 0
	for range 600 {
		if strings.HasSuffix(client.Get("/web").Echo().Header.Get("Traceparent"), "-01") {
			sampled++
		}
	}
	// Seven standard deviations either way.
	if sampled < 75 || sampled > 225 {
		t.Errorf("%d of 600 were sampled", sampled)
	}

	gateway.Apply(h.Settings(h.QuickStop))
	h.Equal(t, "with tracing off", client.Get("/web", "traceparent: "+valid).Echo().Header.Get("Traceparent"), valid)
}
