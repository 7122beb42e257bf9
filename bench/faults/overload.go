package main

// The rows in which one client takes what all share.

import (
	"math/rand/v2"
	"strings"
	"time"

	"cuttle.dev/bench/measure"
	h "cuttle.dev/tests/harness"
)

// The most that all four proxies allow on one connection.
const streams = 100

func (t *trial) othersOnHealthyRoute() tally {
	return t.others(100, time.Second, request{path: "/healthy"})
}

// reach ends the benchmark if a fault never got to the backend, since its figure would then flatter.
func (t *trial) reach(backend *endpoint) {
	if backend.requests.Load() == 0 && t.proxy.Running() {
		measure.Fatalf("%s passed no request on\n%s", t.proxy.Name, t.proxy.Log())
	}
}

func oneStalledConnection(t *trial) []float64 {
	defer t.reach(t.serveFaulty(download)[0])
	before := t.memory()
	t.hostile2.StallStreams(1, streams, "/faulty")
	t.settled()
	return []float64{t.memory() - before}
}

func manyStalledConnections(t *trial) []float64 {
	defer t.reach(t.serveFaulty(download)[0])
	t.hostile2.StallStreams(32, streams, "/faulty")
	t.settled()
	return []float64{t.othersOnHealthyRoute().failedPercent, t.memory()}
}

func callersLeave(t *trial) []float64 {
	defer t.reach(t.serveFaulty(hang)[0])
	before := t.descriptors()
	t.hostile1.Send(1000, h.Head("GET /faulty HTTP/1.1"))
	t.settled()
	t.hostile1.Leave()
	time.Sleep(2 * time.Second)
	return []float64{max(0, t.descriptors()-before)}
}

func streamsToHungRoute(t *trial) []float64 {
	defer t.reach(t.serveFaulty(hang)[0])
	t.hostile2.StallStreams(5000/streams, streams, "/faulty")
	t.settled()
	return []float64{t.othersOnHealthyRoute().failedPercent}
}

// nginx passes no upload on until it has all of it, so these need not reach the backend.
func stalledUploads(t *trial) []float64 {
	t.serveFaulty(answer)
	// A short queue of connections overflows in a burst, however idle the proxy is.
	for range 50 {
		if t.hostile1.StallUploads(100, "/faulty") == 0 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.settled()
	return []float64{t.othersOnHealthyRoute().failedPercent}
}

func cancelledRequests(t *trial) []float64 {
	defer t.reach(t.serveFaulty(hang)[0])
	pace(1000, 2*time.Second, request{path: "/faulty", patience: 100 * time.Millisecond}, t.client(h.HTTP2, hostileIP))
	t.settled()
	return []float64{t.timeWait()}
}

// neighboursWait is the longest on the healthy route. A failure counts as a wait of all its patience.
func (t *trial) neighboursWait() []float64 {
	const patience = 5 * time.Second
	got := t.others(100, 2*time.Second, request{path: "/healthy", patience: patience})
	if got.failedPercent > 0 {
		return []float64{float64(patience.Milliseconds())}
	}
	return []float64{got.longestMillis}
}

func compressedDownloads(t *trial) []float64 {
	t.serveFaulty(download)
	c := t.client(h.HTTP2, hostileIP)
	r := request{path: "/faulty", headers: []string{"Accept-Encoding: " + t.faulty.Encoding}, patience: time.Minute}
	if got := measure.Must(c.fetch(r)).Header.Get("Content-Encoding"); got != t.faulty.Encoding {
		measure.Fatalf("%s answers with the encoding %q", t.proxy.Name, got)
	}
	t.keepBusy(streams, c, r)
	return t.neighboursWait()
}

// costly is a regex with a text that matches it cheaply, and one that fails to at great cost.
type costly struct{ regex, cheap, dear string }

var (
	largeAutomaton = costly{"[01]*1[01]{900}", strings.Repeat("1", 901), randomBits(7000) + "0" + randomBits(900)}
	backtracking   = costly{"(a+)+b", "ab", strings.Repeat("a", 40) + "cb"}
)

func randomBits(count int) string {
	random, bits := rand.New(rand.NewPCG(1, 1)), make([]byte, count)
	for i := range bits {
		bits[i] = "01"[random.IntN(2)]
	}
	return string(bits)
}

func costlyMatches(c costly) func(*trial) []float64 {
	return func(t *trial) []float64 {
		defer t.reach(t.serveFaulty(answer)[0])
		caller := t.client(h.HTTP1, hostileIP)
		_ = caller.do(request{path: "/faulty", headers: []string{"X-Text: " + c.cheap}}) // reach judges
		t.keepBusy(4, caller, request{path: "/faulty", headers: []string{"X-Text: " + c.dear}, patience: time.Minute})
		return t.neighboursWait()
	}
}
