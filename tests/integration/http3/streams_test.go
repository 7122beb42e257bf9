package http3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"github.com/quic-go/qpack"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"
)

func frame(kind uint64, payload []byte) []byte {
	return append(quicvarint.Append(quicvarint.Append(nil, kind), uint64(len(payload))), payload...)
}

func data(text string) []byte { return frame(0, []byte(text)) }

// headers takes each field as "name: value".
func headers(fields ...string) []byte {
	var block bytes.Buffer
	encoder := qpack.NewEncoder(&block)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, ": ")
		encoder.WriteField(qpack.HeaderField{Name: name, Value: value})
	}
	return frame(1, block.Bytes())
}

func request(method string, others ...string) []byte {
	return headers(append([]string{":method: " + method, ":scheme: https", ":authority: a.test", ":path: /"}, others...)...)
}

// outcome sends a whole stream, and returns the status or the reset's code.
func (c *conn) outcome(t *testing.T, frames ...[]byte) string {
	stream := c.open(t, frames...)
	stream.Close()
	return outcomeOf(t, stream)
}

func (c *conn) open(t *testing.T, frames ...[]byte) *quic.Stream {
	stream, err := c.quic.OpenStreamSync(h.Context(t))
	h.Must(t, err)
	stream.SetDeadline(time.Now().Add(h.Patience))
	stream.Write(bytes.Join(frames, nil))
	return stream
}

func outcomeOf(t *testing.T, stream *quic.Stream) string {
	response, err := io.ReadAll(stream)
	if closed := new(quic.ApplicationError); errors.As(err, &closed) {
		return fmt.Sprintf("closed with %#x", uint64(closed.ErrorCode))
	}
	if reset := new(quic.StreamError); errors.As(err, &reset) {
		return fmt.Sprintf("%#x", reset.ErrorCode)
	}
	h.Must(t, err)
	size, n, err := quicvarint.Parse(response[1:])
	h.Must(t, err)
	status, err := qpack.NewDecoder().Decode(response[1+n:][:size])()
	h.Must(t, err)
	return status.Value
}

func TestMalformedRequestsReachNoBackendAndSpareTheConnection(t *testing.T) {
	var whole atomic.Int32
	e := start(t, "", func(_ http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err == nil {
			whole.Add(1)
		}
	})
	c := e.dial()
	path := func(path string) []byte {
		return headers(":method: GET", ":scheme: https", ":authority: a.test", ":path: "+path)
	}
	for name, frames := range map[string][][]byte{
		"upper case":          {request("GET", "X-A: 1")},
		"a line break":        {request("GET", "x-a: 1\r\nx-b: 2")},
		"a NUL":               {request("GET", "x-a: \x00")},
		"a space in a name":   {request("GET", "x a: 1")},
		"a leading space":     {request("GET", "x-a:  1")},
		"an empty name":       {request("GET", ": 1")},
		"transfer-encoding":   {request("POST", "transfer-encoding: chunked")},
		"connection":          {request("GET", "connection: close")},
		"te":                  {request("GET", "te: gzip")},
		"two lengths":         {request("POST", "content-length: 1", "content-length: 1"), data("a")},
		"a signed length":     {request("POST", "content-length: +1"), data("a")},
		"another host":        {request("GET", "host: b.test")},
		"two paths":           {request("GET", ":path: /b")},
		"a late pseudo":       {headers(":method: GET", ":scheme: https", ":authority: a.test", "x-a: 1", ":path: /")},
		"a status":            {request("GET", ":status: 200")},
		"a protocol":          {request("GET", ":protocol: websocket")},
		"no method":           {headers(":scheme: https", ":authority: a.test", ":path: /")},
		"no authority":        {headers(":method: GET", ":scheme: https", ":path: /")},
		"no path":             {headers(":method: GET", ":scheme: https", ":authority: a.test")},
		"a space in the verb": {request("GET /x")},
		"a space in a path":   {path("/a HTTP/1.1")},
		"a whole URL":         {path("http://b.test/")},
		"a short body":        {request("POST", "content-length: 2"), data("a")},
		"a long body":         {request("POST", "content-length: 2"), data("abc")},
		"no body":             {request("POST", "content-length: 2")},
		"a pseudo trailer":    {request("POST"), data("a"), headers(":path: /b")},
		"a bad trailer":       {request("POST"), data("a"), headers("x-a: 1\r\n")},
	} {
		if got := c.outcome(t, frames...); got != "400" && got != "0x10e" {
			t.Errorf("%s: got %s", name, got)
		}
	}
	h.Equal(t, "an empty stream", c.outcome(t), "0x10d")
	h.Equal(t, "a long head", c.outcome(t, request("GET", "x-a: "+strings.Repeat("a", 65<<10))), "431")
	h.Equal(t, "a far longer one", c.outcome(t, frame(1, make([]byte, 1<<20))), "431")
	h.Equal(t, "CONNECT", c.outcome(t, headers(":method: CONNECT", ":authority: a.test:22")), "405")
	h.Equal(t, "requests that the backend got whole", whole.Load(), 0)
	h.Equal(t, "a good one", c.outcome(t, request("POST"), frame(0x21, []byte("grease")), data(""), data("a"), headers("x-a: 1")), "200")
}

