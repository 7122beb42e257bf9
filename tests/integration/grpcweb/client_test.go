// Tests cuttle-proxy's translation of gRPC-Web, between a client that is written here from the
// specification and grpc-go.
package grpcweb

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"io"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/protobuf/proto"
)

func TestMain(m *testing.M) {
	h.ServeHTTP3Too()
	h.Main(m)
}

const (
	binaryType = "application/grpc-web"
	textType   = "application/grpc-web-text"
	service    = "/grpc.testing.TestService/"
	// Makes a rule a GRPCRoute's.
	anyCall = " matches {grpc {}} "
)

func start(t *testing.T, site h.Site, backend string) *h.Gateway {
	site.Rule += anyCall
	site.Cluster += h.HTTP2.Cluster()
	return site.Start(t, backend)
}

func route(rules ...string) h.Resource {
	return h.Route("site", `attachments {listener: "site"} rules {`+strings.Join(rules, "} rules {")+"}")
}

type client struct {
	*h.Client
	t                *testing.T
	url, contentType string
}

func newClient(t *testing.T, gateway *h.Gateway, version h.Version, contentType string) client {
	return client{h.NewClient(t, h.ClientOptions{Version: version}), t, gateway.URL, contentType}
}

// inEveryForm runs a test for each version of HTTP, in binary and in text, one after the other.
func inEveryForm(t *testing.T, gateway *h.Gateway, test func(*testing.T, client)) {
	for _, version := range h.AllVersions {
		for name, contentType := range map[string]string{"binary": binaryType, "text": textType} {
			t.Run(version.Name()+"/"+name, func(t *testing.T) { test(t, newClient(t, gateway, version, contentType)) })
		}
	}
}

func frame(payload string) string {
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(payload)))) + payload
}

func framed(message proto.Message) string {
	payload, _ := proto.Marshal(message)
	return frame(string(payload))
}

func echoOf(text string) string {
	return framed(&pb.SimpleRequest{Payload: &pb.Payload{Body: []byte(text)}})
}

func toText(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func (c client) encode(data string) string {
	if strings.HasPrefix(c.contentType, textType) {
		return toText(data)
	}
	return data
}

func (c client) call(method, frames string, headers ...string) *answer {
	c.t.Helper()
	return c.send(method, strings.NewReader(c.encode(frames)), headers...)
}

// send takes a body that is encoded already.
func (c client) send(method string, body io.Reader, headers ...string) *answer {
	c.t.Helper()
	return newAnswer(c.t, c.Open("POST", c.url+service+method, body, append(headers, "Content-Type: "+c.contentType)...))
}

// groups decodes base64 four characters at a time, so padding may come anywhere.
type groups struct {
	from    io.Reader
	decoded []byte
}

func (g *groups) Read(into []byte) (int, error) {
	if len(g.decoded) == 0 {
		var group [4]byte
		_, err := io.ReadFull(g.from, group[:])
		if err == nil {
			g.decoded, err = base64.StdEncoding.AppendDecode(nil, group[:])
		}
		if err != nil {
			return 0, err
		}
	}
	size := copy(into, g.decoded)
	g.decoded = g.decoded[size:]
	return size, nil
}

type answer struct {
	*http.Response
	t      *testing.T
	frames io.Reader
}

func newAnswer(t *testing.T, response *http.Response) *answer {
	t.Helper()
	contentType := response.Header.Get("Content-Type")
	if response.StatusCode != 200 || !strings.HasPrefix(contentType, binaryType) {
		t.Fatalf("the answer is %s %v, want gRPC-Web", response.Status, response.Header)
	}
	a := &answer{response, t, bufio.NewReader(response.Body)}
	if strings.HasPrefix(contentType, textType) {
		a.frames = &groups{from: a.frames}
	}
	return a
}

func (a *answer) tryFrame() (flags byte, payload string, err error) {
	var prefix [5]byte
	if _, err := io.ReadFull(a.frames, prefix[:]); err != nil {
		return 0, "", err
	}
	data := make([]byte, binary.BigEndian.Uint32(prefix[1:]))
	_, err = io.ReadFull(a.frames, data)
	return prefix[0], string(data), err
}

func (a *answer) next(wantFlags byte) string {
	a.t.Helper()
	flags, payload, err := a.tryFrame()
	h.Must(a.t, err)
	if flags != wantFlags {
		a.t.Fatalf("got the frame %#x %.100q, want the flags %#x", flags, payload, wantFlags)
	}
	return payload
}

// payload reads a message. Every response of the service has its payload in the same field.
func (a *answer) payload() string {
	a.t.Helper()
	var message pb.SimpleResponse
	h.Must(a.t, proto.Unmarshal([]byte(a.next(0)), &message))
	return string(message.GetPayload().GetBody())
}

// end requires that only this status is left, and returns the trailers.
func (a *answer) end(status string) http.Header {
	a.t.Helper()
	trailers := a.Header
	if trailers.Get("Grpc-Status") == "" {
		block := a.next(0x80)
		h.Contains(a.t, "the last frame", "\r\n"+block, "\r\ngrpc-status: ")
		fields, err := textproto.NewReader(bufio.NewReader(strings.NewReader(block + "\r\n"))).ReadMIMEHeader()
		h.Must(a.t, err)
		trailers = http.Header(fields)
	}
	if _, rest, err := a.tryFrame(); err != io.EOF || len(a.Trailer) > 0 {
		a.t.Errorf("after the status came %.100q, %v and the trailers %v", rest, err, a.Trailer)
	}
	if got := trailers.Get("Grpc-Status"); got != status {
		a.t.Errorf("the status is %s %q, want %s", got, trailers.Get("Grpc-Message"), status)
	}
	return trailers
}
