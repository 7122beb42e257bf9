package harness

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Load keeps requests in flight while a test does something else.
type Load struct {
	t        testing.TB
	stop     atomic.Bool
	senders  sync.WaitGroup
	done     atomic.Int64
	failed   atomic.Int64
	firstErr atomic.Pointer[error]
}

// StartLoad calls request over and over from several goroutines, until Stop or the test's end. It
// returns once the load is flowing.
func StartLoad(t testing.TB, goroutines int, request func() error) *Load {
	t.Helper()
	l := &Load{t: t}
	for range goroutines {
		l.senders.Go(func() {
			for !l.stop.Load() {
				began := time.Now()
				if err := request(); err != nil {
					// The times lead to the place in the programs' logs.
					err = fmt.Errorf("sent at %s, failed after %v: %w", began.UTC().Format("15:04:05.000Z"), time.Since(began), err)
					l.failed.Add(1)
					l.firstErr.CompareAndSwap(nil, &err)
				}
				l.done.Add(1)
				time.Sleep(time.Millisecond) // leaves the processor to the programs under test
			}
		})
	}
	t.Cleanup(l.halt)
	l.Await(goroutines)
	return l
}

// StartHTTPLoad is StartLoad with requests that must get 200, over HTTP/1.1 with and without
// keep-alive, and over HTTP/2.
//
// net/http hides a connection that dies under a GET by sending it again. It does not do so for PUT
// or POST, so those show every failure.
func StartHTTPLoad(t testing.TB, method, url string, options ClientOptions) *Load {
	t.Helper()
	kept, fresh, multiplexed := options, options, options
	fresh.NoKeepAlive, multiplexed.Version = true, HTTP2
	clients := []*Client{NewClient(t, kept), NewClient(t, fresh), NewClient(t, multiplexed)}
	var turn atomic.Int64
	return StartLoad(t, 6, func() error {
		return HasStatus(200)(clients[turn.Add(1)%3].Try(method, url, "load"))
	})
}

// Await waits until n more requests have ended.
func (l *Load) Await(n int) {
	l.t.Helper()
	goal := l.done.Load() + int64(n)
	Eventually(l.t, func() error {
		if left := goal - l.done.Load(); left > 0 {
			return fmt.Errorf("the load is %d requests short", left)
		}
		return nil
	})
}

// Stop lets the load run a little longer, ends it, and fails the test if any request failed.
func (l *Load) Stop() {
	l.t.Helper()
	l.Await(30)
	l.halt()
	if err := l.firstErr.Load(); err != nil {
		l.t.Errorf("%d of %d requests failed; the first: %v", l.failed.Load(), l.done.Load(), *err)
	}
}

func (l *Load) halt() {
	l.stop.Store(true)
	l.senders.Wait()
}
