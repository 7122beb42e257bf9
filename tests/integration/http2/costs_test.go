package http2

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func TestSmallBlockThatExpandsWithoutEndClosesTheConnection(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	block := bytes.NewBuffer(h.Encode(get...))
	encoder := hpack.NewEncoder(block)
	// After the first, each is one byte that refers to the dynamic table.
	for range 5000 {
		h.Must(t, encoder.WriteField(hpack.HeaderField{Name: "x", Value: strings.Repeat("a", 4000)}))
	}
	client := dial(t, gateway)
	h.Must(t, client.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, EndStream: true, EndHeaders: true, BlockFragment: block.Bytes()}))
	h.Equal(t, "outcome", client.Outcome(1), "closed")
	h.Get(t, gateway.URL).Want(200)
}

func TestStreamThatTheLastGoAwayDisownsNeverReachesABackend(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP1)
	gateway.Apply(h.Settings("pre_stop_delay {} shutdown_timeout {seconds: 3600}"))
	conn := h.Dial(t, gateway.Addr)
	client := conn.AsHTTP2Client().Headers(1, true, get...)
	server := backend.Accept()
	server.Head()
	gateway.Signal(syscall.SIGTERM)
	for {
		frame, err := client.ReadFrame()
		h.Must(t, err)
		if frame.Header().Type == http2.FramePing {
			break
		}
	}

	// In one write, so that the request comes after the GOAWAY is decided and before it is sent.
	var both bytes.Buffer
	framer := http2.NewFramer(&both, nil)
	h.Must(t, framer.WritePing(true, [8]byte{}))
	h.Must(t, framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 3, EndStream: true, EndHeaders: true,
		BlockFragment: h.Encode(h.RequestFields("POST", "/pay")...)}))
	conn.Send(both.String())
	for client.Await(http2.FrameGoAway).Stream != 1 {
	}
	h.Equal(t, "backend connections", gateway.Metric("cuttle_backend_connections_opened_total"), 1)
	server.Send(h.OK("finished"))
	h.Equal(t, "the stream before it", client.Outcome(1), "200")
	conn.Close()
}

// corked sends what it was given only when it is about to read.
type corked struct {
	net.Conn
	held bytes.Buffer
}

func (c *corked) Write(data []byte) (int, error) { return c.held.Write(data) }

func (c *corked) Read(data []byte) (int, error) {
	if _, err := c.held.WriteTo(c.Conn); err != nil {
		return 0, err
	}
	return c.Conn.Read(data)
}

func TestRequestPastALimitThatComesBeforeItLeavesTakesAnotherConnection(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), h.Listen(t)
	gateway := h.Site{ProxyOptions: oneWorker, Others: []h.Resource{h.Secret("ca", ca.PEM, "")},
		Cluster: h.HTTP2.Cluster() + `tls {server_name: "backend.test" cas: "ca"}`}.Start(t, backend.Addr)
	client := dial(t, gateway)
	client.Headers(1, true, get...)
	client.Headers(3, true, get...)
	h.Eventually(t, func() error {
		if n := gateway.Metric("octopus_active_connections"); n != 2 {
			return fmt.Errorf("%v requests are in flight", n)
		}
		return nil
	})

	// In TLS 1.2 the server ends the handshake, so its settings can arrive with that.
	config := ca.Issue("backend.test").ServerConfig()
	config.NextProtos, config.MaxVersion = []string{"h2"}, tls.VersionTLS12
	first := tls.Server(&corked{Conn: backend.Accept()}, config)
	h.Must(t, http2.NewFramer(first, nil).WriteSettings(http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: 1}))
	_, err := first.Read(make([]byte, 1))
	h.Must(t, err)

	second := h.NewConn(t, tls.Server(backend.Accept(), config)).AsHTTP2Server()
	second.Headers(second.Await(http2.FrameHeaders).Stream, true, ":status: 204")
	answer := client.Await(http2.FrameHeaders)
	h.Equal(t, "the answer", fmt.Sprint(answer.Stream, " ", answer.Fields[":status"]), "3 204")
}

func TestBurstFitsABackendWithALowStreamLimit(t *testing.T) {
	t.Parallel()
	const requests = 100
	var arrived sync.WaitGroup
	arrived.Add(requests)
	all := make(chan struct{})
	go func() { arrived.Wait(); close(all) }()

	listener, err := net.Listen("tcp", h.NewAddr())
	h.Must(t, err)
	server := &http.Server{Protocols: &http.Protocols{}, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: 10},
		Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			arrived.Done()
			select {
			case <-all:
			case <-r.Context().Done():
			}
		})}
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.Serve(listener)
	t.Cleanup(func() { server.Close() })

	gateway := h.Site{ProxyOptions: oneWorker, Cluster: h.HTTP2.Cluster()}.Start(t, listener.Addr().String())
	client := dial(t, gateway)
	for i := range uint32(requests) {
		client.Headers(2*i+1, true, get...)
	}
	for i := range requests {
		h.Equal(t, fmt.Sprint("answer ", i), client.Await(http2.FrameHeaders).Fields[":status"], "200")
	}
}
