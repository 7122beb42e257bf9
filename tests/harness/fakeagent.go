package harness

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// The DNS names by which an agent and a proxy know each other.
const (
	AgentName = "cuttle-agent"
	ProxyName = "cuttle-proxy"
)

var descriptors = sync.OnceValues(func() (*protoregistry.Files, error) {
	content, err := os.ReadFile(os.Getenv(descriptorsVar))
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(content, &set); err != nil {
		return nil, err
	}
	return protodesc.NewFiles(&set)
})

// NewMessage parses the text format of a message of cuttle.v1.
func NewMessage(t testing.TB, name, text string) *dynamicpb.Message {
	t.Helper()
	files, err := descriptors()
	Must(t, err)
	descriptor, err := files.FindDescriptorByName(protoreflect.FullName("cuttle.v1." + name))
	Must(t, err)
	message := dynamicpb.NewMessage(descriptor.(protoreflect.MessageDescriptor))
	if err := prototext.Unmarshal([]byte(text), message); err != nil {
		t.Fatalf("%v in %.2000s", err, text)
	}
	return message
}

// ProxyMessage is cuttle.v1.ProxyMessage.
type ProxyMessage struct {
	Hello  *struct{ Name, Build string }
	Ack    *Ack
	Nack   *struct{ Message string }
	Report *json.RawMessage
}

// Ack is cuttle.v1.Ack.
type Ack struct {
	Epoch    string
	Version  uint64 `json:",string"`
	Failures []struct {
		Key             struct{ Kind, Name string }
		Reason, Message string
	}
}

// FakeAgent serves cuttle.v1.Discovery over mutual TLS, and leaves the conversation to the test.
type FakeAgent struct {
	Addr string
	// Holds what a proxy needs to be let in.
	TLSDir string

	t       testing.TB
	server  *grpc.Server
	streams chan *Stream
	dials   atomic.Int64
}

// NewFakeAgent starts a FakeAgent with a CA of its own.
func NewFakeAgent(t testing.TB) *FakeAgent {
	t.Helper()
	a := &FakeAgent{Addr: Local(NewPort()), TLSDir: t.TempDir(), t: t, streams: make(chan *Stream, 16)}
	ca := NewCA(t)
	WriteProxyCredentials(t, a.TLSDir, ca, ca.Issue(ProxyName))
	a.Restart(ca, ca.Issue(AgentName))
	t.Cleanup(func() { a.server.Stop() })
	return a
}

// WriteProxyCredentials fills the --tls-dir of a proxy.
func WriteProxyCredentials(t testing.TB, dir string, ca, own *Cert) {
	t.Helper()
	WriteFile(t, dir, "ca.crt", ca.PEM)
	WriteFile(t, dir, "proxy.key", own.KeyPEM)
	WriteFile(t, dir, "proxy.crt", own.PEM)
}

// Restart drops every stream, and serves anew with these credentials.
func (a *FakeAgent) Restart(clientCA, own *Cert) {
	a.t.Helper()
	if a.server != nil {
		a.server.Stop()
	}
	config := own.ServerConfig()
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, clientCA.Pool()
	config.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		a.dials.Add(1)
		return nil, nil
	}
	a.server = grpc.NewServer(grpc.Creds(credentials.NewTLS(config)),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}))
	blank := NewMessage(a.t, "ProxyMessage", "")
	a.server.RegisterService(&grpc.ServiceDesc{
		ServiceName: "cuttle.v1.Discovery",
		Streams: []grpc.StreamDesc{{
			StreamName: "Subscribe", ClientStreams: true, ServerStreams: true,
			Handler: func(_ any, stream grpc.ServerStream) error { return a.subscribe(stream, blank) },
		}},
	}, nil)
	go a.server.Serve(listenAgain(a.t, a.Addr))
}

func (a *FakeAgent) subscribe(stream grpc.ServerStream, blank *dynamicpb.Message) error {
	s := &Stream{t: a.t, stream: stream, received: make(chan ProxyMessage, 1024), closed: make(chan struct{})}
	a.streams <- s
	go func() {
		defer close(s.received)
		for {
			var decoded ProxyMessage
			message := blank.New().Interface()
			if stream.RecvMsg(message) != nil || json.Unmarshal([]byte(protojson.Format(message)), &decoded) != nil {
				return
			}
			s.received <- decoded
		}
	}()
	select {
	case <-s.closed:
	case <-stream.Context().Done():
	}
	return nil
}

// Accept waits for a proxy's next stream, and for its hello.
func (a *FakeAgent) Accept() *Stream {
	a.t.Helper()
	s := Receive(a.t, "a proxy to subscribe", a.streams)
	if s.First = s.Next(); s.First.Hello == nil {
		a.t.Fatalf("the stream began with %+v, want a hello", s.First)
	}
	return s
}

// AwaitDials waits until n more handshakes have begun.
func (a *FakeAgent) AwaitDials(n int64) {
	a.t.Helper()
	goal := a.dials.Load() + n
	Eventually(a.t, func() error {
		if left := goal - a.dials.Load(); left > 0 {
			return fmt.Errorf("%d handshakes are missing", left)
		}
		return nil
	})
}

// Waiting returns the number of streams that Accept has yet to take.
func (a *FakeAgent) Waiting() int { return len(a.streams) }

// Stream is one call of Subscribe.
type Stream struct {
	First ProxyMessage
	// If set, it may change each Update before that is sent.
	Edit func(update protoreflect.Message)

	t        testing.TB
	stream   grpc.ServerStream
	received chan ProxyMessage
	closed   chan struct{}
}

// Send sends a cuttle.v1.Update: its own fields in text format, and resources.
func (s *Stream) Send(fields string, resources ...Resource) {
	s.t.Helper()
	for _, resource := range resources {
		fields += "\n" + resource.text()
	}
	update := NewMessage(s.t, "Update", fields)
	if s.Edit != nil {
		s.Edit(update)
	}
	Must(s.t, s.stream.SendMsg(update))
}

// Next waits for the proxy's next message.
func (s *Stream) Next() ProxyMessage {
	s.t.Helper()
	message := Receive(s.t, "a message from the proxy", s.received)
	if message == (ProxyMessage{}) {
		s.t.Fatal("the proxy ended the stream")
	}
	return message
}

// AwaitAck waits for the ACK of a version. It passes over repeated ACKs of earlier ones.
func (s *Stream) AwaitAck(version uint64) *Ack {
	s.t.Helper()
	for {
		message := s.Next()
		if message.Ack == nil || message.Ack.Version > version {
			s.t.Fatalf("got ACK %+v, NACK %+v; want the ACK of version %d", message.Ack, message.Nack, version)
		}
		if message.Ack.Version == version {
			return message.Ack
		}
	}
}

// Close ends the stream.
func (s *Stream) Close() { close(s.closed) }
