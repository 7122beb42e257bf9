package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	h "cuttle.dev/tests/harness"
)

const hostileIP = "127.0.1.1"

var otherIPs = func() (ips []string) {
	for i := range 10 {
		ips = append(ips, fmt.Sprint("127.0.2.", 1+i))
	}
	return ips
}()

// request is a GET, or with a body a POST.
type request struct {
	path    string
	headers []string
	body    []byte
	// After this long it has failed. Default: a second.
	patience time.Duration
}

type client struct {
	*http.Client
	url string
}

func (t *trial) client(version h.Version, from string) client {
	c := client{h.ClientOptions{Version: version, From: from}.Client(), "http://" + http1Address}
	if version == h.HTTP2 {
		c.url = "http://" + http2Address
	}
	t.cleanups = append(t.cleanups, c.CloseIdleConnections)
	return c
}

// fetch reads the whole response, and returns its head.
func (c client) fetch(r request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(r.patience, time.Second))
	defer cancel()
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	response, err := c.Do(h.NewRequest(ctx, method, c.url+r.path, bytes.NewReader(r.body), r.headers...))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response, err
}

// do wants a whole 200.
func (c client) do(r request) error {
	response, err := c.fetch(r)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return err
}

// tally is how some requests went.
type tally struct {
	failedPercent, longestMillis float64
}

// others sends requests from ten addresses of well-behaved clients, which have yet to connect.
func (t *trial) others(count int, over time.Duration, r request) tally {
	var clients []client
	for _, ip := range otherIPs {
		clients = append(clients, t.client(h.HTTP1, ip))
	}
	return pace(count, over, r, clients...)
}

// pace sends requests on a fixed schedule, from each client in turn, and waits for all of them.
func pace(count int, over time.Duration, r request, clients ...client) tally {
	var (
		running sync.WaitGroup
		mutex   sync.Mutex
		failed  int
		longest time.Duration
		causes  = map[string]int{}
	)
	begin := time.Now()
	for i := range count {
		time.Sleep(time.Until(begin.Add(over * time.Duration(i) / time.Duration(count))))
		running.Go(func() {
			start := time.Now()
			err := clients[i%len(clients)].do(r)
			mutex.Lock()
			defer mutex.Unlock()
			longest = max(longest, time.Since(start))
			if err != nil {
				failed++
				causes[rootCause(err).Error()]++
			}
		})
	}
	running.Wait()
	if *verbose && failed > 0 {
		fmt.Fprintf(os.Stderr, "%d of %d requests for %s failed: %v\n", failed, count, r.path, causes)
	}
	return tally{100 * float64(failed) / float64(count), longest.Seconds() * 1000}
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// keepBusy has so many callers repeat a request, one at a time each, until the trial ends.
func (t *trial) keepBusy(callers int, c client, r request) {
	ctx, stop := context.WithCancel(context.Background())
	t.cleanups = append(t.cleanups, stop)
	for range callers {
		go func() {
			for ctx.Err() == nil {
				if c.do(r) != nil {
					// Refusals come at once, and a loop on them would take the core that the others' clients are on.
					time.Sleep(10 * time.Millisecond)
				}
			}
		}()
	}
}
