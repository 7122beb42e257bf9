package limits

import (
	"fmt"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

// settle returns once the proxy has read all that was sent, or has sent a GOAWAY. It shows each
// frame that comes meanwhile.
func settle(t *testing.T, client *h.Frames, show func(http2.Frame)) (goAway bool) {
	t.Helper()
	_ = client.WritePing(false, [8]byte{}) // if it has closed, its GOAWAY is still to be read
	for {
		frame, err := client.ReadFrame()
		h.Must(t, err)
		show(frame)
		if kind := frame.Header().Type; kind == http2.FramePing || kind == http2.FrameGoAway {
			return kind == http2.FrameGoAway
		}
	}
}

func TestClientGetsGoAwayPastItsAllowanceOfFrames(t *testing.T) {
	gateway := startCapped(t, h.Site{Cluster: "connect_timeout {seconds: 3600}"}, h.BlackHole(t))
	post := h.RequestFields("POST", "/")
	// Stream 1 is open, and the proxy has reset stream 3 for a malformed field.
	for name, c := range map[string]struct {
		burst, rate int
		write       func(f *h.Frames, i uint32) error
	}{
		"empty":   {16_000, 500, func(f *h.Frames, _ uint32) error { return f.WriteData(1, false, nil) }},
		"unknown": {16_000, 500, func(f *h.Frames, _ uint32) error { return f.WriteRawFrame(0xf0, 0, 0, nil) }},
		"PRIORITY": {16_000, 500, func(f *h.Frames, _ uint32) error {
			return f.WritePriority(1, http2.PriorityParam{})
		}},
		"for a reset stream": {16_000, 500, func(f *h.Frames, _ uint32) error { return f.WriteData(3, false, []byte("a")) }},
		"resets": {1000, 33, func(f *h.Frames, i uint32) error {
			_ = f.TryHeaders(2*i+5, false, post...) // the next write fails too
			return f.WriteRSTStream(2*i+5, http2.ErrCodeCancel)
		}},
	} {
		start := time.Now()
		client := h.Dial(t, gateway.Addr).AsHTTP2Client().Headers(1, false, post...)
		client.Headers(3, false, h.RequestFields("POST", "/", "x: y\n")...).Await(http2.FrameRSTStream)
		batch, sent := c.burst/20, 0
		for ended := false; !ended; ended = settle(t, client, func(http2.Frame) {}) {
			// The answer to a ping may overtake the GOAWAY, so one batch more is in order.
			if most := c.burst + c.rate*int(time.Since(start).Seconds()+1) + batch; sent > most {
				t.Fatalf("%s: no GOAWAY after %d frames", name, sent)
			}
			for range batch {
				_ = c.write(client, uint32(sent)) // settle says why
				sent++
			}
		}
		if sent < c.burst {
			t.Errorf("%s: GOAWAY after only %d frames", name, sent)
		}
	}
}

func TestHeadMayHave8ContinuationFrames(t *testing.T) {
	gateway := startCapped(t, h.Site{}, h.NewBackend(t, "app").Addr)
	for frames, outcome := range map[int]string{8: "200", 9: "closed"} {
		client := h.Dial(t, gateway.Addr).AsHTTP2Client()
		h.Must(t, client.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, EndStream: true, BlockFragment: h.Encode(h.RequestFields("GET", "/")...)}))
		for i := range frames {
			h.Must(t, client.WriteContinuation(1, i == frames-1, h.Encode("x: y")))
		}
		h.Equal(t, fmt.Sprint("with ", frames), client.Outcome(1), outcome)
	}
}

func TestHTTP2TrailersAreLimitedLikeAHead(t *testing.T) {
	backend := h.Listen(t)
	gateway := startCapped(t, h.Site{}, backend.Addr)
	send := func(trailers ...string) (*h.Frames, *h.Conn) {
		client := h.Dial(t, gateway.Addr).AsHTTP2Client().Headers(1, false, h.RequestFields("POST", "/")...)
		server := backend.Accept()
		server.Head()
		return client.Headers(1, true, trailers...), server
	}
	fields := func(n int) []string { return strings.Split(items(n, "x-%d: v"), ",") }
	// As in HTTP/1, a field counts with its line end.
	sized := func(n int) []string { return []string{padded(n/2-2, "a: ", ""), padded(n-n/2-2, "b: ", "")} }
	for name, c := range map[string]struct {
		limit    int
		trailers func(n int) []string
	}{"fields": {256, fields}, "bytes": {64 << 10, sized}} {
		client, server := send(c.trailers(c.limit)...)
		server.Head() // the body, which also ends with an empty line
		server.Send(h.OK("", "Connection: close"))
		h.Equal(t, name+" at the limit", client.Outcome(1), "200")

		client, server = send(c.trailers(c.limit + 1)...)
		if outcome := client.Outcome(1); outcome != "400" && outcome != "reset" {
			t.Errorf("%s past the limit: got %s", name, outcome)
		}
		h.Equal(t, "the body at the backend", server.Rest(), "")
	}
}

func TestUploadThatCannotGoOnIsPausedByItsWindow(t *testing.T) {
	gateway := startCapped(t, h.Site{Cluster: "connect_timeout {seconds: 3600}"}, h.BlackHole(t))
	client := h.Dial(t, gateway.Addr).AsHTTP2Client().Headers(1, false, h.RequestFields("POST", "/")...)
	window := 0
	widen := func(frame http2.Frame) {
		switch frame := frame.(type) {
		case *http2.SettingsFrame:
			if size, found := frame.Value(http2.SettingInitialWindowSize); found {
				window += int(size)
				h.Must(t, client.WriteSettingsAck())
			}
		case *http2.WindowUpdateFrame:
			if frame.StreamID == 1 {
				window += int(frame.Increment)
			}
		}
	}
	settle(t, client, widen)
	h.Equal(t, "the window", window, 256<<10)
	block := padded(16<<10, "", "")
	for sent := 0; window > 0; {
		for window > 0 {
			size := min(window, len(block))
			client.Data(1, false, block[:size])
			sent, window = sent+size, window-size
		}
		if sent > 512<<10 {
			t.Fatalf("the proxy has taken %d bytes", sent)
		}
		// An answer to a ping overtakes the other frames of its pass.
		settle(t, client, widen)
		settle(t, client, widen)
	}

	_ = client.WriteData(1, false, []byte(block)) // Next says why
	h.Equal(t, "the answer to more", client.Next().Code, http2.ErrCodeFlowControl)
}
