package http3

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"github.com/quic-go/quic-go"
)

// firstFlight returns the datagrams with which a new client would begin.
func (e *edge) firstFlight() [][]byte {
	sink := socket(e.t, "127.0.0.1").Conn
	defer sink.Close()
	client, config := socket(e.t, "127.0.0.1"), e.ca.ClientConfig("a.test")
	defer client.Conn.Close()
	config.NextProtos = []string{"h3"}
	ctx, cancel := context.WithCancel(h.Context(e.t))
	defer cancel()
	go client.Dial(ctx, sink.LocalAddr(), config, nil)
	// A hello with an ML-KEM share takes two.
	flight := make([][]byte, 2)
	for i := range flight {
		buffer := make([]byte, 2048)
		size, _, err := sink.ReadFrom(buffer)
		h.Must(e.t, err)
		flight[i] = buffer[:size]
	}
	return flight
}

// probe returns the answer to a packet of an unknown version, and the bytes that came before it.
// So the worker that reads this socket has dealt with all that was sent earlier.
func probe(t *testing.T, udp net.Conn) (answer []byte, before int) {
	packet := append([]byte{0xc0, 0x1a, 0x2a, 0x3a, 0x4a, 8, 1, 2, 3, 4, 5, 6, 7, 8, 0}, make([]byte, 1200)...)
	h.Eventually(t, func() error {
		udp.Write(packet)
		udp.SetReadDeadline(time.Now().Add(time.Second))
		for buffer := make([]byte, 2048); ; {
			size, err := udp.Read(buffer)
			if err != nil {
				return err
			}
			if answer = buffer[:size]; binary.BigEndian.Uint32(answer[1:]) == 0 {
				return nil
			}
			before += size
		}
	})
	return answer, before
}

func TestAnUnknownVersionIsOfferedOurs(t *testing.T) {
	e := start(t, "", h.ServeEcho)
	answer, _ := probe(t, h.DialUDP(t, e.Addr))
	h.Equal(t, "the last version", answer[len(answer)-4:], []byte{0, 0, 0, 1})
}

func TestAnUnprovenAddressGetsAtMostThreeTimesWhatItSent(t *testing.T) {
	e := start(t, "head_timeout {seconds: 2}", h.ServeEcho)
	names := []string{"a.test"}
	for i := range 600 {
		names = append(names, fmt.Sprint("a-name-that-makes-the-certificate-long-", i, ".test"))
	}
	e.Apply(e.ca.Issue(names...).Secret("site"))
	udp, sent, got := h.DialUDP(t, e.Addr), 0, 0
	// The first is answered by itself, with an acknowledgement that is mostly padding.
	for _, datagram := range e.firstFlight() {
		udp.Write(datagram)
		_, answered := probe(t, udp)
		sent, got = sent+len(datagram), got+answered
	}
	e.AwaitMetric(1, "cuttle_tls_handshakes_total", "failed")
	_, last := probe(t, udp)
	if got += last; got < sent || got > 3*sent {
		t.Errorf("%d bytes were answered with %d", sent, got)
	}
}

func TestAFloodOfInitialsIsToldToRetryAndOthersAreServed(t *testing.T) {
	e := start(t, "head_timeout {seconds: 600}", h.ServeEcho)
	tcp := h.StartHTTPLoad(t, "POST", e.URL, h.ClientOptions{TLS: e.ca.ClientConfig("")})
	for range 400 {
		udp := h.DialUDP(t, e.Addr)
		for _, datagram := range e.firstFlight() {
			udp.Write(datagram)
		}
		probe(t, udp)
	}
	h.Equal(t, "unfinished handshakes", e.Metric("cuttle_quic_connections"), 2*64)
	retries := e.unmatched("retry")
	e.dial().Get(e.URL).Want(200)
	if retries < 400-2*64 || e.unmatched("retry") == retries {
		t.Errorf("there were %.0f retries, and then %.0f", retries, e.unmatched("retry"))
	}
	tcp.Stop()
}

func TestDamagedDatagramsLeaveNothingAndDisturbNobody(t *testing.T) {
	e := start(t, "head_timeout {seconds: 8}", h.ServeEcho)
	tcp := h.StartHTTPLoad(t, "POST", e.URL, h.ClientOptions{TLS: e.ca.ClientConfig("")})
	random, genuine, udp := rand.New(rand.NewPCG(1, 1)), e.firstFlight()[0], h.DialUDP(t, e.Addr)
	for i := range 20000 {
		datagram := append(append([]byte{}, genuine...), make([]byte, 2000)...)
		for range 1 + random.IntN(3) {
			datagram[random.IntN(48)] = byte(random.Uint32())
		}
		udp.Write(datagram[:[]int{len(genuine), random.IntN(64), random.IntN(len(datagram))}[i%3]])
		if i%50 == 0 {
			probe(t, udp)
		}
	}
	tcp.Stop()
	e.AwaitMetric(0, "cuttle_quic_connections")
	e.Apply(e.listener("site", "clients {http3: true}", "")...)
	e.dial().Get(e.URL).Want(200)
}

func TestAClientThatMissedTheCloseGetsAStatelessReset(t *testing.T) {
	e := start(t, "", h.ServeEcho, h.Settings(h.QuickStop+"max_connections: 1"))
	n := newNAT(t, e.Addr, 0, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), nil)
	h.Receive(t, "the settings", c.http.ReceivedSettings())
	e.AwaitMetric(1, "cuttle_tls_handshakes_total", "full")
	n.locked(func() { n.loss = 1 })
	// The idle connection makes room for one that comes to the same worker.
	h.Eventually(t, func() error {
		udp := h.DialUDP(t, e.Addr)
		udp.Write(e.firstFlight()[0])
		if probe(t, udp); e.Metric("cuttle_client_connections_shed_total") == 0 {
			return errors.New("it is still open")
		}
		return nil
	})
	n.locked(func() { n.loss = 0 })
	_, err := c.Try("GET", e.URL, "")
	if reset := new(quic.StatelessResetError); !errors.As(err, &reset) {
		t.Errorf("got %v", err)
	}
}

func TestUnfinishedHeadsStayWithinTheMemoryBudget(t *testing.T) {
	const budget = 64 << 20
	e := start(t, "", h.ServeEcho, h.Settings(fmt.Sprint(h.QuickStop, "max_memory: ", budget)))
	skipIfSanitized(t)
	other := h.NewClient(t, h.ClientOptions{Version: h.HTTP3, From: "127.0.0.2"})
	// No request has begun, and each connection has 15 MiB of them.
	head := frame(1, make([]byte, 120<<10))
	for e.Metric("cuttle_overload_actions_total", "memory", "shed")+e.Metric("cuttle_overload_actions_total", "memory", "refuse") == 0 {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		remote, _ := net.ResolveUDPAddr("udp", e.Addr)
		config := e.ca.ClientConfig("a.test")
		config.NextProtos = []string{"h3"}
		hog, err := socket(t, "127.0.0.1").Dial(ctx, remote, config, nil)
		cancel()
		for i := 0; err == nil && i < 128; i++ {
			var stream *quic.Stream
			if stream, err = hog.OpenStream(); err == nil {
				stream.SetDeadline(time.Now().Add(time.Second))
				_, err = stream.Write(head[:len(head)-1])
			}
		}
		if peak := e.Memory("RssAnon"); peak > budget*5/4 {
			t.Fatalf("the proxy holds %d bytes", peak)
		}
	}
	other.Get(e.URL).Want(200)
}
