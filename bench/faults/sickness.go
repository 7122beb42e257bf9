package main

// The rows in which a backend misbehaves.

import (
	"net/http"
	"time"

	"cuttle.dev/bench/measure"
	h "cuttle.dev/tests/harness"
)

// tooSlow answers a second after the client has given up.
func tooSlow(w http.ResponseWriter, r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-time.After(2 * time.Second):
		answer(w, r)
	}
}

func unavailable(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

func oneBadEndpoint(bad http.HandlerFunc) func(*trial) []float64 {
	return func(t *trial) []float64 {
		t.serveFaulty(bad, answer)
		return []float64{t.others(900, 3*time.Second, request{path: "/faulty"}).failedPercent}
	}
}

func badURLs(t *trial) []float64 {
	endpoints := t.serveFaulty(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/faulty/close":
			panic(http.ErrAbortHandler)
		case "/faulty/500":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			answer(w, r)
		}
	})
	caller := t.client(h.HTTP1, hostileIP)
	pace(24, 200*time.Millisecond, request{path: "/faulty/close"}, caller)
	pace(40, 200*time.Millisecond, request{path: "/faulty/500"}, caller)
	for _, e := range endpoints {
		e.requests.Store(0)
	}
	failed, unused := t.others(500, time.Second, request{path: "/faulty"}).failedPercent, 0.0
	for _, e := range endpoints {
		if e.requests.Load() == 0 {
			unused++
		}
	}
	return []float64{failed, unused}
}

func silentConnections(t *trial) []float64 {
	first := t.serveFaulty(answer)[0]
	t.others(100, 250*time.Millisecond, request{path: "/faulty"})
	t.reach(first)
	first.silence()
	return []float64{t.others(800, 8*time.Second, request{path: "/faulty"}).failedPercent}
}

// Go's server has a window of 1 MiB for a connection, and as much for a stream.
func fullWindow(t *trial) []float64 {
	backend := t.serveFaulty(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/faulty/unread" {
			hang(w, r)
		} else {
			answer(w, r)
		}
	})[0]
	// HAProxy shares a connection only once it has been reused.
	pace(5, 50*time.Millisecond, request{path: "/faulty"}, t.client(h.HTTP1, hostileIP))
	backend.requests.Store(0)
	t.keepBusy(1, t.client(h.HTTP1, hostileIP), request{path: "/faulty/unread", body: make([]byte, 8<<20), patience: time.Minute})
	t.settled()
	t.reach(backend)
	return []float64{t.others(100, time.Second, request{path: "/faulty", body: make([]byte, 10_000)}).failedPercent}
}

func retiredConnections(t *trial) []float64 {
	t.awaitHealthy(t.start("the backend", measure.Nginx(t.folder, t.render("retiring.conf"))), "/faulty")
	// In bursts, so that uploads are under way whenever a connection is retired.
	const bursts, each = 100, 20
	caller, failed := t.client(h.HTTP1, otherIPs[0]), 0.0
	for range bursts {
		failed += pace(each, 0, request{path: "/faulty", body: make([]byte, 100_000), patience: 5 * time.Second}, caller).failedPercent
	}
	return []float64{failed / bursts}
}
