package harness

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Relay forwards TCP connections, as the network or a balancer between two programs would.
type Relay struct {
	Addr string

	target atomic.Value
	// Connections from an earlier era carry nothing.
	era atomic.Int64
	// The open *net.TCPConn of clients, as keys.
	clients sync.Map
}

// NewRelay starts a Relay to an address.
func NewRelay(t testing.TB, target string) *Relay {
	t.Helper()
	listener := Listen(t)
	r := &Relay{Addr: listener.Addr}
	r.Retarget(target)
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go r.forward(client)
		}
	}()
	return r
}

// Retarget sends new connections to another address.
func (r *Relay) Retarget(target string) { r.target.Store(target) }

// Silence makes the open connections lose all that is sent, a close included.
func (r *Relay) Silence() { r.era.Add(1) }

// Cut closes the open connections.
func (r *Relay) Cut() {
	for client := range r.clients.Range {
		client.(*net.TCPConn).Close()
	}
}

func (r *Relay) forward(client *net.TCPConn) {
	r.clients.Store(client, nil)
	defer r.clients.Delete(client)
	defer client.Close()
	conn, err := net.Dial("tcp", r.target.Load().(string))
	if err != nil {
		return
	}
	defer conn.Close()
	server, era, done := conn.(*net.TCPConn), r.era.Load(), make(chan struct{})
	pump := func(to, from *net.TCPConn) {
		// Whatever ends the copy, the peer sees a close.
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			if r.era.Load() != era {
				return len(data), nil
			}
			return to.Write(data)
		}), from)
		if r.era.Load() == era {
			_ = to.CloseWrite()
		}
		done <- struct{}{}
	}
	go pump(server, client)
	go pump(client, server)
	<-done
	<-done
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }
