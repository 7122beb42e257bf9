package soak

import (
	"net/http"
	"time"

	h "cuttle.dev/tests/harness"
)

// The proxy's. Well-behaved clients need a small part of either, and each attack asks for more than
// all of one.
const (
	memoryBudget    = 64 << 20
	descriptorLimit = 1024
)

// Every well-behaved client has the second address.
const ownAddress, sharedAddress = "127.0.1.1", "127.0.0.1"

// With an address of its own, a hostile client goes to the route that the others use. Beside them
// on one address, only its route tells it apart. Downloads from an HTTP/1.1 backend run out of
// descriptors first, and those from an HTTP/2 backend out of memory.
var attacks = []fault{
	attack("stalled downloads", ownAddress, stallStreams(7, "/plain?download")),
	memoryBurst,
	attack("stalled downloads, shared", sharedAddress, stallStreams(24, "/"+bulkRoute+"?download")),
	attack("stalled uploads", ownAddress, stallUploads("/plain")),
	attack("stalled uploads, shared", sharedAddress, stallUploads("/"+bulkRoute)),
	attack("flood", ownAddress, stallStreams(12, "/"+hungRoute)),
	attack("flood, shared", sharedAddress, stallStreams(12, "/"+hungRoute)),
	attack("callers leave", ownAddress, callAndLeave),
	attack("callers leave, shared", sharedAddress, callAndLeave),
}

var memoryBurst = attack("stalled downloads, HTTP/2", ownAddress, stallStreams(24, "/h2c?download"))

func stallStreams(conns int, path string) func(*h.Hostile) {
	return func(c *h.Hostile) { c.StallStreams(conns, 128, path) }
}

func stallUploads(path string) func(*h.Hostile) {
	return func(c *h.Hostile) { c.StallUploads(descriptorLimit, path) }
}

// callAndLeave never has more callers than fit, unless the proxy holds on to those that have left.
func callAndLeave(c *h.Hostile) {
	for range 8 {
		c.Send(descriptorLimit/8, h.Head("GET /"+hungRoute+" HTTP/1.1"))
		time.Sleep(200 * time.Millisecond)
		c.Leave()
	}
}

// attack lets a hostile client hold what it gets for the length of an outage. It excuses no failure.
// It has taken effect if the proxy held many more descriptors than before, or half of its memory.
func attack(name, from string, begin func(*h.Hostile)) fault {
	return fault{name, func(s *soak) bool {
		before := usageOf(s.proxy)
		stop := s.watchProxy(name)
		client := &h.Hostile{From: from, To: h.Local(s.ports.http)}
		begin(client)
		s.outage()
		client.Leave()
		peak := stop()
		s.logf("%s: the proxy went from %v to at most %v", name, before, peak)
		if peak.memory > memoryBudget {
			s.violation("over budget", "%s: the proxy had %v", name, peak)
		}
		return peak.descriptors > before.descriptors+descriptorLimit/10 || peak.memory > memoryBudget/2
	}}
}

// watchProxy probes the proxy, as the kubelet would, and notes the most that it holds, until stop is called.
func (s *soak) watchProxy(during string) (stop func() usage) {
	stopping, result := make(chan struct{}), make(chan usage)
	kubelet := h.NewClient(s.t, h.ClientOptions{NoKeepAlive: true})
	kubelet.Timeout = 5 * time.Second
	go func() {
		var peak usage
		defer func() { result <- peak }()
		for tick := time.Tick(100 * time.Millisecond); ; {
			now, start := usageOf(s.proxy), time.Now()
			peak = usage{max(peak.memory, now.memory), max(peak.descriptors, now.descriptors)}
			err := h.HasStatus(http.StatusOK)(kubelet.Try("GET", "http://"+s.proxy.Admin+"/readyz", ""))
			if err != nil && !s.clock.pausedIn(since(start)) {
				s.violation("failed probe", "%s: %v", during, err)
			}
			select {
			case <-stopping:
				return
			case <-tick:
			}
		}
	}()
	return func() usage {
		close(stopping)
		return <-result
	}
}
