package upstream

import (
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/dns/dnsmessage"
)

// nameServer knows the name app.test, with a TTL of one second, and never answers for silent.test.
type nameServer struct {
	addr    string
	queries atomic.Int64

	mutex     sync.Mutex
	addresses []string
}

func startNameServer(t *testing.T) *nameServer {
	s := &nameServer{addr: h.NewAddr()}
	socket, err := net.ListenPacket("udp", s.addr)
	h.Must(t, err)
	t.Cleanup(func() { socket.Close() })
	go func() {
		buffer := make([]byte, 1500)
		for {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(buffer[:n]) == nil && len(query.Questions) == 1 && query.Questions[0].Name.String() != "silent.test." {
				packet, _ := s.answer(query).Pack()
				socket.WriteTo(packet, from)
			}
		}
	}()
	return s
}

// set gives app.test these addresses. With none, the server fails.
func (s *nameServer) set(addresses ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.addresses = addresses
}

func (s *nameServer) answer(query dnsmessage.Message) *dnsmessage.Message {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	question := query.Questions[0]
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true}, Questions: query.Questions}
	if question.Name.String() != "app.test." {
		reply.RCode = dnsmessage.RCodeNameError
		return reply
	}
	s.queries.Add(1)
	if len(s.addresses) == 0 {
		reply.RCode = dnsmessage.RCodeServerFailure
	}
	for _, text := range s.addresses {
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 1}}
		switch address := netip.MustParseAddr(text); {
		case address.Is4() && question.Type == dnsmessage.TypeA:
			record.Body = &dnsmessage.AResource{A: address.As4()}
		case address.Is6() && question.Type == dnsmessage.TypeAAAA:
			record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
		default:
			continue
		}
		reply.Answers = append(reply.Answers, record)
	}
	return reply
}

// named starts a backend, named after its IP address, on each address, and a site in front of app.test.
func named(t *testing.T, fields string, addresses ...string) (*h.Gateway, *nameServer) {
	t.Parallel()
	server, port := startNameServer(t), h.NewPort()
	for _, address := range addresses {
		h.NewBackendWith(t, address, h.BackendOptions{Addr: net.JoinHostPort(address, fmt.Sprint(port))})
	}
	server.set(addresses[0])
	return h.Site{Others: []h.Resource{
		h.Settings(h.QuickStop + fmt.Sprintf("dns_servers: %q", server.addr)),
		h.EndpointsWith("site", fmt.Sprintf(`endpoints {dns_name: "app.test" port: %d} %s`, port, fields)),
	}}.Start(t), server
}

func TestNameIsResolvedAgainWhenItsTTLEnds(t *testing.T) {
	gateway, server := named(t, "", "10.9.0.11", "10.9.0.12", "10.9.0.13", h.PodIPv6)
	awaitOnly(t, gateway.URL, "10.9.0.11")
	load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
	server.set("10.9.0.12", "10.9.0.13")
	awaitOnly(t, gateway.URL, "10.9.0.12", "10.9.0.13")
	server.set(h.PodIPv6)
	awaitOnly(t, gateway.URL, h.PodIPv6)
	load.Stop()
}

func TestLastAddressesServeWhileTheNameServerFails(t *testing.T) {
	gateway, server := named(t, "", "10.9.0.11", "10.9.0.12")
	awaitOnly(t, gateway.URL, "10.9.0.11")
	load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
	server.set()
	goal := server.queries.Load() + 4
	h.Eventually(t, func() error {
		if server.queries.Load() < goal {
			return fmt.Errorf("the proxy has stopped asking")
		}
		return nil
	})
	load.Await(30)
	server.set("10.9.0.12")
	awaitOnly(t, gateway.URL, "10.9.0.12")
	load.Stop()
}

func TestUnknownOrUnansweredNameHoldsUpNothingElse(t *testing.T) {
	gateway, _ := named(t, "", "10.9.0.11")
	for _, name := range []string{"unknown.test", "silent.test"} {
		gateway.Apply(h.Cluster(name, ""), h.EndpointsWith(name, fmt.Sprintf("endpoints {dns_name: %q port: 80}", name)),
			h.Route(name, fmt.Sprintf(`attachments {listener: "site" hostnames: %q} rules {%s}`, name, h.To(name))))
		awaitOnly(t, gateway.URL, "10.9.0.11")
	}
	h.Get(t, gateway.URL, "Host: unknown.test").Want(503)
}

func TestLocalAddressesAreRefusedAlsoFromDNS(t *testing.T) {
	gateway, server := named(t, "refuse_local: true", "10.9.0.11", "10.9.0.12", "127.0.0.1", "::1")
	awaitOnly(t, gateway.URL, "10.9.0.11")
	server.set("10.9.0.12", "127.0.0.1", "0.0.0.0", "::1", "::ffff:127.0.0.1")
	awaitOnly(t, gateway.URL, "10.9.0.12")

	local := h.NewBackendWith(t, "local", h.BackendOptions{Addr: h.Local(h.NewPort())})
	gateway.Offer(h.EndpointsWith("site", h.Endpoint(local.Addr, "")+"refuse_local: true"))
	h.Get(t, gateway.URL).Want(503)
}
