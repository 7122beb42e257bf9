package soak

import (
	"slices"
	"sync"
	"time"
)

// span is a stretch of time. A zero end means that it has not ended.
type span struct{ start, end time.Time }

func since(start time.Time) span { return span{start, time.Now()} }

// ledger knows which values a fact, such as a route's Service, may have had in the proxy at any
// time. A value counts from before it is written until the proxy is known to have its successor.
type ledger struct {
	mutex sync.Mutex
	facts map[string][]entry
	// The facts that were set since the last call of settle.
	unsettled []string
}

type entry struct {
	span
	values []string
}

func newLedger() *ledger { return &ledger{facts: map[string][]entry{}} }

func (l *ledger) set(fact string, values ...string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.facts[fact] = append(l.facts[fact], entry{span{start: time.Now()}, values})
	l.unsettled = append(l.unsettled, fact)
}

// settle ends every value but the latest.
func (l *ledger) settle() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, fact := range l.unsettled {
		entries := l.facts[fact]
		for i := len(entries) - 2; i >= 0 && entries[i].end.IsZero(); i-- {
			entries[i].end = time.Now()
		}
	}
	l.unsettled = nil
}

func (l *ledger) latest(fact string) []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	entries := l.facts[fact]
	return slices.Clone(entries[len(entries)-1].values)
}

// possible returns every value that a fact may have had at some time in a span.
func (l *ledger) possible(fact string, during span) (values []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, e := range slices.Backward(l.facts[fact]) {
		if !e.end.IsZero() && e.end.Before(during.start) {
			break
		}
		if !e.start.After(during.end) {
			values = append(values, e.values...)
		}
	}
	return values
}

// certain tells whether a fact had this value, and no other, throughout a span.
func (l *ledger) certain(fact, value string, during span) bool {
	return slices.Equal(l.possible(fact, during), []string{value})
}

// pods returns those that a route may have led to.
func (l *ledger) pods(route string, during span) (pods []string) {
	for _, service := range l.possible("route "+route, during) {
		pods = append(pods, l.possible("service "+service, during)...)
	}
	return pods
}
