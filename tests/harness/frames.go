package harness

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Frames is an HTTP/2 connection that a test scripts frame by frame.
type Frames struct {
	*http2.Framer
	// What the peer has announced so far.
	Settings map[http2.SettingID]uint32

	t testing.TB
}

// Frame is a HEADERS, DATA, RST_STREAM or GOAWAY frame.
type Frame struct {
	Type http2.FrameType
	// Of a GOAWAY: the last stream that was served.
	Stream uint32
	End    bool
	Fields map[string]string
	Data   string
	Code   http2.ErrCode
}

// AsHTTP2Client sends the client's preface.
func (c *Conn) AsHTTP2Client() *Frames {
	c.t.Helper()
	return newFrames(c.Send(http2.ClientPreface))
}

// AsHTTP2Server reads the client's preface.
func (c *Conn) AsHTTP2Server() *Frames {
	c.t.Helper()
	c.Expect(http2.ClientPreface)
	return newFrames(c)
}

func newFrames(c *Conn) *Frames {
	c.t.Helper()
	f := &Frames{http2.NewFramer(c, c), map[http2.SettingID]uint32{}, c.t}
	f.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	Must(c.t, f.WriteSettings())
	return f
}

// Encode returns a header block that uses no dynamic table. Each field is "name: value".
func Encode(fields ...string) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, ": ")
		_ = encoder.WriteField(hpack.HeaderField{Name: name, Value: value, Sensitive: true}) // a buffer cannot fail
	}
	return block.Bytes()
}

// RequestFields returns the fields of a request, followed by others.
func RequestFields(method, path string, others ...string) []string {
	return append([]string{":method: " + method, ":scheme: http", ":authority: test", ":path: " + path}, others...)
}

// TryHeaders sends a header block, in as many frames as it needs.
func (f *Frames) TryHeaders(stream uint32, end bool, fields ...string) error {
	const size = 16384
	block := Encode(fields...)
	err := f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, EndStream: end,
		BlockFragment: block[:min(size, len(block))], EndHeaders: len(block) <= size})
	for err == nil && len(block) > size {
		block = block[size:]
		err = f.WriteContinuation(stream, len(block) <= size, block[:min(size, len(block))])
	}
	return err
}

// Headers is TryHeaders, and must succeed.
func (f *Frames) Headers(stream uint32, end bool, fields ...string) *Frames {
	f.t.Helper()
	Must(f.t, f.TryHeaders(stream, end, fields...))
	return f
}

// Data sends a DATA frame.
func (f *Frames) Data(stream uint32, end bool, data string) *Frames {
	f.t.Helper()
	Must(f.t, f.WriteData(stream, end, []byte(data)))
	return f
}

// TryNext returns the next Frame. It answers SETTINGS and PING on the way.
func (f *Frames) TryNext() (Frame, error) {
	for {
		read, err := f.ReadFrame()
		if err != nil {
			return Frame{}, err
		}
		frame := Frame{Type: read.Header().Type, Stream: read.Header().StreamID}
		// If an answer cannot be written, what the peer sent before it closed is still to be read.
		switch read := read.(type) {
		case *http2.SettingsFrame:
			if !read.IsAck() {
				for i := range read.NumSettings() {
					f.Settings[read.Setting(i).ID] = read.Setting(i).Val
				}
				_ = f.WriteSettingsAck()
			}
			continue
		case *http2.PingFrame:
			if !read.IsAck() {
				_ = f.WritePing(true, read.Data)
			}
			continue
		case *http2.MetaHeadersFrame:
			frame.End, frame.Fields = read.StreamEnded(), map[string]string{}
			for _, field := range read.Fields {
				frame.Fields[field.Name] = field.Value
			}
		case *http2.DataFrame:
			frame.End, frame.Data = read.StreamEnded(), string(read.Data())
		case *http2.RSTStreamFrame:
			frame.Code = read.ErrCode
		case *http2.GoAwayFrame:
			frame.Stream, frame.Code = read.LastStreamID, read.ErrCode
		default:
			continue
		}
		return frame, nil
	}
}

// Next is TryNext, and must succeed.
func (f *Frames) Next() Frame {
	f.t.Helper()
	frame, err := f.TryNext()
	Must(f.t, err)
	return frame
}

// Await passes over frames until one of this type comes.
func (f *Frames) Await(kind http2.FrameType) Frame {
	f.t.Helper()
	for {
		if frame := f.Next(); frame.Type == kind {
			return frame
		}
	}
}

// Outcome reads a stream to its end. It returns the status of a whole response, or "reset", or
// "closed" if the connection ended first.
func (f *Frames) Outcome(stream uint32) string {
	f.t.Helper()
	status := ""
	for {
		frame, err := f.TryNext()
		switch {
		case IsTimeout(err):
			f.t.Fatalf("stream %d is still open", stream)
		case err != nil:
			return "closed"
		case frame.Stream != stream || frame.Type == http2.FrameGoAway:
			continue
		case frame.Type == http2.FrameRSTStream:
			return "reset"
		}
		if value, ok := frame.Fields[":status"]; ok {
			status = value
		}
		if frame.End {
			return status
		}
	}
}

// ExpectClosed passes over frames until the peer closes the connection.
func (f *Frames) ExpectClosed() {
	f.t.Helper()
	if outcome := f.Outcome(0); outcome != "closed" {
		f.t.Fatalf("got %s, want the connection closed", outcome)
	}
}
