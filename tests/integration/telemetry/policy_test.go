package telemetry

import (
	"context"
	"encoding/hex"
	"fmt"
	"net"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const collectorKey = "hunter2"

// startKeyedCollector takes only batches that come with collectorKey. It returns its Service too.
func startKeyedCollector(t *testing.T) (*collector, string) {
	c := &collector{spans: make(chan *trace.Span, 100)}
	socket, err := net.Listen("tcp", h.NewAddr())
	h.Must(t, err)
	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		if got := metadata.ValueFromIncomingContext(ctx, "x-key"); len(got) != 1 || got[0] != collectorKey {
			return nil, status.Errorf(codes.Unauthenticated, "the key is %q", got)
		}
		return next(ctx, request)
	}))
	otlp.RegisterTraceServiceServer(server, c)
	go server.Serve(socket)
	t.Cleanup(server.Stop)
	return c, h.ServiceYAML("collector", socket.Addr().String())
}

const enabled = "mode: Enabled, provider: {backendRef: {name: collector, port: 80}, headers: [{name: X-Key, value: " + collectorKey + "}]}, "

// tracedGateway returns a Gateway with a route from /web to the Service "app", and its URL. With
// any `tracing`, it has an XTelemetryPolicy.
func tracedGateway(name, tracing string) (yaml, url string) {
	port := h.NewPort()
	yaml = h.GatewayYAML(name, h.HTTPListener(port)) + h.HTTPRouteYAML(name, name, "/web", "app")
	if tracing != "" {
		yaml += strings.Replace(h.ObjectYAML("XTelemetryPolicy", name, fmt.Sprintf(
			"targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: %s}], tracing: {%s}", name, tracing)),
			"k8s.io/v1", "x-k8s.io/v1alpha1", 1)
	}
	return yaml, "http://" + h.Local(port)
}

func parent(flags string) string { return "traceparent: 00-" + traceID + "-" + parentID + "-" + flags }

func TestAPolicyNamesAGatewaysSpansAndAddsAttributes(t *testing.T) {
	t.Parallel()
	collector, service := startKeyedCollector(t)
	gateway, url := tracedGateway("edge", enabled+`serviceName: shop, spanName: ingress, attributes: [
		{name: zone, sourceType: Literal, literalValue: north}, {name: customer, sourceType: Header, headerName: X-Customer},
		{name: full, sourceType: Attribute, attributeKey: url.full}, {name: query, sourceType: Attribute, attributeKey: url.query}]`)
	agent, _ := h.ServeManifests(t, gateway+service+h.ServiceYAML("app", h.NewBackend(t, "app").Addr))

	echo := h.Get(t, url+"/web/a?b=c", "Host: shop.test:8080", "X-Customer: ada", parent("01")).Echo()
	span := h.Receive(t, "a span", collector.spans)
	h.Equal(t, "its name", span.Name, "ingress")
	h.Equal(t, "its parent", hex.EncodeToString(span.ParentSpanId), parentID)
	h.Equal(t, "the backend's parent", echo.Header.Get("traceparent"), fmt.Sprintf("00-%s-%x-01", traceID, span.SpanId))
	for key, want := range map[string]string{"service.name": "shop", "zone": "north", "customer": "ada",
		"full": "http://shop.test:8080/web/a?b=c", "query": "b=c", "url.path": "/web/a"} {
		h.Equal(t, key, attributes(span)[key], want)
	}
	h.Get(t, url+"/nowhere").Want(404)
	h.Equal(t, "the span of a 404", attributes(h.Receive(t, "a span", collector.spans))["url.path"], "/nowhere")

	snapshot := agent.CallInspect("GetSnapshot")
	h.Contains(t, "the snapshot", snapshot, "x-key")
	for _, dump := range []string{snapshot, agent.CallInspect("GetStatus"), agent.CallInspect("ListChanges"), agent.Output(),
		h.Run(t, h.AgentBinary(), "explain", "--inspect", agent.Inspect, url+"/web")} {
		if strings.Contains(dump, collectorKey) {
			t.Errorf("the collector's key is in %s", dump)
		}
	}
}

func TestAPolicySaysWhatIsSampled(t *testing.T) {
	t.Parallel()
	const never = "samplingRate: {numerator: 0}"
	// The flags that the backend gets: without a parent, with a sampled one, and with one that is not.
	cases := map[string]string{
		"":                                      "01 01 00",
		never:                                   "00 01 00",
		"parentBasedSampling: {mode: Disabled}": "01 01 01",
		never + ", parentBasedSampling: {mode: Disabled}":     "00 00 00",
		"parentBasedSampling: {mode: Enabled, " + never + "}": "01 00 00",
	}
	collector, yaml := startKeyedCollector(t)
	urls := map[string]string{}
	for fields := range cases {
		gateway, url := tracedGateway(fmt.Sprint("g", len(urls)), enabled+fields)
		yaml, urls[fields] = yaml+gateway, url
	}
	h.ServeManifests(t, yaml+h.ServiceYAML("app", h.NewBackend(t, "app").Addr))
	sampled := map[string]bool{}
	for fields, want := range cases {
		var flags []string
		for _, header := range []string{"X-None: 1", parent("01"), parent("00")} {
			parts := strings.Split(h.Get(t, urls[fields]+"/web", header).Echo().Header.Get("traceparent"), "-")
			flags = append(flags, parts[3])
			if parts[3] == "01" {
				sampled[parts[2]] = true
			}
		}
		h.Equal(t, "the flags with "+fields, strings.Join(flags, " "), want)
	}
	for range len(sampled) {
		h.Equal(t, "the span was sampled", sampled[hex.EncodeToString(h.Receive(t, "a span", collector.spans).SpanId)], true)
	}
}

func TestAPolicyTurnsOffTheConfigFilesTracingForItsGateway(t *testing.T) {
	t.Parallel()
	_, fields := startCollector(t, "grpc")
	quiet, quietURL := tracedGateway("quiet", "mode: Disabled")
	usual, usualURL := tracedGateway("usual", "mode: ImplementationDefault")
	dir := t.TempDir()
	h.WriteFile(t, dir, "all.yaml", quiet+usual+h.ServiceYAML("app", h.NewBackend(t, "app").Addr))
	config := "observability: {tracing: {enabled: true, jaeger_" + fields + "}}"
	h.StartAgent(t, "--manifests", dir, "-c", h.WriteFile(t, t.TempDir(), "config.yaml", config))
	h.Equal(t, "a trace was begun", h.Get(t, usualURL+"/web").Echo().Header.Get("traceparent") != "", true)
	h.Equal(t, "the quiet Gateway's trace", h.Get(t, quietURL+"/web").Echo().Header.Get("traceparent"), "")
	h.Equal(t, "a client's context", "traceparent: "+h.Get(t, quietURL+"/web", parent("01")).Echo().Header.Get("traceparent"), parent("01"))
}
