package pooling

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

// What HTTP/2 lets a sender send before it has heard from the receiver.
const firstWindow = 65535

// receive reads this many bytes of DATA, and returns their stream.
func receive(server *h.Frames, size int) (stream uint32) {
	for size > 0 {
		frame := server.Await(http2.FrameData)
		size, stream = size-len(frame.Data), frame.Stream
	}
	return stream
}

// acceptWide accepts a connection, and gives it windows that no test fills.
func acceptWide(t *testing.T, backend *h.ScriptedBackend) *h.Frames {
	server := backend.Accept().AsHTTP2Server()
	h.Must(t, server.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 1 << 30}))
	h.Must(t, server.WriteWindowUpdate(0, 1<<30))
	return server
}

func upload(client *h.Conn, size int) { go client.Write(make([]byte, size)) }

func TestUploadThatIsNotReadHoldsUpNoOtherPost(t *testing.T) {
	t.Parallel()
	const reserve = 8 << 10
	backend := h.Listen(t)
	gateway := overHTTP2(t, backend.Addr)
	hog := beginPost(t, gateway, "/hog", 1<<20)
	first := backend.Accept().AsHTTP2Server()
	hogStream := first.Await(http2.FrameHeaders).Stream
	caught := beginPost(t, gateway, "/caught", 2*reserve)
	caughtStream := first.Await(http2.FrameHeaders).Stream
	upload(hog, 1<<20)
	receive(first, firstWindow-reserve)

	later := beginPost(t, gateway, "/later", 4).Send("body")
	second := backend.Accept().AsHTTP2Server()
	second.Headers(receive(second, 4), true, ":status: 201")
	later.Response().Want(201)

	// The backend has this one's head, so it must stay. It gets the window that it gives back.
	upload(caught, 2*reserve)
	for range 2 {
		h.Equal(t, "the stream that sends", receive(first, reserve), caughtStream)
		h.Must(t, first.WriteWindowUpdate(0, reserve))
	}
	h.Equal(t, "the stream that has the reserve when nobody else needs it", receive(first, reserve), hogStream)
	first.Headers(caughtStream, true, ":status: 202")
	caught.Response().Want(202)
	first.Headers(hogStream, true, ":status: 413")
	hog.Response().Want(413)
}

func TestUploadThatIsNotReadHoldsUpNoLongStream(t *testing.T) {
	t.Parallel()
	const reserve, sent = 8 << 10, 3 * firstWindow
	backend := h.Listen(t)
	gateway := overHTTP2(t, backend.Addr)
	old := beginPost(t, gateway, "/old", sent+4)
	server := backend.Accept().AsHTTP2Server()
	oldStream := server.Await(http2.FrameHeaders).Stream
	upload(old, sent)
	for range 3 {
		receive(server, firstWindow)
		h.Must(t, server.WriteWindowUpdate(0, firstWindow))
		h.Must(t, server.WriteWindowUpdate(oldStream, firstWindow))
	}
	h.Must(t, server.WritePing(false, [8]byte{}))
	for answered := false; !answered; {
		frame, err := server.ReadFrame()
		h.Must(t, err)
		answered = frame.Header().Type == http2.FramePing
	}
	upload(beginPost(t, gateway, "/hog", 1<<20), 1<<20)
	receive(server, firstWindow-reserve)
	old.Send("last")
	h.Equal(t, "the stream that has the reserve", server.Await(http2.FrameData).Stream, oldStream)
}

func TestPostsAreServedBesideAnUploadThatNetHTTPDoesNotRead(t *testing.T) {
	t.Parallel()
	begun := make(chan bool, 1)
	backend := h.Serve(t, "go", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hog" {
			begun <- true
			<-r.Context().Done()
		}
		io.Copy(io.Discard, r.Body)
	})
	gateway := overHTTP2(t, backend.Addr)
	client := h.NewClient(t, h.ClientOptions{})
	body := strings.Repeat("x", 10_000)
	load := h.StartLoad(t, 4, func() error { return h.HasStatus(200)(client.Try("POST", gateway.URL, body)) })
	upload(beginPost(t, gateway, "/hog", 8<<20), 8<<20)
	h.Receive(t, "the upload", begun)
	load.Await(400)
	load.Stop()
	if n := backend.Connections.Load(); n > 6 {
		t.Errorf("they took %d connections", n)
	}
}

func TestUploadThatCrossesAGoawayIsSentAgain(t *testing.T) {
	t.Parallel()
	const size = 1000 << 10
	backend := h.Listen(t)
	client := beginPost(t, overHTTP2(t, backend.Addr), "/", size)
	upload(client, size)
	for range 4 {
		server := acceptWide(t, backend)
		receive(server, size)
		h.Must(t, server.WriteGoAway(0, http2.ErrCodeNo, nil))
	}
	server := acceptWide(t, backend)
	server.Headers(receive(server, size), true, ":status: 204")
	client.Response().Want(204)
}

func TestBodyHeldForARefusalIsBounded(t *testing.T) {
	t.Parallel()
	t.Run("one request", func(t *testing.T) {
		backend := h.Listen(t)
		gateway := overHTTP2(t, backend.Addr)
		const size = 1<<20 + 1
		client := beginPost(t, gateway, "/", size)
		upload(client, size)
		server := acceptWide(t, backend)
		receive(server, size)
		h.Must(t, server.WriteGoAway(0, http2.ErrCodeNo, nil))
		client.Response().Want(502)
	})
	t.Run("a worker", func(t *testing.T) {
		backend := h.Listen(t)
		gateway := overHTTP2(t, backend.Addr)
		const size, held = 1 << 20, 17 // 16 MiB beyond the first 64 KiB of each
		var server *h.Frames
		var last *h.Conn
		for i := range held + 1 {
			last = beginPost(t, gateway, "/", size)
			upload(last, size)
			if i == 0 {
				server = acceptWide(t, backend)
			}
			receive(server, size)
		}
		h.Must(t, server.WriteGoAway(2*held-1, http2.ErrCodeNo, nil))
		last.Response().Want(502)
	})
}

func TestNoUploadFailsWhileNginxRetiresConnections(t *testing.T) {
	t.Parallel()
	const clients, each, size = 16, 15, 100_000
	// With 2, one upload can be refused again and again.
	for _, requests := range []int{20, 2} {
		t.Run(fmt.Sprint(requests, " requests a connection"), func(t *testing.T) {
			t.Parallel()
			var received atomic.Int64
			app := h.Serve(t, "app", func(_ http.ResponseWriter, r *http.Request) {
				n, _ := io.Copy(io.Discard, r.Body)
				received.Add(n)
			})
			addr := h.StartNginx(t, app.Addr, fmt.Sprintf("http2 on; keepalive_requests %d;", requests))

			gateway := overHTTP2(t, addr)
			var failed atomic.Int64
			var senders sync.WaitGroup
			for range clients {
				client := h.NewClient(t, h.ClientOptions{})
				senders.Go(func() {
					for range each {
						if h.HasStatus(200)(client.Try("POST", gateway.URL, strings.Repeat("x", size))) != nil {
							failed.Add(1)
						}
					}
				})
			}
			senders.Wait()
			h.Equal(t, "failed uploads", failed.Load(), 0)
			h.Equal(t, "bytes behind nginx", received.Load(), clients*each*size)
		})
	}
}
