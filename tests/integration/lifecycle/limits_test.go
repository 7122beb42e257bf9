package lifecycle

import (
	"fmt"
	"hash/crc32"
	"io"
	"math/rand"
	"net/http"
	"strconv"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// holding is a backend that answers /hold only once release is closed.
func holding(t *testing.T) (backend *h.Backend, held, release chan bool) {
	held, release = make(chan bool, 1000), make(chan bool)
	return h.Serve(t, "holding", func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hold" {
			held <- true
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
	}), held, release
}

var (
	hold   = h.Head("GET /hold HTTP/1.1")
	limits = map[string]h.Site{
		"connections": {ProxyOptions: h.ProxyOptions{Workers: 1}, Others: []h.Resource{h.Settings(h.QuickStop + "max_connections: 20")}},
		"descriptors": {ProxyOptions: h.ProxyOptions{Workers: 2, Descriptors: 256}},
	}
)

func TestAtTheLimitIdleConnectionsAreShedFirst(t *testing.T) {
	for name, site := range limits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend, held, release := holding(t)
			site.Listener = "clients {idle_timeout {seconds: 3600}}"
			gateway := site.Start(t, backend.Addr)
			busy := h.Dial(t, gateway.Addr).Send(hold)
			h.Receive(t, "the busy request", held)
			var idle []*h.Conn
			for range 400 {
				idle = append(idle, h.Dial(t, gateway.Addr))
				idle[len(idle)-1].Get("/").Want(200)
			}
			idle[0].ExpectClosed()
			idle[len(idle)-1].Get("/").Want(200)
			close(release)
			busy.Response().Want(200)
		})
	}
}

func TestFullProxyDoesNotSpinAndRecovers(t *testing.T) {
	for name, site := range limits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend, held, release := holding(t)
			gateway := site.Start(t, backend.Addr)
			var clients []*h.Conn
			for range 400 {
				if client, err := h.TryDial(t, gateway.Addr); err == nil {
					io.WriteString(client, hold)
					clients = append(clients, client)
				}
			}
			h.Receive(t, "a request", held)
			h.Eventually(t, func() error {
				before := gateway.CPU()
				time.Sleep(time.Second)
				if used := gateway.CPU() - before; used > 100*time.Millisecond {
					return fmt.Errorf("the full proxy used %v of a second", used)
				}
				return nil
			})
			if name == "connections" && len(held)+1 > 20 {
				t.Errorf("%d requests got through", len(held)+1)
			}
			h.Equal(t, "/livez", gateway.Probe("/livez"), 200)
			close(release)
			for _, client := range clients {
				client.Close()
			}
			h.Await(t, h.ServedBy("holding"), gateway.URL)
		})
	}
}

// pattern is an endless stream whose period fits no buffer.
type pattern struct{ offset int }

var period = func() []byte {
	bytes := make([]byte, 1000003)
	rand.New(rand.NewSource(1)).Read(bytes)
	return bytes
}()

func (p *pattern) Read(into []byte) (int, error) {
	n := copy(into, period[p.offset:])
	p.offset = (p.offset + n) % len(period)
	return n, nil
}

func (p *pattern) sendTo(w io.Writer, size int64) (string, error) {
	sum := crc32.NewIEEE()
	_, err := io.CopyBuffer(io.MultiWriter(sum, w), io.LimitReader(p, size), make([]byte, 1<<20))
	return fmt.Sprint(size, " bytes, CRC ", sum.Sum32()), err
}

// readSlowly stalls at first, and then again and again, so that the sender is always ahead.
func readSlowly(from io.Reader) string {
	sum, buffer, size := crc32.NewIEEE(), make([]byte, 1<<20), int64(0)
	for pause := time.Second; ; pause = 20 * time.Millisecond {
		time.Sleep(pause)
		n, err := io.CopyBuffer(sum, io.LimitReader(from, 64<<20), buffer)
		if size += n; err != nil {
			return err.Error()
		}
		if n < 64<<20 {
			return fmt.Sprint(size, " bytes, CRC ", sum.Sum32())
		}
	}
}

func TestHugeTransfersToASlowReaderTakeLittleMemory(t *testing.T) {
	for _, c := range []struct {
		name        string
		front, back h.Version
		protocol    string
		size        int64
	}{
		{"http1", h.HTTP1, h.HTTP1, "HTTP", 5 << 30},
		{"http2", h.HTTP2, h.HTTP2, "HTTP", 128 << 20},
		{"https2 to http1", h.HTTP2, h.HTTP1, "HTTPS", 128 << 20},
		{"https1 to http2", h.HTTP1, h.HTTP2, "HTTPS", 128 << 20},
		{"tcp", h.HTTP1, h.HTTP1, "TCP", 128 << 20},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.size < 1<<30 { // the largest would starve the tests beside it
				t.Parallel()
			}
			if h.Sanitized() {
				c.size = 32 << 20
			}
			sent := make(chan string, 1)
			backend := h.Serve(t, "huge", func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/up":
					io.WriteString(w, readSlowly(r.Body))
				case "/down":
					w.Header().Set("Content-Length", strconv.FormatInt(c.size, 10))
					summary, _ := new(pattern).sendTo(w, c.size)
					sent <- summary
				}
			})
			site, options := h.Site{Protocol: c.protocol, Cluster: c.back.Cluster()}, h.ClientOptions{Version: c.front}
			if ca := h.NewCA(t); c.protocol == "HTTPS" {
				site.Cert, options.TLS = ca.Issue("127.0.0.1"), ca.ClientConfig("")
			}
			gateway, client := site.Start(t, backend.Addr), h.NewClient(t, options)
			client.Timeout = 10 * h.Patience
			client.Get(gateway.URL).Want(200)
			before := gateway.Memory("VmRSS")

			download, err := client.Do(h.NewRequest(t.Context(), "GET", gateway.URL+"/down", nil))
			h.Must(t, err)
			received := readSlowly(download.Body)
			want := h.Receive(t, "the download's end", sent)
			h.Equal(t, "the download", received, want)

			request := h.NewRequest(t.Context(), "PUT", gateway.URL+"/up", io.LimitReader(new(pattern), c.size))
			request.ContentLength = c.size
			upload, err := client.Do(request)
			h.Must(t, err)
			h.ExpectText(t, upload.Body, want)

			growth := gateway.Memory("VmHWM") - before
			t.Logf("%d MiB each way grew memory by %d KiB", c.size>>20, growth>>10)
			if growth >= 10e6 && !h.Sanitized() {
				t.Errorf("memory grew by %d bytes", growth)
			}
		})
	}
}