func TestBadFramesCloseTheConnection(t *testing.T) {
	e := start(t, "", func(_ http.ResponseWriter, r *http.Request) { io.ReadAll(r.Body) })
	for name, c := range map[string]struct {
		frames [][]byte
		code   string
	}{
		"a body that ends inside a frame": {[][]byte{request("POST"), data("abc")[:3]}, "0x106"},
		"a body before the head":          {[][]byte{data("a")}, "0x105"},
		"a body after the trailers":       {[][]byte{request("POST"), headers("x-a: 1"), data("a")}, "0x105"},
		"settings":                        {[][]byte{request("POST"), frame(4, nil)}, "0x105"},
		"a frame of HTTP/2":               {[][]byte{frame(8, nil)}, "0x105"},
		"QPACK's dynamic table":           {[][]byte{frame(1, []byte{1, 0, 0x80})}, "0x200"},
	} {
		h.Equal(t, name, e.dial().outcome(t, c.frames...), "closed with "+c.code)
	}

	control, settings := "\x00", string(frame(4, nil))
	for name, c := range map[string]struct {
		streams []string
		end     bool
		code    quic.ApplicationErrorCode
	}{
		"no settings":          {[]string{control + string(frame(7, []byte{0}))}, false, 0x10a},
		"settings twice":       {[]string{control + settings + settings}, false, 0x105},
		"a setting of HTTP/2":  {[]string{control + string(frame(4, []byte{2, 0}))}, false, 0x109},
		"half a setting":       {[]string{control + string(frame(4, []byte{6}))}, false, 0x106},
		"a body":               {[]string{control + settings + string(data("a"))}, false, 0x105},
		"a push to cancel":     {[]string{control + settings + string(frame(3, []byte{0}))}, false, 0x108},
		"two control streams":  {[]string{control + settings, control}, false, 0x103},
		"a push stream":        {[]string{"\x01"}, false, 0x103},
		"a control stream end": {[]string{control + settings}, true, 0x104},
	} {
		bare := e.dialQUIC()
		for _, content := range c.streams {
			stream, err := bare.OpenUniStreamSync(h.Context(t))
			h.Must(t, err)
			if io.WriteString(stream, content); c.end {
				stream.Close()
			}
		}
		h.Receive(t, name, bare.Context().Done())
		if closed := new(quic.ApplicationError); !errors.As(context.Cause(bare.Context()), &closed) || closed.ErrorCode != c.code {
			t.Errorf("%s: %v", name, context.Cause(bare.Context()))
		}
	}
}

func TestAnUploadThatIsResetAfterItsEndIsNotComplete(t *testing.T) {
	arrived, result := make(chan bool), make(chan error)
	e := start(t, "", func(_ http.ResponseWriter, r *http.Request) {
		arrived <- true
		_, err := io.ReadAll(r.Body)
		result <- err
	})
	n := newNAT(t, e.Addr, 0, math.MaxInt)
	c := e.dialWith(n.Addr, e.ca.ClientConfig("a.test"), &quic.Config{DisablePathMTUDiscovery: true})
	stream := c.open(t, request("POST"), data("first"))
	h.Receive(t, "the request", arrived)
	// The end arrives beyond a gap, which no retransmission fills.
	n.locked(func() { n.mtu = 500 })
	stream.Write(data(strings.Repeat("a", 900)))
	n.awaitLosses(1)
	before := c.quic.ConnectionStats().PacketsSent
	stream.Close()
	h.Eventually(t, func() error {
		if c.quic.ConnectionStats().PacketsSent == before {
			return errors.New("the end was not sent")
		}
		return nil
	})
	stream.CancelWrite(0x10c)
	if h.Receive(t, "the backend's verdict", result) == nil {
		t.Error("the backend took it for whole")
	}
}

func TestAGETWhoseEndComesLaterHasNoBody(t *testing.T) {
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			http.NewResponseController(w).EnableFullDuplex()
			w.WriteHeader(411)
		}
	})
	c := e.dial()
	// The proxy waits only so long, and this machine may be slow.
	h.Eventually(t, func() error {
		stream := c.open(t, request("GET"))
		h.Equal(t, "the next request", c.outcome(t, request("POST", "content-length: 0")), "200")
		stream.Close()
		if got := outcomeOf(t, stream); got != "200" {
			return errors.New(got)
		}
		return nil
	})
	h.Equal(t, "one that never ends", outcomeOf(t, c.open(t, request("GET"), data("a"))), "411")
}

