package pooling

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/peer"
)

// Only the backend knows whether it is dead or busy.
func TestRequestsOnASilentConnectionAreRepeatedOrKept(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := overHTTP2(t, backend.Addr)
	post := beginPost(t, gateway, "/", 0)
	silent := backend.Accept().AsHTTP2Server()
	postStream := silent.Await(http2.FrameHeaders).Stream
	get := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))

	other := backend.Accept().AsHTTP2Server()
	repeated := other.Await(http2.FrameHeaders)
	h.Equal(t, "what is repeated", repeated.Fields[":method"], "GET")
	other.Headers(repeated.Stream, true, ":status: 200")
	get.Response().Want(200)
	silent.Headers(postStream, true, ":status: 204")
	post.Response().Want(204)
}

func TestSilenceIsNoticedThoughEachCallerGivesUpFirst(t *testing.T) {
	t.Parallel()
	relay := h.NewRelay(t, h.NewBackend(t, "echo").Addr)
	gateway := overHTTP2(t, relay.Addr)
	h.Get(t, gateway.URL).Want(200)
	relay.Silence()
	client := h.NewClient(t, h.ClientOptions{})
	client.Timeout = 500 * time.Millisecond
	h.Eventually(t, func() error { return h.HasStatus(200)(client.Try("POST", gateway.URL, "body")) })
}

func TestBackendThatPausesKeepsItsRequests(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := overHTTP2(t, backend.Addr)
	client := beginPost(t, gateway, "/", 0)
	server := backend.Accept().AsHTTP2Server()
	stream := server.Await(http2.FrameHeaders).Stream
	for pinged := false; !pinged; {
		frame, err := server.ReadFrame()
		h.Must(t, err)
		pinged = frame.Header().Type == http2.FramePing
	}
	time.Sleep(2 * time.Second) // the ping is overdue
	beginPost(t, gateway, "/", 0)
	backend.Accept()
	server.Headers(stream, true, ":status: 204")
	client.Response().Want(204)
}

// With its default policy grpc-go ends a connection at the fourth ping that follows its last DATA.
func TestQuietStreamsEarnNoTooManyPings(t *testing.T) {
	t.Parallel()
	backend := h.NewGRPCBackend(t, "grpc")
	client := h.DialGRPC(t, overHTTP2(t, backend.Addr).Addr, nil)
	stream, err := client.FullDuplexCall(t.Context())
	h.Must(t, err)
	h.PingPong(t, stream, "before")

	// Each of these goes unanswered for long enough to call for a ping.
	var calls []context.Context
	peers := map[string]bool{}
	for range 5 {
		go client.EmptyCall(t.Context(), &pb.Empty{})
		call := h.Receive(t, "the call", backend.Waiting)
		from, _ := peer.FromContext(call)
		calls, peers[from.Addr.String()] = append(calls, call), true
		time.Sleep(3500 * time.Millisecond)
	}
	for _, call := range calls {
		h.Must(t, call.Err())
	}
	h.PingPong(t, stream, "after")
	if len(peers) == 1 {
		t.Error("a connection that could not be pinged any more was given new calls")
	}
}

// keepsAlive finds the socket with these ports, and requires that its keep-alive timer runs.
func keepsAlive(t *testing.T, local, remote string) {
	t.Helper()
	h.Eventually(t, func() error {
		v4, err4 := os.ReadFile("/proc/net/tcp")
		v6, err6 := os.ReadFile("/proc/net/tcp6")
		h.Must(t, errors.Join(err4, err6))
		port := func(addr string) string { return fmt.Sprintf(":%04X", h.PortOf(addr)) }
		for line := range strings.Lines(string(v4) + string(v6)) {
			fields := strings.Fields(line)
			if strings.HasSuffix(fields[1], port(local)) && strings.HasSuffix(fields[2], port(remote)) &&
				strings.HasPrefix(fields[5], "02:") {
				return nil
			}
		}
		return fmt.Errorf("the socket from %s to %s has no keep-alive timer", local, remote)
	})
}

func TestBothSidesHaveTCPKeepAlive(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{}.Start(t, backend.Addr)
	client := beginPost(t, gateway, "/", 0)
	keepsAlive(t, backend.Accept().RemoteAddr().String(), backend.Addr)
	keepsAlive(t, gateway.Addr, client.LocalAddr().String())
}
