package overload

import (
	"encoding/base64"
	"fmt"
	"math/rand"
	"testing"

	h "cuttle.dev/tests/harness"
)

const budget = 48 << 20

// page is the start of a long response that hardly compresses.
var page = func() string {
	noise := make([]byte, 600<<10)
	rand.New(rand.NewSource(1)).Read(noise)
	return h.Head("HTTP/1.1 200 OK", "Content-Type: text/plain", "Content-Length: 1000000") +
		base64.StdEncoding.EncodeToString(noise)
}()

func TestStalledDownloadsStayWithinTheBudget(t *testing.T) {
	for name, c := range map[string]struct {
		connections int
		filters     []h.Resource
	}{
		"plain":  {32, nil},
		"brotli": {24, []h.Resource{h.Filter("br", "compression", `{"algorithms": ["br"]}`)}},
		"script": {4, []h.Resource{h.Filter("script", "rhai", `{"mode": "response", "script": "body += `+"`!`"+`"}`)}},
	} {
		t.Run(name, func(t *testing.T) {
			backend := newSick(t, page)
			gateway := start(t, h.ProxyOptions{Workers: 2}, fmt.Sprint("max_memory: ", budget), backend.Addr, c.filters...)
			gateway.CapMemory(gateway.Memory("VmData") + 256<<20)
			load := h.StartHTTPLoad(t, "PUT", gateway.URL, h.ClientOptions{})
			before, files := gateway.Memory("RssAnon"), gateway.Memory("RssFile")

			var hogs []*h.Conn
			for range c.connections {
				hogs = append(hogs, openStreams(t, sharedAddress, gateway.Addr, "accept-encoding: br"))
				load.Await(12)
			}
			awaitActions(t, gateway, "memory", 128)
			h.Equal(t, "/livez", gateway.Probe("/livez"), 200)
			if gateway.Metric("cuttle_overload_actions_total", "shrink_windows") == 0 {
				t.Error("windows did not shrink")
			}
			closeAll(hogs)
			backend.awaitOpen(t, 0)
			load.Stop()
			if h.Sanitized() {
				return
			}

			peak := gateway.Memory("VmHWM") - max(files, gateway.Memory("RssFile"))
			t.Logf("the peak was %d MiB of %d", peak>>20, budget>>20)
			if peak > budget {
				t.Errorf("the peak of %d bytes is over the budget", peak)
			}
			h.Eventually(t, func() error {
				if kept := gateway.Memory("RssAnon") - before; kept > budget/3 {
					return fmt.Errorf("%d bytes have not returned", kept)
				}
				return nil
			})
		})
	}
}

// Shedding cannot free what the process needs for itself.
func TestABudgetBelowTheProcessItselfStillServes(t *testing.T) {
	t.Parallel()
	gateway := start(t, h.ProxyOptions{}, fmt.Sprint("max_memory: ", 6<<20), h.NewAddr())
	var routes []h.Resource
	for i := range 3000 {
		routes = append(routes, h.Route(fmt.Sprint("r", i),
			fmt.Sprintf(`attachments {listener: "site"} rules {matches {path_prefix: "/r%d"} %s}`, i, h.To("site"))))
	}
	gateway.Apply(routes...)
	h.Eventually(t, func() error {
		if used := gateway.Metric("cuttle_budget_used", "memory"); used < 6<<20 {
			return fmt.Errorf("the routes take only %.0f bytes", used)
		}
		return nil
	})
	h.Equal(t, "answers", h.NewClient(t, h.ClientOptions{}).Tally(50, gateway.URL), map[string]int{"healthy": 50})
}

func TestTheDefaultBudgetIsAShareOfTheLimit(t *testing.T) {
	t.Setenv("CUTTLE_MEMORY_LIMIT", fmt.Sprint(400<<20))
	h.StartProxy(t).AwaitMetric(300<<20, "cuttle_budget_limit", "memory")
}
