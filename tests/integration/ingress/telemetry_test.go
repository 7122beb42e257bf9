package ingress

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// serveObserved is serve with a controllerConfigMap, and these members of `observability`. It has
// one worker, whose lines and spans keep their order.
func serveObserved(t *testing.T, observability, yaml string, keys map[string]string) *site {
	t.Helper()
	s := &site{HTTP: h.NewAddr(), HTTPS: h.NewAddr(), Dir: t.TempDir(), t: t}
	h.WriteFile(t, s.Dir, "all.yaml", echoServices(t, "app")+yaml+controllerConfigMap(keys))
	file := h.WriteFile(t, t.TempDir(), "config.yaml", fmt.Sprintf("observability: {%s}\nkubernetes: {ingress: {http_port: %d, https_port: %d, %s}}\n",
		observability, h.PortOf(s.HTTP), h.PortOf(s.HTTPS), withConfigMap))
	s.Server = h.StartAgent(t, "-c", file, "--manifests", s.Dir, "--workers", "1")
	return s
}

func TestWhichRequestsAreInTheAccessLog(t *testing.T) {
	t.Parallel()
	yaml := rootIngress("loud", nil).YAML() + rootIngress("quiet", annotations{"enable-access-log": "false"}).YAML()
	for key, want := range map[string]string{
		"hsts":                                  "loud",
		"enable-access-log-for-default-backend": "loud unknown",
		"disable-access-log":                    "",
		"disable-http-access-log":               "",
	} {
		s := serveObserved(t, "access_log: {enabled: true}", yaml, map[string]string{key: "true"})
		hosts := []string{"loud", "quiet", "unknown"}
		for _, host := range hosts {
			s.get("http://" + host + ".test/")
		}
		s.get("http://probe.test/healthz").Want(200)
		// What has no rule is always logged.
		h.Dial(t, s.HTTP).Get("/%zz", "Host: last.test").Want(400)
		s.AwaitOutput(`"host":"last.test"`)
		var logged []string
		for _, host := range append(hosts, "probe") {
			if strings.Contains(s.Output(), `"host":"`+host+`.test"`) {
				logged = append(logged, host)
			}
		}
		h.Equal(t, "with "+key, strings.Join(logged, " "), want)
	}
}

func TestSpansAreOmittedNamedAndDetached(t *testing.T) {
	t.Parallel()
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	const parent = "00-" + traceID + "-b7ad6b7169203331-01"
	spans := make(chan *trace.Span, 10)
	collector := h.Serve(t, "collector", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := new(otlp.ExportTraceServiceRequest)
		if proto.Unmarshal(body, request) != nil {
			return
		}
		for _, resource := range request.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					spans <- span
				}
			}
		}
	})
	s := serveObserved(t, fmt.Sprintf(`tracing: {enabled: true, protocol: http, endpoint: "http://%s"}`, collector.Addr),
		rootIngress("untraced", nil).YAML()+
			rootIngress("traced", annotations{"enable-opentelemetry": "true", "opentelemetry-trust-incoming-span": "true"}).YAML()+
			rootIngress("named", annotations{"enable-opentelemetry": "true", "opentelemetry-operation-name": "$namespace/${ingress_name} $service_name:$service_port $location_path"}).YAML()+
			rootIngress("varying", annotations{"enable-opentelemetry": "true", "opentelemetry-operation-name": "HTTP $uri"}).YAML(),
		map[string]string{"enable-opentelemetry": "false", "opentelemetry-operation-name": "edge", "opentelemetry-trust-incoming-span": "false"})

	sent := map[string]string{}
	for _, host := range []string{"untraced", "traced", "named", "varying"} {
		sent[host] = s.get("http://"+host+".test/", "traceparent: "+parent).Echo().Header.Get("Traceparent")
	}
	h.Equal(t, "traceparent without a span", sent["untraced"], parent)
	for _, want := range []struct {
		host, name string
		continues  bool
	}{{"traced", "edge", true}, {"named", "default/named app:80 /", false}, {"varying", "GET Ingress/default/varying", false}} {
		span := h.Receive(t, "a span", spans)
		h.Equal(t, "the span of "+want.host, []any{span.Name, hex.EncodeToString(span.TraceId) == traceID, len(span.ParentSpanId) > 0, sent[want.host]},
			[]any{want.name, want.continues, want.continues, fmt.Sprintf("00-%x-%x-01", span.TraceId, span.SpanId)})
	}
	s.AwaitOutput("a span's name cannot have $uri")

	serveObserved(t, "", rootIngress("traced", annotations{"enable-opentelemetry": "true"}).YAML(), nil).AwaitOutput("there is no collector")
}
