package process

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// startMetered starts a proxy with some hundreds of routes, which have each had a request.
func startMetered(t *testing.T, routes int) *h.Gateway {
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}}.Start(t, h.NewBackend(t, "a").Addr)
	client := h.Dial(t, gateway.Addr)
	for first := 0; first < routes; first += 100 {
		var batch []h.Resource
		var requests []string
		for i := first; i < first+100; i++ {
			batch = append(batch, h.RouteFrom(fmt.Sprint("r", i), fmt.Sprintf(`source {kind: "HTTPRoute" namespace: "shop" name: "r%d"}
				attachments {listener: "site"} rules {matches {exact_path: "/%[1]d"}}`, i)))
			requests = append(requests, h.Head(fmt.Sprintf("GET /%d HTTP/1.1", i)))
		}
		gateway.Apply(batch...)
		client.Send(requests...)
		for range requests {
			client.Response()
		}
	}
	return gateway
}

func TestUnreadScrapesHoldLittleAndKeepNobodyOut(t *testing.T) {
	t.Parallel()
	const routes = 10000
	gateway := startMetered(t, routes)
	before := gateway.Memory("VmRSS")
	gateway.CapMemory(gateway.Memory("VmData") + 128<<20)
	for range 20 {
		h.Eventually(t, func() error {
			// Until the others have stalled, one more is refused.
			if head := h.Dial(t, gateway.Admin).Send(h.Head("GET /metrics HTTP/1.1")).Head(); !strings.Contains(head, " 200 ") {
				return fmt.Errorf("got %s", head)
			}
			return nil
		})
		h.Equal(t, "/livez", gateway.Probe("/livez"), 200)
	}

	var response *http.Response
	h.Eventually(t, func() error {
		response = h.Dial(t, gateway.Admin).Send(h.Head("GET /metrics HTTP/1.1", "Accept-Encoding: br, gzip;q=0.5")).ResponseHead()
		if response.StatusCode != 200 {
			return fmt.Errorf("got %s", response.Status)
		}
		return nil
	})
	h.Equal(t, "Content-Encoding", response.Header.Get("Content-Encoding"), "gzip")
	inflated, err := gzip.NewReader(response.Body)
	h.Must(t, err)
	body, err := io.ReadAll(inflated)
	h.Must(t, err)
	text := string(body)
	for _, family := range []string{"requests_total", "request_bytes_total", "response_bytes_total", "request_duration_seconds_count"} {
		h.Equal(t, "series of "+family, strings.Count(text, "\ncuttle_route_"+family+"{"), routes)
	}
	h.Equal(t, "TYPE lines of routes", strings.Count(text, "# TYPE cuttle_route_"), 4)
	h.Equal(t, "nothing was shed", strings.Contains(text, "\ncuttle_admin_shed_total 0\n"), false)

	grown := gateway.Memory("VmRSS") - before
	t.Logf("%d KiB more after 20 unread scrapes of %d KiB", grown>>10, len(text)>>10)
	if grown > 16<<20 && !h.Sanitized() {
		t.Errorf("the proxy grew by %d MiB", grown>>20)
	}
}

func TestScrapesShareAConnectionWithProbesAndAreCompressedOnlyIfAccepted(t *testing.T) {
	t.Parallel()
	gateway := startMetered(t, 100)
	client := h.Dial(t, gateway.Admin)
	for _, accepted := range []string{"identity", "gzip;q=0", "gzip; q=0.000, br", "notgzip"} {
		client.Send(h.Head("GET /metrics HTTP/1.1", "Accept-Encoding: "+accepted), h.Head("GET /livez HTTP/1.1"))
		h.Equal(t, accepted+": series", strings.Count(client.Response().Want(200).Body, "\ncuttle_route_requests_total{"), 100)
		h.Equal(t, "/livez", client.Response().Want(200).Body, "ok\n")
	}
	client.Send(h.Head("HEAD /metrics HTTP/1.1")).Head()
	client.Get("/livez").Want(200)
	h.Contains(t, "HTTP/1.0", h.Dial(t, gateway.Admin).Send("GET /metrics HTTP/1.0\r\n\r\n").Rest(), "cuttle_route_request_duration_seconds_count")
}

func TestAdminClientsCannotUseUpTheReserveOrPushOutAProbe(t *testing.T) {
	t.Parallel()
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 1, Descriptors: 256}}.Start(t, h.NewBackend(t, "a").Addr)
	before := gateway.Descriptors()
	slowProbe := h.DialFrom(t, "127.0.0.2", gateway.Admin).Send("GET /livez HTTP/1.1\r\n")
	for range 100 {
		h.Dial(t, gateway.Admin)
	}
	// It is accepted after them.
	h.Equal(t, "/readyz", gateway.Probe("/readyz"), 200)
	if held := gateway.Descriptors() - before; held > 8 {
		t.Errorf("the admin port holds %d descriptors of a reserve of 32", held)
	}
	slowProbe.Send("Host: kubelet\r\n\r\n").Response().Want(200)
}