func TestAnUnfinishedHeadTimesOut(t *testing.T) {
	e := start(t, "head_timeout {seconds: 3}", h.ServeEcho)
	h.Equal(t, "the status", outcomeOf(t, e.dial().open(t, request("GET")[:5])), "408")
}

func TestRapidResetsCloseTheConnection(t *testing.T) {
	e := start(t, "", func(_ http.ResponseWriter, r *http.Request) { io.ReadAll(r.Body) })
	c := e.dial()
	for range 100 {
		var streams []*quic.Stream
		for range 100 {
			stream, err := c.quic.OpenStreamSync(h.Context(t))
			if closed := new(quic.ApplicationError); errors.As(err, &closed) && closed.ErrorCode == 0x107 {
				return
			}
			h.Must(t, err)
			stream.Write(append(request("POST", "content-length: 1"), data("ab")...))
			streams = append(streams, stream)
		}
		for _, stream := range streams {
			io.ReadAll(stream)
		}
	}
	t.Error("10,000 requests were reset")
}

// Each count is well past the 128 streams that a client may have open.
func TestStreamsThatEndEarlyAreAllGivenBack(t *testing.T) {
	arrived, left := make(chan bool), make(chan bool)
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hang" {
			arrived <- true
			<-r.Context().Done()
			left <- true
		}
	}, h.Route("refuse", `attachments {listener: "site"} rules {matches {path_prefix: "/refuse"} failure: "no"}`))
	c := e.dial()
	for range 300 {
		ctx, cancel := context.WithCancel(h.Context(t))
		go c.Do(h.NewRequest(ctx, "GET", e.URL+"/hang", nil))
		h.Receive(t, "the request", arrived)
		cancel()
		h.Receive(t, "the backend's request to end", left)
	}
	for range 300 {
		response := c.Open("POST", e.URL+"/refuse", content(1<<30))
		h.Equal(t, "the status", response.StatusCode, 500)
		_, err := io.ReadAll(response.Body)
		h.Must(t, err)
	}
	for range 300 {
		stream := c.open(t, request("GET")[:5])
		stream.CancelWrite(0x10c)
		io.ReadAll(stream)
	}
	c.Get(e.URL).Want(200)
}

func TestALongConnectionDoesNotGrow(t *testing.T) {
	e := start(t, "", h.ServeEcho, h.Route("live", `attachments {listener: "site"} rules {matches {exact_path: "/live"} builtin: BUILTIN_LIVENESS}`))
	skipIfSanitized(t)
	c := e.dial()
	load := h.StartLoad(t, 16, func() error { return h.HasStatus(200)(c.Try("GET", e.URL+"/live", "")) })
	load.Await(5000)
	before := e.Memory("RssAnon")
	load.Await(30000)
	load.Stop()
	if grown := e.Memory("RssAnon") - before; grown > 2<<20 {
		t.Errorf("30,000 requests left %d bytes", grown)
	}
}

func TestStalledStreamsHoldLittleAndStopNoOther(t *testing.T) {
	var downloaded atomic.Int64
	e := start(t, "", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			for block := make([]byte, 64<<10); ; downloaded.Add(int64(len(block))) {
				if _, err := w.Write(block); err != nil {
					return
				}
			}
		case "/deaf":
			h.Flush(w)
			<-t.Context().Done()
		default:
			transfer(w, r)
		}
	})
	c := e.dialWith(e.Addr, e.ca.ClientConfig("a.test"), &quic.Config{InitialConnectionReceiveWindow: 16 << 20})
	c.Open("GET", e.URL+"/endless", nil)
	upload := &counted{Reader: content(1 << 40)}
	go c.Do(h.NewRequest(t.Context(), "POST", e.URL+"/deaf", upload))
	for range 19 {
		go c.Do(h.NewRequest(t.Context(), "POST", e.URL+"/deaf", content(1<<40)))
	}
	for range 8 {
		sent, err := io.ReadAll(c.Open("POST", e.URL+"/up", content(large)).Body)
		h.Must(t, err)
		h.Equal(t, "another upload", string(sent), digest(content(large)))
	}
	// Most of it is in the kernel's buffers towards the backend.
	if most := int64(24 << 20); downloaded.Load() > most || upload.Load() > most {
		t.Errorf("the proxy took %d bytes of the download, and %d of the upload", downloaded.Load(), upload.Load())
	}
}

type counted struct {
	io.Reader
	atomic.Int64
}

func (c *counted) Read(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return c.Reader.Read(data)
}
