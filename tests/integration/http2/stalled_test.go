package http2

import (
	"fmt"
	"net/http"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

const (
	allStreams = 128
	frameSize  = 16 << 10
)

func TestStalledDownloadsHoldLessThanHAProxys(t *testing.T) {
	if h.Sanitized() {
		t.Skip("a sanitizer's own memory would be measured")
	}
	const connections, haproxy = 4, 3700 << 10
	body := make([]byte, 320<<10)
	for _, back := range []h.Version{h.HTTP1, h.HTTP2} {
		t.Run(back.Name(), func(t *testing.T) {
			backend := h.Serve(t, "files", func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/large" {
					w.Write(body)
				}
			})
			gateway := h.Site{ProxyOptions: oneWorker, Cluster: back.Cluster()}.Start(t, backend.Addr)
			other := h.Dial(t, gateway.Addr)
			other.Get("/").Want(200)
			before := gateway.Memory("VmRSS")
			for range connections {
				client := dial(t, gateway)
				for i := range uint32(allStreams) {
					client.Headers(2*i+1, true, h.RequestFields("GET", "/large")...)
				}
				for range allStreams {
					client.Await(http2.FrameHeaders)
				}
			}
			// In each of these the proxy also reads whatever else it is willing to.
			for range 100 {
				other.Get("/").Want(200)
			}
			each := (gateway.Memory("VmRSS") - before) / connections
			t.Logf("%d KiB a connection", each>>10)
			if each >= haproxy {
				t.Errorf("a stalled connection holds %d KiB", each>>10)
			}
		})
	}
}

// uploader sends on many streams all that flow control allows.
type uploader struct {
	*h.Frames
	t *testing.T
	// It takes no notice of any SETTINGS but the first.
	deaf    bool
	greeted bool
	initial int
	// By stream, what has been granted less what has been sent. Stream 0 is the connection.
	balance map[uint32]int
}

// listen reads all that the proxy has to say about what has been sent.
func (u *uploader) listen() {
	// The answer to a ping overtakes the window updates that are queued with it.
	for range 2 {
		h.Must(u.t, u.WritePing(false, [8]byte{}))
		for answered := false; !answered; {
			frame, err := u.ReadFrame()
			h.Must(u.t, err)
			switch frame := frame.(type) {
			case *http2.PingFrame:
				answered = true
			case *http2.WindowUpdateFrame:
				u.balance[frame.StreamID] += int(frame.Increment)
			case *http2.SettingsFrame:
				if size, ok := frame.Value(http2.SettingInitialWindowSize); ok && !(u.deaf && u.greeted) {
					u.initial, u.greeted = int(size), true
					h.Must(u.t, u.WriteSettingsAck())
				}
			case *http2.RSTStreamFrame, *http2.GoAwayFrame:
				u.t.Fatalf("got %v", frame)
			}
		}
	}
}

func (u *uploader) fill(streams uint32) (total int) {
	for last := -1; total != last; {
		last = total
		u.listen()
		for id := uint32(1); id < 2*streams; id += 2 {
			for u.balance[0] >= frameSize && u.initial+u.balance[id] >= frameSize {
				h.Must(u.t, u.WriteData(id, false, make([]byte, frameSize)))
				u.balance[0] -= frameSize
				u.balance[id] -= frameSize
				total += frameSize
			}
		}
	}
	return total
}

func stalledUploads(t *testing.T, streams uint32, deaf bool) *uploader {
	site := h.Site{ProxyOptions: oneWorker, Cluster: "connect_timeout {seconds: 3600}"}
	u := &uploader{Frames: dial(t, site.Start(t, h.BlackHole(t))), t: t, deaf: deaf, balance: map[uint32]int{0: 65535}}
	for i := range streams {
		u.Headers(2*i+1, false, post...)
	}
	return u
}

func TestStalledUploadsShrinkTheWindowsUntilTheyEnd(t *testing.T) {
	t.Parallel()
	u := stalledUploads(t, allStreams, false)
	if sent := u.fill(allStreams); sent > 5<<20 {
		t.Errorf("the proxy took %d KiB", sent>>10)
	}
	h.Equal(t, "the streams' window", u.initial, 16<<10)
	if u.balance[0] < 1<<20 {
		t.Errorf("other streams are left %d bytes of the connection's window", u.balance[0])
	}
	for i := range uint32(allStreams) {
		h.Must(t, u.WriteRSTStream(2*i+1, http2.ErrCodeCancel))
	}
	h.Eventually(t, func() error {
		if u.listen(); u.initial != 256<<10 {
			return fmt.Errorf("the streams' window is %d", u.initial)
		}
		return nil
	})
}

func TestFewStalledUploadsShrinkNothing(t *testing.T) {
	t.Parallel()
	h.Equal(t, "bytes taken", stalledUploads(t, 3, false).fill(3), 3*256<<10)
}

func TestUploadsThatIgnoreSmallerWindowsAreBoundedToo(t *testing.T) {
	t.Parallel()
	if sent := stalledUploads(t, allStreams, true).fill(allStreams); sent > 8<<20 {
		t.Errorf("the proxy took %d KiB", sent>>10)
	}
}
