package extproc

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"

	h "cuttle.dev/tests/harness"
)

// The kernel's socket buffers hold some MiB on each hop. A sender that gets this far is not held back.
const bound = 48 << 20

// A fixed window, so that what the processor's own library holds does not grow.
var smallWindow = []grpc.ServerOption{grpc.StaticStreamWindowSize(256 << 10), grpc.StaticConnWindowSize(1 << 20)}

// flood is a sender that counts its bytes. It ends at twice the bound, or when it is stopped.
type flood struct {
	sent    atomic.Int64
	stopped atomic.Bool
}

func (f *flood) Read(data []byte) (int, error) {
	if f.stopped.Load() || f.sent.Load() > 2*bound {
		return 0, io.EOF
	}
	clear(data)
	f.sent.Add(int64(len(data)))
	return len(data), nil
}

// awaitStall waits until the flood has stopped moving, and then lets it end.
func (f *flood) awaitStall(t *testing.T) {
	t.Helper()
	last := int64(-1)
	h.Eventually(t, func() error {
		time.Sleep(200 * time.Millisecond)
		if sent := f.sent.Load(); sent != last || sent == 0 {
			last = sent
			return fmt.Errorf("%d bytes were sent, and more are coming", sent)
		}
		return nil
	})
	if last > bound {
		t.Errorf("the sender was not held back before %d MiB", last>>20)
	}
	f.stopped.Store(true)
}

func count(w http.ResponseWriter, r *http.Request) {
	n, _ := io.Copy(io.Discard, r.Body)
	fmt.Fprint(w, n)
}

// upload sends the flood, and gives the status and the body of the response.
func upload(t *testing.T, version h.Version, url string, f *flood) <-chan string {
	result := make(chan string, 1)
	client, request := h.NewClient(t, h.ClientOptions{Version: version}), h.NewRequest(h.Context(t), "POST", url, f)
	go func() {
		response, err := client.Do(request)
		if err != nil {
			result <- err.Error()
			return
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		result <- fmt.Sprint(response.StatusCode, " ", string(body))
	}()
	return result
}

// gated returns a processor that answers for the headers, and takes no body until the gate is closed.
func gated(t *testing.T, gate <-chan struct{}) *processor {
	return newProcessor(t, func(s *stream) error {
		for {
			m, err := s.receive()
			if err != nil {
				return nil
			}
			if m.piece() != nil {
				select {
				case <-gate:
				case <-s.Context().Done():
				}
			}
			s.Send(m.pass())
		}
	}, smallWindow...)
}

func TestAStalledProcessorOrBackendHoldsAnUploadBack(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"streamed", "fullDuplex"} {
		for _, version := range versions {
			for _, stalled := range []string{"processor", "backend"} {
				t.Run(mode+"/"+version.Name()+"/"+stalled, func(t *testing.T) {
					t.Parallel()
					gate := make(chan struct{})
					p, handler := gated(t, gate), count
					if stalled == "backend" {
						p = answering(t, passAll, smallWindow...)
						handler = func(w http.ResponseWriter, r *http.Request) {
							<-gate
							count(w, r)
						}
					}
					var f flood
					result := upload(t, version, serve(t, p, h.Serve(t, "app", handler), both(mode)), &f)
					f.awaitStall(t)
					close(gate)
					got := h.Receive(t, "the response", result)
					h.Equal(t, "response", got, fmt.Sprint("200 ", f.sent.Load()))
				})
			}
		}
	}
}

func TestAStalledProcessorOrClientHoldsADownloadBack(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"streamed", "fullDuplex"} {
		for _, stalled := range []string{"processor", string(h.HTTP1), string(h.HTTP2)} {
			t.Run(mode+"/"+stalled, func(t *testing.T) {
				t.Parallel()
				gate := make(chan struct{})
				p, version := gated(t, gate), h.HTTP1
				if stalled != "processor" {
					p, version = answering(t, passAll, smallWindow...), h.Version(stalled)
				}
				var f flood
				backend := h.Serve(t, "app", func(w http.ResponseWriter, _ *http.Request) { io.Copy(w, &f) })
				response := h.NewClient(t, h.ClientOptions{Version: version}).Open("GET", serve(t, p, backend, both(mode)), nil)
				f.awaitStall(t)
				close(gate)
				n, err := io.Copy(io.Discard, response.Body)
				h.Must(t, err)
				h.Equal(t, "bytes", n, f.sent.Load())
			})
		}
	}
}

func TestAStalledClientHoldsBackAProcessorThatMakesUpABody(t *testing.T) {
	t.Parallel()
	var f flood
	p := newProcessor(t, func(s *stream) error {
		head, _ := s.receive()
		s.Send(head.pass())
		m, _ := s.receive()
		piece := make([]byte, 32<<10)
		for _, err := f.Read(piece); err == nil; _, err = f.Read(piece) {
			s.Send(m.give(string(piece), false))
		}
		s.Send(m.give("", true))
		return hang(s)
	})
	url := serve(t, p, h.NewBackend(t, "app"), "request: {headers: false}, response: {body: fullDuplex}")
	response := h.NewClient(t, h.ClientOptions{}).Open("GET", url, nil)
	f.awaitStall(t)
	n, err := io.Copy(io.Discard, response.Body)
	h.Must(t, err)
	h.Equal(t, "bytes", n, f.sent.Load())
}

func TestAProcessorThatTakesNothingTimesOut(t *testing.T) {
	t.Parallel()
	addr := strings.TrimPrefix(serve(t, gated(t, nil), h.Serve(t, "app", count), both("fullDuplex")+", timeout: 100ms"), "http://")
	// The body never ends, so only the wait for the processor to read can time out.
	client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 1000000000"))
	go io.Copy(client.Conn, &flood{})
	h.Contains(t, "response", client.Head(), " 504 ")
}

// One stream carries both messages, so holding it back for either could stall the other for ever.
func TestAnEchoThatIsStalledInBothDirectionsGoesOn(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		h.Flush(w)
		io.Copy(w, r.Body)
	})
	g := site{processor: answering(t, passAll, smallWindow...).url, backend: backend.Addr, h2c: true}.start(t, both("streamed"), both("fullDuplex"))
	for _, url := range g.url {
		var f flood
		response := h.NewClient(t, h.ClientOptions{Version: h.HTTP2}).Open("POST", url, &f)
		f.awaitStall(t)
		n, err := io.Copy(io.Discard, response.Body)
		h.Must(t, err)
		h.Equal(t, "bytes", n, f.sent.Load())
	}
}
