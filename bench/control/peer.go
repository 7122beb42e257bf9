package main

import (
	"fmt"
	"time"

	"cuttle.dev/bench/measure"
)

// peerFigures are Traefik's cells of the table. It has no ListenerSets and no agent, so only these
// rows have a meaning for it.
type peerFigures struct{ start, memory, newRoute string }

func (b *bench) measurePeer() {
	figures := b.coldStartsAmongApps(traefik)
	b.peer.start = fmt.Sprintf("%s, %d errors", seconds(figures.took), figures.failures)
	b.peer.memory = figures.memory.String()

	running := b.start(traefik)
	defer running.stop()
	awaitLastApp(traefik)
	// It builds everything again for its own writes of status. A new route must not queue behind that.
	rest := func() { awaitIdle(running.agent) }
	rest()
	l := b.newRoutes(*rounds, nthApp(0), traefik.parentRef(), &client{port: traefik.port}, 2*time.Millisecond, rest)
	b.peer.newRoute = fmt.Sprintf("median %s of %d, %d errors", seconds(measure.Median(l.samples)), len(l.samples), l.errors)
}
