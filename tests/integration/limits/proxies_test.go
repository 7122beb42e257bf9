package limits

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

func dialAgent(t *testing.T, addr string, config *tls.Config) *grpc.ClientConn {
	conn, err := grpc.NewClient("passthrough:///"+addr, grpc.WithTransportCredentials(credentials.NewTLS(config)))
	h.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func trySubscribe(t *testing.T, conn *grpc.ClientConn, options ...grpc.CallOption) (grpc.ClientStream, error) {
	ctx := metadata.AppendToOutgoingContext(h.Context(t), "authorization", "Bearer token")
	return conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/cuttle.v1.Discovery/Subscribe", options...)
}

func subscribe(t *testing.T, conn *grpc.ClientConn, options ...grpc.CallOption) grpc.ClientStream {
	stream, err := trySubscribe(t, conn, options...)
	h.Must(t, err)
	return stream
}

// greet sends a hello that an unknown field brings to this size, and returns how it is answered.
func greet(t *testing.T, stream grpc.ClientStream, size int) *status.Status {
	hello := h.NewMessage(t, "ProxyMessage", `hello {name: "test"}`)
	tag := protowire.AppendTag(nil, 1000, protowire.BytesType)
	hello.SetUnknown(protowire.AppendBytes(tag, make([]byte, size-proto.Size(hello)-len(tag)-protowire.SizeVarint(uint64(size)))))
	h.Equal(t, "the size of the hello", proto.Size(hello), size)
	_ = stream.SendMsg(hello) // RecvMsg gives the reason
	return status.Convert(stream.RecvMsg(&emptypb.Empty{}))
}

// startForSharedProxies returns a connection that has a proxy's certificate.
func startForSharedProxies(t *testing.T) *grpc.ClientConn {
	t.Parallel()
	discovery, dir := h.Local(h.NewPort()), t.TempDir()
	agent := h.StartAgent(t, "--manifests", t.TempDir(), "--proxy", "external", "--discovery", discovery, "--tls-dir", dir)
	allow(agent.Process, agentHeadroom)
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "proxy.crt"), filepath.Join(dir, "proxy.key"))
	h.Must(t, err)
	return dialAgent(t, discovery, &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{pair}})
}

// startForDedicatedProxies returns the dedicated port of an agent whose API server has only the
// agent's Secret, and this way to review tokens.
func startForDedicatedProxies(t *testing.T, review http.HandlerFunc) (string, *tls.Config) {
	t.Parallel()
	ca, discovery := h.NewCA(t), h.Local(h.NewPort())
	own, encode := ca.Issue(h.AgentName), base64.StdEncoding.EncodeToString
	agent := launchOnFakeCluster(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case filepath.Base(r.URL.Path) == "tokenreviews":
			review(w, r)
		case r.FormValue("fieldSelector") == "metadata.name=cuttle-agent-tls" && r.FormValue("watch") == "":
			fmt.Fprintf(w, `{"kind": "SecretList", "metadata": {"resourceVersion": "1"}, "items": [
				{"metadata": {"name": "cuttle-agent-tls", "resourceVersion": "1"}, "data": {"tls.crt": %q, "tls.key": %q, "ca.crt": %q}}]}`,
				encode([]byte(own.PEM)), encode([]byte(own.KeyPEM)), encode([]byte(ca.PEM)))
		default:
			<-r.Context().Done()
		}
	}, "--dedicated-discovery", discovery)
	config := ca.ClientConfig(h.AgentName)
	config.NextProtos = []string{"h2"}
	agent.AwaitOutput("serving dedicated proxies")
	// gRPC takes the certificate up a moment later.
	h.Eventually(t, func() error {
		_, err := h.Dial(t, discovery).TryTLS(config)
		return err
	})
	return discovery, config
}

func TestMessageFromAProxyIsLimitedTo64MiB(t *testing.T) {
	conn := startForSharedProxies(t)
	h.Equal(t, "past the limit", greet(t, subscribe(t, conn), 64<<20+1).Code(), codes.ResourceExhausted)
	h.Equal(t, "at the limit", greet(t, subscribe(t, conn), 64<<20).Code(), codes.OK)
}

