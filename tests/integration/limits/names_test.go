package limits

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/dns/dnsmessage"
)

// nameServer gives every name under .test one address for an hour, except that it sits on the
// questions for those that begin with "slow".
type nameServer struct {
	socket net.PacketConn
	// Gets each slow name when it is first asked for.
	asked chan string

	mutex    sync.Mutex
	address  string
	held     map[string][]func()
	released string
}

func startNameServer(t *testing.T, address string) *nameServer {
	socket, err := net.ListenPacket("udp", h.NewAddr())
	h.Must(t, err)
	t.Cleanup(func() { socket.Close() })
	s := &nameServer{socket: socket, asked: make(chan string, 4096), address: address, held: map[string][]func(){}}
	go func() {
		for buffer := make([]byte, 1500); ; {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(buffer[:n]) == nil && len(query.Questions) == 1 {
				s.take(query, from)
			}
		}
	}()
	return s
}

func (s *nameServer) settings() h.Resource {
	return h.Settings(h.QuickStop + fmt.Sprintf("dns_servers: %q", s.socket.LocalAddr()))
}

func (s *nameServer) take(query dnsmessage.Message, from net.Addr) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	question := query.Questions[0]
	name := strings.TrimSuffix(question.Name.String(), ".")
	reply := dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true}, Questions: query.Questions}
	// The machine's search domains may be tried first.
	known := strings.HasSuffix(name, ".test")
	if !known {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 3600},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(s.address).As4()},
		}}
	}
	answer := func() {
		packet, _ := reply.Pack()
		s.socket.WriteTo(packet, from)
	}
	if !known || !strings.HasPrefix(name, "slow") || name == s.released {
		answer()
	} else if s.held[name] = append(s.held[name], answer); len(s.held[name]) == 1 {
		s.asked <- name
	}
}

func (s *nameServer) moveTo(address string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.address = address
}

func (s *nameServer) release(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.released = name
	for _, answer := range s.held[name] {
		answer()
	}
}

func TestWorkerRemembers4096NamesAndForgetsTheLeastRecentlyUsed(t *testing.T) {
	const before, after = "10.9.0.11", "10.9.0.12"
	server, port := startNameServer(t, before), h.NewPort()
	for _, ip := range []string{before, after} {
		h.NewBackendWith(t, ip, h.BackendOptions{Addr: net.JoinHostPort(ip, fmt.Sprint(port)), Handler: func(http.ResponseWriter, *http.Request) {}})
	}
	gateway := startCallouts(t, port, server.settings())
	host := func(i int) string { return fmt.Sprintf("X-Host: n%d.test", i) }
	addressOf := func(i int) string { return h.Get(t, gateway.URL, host(i)).Want(200).Backend() }
	// Only the order of the oldest matters.
	const oldest = 3
	for i := range oldest {
		addressOf(i)
	}
	getMany(t, gateway.Addr, 4096-oldest, func(i int) string { return host(oldest + i) })
	server.moveTo(after)
	h.Equal(t, "the oldest name, at the limit", addressOf(0), before)
	h.Equal(t, "a name past the limit", addressOf(4096), after)
	h.Equal(t, "the name that was used again", addressOf(0), before)
	h.Equal(t, "the next to go", addressOf(2), before)
	h.Equal(t, "the least recently used", addressOf(1), after)
}

func TestWorkerLooksUp512NamesAtOnce(t *testing.T) {
	server, backend := startNameServer(t, h.PodIP), h.NewBackend(t, "app")
	gateway := startCallouts(t, h.PortOf(backend.Addr), server.settings())
	// One at a time, since the name server's socket would drop a burst.
	var name string
	for i := range 512 {
		name = fmt.Sprintf("slow%d.test", i)
		h.Dial(t, gateway.Addr).Send(get, "X-Host: "+name, "\r\n\r\n")
		h.Equal(t, "the name that is looked up", h.Receive(t, "a question", server.asked), name)
	}
	h.Get(t, gateway.URL, "X-Host: quick.test").Want(503)
	h.Get(t, gateway.URL, "X-Host: "+h.PodIP).Want(200)

	server.release(name)
	h.Await(t, h.ServedBy("app"), gateway.URL, "X-Host: quick.test")
}
