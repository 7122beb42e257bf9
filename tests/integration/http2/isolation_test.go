package http2

import (
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/net/http2"
)

// POST is never repeated, so a lost backend connection would show.
var post = h.RequestFields("POST", "/")

// withBystander opens stream 1 on both sides. finish checks that it still gets its answer.
func withBystander(t *testing.T) (client, server *h.Frames, finish func()) {
	gateway, backend := scripted(t, h.HTTP2)
	client = dial(t, gateway).Headers(1, true, post...)
	server = backend.Accept().AsHTTP2Server()
	server.Await(http2.FrameHeaders)
	return client, server, func() {
		t.Helper()
		server.Headers(1, true, ":status: 200")
		h.Equal(t, "the bystander's outcome", client.Outcome(1), "200")
	}
}

func TestResponseIsJudgedWithoutHarmToOthersOnItsConnection(t *testing.T) {
	const ok = ":status: 200"
	client, server, finish := withBystander(t)
	id := uint32(1)
	// A frame is a header block with its fields joined by "|", or else data. The last ends the stream.
	for _, c := range []struct {
		method string
		frames []string
		want   string
	}{
		{"POST", []string{"x: y"}, "502"},
		{"POST", []string{":status: 099", "data"}, "502"},
		{"POST", []string{":status: 0200"}, "502"},
		{"POST", []string{":status: 101"}, "502"},
		{"POST", []string{ok + "|" + ok}, "502"},
		{"POST", []string{"x: y|" + ok}, "502"},
		{"POST", []string{ok + "|:path: /"}, "502"},
		{"POST", []string{ok + "|X: y"}, "502"},
		{"POST", []string{ok + "|x y: z"}, "502"},
		{"POST", []string{ok + "|x: y\r\nz"}, "502"},
		{"POST", []string{ok + "|x: y "}, "502"},
		{"POST", []string{ok + "|connection: close"}, "502"},
		{"POST", []string{ok + "|transfer-encoding: chunked"}, "502"},
		{"POST", []string{ok + "|te: gzip"}, "502"},
		{"POST", []string{ok + "|te: trailers"}, "502"},
		{"POST", []string{ok + "|content-length: +0"}, "502"},
		{"POST", []string{ok + "|content-length: 0|content-length: 0"}, "502"},
		{"POST", []string{ok + "|content-length: 4"}, "502"},
		{"POST", []string{":status: 103"}, "502"},
		{"POST", []string{":status: 103", "data"}, "502"},
		{"POST", []string{":status: 103", ""}, "502"},
		{"POST", []string{":status: 103|content-length: 4", ok}, "200"},
		{"POST", []string{ok + "|content-length: 3", "data"}, "reset"},
		{"POST", []string{ok + "|content-length: 5", "data"}, "reset"},
		{"POST", []string{ok + "|content-length: 5", "data", "x: y"}, "reset"},
		{"POST", []string{ok, "data", ok}, "reset"},
		{"POST", []string{ok, "data", "x: y\n"}, "reset"},
		{"POST", []string{ok, "x: y", "data"}, "reset"},
		{"POST", []string{":status: 103", ok + "|content-length: 4", "da", "ta", "x: y"}, "200"},
		{"POST", []string{":status: 304|content-length: 4"}, "304"},
		{"POST", []string{":status: 204", "data"}, "204"},
		{"HEAD", []string{ok + "|content-length: 4"}, "200"},
	} {
		id += 2
		client.Headers(id, true, h.RequestFields(c.method, "/")...)
		stream := server.Await(http2.FrameHeaders).Stream
		for i, frame := range c.frames {
			if end := i == len(c.frames)-1; strings.Contains(frame, ": ") {
				server.Headers(stream, end, strings.Split(frame, "|")...)
			} else {
				server.Data(stream, end, frame)
			}
		}
		h.Equal(t, strings.Join(c.frames, ", "), client.Outcome(id), c.want)
	}
	finish()
}

// RFC 9113, section 5.1: frames that were on their way when a stream was reset are ignored.
func sendLateFrames(peer *h.Frames) {
	stream := peer.Await(http2.FrameRSTStream).Stream
	for range 1500 {
		peer.Data(stream, false, "x")
	}
}