func TestAtMost256ProxiesWaitForATokenReview(t *testing.T) {
	const underReview, waiting, excess = 2, 256, 100
	begun, release := make(chan bool, underReview+waiting+excess), make(chan bool)
	addr, config := startForDedicatedProxies(t, func(w http.ResponseWriter, r *http.Request) {
		begun <- true
		select {
		case <-release:
			fmt.Fprint(w, `{"status": {"authenticated": false}}`)
		case <-t.Context().Done():
		}
	})
	conn, ends := dialAgent(t, addr, config), make(chan error, cap(begun))
	open := func(n int) {
		for range n {
			stream := subscribe(t, conn)
			go func() { ends <- stream.RecvMsg(&emptypb.Empty{}) }()
		}
	}
	want := func(n int, code codes.Code, message string) {
		t.Helper()
		for i := range n {
			if end := status.Convert(h.Receive(t, "a stream to end", ends)); end.Code() != code || !strings.Contains(end.Message(), message) {
				t.Fatalf("stream %d of %d ended with %v, want %v: %s", i, n, end, code, message)
			}
		}
	}
	for range underReview {
		open(1)
		h.Receive(t, "a review", begun)
	}
	open(waiting + excess)
	want(excess, codes.Unavailable, "cannot review tokens now")
	close(release)
	want(underReview+waiting, codes.Unauthenticated, "not a ServiceAccount's")
	// One that dials again is reviewed.
	open(1)
	want(1, codes.Unauthenticated, "not a ServiceAccount's")
}

func TestCompressedMessageFromAProxyIsRefused(t *testing.T) {
	stream := subscribe(t, startForSharedProxies(t), grpc.UseCompressor(gzip.Name))
	h.Equal(t, "the answer", greet(t, stream, 100).Code(), codes.Unimplemented)
}

func TestMessageWithoutEndFromADedicatedProxyIsCutOff(t *testing.T) {
	addr, config := startForDedicatedProxies(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": {"authenticated": true, "audiences": ["cuttle.dev/discovery"], "user": {"username": "system:serviceaccount:a:b"}}}`)
	})
	// gRPC's own client would have to hold the message.
	const size = 2 * agentHeadroom
	prefix := binary.BigEndian.AppendUint32([]byte{0}, size)
	rest := &io.LimitedReader{R: letters{}, N: size}
	ended := make(chan bool)
	body, writer := io.Pipe()
	go func() {
		io.Copy(writer, io.MultiReader(strings.NewReader(string(prefix)), rest))
		close(ended)
	}()
	client := h.NewClient(t, h.ClientOptions{Version: h.HTTP2, TLS: config})
	// The stream or its whole connection may end, with or without a status.
	if response, err := client.Do(h.NewRequest(h.Context(t), "POST", "https://"+addr+"/cuttle.v1.Discovery/Subscribe", body,
		"Content-Type: application/grpc", "TE: trailers", "Authorization: Bearer token")); err == nil {
		io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	body.Close()
	h.Receive(t, "the upload to end", ended)
	if sent := size - rest.N; sent < 4<<20 || sent > agentHeadroom {
		t.Errorf("the stream ended after %d bytes", sent)
	}
	// gRPC now turns connections and streams away until its estimate of memory pressure has fallen.
	// That takes several steps, at most one a second and only when someone dials. So each try has a
	// new client, since one client's backoff allows only eight dials in a minute.
	h.Eventually(t, func() error {
		conn := dialAgent(t, addr, config)
		defer conn.Close()
		stream, err := trySubscribe(t, conn)
		if err != nil {
			return err
		}
		// A stream that is turned away may have the same code, so the text must be checked too.
		answer := greet(t, stream, 4<<20+1)
		if answer.Code() != codes.ResourceExhausted || !strings.Contains(answer.Message(), "(4194305 vs. 4194304)") {
			return fmt.Errorf("a message just past the limit got %v", answer)
		}
		return nil
	})
}
