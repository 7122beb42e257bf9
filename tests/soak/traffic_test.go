package soak

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	h "cuttle.dev/tests/harness"
)

// lane is one client, which makes one visit at a time.
type lane struct {
	name, route string
	// The time from one visit's start to the next. A stream stays open for a part of it.
	period time.Duration
	visit  func(*visit) error

	random   *rand.Rand
	served   int
	failures []failure
}

type failure struct {
	span
	route string
	err   error
}

func (s *soak) newLanes() []*lane {
	const often, sometimes, seldom = 50 * time.Millisecond, 200 * time.Millisecond, 4 * time.Second
	http1 := s.newWebClient(false, h.ClientOptions{})
	https1 := s.newWebClient(true, h.ClientOptions{})
	http2 := s.newWebClient(false, h.ClientOptions{Version: h.HTTP2})
	https2 := s.newWebClient(true, h.ClientOptions{Version: h.HTTP2})
	lanes := []*lane{
		{name: "HTTP/1.1", route: "plain", period: often, visit: s.echo(http1)},
		{name: "HTTP/1.1 with TLS to HTTP/2", route: "h2c", period: often, visit: s.echo(https1)},
		{name: "HTTP/2", route: "h2c", period: often, visit: s.echo(http2)},
		{name: "HTTP/2 with TLS to HTTP/1.1", route: "plain", period: often, visit: s.echo(https2)},
		{name: "TLS handshakes", route: "plain", period: sometimes, visit: s.handshake},
		{name: "hang-ups", route: "plain", period: sometimes, visit: s.abandon},
		{name: "JWT", route: "guarded", period: often, visit: s.withAnyToken(https2)},
		{name: "API key, temporary routes", period: often, visit: s.toTemporaryRoute(http1)},
		{name: "gRPC calls", route: "grpc", period: often, visit: s.unaryCall},
		{name: "gRPC streams", route: "grpc", period: seldom, visit: s.streamingCall},
		{name: "WebSocket", route: "plain", period: seldom, visit: s.webSocket},
		{name: "TLS passthrough", route: "tls", period: seldom, visit: s.tlsStream},
		{name: "TCP, long", route: "tcp", period: seldom, visit: s.tcpStream},
		{name: "TCP, short", route: "tcp", period: sometimes, visit: s.tcpStream},
		{name: "UDP", route: "udp", period: sometimes, visit: s.datagrams},
	}
	lanes = append(lanes, s.sickLanes(sometimes, http1, https2)...)
	for i, l := range lanes {
		l.random = rand.New(rand.NewPCG(*seed, uint64(100+i)))
	}
	return lanes
}

// startTraffic runs every lane until stop is called.
func (s *soak) startTraffic() (stop func()) {
	stopping := make(chan struct{})
	var running sync.WaitGroup
	for _, l := range s.lanes {
		running.Go(func() {
			for tick := time.Tick(l.period); ; {
				v := s.newVisit(l.name, l.route, l.random)
				v.length, v.stop = time.Duration(l.random.Int64N(int64(l.period))), stopping
				if err := l.visit(v); err != nil {
					l.failures = append(l.failures, failure{since(v.start), v.route, err})
				} else {
					l.served++
				}
				select {
				case <-stopping:
					return
				case <-tick:
				}
			}
		})
	}
	return func() {
		close(stopping)
		running.Wait()
	}
}

// judgeTraffic requires that each lane did its share, and that only a failing pod or a pause of the
// machine failed a visit. No change may, no fault of the agent or the API server, no hostile client
// and no other route's sick backend.
func (s *soak) judgeTraffic(length time.Duration) {
	for _, l := range s.lanes {
		s.t.Logf("%-28s %6d served, %4d failed", l.name, l.served, len(l.failures))
		if least := int(length/l.period) / 2; l.served < least {
			s.violation("too little traffic", "%s was served %d times, and not %d or more", l.name, l.served, least)
		}
		for _, f := range l.failures {
			wasFailing := func(pod string) bool { return slices.Contains(s.ledger.possible("pod "+pod, f.span), failing) }
			if !slices.ContainsFunc(s.ledger.pods(f.route, f.span), wasFailing) && !s.clock.pausedIn(f.span) {
				s.violation("failure without a cause", "%s to %s, at %s for %v: %v",
					l.name, f.route, f.start.Format(time.StampMilli), f.end.Sub(f.start), f.err)
			}
		}
	}
}
