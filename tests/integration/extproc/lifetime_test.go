package extproc

import (
	"fmt"
	"testing"
	"time"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	h "cuttle.dev/tests/harness"
)

func TestTheStreamEndsWhenTheClientLeaves(t *testing.T) {
	t.Parallel()
	p := scripted(t)
	g := site{processor: p.url, backend: h.Serve(t, "app", mirror).Addr}.start(t, each(bodyModes, both)...)
	for _, addr := range g.addr {
		stages := []string{requestHeaders, requestBody, responseHeaders, responseBody}
		for i, kind := range stages {
			client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 1"), "a")
			s := p.accept(t)
			s.pass(stages[:i]...)
			m := s.expect(kind)
			client.Reset()
			// It may cross the cancellation.
			if i%2 == 0 {
				s.Send(m.pass())
			}
			h.Receive(t, "the end of the stream", s.Context().Done())
		}
	}
}

func TestARequestKeepsItsProcessorThroughAChangeOfConfig(t *testing.T) {
	t.Parallel()
	config := both("fullDuplex")
	old, backend := scripted(t), h.Serve(t, "app", mirror)
	g := site{processor: old.url, backend: backend.Addr}.start(t, config)
	client := h.Dial(t, g.addr[config]).Send(h.Head("POST / HTTP/1.1", "Content-Length: 2"), "a")
	s := old.accept(t)
	s.pass(requestHeaders, requestBody)

	// The new version has one more port, which tells when it is in force.
	next := answering(t, func(message) *pb.ProcessingResponse { return immediately(418, "") })
	port := h.NewPort()
	h.WriteFile(t, g.dir, "all.yaml", site{processor: next.url, backend: backend.Addr}.yaml(append(g.ports, port), "", ""))
	h.Await(t, h.HasStatus(418), "http://"+h.Local(port))

	client.Send("b")
	s.pass(requestBody, responseHeaders)
	last, body := s.expectBody(responseBody)
	s.send(last.give(body+"!", true))
	h.Equal(t, "body", client.Response().Want(200).Body, "ab!")
	h.Await(t, h.HasStatus(418), g.url[config])
}

func TestNoRequestFailsWhileTheProcessorRetiresItsConnections(t *testing.T) {
	t.Parallel()
	p := answering(t, lengthen, grpc.MaxConcurrentStreams(2),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: 200 * time.Millisecond}))
	url := serve(t, p, h.Serve(t, "app", mirror), both("fullDuplex"))
	client := h.NewClient(t, h.ClientOptions{Version: h.HTTP2})
	load := h.StartLoad(t, 8, func() error {
		response, err := client.Try("POST", url, "a")
		if err == nil && response.Body != "cccc" {
			return fmt.Errorf("got %v", response)
		}
		return err
	})
	if h.Sanitized() {
		load.Await(400)
	} else {
		load.Await(2000)
	}
	load.Stop()
}
