package main

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"cuttle.dev/bench/measure"
)

func endpointIPs(count int) (ips []string) {
	for i := range count {
		ips = append(ips, fmt.Sprint("10.9.0.", 10+i))
	}
	return ips
}

// endpoint is a Go server of HTTP/1.1 and HTTP/2.
type endpoint struct {
	net.Listener
	requests atomic.Int64
	// Connections from an earlier era carry nothing.
	era atomic.Int64
}

func (t *trial) serve(s service, index int, handler http.HandlerFunc) *endpoint {
	e := &endpoint{Listener: measure.Must(net.Listen("tcp", net.JoinHostPort(s.IPs[index], strconv.Itoa(s.Port))))}
	server := &http.Server{Protocols: &http.Protocols{}, ErrorLog: log.New(io.Discard, "", 0),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			e.requests.Add(1)
			handler(w, r)
		})}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.Serve(e)
	t.cleanups = append(t.cleanups, func() { server.Close() })
	return e
}

// serveFaulty starts the faulty route's endpoints. The last handler is also that of the rest.
func (t *trial) serveFaulty(handlers ...http.HandlerFunc) (endpoints []*endpoint) {
	for i := range t.faulty.IPs {
		endpoints = append(endpoints, t.serve(t.faulty, i, handlers[min(i, len(handlers)-1)]))
	}
	return endpoints
}

// silence makes the open connections lose all that is sent, either way. New ones work.
func (e *endpoint) silence() { e.era.Add(1) }

func (e *endpoint) Accept() (net.Conn, error) {
	conn, err := e.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// Thousands of stalled downloads would otherwise use up the machine's memory for TCP.
	_ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
	era := e.era.Load()
	return silenceable{conn, func() bool { return e.era.Load() != era }}, nil
}

type silenceable struct {
	net.Conn
	silent func() bool
}

func (c silenceable) Read(data []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(data); err != nil || !c.silent() {
			return n, err
		}
	}
}

func (c silenceable) Write(data []byte) (int, error) {
	if c.silent() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

// answer reads the request, and says that all is well.
func answer(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, "ok") // the client judges
}

// hang neither reads nor answers, until the proxy gives up.
func hang(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

func download(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("Content-Length", strconv.Itoa(len(text())))
	_, _ = w.Write(text()) // the client judges
}

// text is 1 MiB that compresses about as well as JSON does.
var text = sync.OnceValue(func() (text []byte) {
	random := rand.New(rand.NewPCG(1, 1))
	for len(text) < 1<<20 {
		text = fmt.Appendf(text, `{"id": %d, "price": %d, "stock": %d}, `, random.Uint32(), random.IntN(10_000), random.IntN(100))
	}
	return text[:1<<20]
})
