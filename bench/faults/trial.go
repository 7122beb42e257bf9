package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"cuttle.dev/bench/measure"
	h "cuttle.dev/tests/harness"
)

// A trial is one row with one proxy. Its processes, backends and clients are all new.
type trial struct {
	folder string
	// The proxy has a route to each, by the prefix "/" + Name.
	healthy, faulty service
	proxy           *measure.Process
	// They come from one address, and the others from ten more.
	hostile1, hostile2 *h.Hostile
	cleanups           []func()
}

// service is a route with its endpoints, as the files of config/ see it.
type service struct {
	route
	Name string
	Port int
	IPs  []string
}

// route is what a row may ask of the faulty route.
type route struct {
	HTTP2 bool
	// Compress responses with this.
	Encoding string
	// Match only if the header x-text is this.
	Regex string
}

// No two trials share a backend's port, so none counts another's sockets.
var lastPort = 9000

func runTrial(row row, p proxy) result {
	if why := row.cannot[p.name]; why != "" {
		return result{instead: why}
	}
	lastPort += 2
	t := &trial{
		folder:   measure.Must(os.MkdirTemp("", "trial")),
		healthy:  service{Name: "healthy", Port: lastPort - 1, IPs: endpointIPs(1)},
		faulty:   service{route: row.route, Name: "faulty", Port: lastPort, IPs: endpointIPs(max(1, row.endpoints))},
		hostile1: &h.Hostile{From: hostileIP, To: http1Address},
		hostile2: &h.Hostile{From: hostileIP, To: http2Address},
	}
	t.cleanups = []func(){t.hostile1.Leave, t.hostile2.Leave}
	defer func() {
		for _, cleanup := range slices.Backward(t.cleanups) {
			cleanup()
		}
	}()
	t.serve(t.healthy, 0, answer)
	t.proxy = t.start(p.name, confined(p.prepare(t)))
	killed := make(chan bool, 1)
	go func() { killed <- enforceCap(t.proxy) }()
	t.awaitHealthy(t.proxy, "/healthy")

	r := result{values: row.run(t)}
	if *verbose {
		fmt.Fprintf(os.Stderr, "%s, %s: %.1f, with %.0f MiB and %.0f descriptors\n%s\n",
			row.name, p.name, r.values, t.memory(), t.descriptors(), t.proxy.Log())
	}
	if !t.proxy.Running() {
		r.instead = "crashes"
		if <-killed {
			r.instead = "out of memory"
		}
	}
	return r
}

func (t *trial) start(name string, argv []string) *measure.Process {
	process := measure.Start(name, argv...)
	t.cleanups = append(t.cleanups, process.Stop)
	return process
}

// awaitHealthy waits, for as long as a process runs, until a GET through the proxy succeeds.
func (t *trial) awaitHealthy(process *measure.Process, path string) {
	client := t.client(h.HTTP1, otherIPs[0])
	process.Await(time.Minute, func() error { return client.do(request{path: path}) })
}

// settled lets the proxy take in what it was sent: it waits until that has been idle for a while, or
// for three seconds.
func (t *trial) settled() {
	const step, idle = 250 * time.Millisecond, 10 * time.Millisecond
	for range 12 {
		before, _ := t.proxy.TryCPU()
		time.Sleep(step)
		if after, _ := t.proxy.TryCPU(); after-before < idle {
			return
		}
	}
}

// memory is the proxy's private memory in MiB. This and descriptors are 0 once it has ended.
func (t *trial) memory() float64 {
	size, _ := t.proxy.TryMemory("RssAnon")
	return size / (1 << 20)
}

func (t *trial) descriptors() float64 {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", t.proxy.PID))
	return float64(len(open))
}

// timeWait counts the sockets to the faulty backend that are in TIME_WAIT.
func (t *trial) timeWait() float64 {
	// In a line, the state follows the remote address and port.
	return float64(strings.Count(string(measure.Must(os.ReadFile("/proc/net/tcp"))), fmt.Sprintf(":%04X 06 ", t.faulty.Port)))
}