func TestBackendFramesThatCrossACancellationAreIgnored(t *testing.T) {
	client, server, finish := withBystander(t)
	client.Headers(3, true, post...)
	server.Headers(server.Await(http2.FrameHeaders).Stream, false, ":status: 200")
	client.Await(http2.FrameHeaders)
	h.Must(t, client.WriteRSTStream(3, http2.ErrCodeCancel))
	sendLateFrames(server)
	finish()
}

func TestRestOfARefusedUploadIsIgnored(t *testing.T) {
	client, server, finish := withBystander(t)
	client.Headers(3, false, post...)
	server.Headers(server.Await(http2.FrameHeaders).Stream, true, ":status: 401")
	sendLateFrames(client)
	client.Headers(5, true, post...)
	server.Await(http2.FrameHeaders)
	finish()
}

func TestResponseHeadTooLargeToSendResetsItsStream(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Rule: `actions {response_headers {set {name: "x" value: "` + strings.Repeat("x", 300<<10) + `"}}}`})
	h.Equal(t, "outcome", dial(t, gateway).Headers(1, true, get...).Outcome(1), "reset")
}

func TestPingAnswerThatWasNotAskedForRetiresNothing(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	client := dial(t, gateway)
	h.Must(t, client.WritePing(true, [8]byte{}))
	h.Equal(t, "outcome", client.Headers(1, true, get...).Outcome(1), "200")
}

// RFC 7541, section 7.1.3. The harness sends every field as never indexed.
func TestNeverIndexedFieldsStaySo(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	wantSensitive := func(peer *h.Frames, count int) {
		t.Helper()
		for count > 0 {
			frame, err := peer.ReadFrame()
			h.Must(t, err)
			if block, ok := frame.(*http2.MetaHeadersFrame); ok {
				for _, field := range block.Fields {
					if field.Name == "x-key" || field.Name == "cookie" {
						h.Equal(t, field.Name+" is never indexed", field.Sensitive, true)
						count--
					}
				}
			}
		}
	}
	client := dial(t, gateway).Headers(1, true, h.RequestFields("GET", "/", "x-key: a", "cookie: session="+strings.Repeat("s", 32))...)
	server := backend.Accept().AsHTTP2Server()
	wantSensitive(server, 2)
	server.Headers(1, false, ":status: 200", "x-key: b").Headers(1, true, "x-key: c")
	wantSensitive(client, 2)
}

func TestEmptyCookieLeavesNoSpaceAtTheEndOfTheField(t *testing.T) {
	gateway, backend := scripted(t, h.HTTP2)
	dial(t, gateway).Headers(1, true, h.RequestFields("GET", "/", "cookie: a=1", "cookie: ")...)
	h.Equal(t, "cookie", backend.Accept().AsHTTP2Server().Next().Fields["cookie"], "a=1;")
}

func TestTrailersThatCrossOurResetAreIgnored(t *testing.T) {
	client, server, finish := withBystander(t)
	client.Headers(3, false, post...)
	h.Must(t, server.WriteRSTStream(server.Await(http2.FrameHeaders).Stream, http2.ErrCodeInternal))
	client.Await(http2.FrameRSTStream)
	client.Headers(3, true, "x: y").Headers(5, true, post...)
	server.Await(http2.FrameHeaders)
	finish()
}

// Resets that a client provokes would not count against its limit on resets.
func TestOnlyTheFirstOverflowOfAStreamWindowIsForgiven(t *testing.T) {
	client, _, finish := withBystander(t)
	overflow := func(stream uint32) {
		h.Must(t, client.Headers(stream, false, post...).WriteWindowUpdate(stream, 1<<31-1))
	}
	overflow(3)
	h.Equal(t, "the reset's code", client.Await(http2.FrameRSTStream).Code, http2.ErrCodeFlowControl)
	finish()
	overflow(5)
	h.Equal(t, "the GOAWAY's code", client.Await(http2.FrameGoAway).Code, http2.ErrCodeFlowControl)
}
