package telemetry

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// logged waits for the line that holds a marker.
func logged(t *testing.T, gateway *h.Gateway, marker string) (entry map[string]any) {
	t.Helper()
	h.Eventually(t, func() error {
		for line := range strings.Lines(gateway.Output()) {
			if strings.HasPrefix(line, "{") && strings.Contains(line, marker) {
				return json.Unmarshal([]byte(line), &entry)
			}
		}
		return fmt.Errorf("no line has %s", marker)
	})
	return entry
}

func TestLogsLimitsAndIPRulesSeeOneClientAddress(t *testing.T) {
	t.Parallel()
	site := h.Filtered(h.Filter("ip_rules", "ip_rules", `{"allow": ["192.0.2.0/24"]}`),
		h.Filter("rate_limit", "rate_limit", `{"requests": 1, "window": "8000h", "by": ["clientAddress"]}`))
	site.Listener = `clients {proxy_protocol_from: "127.0.0.1/32" forwarded_headers_from: "198.51.100.0/24"}`
	site.Others = append(site.Others, h.Settings(h.QuickStop+"access_log {}"))
	gateway := site.Start(t, h.NewBackend(t, "app").Addr)
	for i, c := range []struct {
		peer, claim, client string
		status              int
	}{
		{"192.0.2.1", "203.0.113.1", "192.0.2.1", 200},
		{"198.51.100.1", "192.0.2.1", "192.0.2.1", 429},
		{"198.51.100.1", "192.0.2.2", "192.0.2.2", 200},
		{"203.0.113.1", "192.0.2.3", "203.0.113.1", 403},
	} {
		path := fmt.Sprint("/step-", i)
		h.Dial(t, gateway.Addr).Send("PROXY TCP4 "+c.peer+" 127.0.0.1 4000 80\r\n").Get(path, "X-Forwarded-For: "+c.claim).Want(c.status)
		h.Equal(t, path, logged(t, gateway, path)["client"], any(c.client))
	}
}

func TestTheAccessLogNamesRouteBackendAndTimings(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "12345") })
	gateway := start(t, "access_log {}", backend.Addr)
	h.Dial(t, gateway.Addr).Send(h.Head("POST /web/a?key=secret HTTP/1.1", "Host: a.test", "Content-Length: 3", "X-Request-Id: 7",
		"Authorization: secret", "User-Agent: \",\"status\":1}\\\t\xff"), "abc").Response().Want(200)

	entry := logged(t, gateway, "/web/a")
	when, err := time.Parse(time.RFC3339, entry["time"].(string))
	h.Must(t, err)
	if time.Since(when).Abs() > time.Hour || entry["backend_ms"].(float64) > entry["duration_ms"].(float64) {
		t.Errorf("the times are wrong: %v", entry)
	}
	delete(entry, "time")
	delete(entry, "backend_ms")
	delete(entry, "duration_ms")
	h.Equal(t, "entry", entry, map[string]any{"client": "127.0.0.1", "method": "POST", "host": "a.test", "path": "/web/a",
		"protocol": "HTTP/1.1", "status": 200.0, "gateway": "Gateway/shop/edge", "route": "HTTPRoute/shop/web", "rule": "all",
		"backend": "Service/shop/app", "endpoint": backend.Addr, "attempts": 1.0, "request_bytes": 3.0, "response_bytes": 5.0,
		"request_id": "7", "user_agent": "\",\"status\":1}\\\t\u00ff"})

	h.Dial(t, gateway.Addr).Get("/web//%62?key=secret").Want(200)
	h.Equal(t, "the path that the backend got", logged(t, gateway, "/web/b")["raw_path"], any("/web//%62"))

	gateway.Apply(h.Settings(h.QuickStop + "access_log {format: FORMAT_TEXT}"))
	h.Get(t, gateway.URL+"/web/text")
	gateway.AwaitOutput(`path="/web/text" protocol="HTTP/1.1" status=200 gateway="Gateway/shop/edge"`)
}

func TestTheAccessLogGivesTheCauseOfEachReplyOfOurOwn(t *testing.T) {
	t.Parallel()
	gateway := start(t, "access_log {}", h.Listen(t).Addr)
	gateway.Apply(route("slow", h.To("site")+"timeouts {request {nanos: 20000000}}"), route("broken", `failure: "yes"`),
		route("moved", `actions {redirect {scheme: "https"}}`), route("closed", `filters: "deny"`), route("absent", `filters: "nothing"`),
		h.Filter("deny", "ip_rules", `{"deny": ["127.0.0.0/8"]}`, source("TrafficPolicy", "office")))
	for path, want := range map[string]string{
		"/slow":    "504 request_timeout <nil>",
		"/broken":  "500 failed_rule <nil>",
		"/absent":  "500 failed_rule <nil>",
		"/nowhere": "404 no_route <nil>",
		"/moved":   "302 route_reply <nil>",
		"/closed":  "403 filter_reply ip_rules of TrafficPolicy/shop/office",
	} {
		h.Get(t, gateway.URL+path)
		entry := logged(t, gateway, `"`+path+`"`)
		h.Equal(t, path, fmt.Sprint(entry["status"], " ", entry["cause"], " ", entry["filter"]), want)
	}
	h.Dial(t, gateway.Addr).Send("GET / HTTP/9.0\r\n\r\n").Response().Want(505)
	h.Equal(t, "status", logged(t, gateway, "unknown_version")["status"], 505.0)

	client := h.Dial(t, gateway.Addr).Send(h.Head("GET /web/left HTTP/1.1"))
	gateway.AwaitMetric(1, "octopus_active_connections")
	client.Reset()
	h.Equal(t, "cause", logged(t, gateway, "/web/left")["cause"], "client_left")
}

func TestALogThatNobodyReadsCostsLinesAndNoRequest(t *testing.T) {
	t.Parallel()
	unread, output, err := os.Pipe()
	h.Must(t, err)
	defer unread.Close()
	agent, port, admin := h.NewFakeAgent(t), h.NewPort(), h.Local(h.NewPort())
	command := exec.Command("sh", "-c", `exec "$@" >&3`, "sh", h.ProxyBinary(), "--agent", agent.Addr, "--tls-dir", agent.TLSDir, "--admin", admin, "--workers", "1")
	command.ExtraFiles = []*os.File{output}
	proxy := h.StartCommand(t, command)
	stream := agent.Accept()
	stream.Send(`epoch: "e" version: 1`, h.Settings(h.QuickStop+"access_log {}"), h.Listener("site", port, "HTTP", ""))
	stream.AwaitAck(1)

	client, long := h.Dial(t, h.Local(port)), strings.Repeat("\xff", 1000)
	for range 1000 {
		client.Get("/", "User-Agent: "+long, "X-Request-Id: "+long).Want(404)
	}
	metrics := h.Get(t, "http://"+admin+"/metrics").Body
	h.Contains(t, "metrics", metrics, "\ncuttle_access_log_dropped_total ")
	h.Equal(t, "no line was dropped", strings.Contains(metrics, "\ncuttle_access_log_dropped_total 0\n"), false)
	client.Close()
	proxy.Stop()
}
