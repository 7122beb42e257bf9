package soak

import (
	"fmt"
	"time"

	h "cuttle.dev/tests/harness"
)

// usage is what a process holds.
type usage struct{ memory, descriptors int }

func usageOf(s *h.Server) usage { return usage{s.Memory("RssAnon"), s.Descriptors()} }

func (u usage) String() string {
	return fmt.Sprintf("%.1f MiB, %d descriptors", float64(u.memory)/(1<<20), u.descriptors)
}

// What does not count as growth. Allocators and buffer pools keep the most that was ever in use, and
// the agent opens connections to the API server as its threads need them.
var (
	proxyAllowance = usage{memory: 3 << 20}
	agentAllowance = usage{memory: 3 << 20, descriptors: 4}
)

// atRest closes the idle connections on both sides of the proxy, waits for it to let go of them, and
// returns what each process holds then. Traffic must be stopped.
func (s *soak) atRest() (proxy, agent usage) {
	// The proxy gives memory back only after a large burst, so what it keeps depends on the last one.
	s.inject(memoryBurst)
	for _, p := range append(s.markers, s.pods...) {
		p.kill()
		p.start()
	}
	for _, b := range s.sick {
		b.Kill()
		b.Start()
	}
	for _, client := range s.webClients {
		client.CloseIdleConnections()
	}
	// Longer than a UDP session lasts, or a connection that is being closed.
	const quiet = 6 * time.Second
	for changed := s.clock.elapsed(); s.clock.elapsed()-changed < quiet; time.Sleep(100 * time.Millisecond) {
		now := usageOf(s.proxy)
		if proxy.descriptors == 0 || now.descriptors < proxy.descriptors {
			changed = s.clock.elapsed()
		}
		proxy = now
	}
	agent = usageOf(s.agent)
	s.logf("at rest: the proxy has %v, the agent %v", proxy, agent)
	return proxy, agent
}

func (s *soak) judgeGrowth(process string, before, after, allowance usage) {
	if after.memory > before.memory+allowance.memory {
		s.violation("growth in memory", "the %s went from %v to %v", process, before, after)
	}
	if after.descriptors > before.descriptors+allowance.descriptors {
		s.violation("growth in descriptors", "the %s went from %v to %v", process, before, after)
	}
}
