package extproc

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	h "cuttle.dev/tests/harness"
)

func failOpen(config string) string { return "failOpen: true, " + config }

// closedAndOpen returns the configs of every mode, without failOpen and with it.
func closedAndOpen(fields string) []string {
	closed := each(bodyModes, func(mode string) string { return both(mode) + fields })
	return append(closed, each(closed, failOpen)...)
}

// wantUnchanged requires that a request with a trailer passes a mirror as it is.
func wantUnchanged(t *testing.T, what, url string, headers ...string) {
	t.Helper()
	response, body, err := postWithTrailer(t, h.NewClient(t, h.ClientOptions{}), url, "hi", headers...)
	if err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	h.Equal(t, what, fmt.Sprint(response.StatusCode, " ", body, " ", response.Trailer.Get("X-Sum")), "200 hi 1")
}

// wantFailure requires a status, or where the response may have begun, that it is broken off.
func wantFailure(t *testing.T, what, url string, status int, kind string) {
	t.Helper()
	response, _, err := postWithTrailer(t, h.NewClient(t, h.ClientOptions{}), url, "hi", "X-Order: "+kind)
	if err == nil {
		h.Equal(t, what, response.StatusCode, status)
	} else if h.IsTimeout(err) || (kind != responseBody && kind != responseTrailers) {
		t.Errorf("%s: %v", what, err)
	}
}

// failingAt returns a processor that misbehaves at the kind of message that X-Order names.
func failingAt(t *testing.T, fail func(*stream) error) *processor {
	return newProcessor(t, func(s *stream) error {
		for {
			m, err := s.receive()
			if err != nil {
				return nil
			}
			if m.kind == m.order {
				return fail(s)
			}
			s.Send(m.pass())
		}
	})
}

func hang(s *stream) error {
	<-s.Context().Done()
	return nil
}

func TestAProcessorThatFailsAtEachStage(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		fail   func(*stream) error
		status int
	}{
		"error": {func(*stream) error { return status.Error(codes.Internal, "sorry") }, 500},
		"OK":    {func(*stream) error { return nil }, 200},
		"out of turn": {func(s *stream) error {
			wrong := message{kind: responseHeaders}
			if s.order == responseHeaders {
				wrong.kind = requestHeaders
			}
			s.Send(wrong.answer(nil))
			return hang(s)
		}, 500},
		"empty answer": {func(s *stream) error {
			s.Send(&pb.ProcessingResponse{})
			return hang(s)
		}, 500},
	} {
		t.Run(name, func(t *testing.T) {
			g := site{processor: failingAt(t, row.fail).url, backend: h.Serve(t, "app", mirror).Addr}.start(t, closedAndOpen("")...)
			for config, url := range g.url {
				for _, kind := range kinds {
					if what := config + " at " + kind; row.status == 200 || strings.HasPrefix(config, "failOpen") {
						wantUnchanged(t, what, url, "X-Order: "+kind)
					} else {
						wantFailure(t, what, url, row.status, kind)
					}
				}
			}
		})
	}
}

func TestAProcessorThatHangsAtEachStage(t *testing.T) {
	t.Parallel()
	// On a busy machine an earlier stage may time out, which gives the same results.
	g := site{processor: failingAt(t, hang).url, backend: h.Serve(t, "app", mirror).Addr}.start(t, closedAndOpen(", timeout: 50ms")...)
	for config, url := range g.url {
		for _, kind := range kinds {
			if what := config + " at " + kind; strings.HasPrefix(config, "failOpen") {
				wantUnchanged(t, what, url, "X-Order: "+kind)
			} else {
				wantFailure(t, what, url, 504, kind)
			}
		}
	}
}

func TestAProcessorThatCannotBeReached(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", mirror)
	for name, addr := range map[string]string{"refused": h.NewAddr(), "not gRPC": h.Serve(t, "web", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }).Addr} {
		g := site{processor: "http://" + addr, backend: backend.Addr}.start(t, closedAndOpen("")...)
		for config, url := range g.url {
			if strings.HasPrefix(config, "failOpen") {
				wantUnchanged(t, name+", "+config, url)
			} else {
				wantFailure(t, name+", "+config, url, 500, requestHeaders)
			}
		}
	}
	h.Equal(t, "requests", backend.Requests.Load(), int64(2*len(bodyModes)))
}

func TestABodyThatWasChangedInFullDuplexCannotGoOnAlone(t *testing.T) {
	t.Parallel()
	config := failOpen("request: {body: fullDuplex}")
	p := scripted(t)
	addr := site{processor: p.url, backend: h.Serve(t, "app", mirror).Addr}.start(t, config).addr[config]
	for _, end := range []error{nil, io.ErrUnexpectedEOF} {
		for returned, status := range map[string]int{"o": 200, "x": 500} {
			client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 6"), "one")
			s := p.accept(t)
			s.pass(requestHeaders)
			s.send(s.expect(requestBody).give(returned, false))
			s.end <- end
			if status == 200 {
				h.Equal(t, "body", client.Send("two").Response().Want(200).Body, "onetwo")
			} else {
				client.Response().Want(status)
			}
		}
	}
}

func TestTheGatewaysOwnErrorIsNotProcessed(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse { return m.set(":status: 200") })
	h.Get(t, site{processor: p.url, backend: h.NewAddr()}.start(t, "").url[""]).Want(502)
}

func TestAProcessorOverTLSIsTrustedOnlyByItsCA(t *testing.T) {
	t.Parallel()
	const trusted, other = "caCertificateRef: {kind: ConfigMap, name: ca}", "caCertificateRef: {kind: ConfigMap, name: other}"
	ca := h.NewCA(t)
	p := answering(t, func(m message) *pb.ProcessingResponse { return m.set("x-seen: yes") },
		grpc.Creds(credentials.NewTLS(ca.Issue(h.PodIP).ServerConfig())))
	g := site{
		processor: strings.Replace(p.url, "http", "https", 1), backend: h.NewBackend(t, "app").Addr,
		others: ca.ConfigMapYAML("ca") + h.NewCA(t).ConfigMapYAML("other"),
	}.start(t, trusted, other, "")
	h.Equal(t, "header", h.Get(t, g.url[trusted]).Echo().Header.Get("X-Seen"), "yes")
	for _, config := range []string{other, ""} {
		h.Contains(t, "error", h.Get(t, g.url[config]).Want(500).Body, "External processing failed")
	}
}

func TestAnUploadDoesNotPutOffTheResponsesDeadline(t *testing.T) {
	t.Parallel()
	config := failOpen("timeout: 500ms, request: {body: fullDuplex}")
	p := newProcessor(t, func(s *stream) error {
		for {
			m, err := s.receive()
			if err != nil {
				return nil
			}
			if m.kind != responseHeaders {
				s.Send(m.pass())
			}
		}
	})
	backend := h.Listen(t)
	client := h.Dial(t, site{processor: p.url, backend: backend.Addr}.start(t, config).addr[config])
	client.Send(h.Head("POST / HTTP/1.1", "Content-Length: 1000000"))
	go func() {
		for _, err := client.Conn.Write([]byte("a")); err == nil; _, err = client.Conn.Write([]byte("a")) {
			time.Sleep(10 * time.Millisecond)
		}
	}()
	conn := backend.Accept()
	conn.Head()
	conn.Send(h.Head("HTTP/1.1 200 OK", "Content-Length: 1"))
	h.Contains(t, "response", client.Head(), " 200 ")
}
